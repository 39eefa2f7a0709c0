#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A running sum of `T` whose error does not grow with its length. Floats are added in double.
/// Doubles use compensated summation by short groups: what is lost in adding a group to the total
/// starts the next group.
template <class T>
class RunningSum {
 public:
  /// Adds the `term` with the given `number`, and returns the sum so far.
  WEFT_HOST_INLINE T add(std::int64_t number, T term) {
    constexpr std::int64_t terms_apart = 16;
    latest_ = latest_ + static_cast<double>(term);
    if (!std::is_same_v<T, double>) return static_cast<T>(latest_.value);
    const Lane total = earlier_ + latest_;
    if ((number & (terms_apart - 1)) == 0) {
      const Lane lost = latest_ - (total - earlier_);
      latest_ = is_finite(lost.value) ? lost.value : 0.0;
      earlier_ = total;
    }
    return static_cast<T>(total.value);
  }

 private:
  Lane<double> earlier_ = 0;
  Lane<double> latest_ = 0;
};

/// The backward and the forward chain of additions run side by side, which hides their latency.
template <class T>
void scalar_kernel(const BlockSumming<T>& job) {
  const auto [tile, block, ends, starts] = job;
  const T* const x = tile.data;
  const std::int64_t length = tile.layout.shape()[1];
  const std::int64_t step = tile.layout.shape()[2];
  for (std::int64_t line = 0; line < tile.layout.shape()[0] * step; ++line) {
    const std::int64_t origin = line / step * length * step + line % step;
    for (std::int64_t first = 0; first + block < length; first += block) {
      const std::int64_t cut = origin + (first + block) * step;
      const std::int64_t used = std::min(block, length - first - block);
      RunningSum<T> backward;
      RunningSum<T> forward;
      for (std::int64_t i = 0; i < block; ++i) {
        const std::int64_t before = cut - (i + 1) * step;
        ends[before] = backward.add(i, x[before]);
        if (i < used) starts[cut + (i - block) * step] = forward.add(i, x[cut + i * step]);
      }
    }
  }
}

}  // namespace weft::detail::inline WEFT_ISA
