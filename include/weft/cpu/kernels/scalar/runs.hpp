#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
void scalar_kernel(const RunWriting<T>& job) {
  // A short run is written at this fixed length, which needs no loop, and the next runs overwrite
  // the excess.
  constexpr std::int64_t short_run = 8;
  const T* const in = job.lines.data();
  const std::int64_t* const ends = job.ends.data();
  const std::int64_t size = std::ssize(job.lines);
  const std::int64_t length = std::ssize(job.ends);
  const std::int64_t total = job.ends.back();
  const auto start_of = [&](std::int64_t item) {
    return job.out + item / length * total + (item % length > 0 ? ends[item % length - 1] : 0);
  };
  const std::int64_t work =
      work_of(size, tuning::indexed_element_cost) + work_of(size / length * total, sizeof(T));
  parallel_for(size, work, [&](std::int64_t first, std::int64_t last) {
    const T* const limit = start_of(last);
    T* to = start_of(first);
    T* line = job.out + first / length * total;
    for (std::int64_t at = first % length; first < last; ++first) {
      const T value = in[first];
      T* const end = line + ends[at];
      if (end - to <= short_run && limit - to >= short_run) {
        WEFT_UNROLL
        for (std::int64_t i = 0; i < short_run; ++i) to[i] = value;
      } else {
        std::fill(to, end, value);
      }
      to = end;
      if (++at == length) {
        at = 0;
        line = end;
      }
    }
  });
}

}  // namespace weft::detail::inline WEFT_ISA
