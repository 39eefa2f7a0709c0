#pragma once

// Plane rotations, and the products of many.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/solvers/bundle.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The rotation that turns a vector `(x, y)` into `(length, 0)`.
struct Rotation {
  WEFT_HOST_INLINE static Rotation of(double x, double y) {
    const double square = x * x + y * y;
    if (!is_in_range(square)) return of_extreme(x, y);
    const double length = std::sqrt(square);
    return {x / length, y / length, length};
  }

  WEFT_NOINLINE static Rotation of_extreme(double x, double y) {
    const double larger = std::max(std::abs(x), std::abs(y));
    if (larger == 0) return {1, 0, 0};
    const int exponent = std::ilogb(larger);
    x = std::scalbn(x, -exponent);
    y = std::scalbn(y, -exponent);
    const double length = std::sqrt(x * x + y * y);
    return {x / length, y / length, std::scalbn(length, exponent)};
  }

  double cos;
  double sin;
  double length;
};

/// The identity, with pairs of neighbouring columns rotated. Rotations wait in a list, so that a
/// few rows can go through them all while in the cache, and threads can share the rows.
class RotatedColumns {
  using Rows = Bundle<double>;
  static constexpr std::int64_t lanes = bundle_lanes<double>;

 public:
  /// With a size of 0, all rotations are ignored.
  explicit RotatedColumns(std::int64_t n)
      : bands_(ceil_div(n, lanes), n), waiting_(1, n * tuning::waiting_sweeps) {}

  void reset() {
    std::fill_n(bands_.data, bands_.rows * bands_.cols, Rows(0));
    for (std::int64_t k = 0; k < bands_.cols; ++k) set_lane(bands_(k / lanes, k), k % lanes, 1.0);
  }

  WEFT_HOST_INLINE void rotate(std::int64_t col, const Rotation& by) {
    if (waiting_.cols == 0) return;
    waiting_.data[count_++] = {col, by.cos, by.sin};
    if (count_ == waiting_.cols) flush();
  }

  /// Applies the waiting rotations.
  WEFT_NOINLINE void flush() {
    if (count_ == 0) return;
    const Step* const first_step = waiting_.data;
    const Step* const last_step = first_step + std::exchange(count_, 0);
    const auto rotate_bands = [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) rotate_band(&bands_(first, 0), first_step, last_step);
    };
    parallel_for(bands_.rows, work_of(bands_.cols, 4 * (last_step - first_step)), rotate_bands);
  }

  /// Reverses the order of the columns from `first` to `last`.
  void reverse(std::int64_t first, std::int64_t last) {
    flush();
    for (std::int64_t band = 0; band < bands_.rows; ++band)
      std::reverse(&bands_(band, first), &bands_(band, last) + 1);
  }

  [[nodiscard]] double operator()(std::int64_t row, std::int64_t col) const {
    return lane_of(bands_(row / lanes, col), row % lanes);
  }

 private:
  struct Step {
    std::int64_t col;
    double cos;
    double sin;
  };

  /// Within a sweep, the column that two rotations share stays in registers.
  static void rotate_band(Rows* band, const Step* step, const Step* end) {
    while (step != end) {
      std::int64_t col = step->col;
      Rows left = band[col];
      for (; step != end && step->col == col; ++step, ++col) {
        const Rows cos = step->cos;
        const Rows sin = step->sin;
        const Rows right = band[col + 1];
        Rows done = sin * right;
        Rows carried = cos * right;
        add_product(done, cos, left);
        add_product(carried, negated(sin), left);
        band[col] = done;
        left = carried;
      }
      band[col] = left;
    }
  }

  Scratch<Rows> bands_;
  Scratch<Step> waiting_;
  std::int64_t count_ = 0;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
