#pragma once

// The four-step transform. One complex line is folded into a matrix, whose columns go side by side:
// they are transformed, multiplied by twiddles and written as rows, and then the new columns are
// transformed in place.

#include <cmath>
#include <cstdint>

#include "weft/cpu/kernels/fourier/side_by_side.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// The height of a matrix of `length` points that leaves the fewest lanes idle, or 0 if none is
/// near enough to a square.
template <class T>
WEFT_NOINLINE std::int64_t fold_height(std::int64_t length) {
  std::int64_t best = 0;
  std::int64_t fewest_groups = Limits<std::int64_t>::max();
  for (auto height = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length))); height > 1;
       --height) {
    if (length % height != 0) continue;
    const std::int64_t width = length / height;
    if (width > tuning::most_fold_aspect * height) {
      // A matrix this wide still beats Bluestein's convolution, if its height fills the lanes and a
      // group of its rows fits the cache.
      const bool will_do =
          height >= lanes<T> && width * size_of<Points<T>> <= tuning::most_side_by_side_bytes;
      return best == 0 && (will_do || is_smooth(length)) ? height : best;
    }
    const std::int64_t groups =
        ceil_div(height, lanes<T>) * width + ceil_div(width, lanes<T>) * height;
    if (groups < fewest_groups) {
      fewest_groups = groups;
      best = height;
    }
  }
  return best;
}

template <class T>
class Folded {
 public:
  WEFT_NOINLINE Folded(std::int64_t height, std::int64_t width, Exponent exponent)
      : first_{height, Kind::complex, exponent},
        second_{width, Kind::complex, exponent},
        first_plan_(first_),
        second_plan_(second_),
        matrix_({height, width}),
        transposed_({height, width}, {1, height}),
        by_lane_(height * lanes<T>),
        by_group_(height * ceil_div(width, lanes<T>)) {
    const Roots<T> roots(height * width, exponent);
    const Panel<T> columns(nullptr, 0, width);
    for (std::int64_t k = 0; k < height; ++k) {
      for (std::int64_t lane = 0; lane < lanes<T>; ++lane)
        by_lane_[k * lanes<T> + lane] = roots(k * lane);
    }
    for (std::int64_t g = 0; g < columns.groups(); ++g) {
      for (std::int64_t k = 0; k < height; ++k)
        by_group_[g * height + k] = roots(k * columns.first_line(g));
    }
  }

  /// Transforms `in` to `out`, which must not overlap it.
  WEFT_NOINLINE void run(Point<T>* out, const Point<T>* in, T scale) const {
    const RawOperand source(Operand<const Point<T>>{in, matrix_});
    const RawOperand result(Operand<Point<T>>{out, transposed_});
    const auto twiddle = [this](Points<T>* columns, std::int64_t first_column) {
      const std::int64_t height = first_.length;
      const Point<T>* const by_lane = by_lane_.data();
      const Point<T>* const by_group = &by_group_[ceil_div(first_column, lanes<T>) * height];
      for (std::int64_t k = 0; k < height; ++k) {
        columns[k] =
            columns[k] * (load_points<T>(by_lane + k * lanes<T>) * Points<T>::all(by_group[k]));
      }
    };
    const Finish<T> finish = twiddle;
    transform_side_by_side(Batch<T>(result, source, 0, first_), first_plan_, T{1}, &finish);
    transform_side_by_side(Batch<T>(result, result, 1, second_), second_plan_, scale);
  }

 private:
  Problem first_;
  Problem second_;
  LanePlan<T> first_plan_;
  LanePlan<T> second_plan_;
  Layout matrix_;
  Layout transposed_;
  /// A twiddle is the product of an entry of each table, which takes a fraction of the memory of a
  /// full table.
  Table<Point<T>> by_lane_;
  Table<Point<T>> by_group_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
