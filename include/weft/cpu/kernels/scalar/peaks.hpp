#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/core/strict_float.hpp"
#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The position of the first largest element, or of a NaN, in a window whose corner is at `first`.
template <class T>
WEFT_HOST_INLINE std::int64_t peak_of_window(const T* plane, std::int64_t width, std::int64_t first,
                                             std::int64_t rows, std::int64_t columns) {
  std::int64_t peak = first;
  T largest = plane[first];
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) {
      const std::int64_t at = first + i * width + j;
      const T value = plane[at];
      if (is_nan(value)) return at;
      // A branch here would be mispredicted every other time.
      peak += (at - peak) & -std::int64_t{value > largest};
      largest = std::max(largest, value);
    }
  }
  return peak;
}

template <class T>
void scalar_kernel(const PeakFinding<T>& job) {
  const PooledAxis down = job.axes[0];
  const PooledAxis across = job.axes[1];
  const Shape& shape = job.positions.layout.shape();
  const std::int64_t height = shape[-2];
  const std::int64_t width = shape[-1];
  const std::int64_t count = job.positions.layout.size();
  const std::int64_t work = work_of(count, down.taps * across.taps * tuning::indexed_element_cost);
  parallel_for(count / width, work, [&, down, across](std::int64_t line, std::int64_t last) {
    for (; line < last; ++line) {
      const T* const plane = job.planes + line / height * down.length * across.length;
      const auto [top, rows] = down.window(line % height);
      std::int32_t* const out = job.positions.data + line * width;
      for (std::int64_t i = 0; i < width; ++i) {
        const auto [left, columns] = across.window(i);
        const std::int64_t corner = top * across.length + left;
        // The usual window gets loops of a fixed length.
        out[i] = static_cast<std::int32_t>(
            rows == 2 && columns == 2
                ? peak_of_window(plane, across.length, corner, 2, 2)
                : peak_of_window(plane, across.length, corner, rows, columns));
      }
    }
  });
}

}  // namespace weft::detail::inline WEFT_ISA
