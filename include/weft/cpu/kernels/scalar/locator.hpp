#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Counts the sorted knots that are no larger than a value, on the host. A grid of equal cells over
/// the knots leaves only those of one cell to search. Knots and values find their cells with the
/// same rounding, so the count is exact.
template <class T>
class Locator {
 public:
  /// Needs at least one knot, and no NaN among them. For few `queries`, no grid is built.
  Locator(const T* knots, std::int64_t count, std::int64_t queries)
      : knots_(knots), low_(static_cast<double>(knots[0])), span_(count), starts_(1) {
    constexpr std::int64_t most_knots_per_query = 8;
    const Lane width = Lane(static_cast<double>(knots[count - 1])) - low_;
    if (queries < count / most_knots_per_query || !is_finite(width.value) || width.value == 0)
      return;
    const auto cells = static_cast<std::size_t>(2 * count);
    last_cell_ = static_cast<double>(cells - 1);
    scale_ = (last_cell_ / width).value;
    starts_.resize(cells);
    span_ = 0;
    for (std::int64_t i = 0; i < count; ++i) span_ = std::max(span_, ++starts_[cell_of(knots[i])]);
    std::int64_t before = 0;
    for (std::int64_t& start : starts_) {
      before += std::exchange(start, std::min(before, count - span_));
    }
  }

  /// The number of knots no larger than `value`, which is 0 for NaN. Every search takes as many
  /// steps as the fullest cell needs, so no branch is mispredicted.
  WEFT_HOST_INLINE std::int64_t operator()(T value) const {
    std::int64_t passed = starts_[cell_of(value)];
    for (std::int64_t span = span_; span > 0; span /= 2) {
      const std::int64_t step = span - span / 2;
      passed += step * std::int64_t{LessEqual::scalar(knots_[passed + step - 1], value)};
    }
    return passed;
  }

 private:
  [[nodiscard]] WEFT_HOST_INLINE std::size_t cell_of(T value) const {
    const double place = ((Lane(static_cast<double>(value)) - low_) * scale_).value;
    return static_cast<std::size_t>(
        static_cast<std::int64_t>(Lesser::scalar(Larger::scalar(place, first_cell_), last_cell_)));
  }

  const T* knots_;
  double low_;
  double scale_ = 0;
  // Always 0, but a variable, since GCC clamps against a constant with a branch.
  double first_cell_ = 0;
  double last_cell_ = 0;
  std::int64_t span_;
  CachedVector<std::int64_t> starts_;
};

}  // namespace weft::detail::inline WEFT_ISA
