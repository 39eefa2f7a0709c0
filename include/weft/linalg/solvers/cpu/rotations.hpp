#pragma once

// The implicit QR iteration, on a real matrix of one diagonal and the next. Eigen's own is not
// vectorised before version 5 and takes one thread, and its SVD is very slow to compile.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "weft/linalg/solvers/cpu/bundle.hpp"
#include "weft/linalg/solvers/cpu/tuning.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The rotation that turns a vector `(x, y)` into `(length, 0)`.
struct Rotation {
  WEFT_HOST_INLINE static Rotation of(double x, double y) {
    // Matrices are scaled so that this is far below anything that counts.
    constexpr double least_square = 0x1p-900;
    const double square = x * x + y * y;
    if (square < least_square) return {1, 0, x};
    const double length = std::sqrt(square);
    return {x / length, y / length, length};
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
  /// With a size of 0, it ignores all rotations.
  explicit RotatedColumns(std::int64_t n)
      : bands_(ceil_div(n, lanes), n), waiting_(1, n * tuning::waiting_sweeps) {}

  void reset() {
    std::fill_n(bands_.data, bands_.rows * bands_.cols, Rows(0));
    for (std::int64_t k = 0; k < bands_.cols; ++k) set_lane(bands_(k / lanes, k), k % lanes, 1.0);
  }

  WEFT_HOST_INLINE void rotate(std::int64_t col, const Rotation& by) {
    if (waiting_.cols == 0) return;
    waiting_.data[count_++] = {col, by.cos, by.sin};
    if (count_ == waiting_.cols) catch_up();
  }

  WEFT_NOINLINE void catch_up() {
    const Step* const first_step = waiting_.data;
    const Step* const last_step = first_step + std::exchange(count_, 0);
    const auto rotate_bands = [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) rotate_band(&bands_(first, 0), first_step, last_step);
    };
    parallel_for(bands_.rows, work_of(bands_.cols, 4 * (last_step - first_step)), rotate_bands);
  }

  [[nodiscard]] double operator()(std::int64_t row, std::int64_t col) const {
    return lane_of<double>(bands_(row / lanes, col), row % lanes);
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

  Room<Rows> bands_;
  Room<Step> waiting_;
  std::int64_t count_ = 0;
};

/// A diagonal and the one beside it, which sweeps of rotations wear down to zeros.
class TwoDiagonals {
 public:
  explicit TwoDiagonals(std::int64_t n)
      : room_(2, n), order_(1, n), main_(room_.data), side_(room_.data + n) {}

  /// The real parts of a matrix's diagonal, and of the one above it.
  template <class T>
  void load(const Matrix<T>& a) {
    for (std::int64_t k = 0; k < a.cols; ++k) {
      main_[k] = std::real(a(k, k));
      side_[k] = k + 1 < a.cols ? std::real(a(k, k + 1)) : 0;
    }
  }

  /// For a symmetric tridiagonal matrix. Returns whether it converged.
  bool find_eigenvalues(RotatedColumns& vectors) {
    vectors.reset();
    if (!deflate([&](auto first, auto last) { sweep_symmetric(first, last, vectors); }))
      return false;
    vectors.catch_up();
    rank_by([](double value) { return value; });
    return true;
  }

  /// For an upper bidiagonal one. They are the magnitudes of the values that it leaves.
  bool find_singular_values(RotatedColumns& left, RotatedColumns& right) {
    left.reset();
    right.reset();
    if (!deflate([&](auto first, auto last) { sweep_bidiagonal(first, last, left, right); }))
      return false;
    left.catch_up();
    right.catch_up();
    rank_by([](double value) { return -std::abs(value); });
    return true;
  }

  /// The column of the vectors that goes with a value, in NumPy's order of values.
  [[nodiscard]] std::int64_t column(std::int64_t rank) const { return order_.data[rank]; }
  [[nodiscard]] double value(std::int64_t rank) const { return main_[column(rank)]; }

 private:
  static constexpr double epsilon = Limits<double>::epsilon() / 2;

  /// Sweeps the last block that has no negligible side element, until there is none.
  template <class Sweep>
  bool deflate(const Sweep& sweep) {
    constexpr std::int64_t most_sweeps_for_each = 40;
    const std::int64_t n = room_.cols;
    double largest = 0;
    for (std::int64_t k = 0; k < 2 * n; ++k) largest = std::max(largest, std::abs(room_.data[k]));
    floor_ = largest * epsilon * epsilon;
    const auto counts = [&](std::int64_t k) {
      return std::abs(side_[k]) > epsilon * (std::abs(main_[k]) + std::abs(main_[k + 1])) + floor_;
    };
    for (std::int64_t last = n - 1, sweeps = 0; last > 0;) {
      std::int64_t first = last;
      while (first > 0 && counts(first - 1)) --first;
      if (first > 0) side_[first - 1] = 0;
      if (first == last) {
        --last;
      } else {
        if (++sweeps > most_sweeps_for_each * n) return false;
        sweep(first, last);
      }
    }
    return true;
  }

  /// With Wilkinson's shift: the eigenvalue of the last corner that is nearer its last element.
  void sweep_symmetric(std::int64_t first, std::int64_t last, RotatedColumns& vectors) {
    const double gap = (main_[last - 1] - main_[last]) / 2;
    const double square = side_[last - 1] * side_[last - 1];
    const double shift =
        main_[last] - square / (gap + std::copysign(std::sqrt(gap * gap + square), gap));
    double lead = main_[first] - shift;
    double bulge = side_[first];
    for (std::int64_t k = first; k < last; ++k) {
      const Rotation by = Rotation::of(lead, bulge);
      if (k > first) side_[k - 1] = by.length;
      const double mixed = by.sin * (main_[k + 1] - main_[k]) + 2 * by.cos * side_[k];
      main_[k] += by.sin * mixed;
      main_[k + 1] -= by.sin * mixed;
      lead = by.cos * mixed - side_[k];
      bulge = by.sin * side_[k + 1];
      side_[k + 1] *= by.cos;
      vectors.rotate(k, by);
    }
    side_[last - 1] = lead;
  }

  /// Golub and Kahan's, shifted by the lesser singular value of the last corner.
  void sweep_bidiagonal(std::int64_t first, std::int64_t last, RotatedColumns& left,
                        RotatedColumns& right) {
    bool has_zero = false;
    for (std::int64_t k = first; k <= last; ++k) {
      if (std::abs(main_[k]) > floor_) continue;
      main_[k] = 0;
      has_zero = true;
    }
    if (has_zero) return sweep_unshifted(first, last, left, right);

    const double upper = std::abs(main_[last - 1]);
    const double lower = std::abs(main_[last]);
    const double shift = 2 * upper * lower /
                         (Rotation::of(upper + lower, side_[last - 1]).length +
                          Rotation::of(upper - lower, side_[last - 1]).length);
    double lead = (main_[first] - shift) * (main_[first] + shift) / main_[first];
    double bulge = side_[first];
    for (std::int64_t k = first; k < last; ++k) {
      const Rotation across = Rotation::of(lead, bulge);
      if (k > first) side_[k - 1] = across.length;
      const double side = across.cos * side_[k] - across.sin * main_[k];
      const double next = across.cos * main_[k + 1];
      const Rotation down =
          Rotation::of(across.cos * main_[k] + across.sin * side_[k], across.sin * main_[k + 1]);
      main_[k] = down.length;
      main_[k + 1] = down.cos * next - down.sin * side;
      lead = down.cos * side + down.sin * next;
      bulge = down.sin * side_[k + 1];
      side_[k + 1] *= down.cos;
      right.rotate(k, across);
      left.rotate(k, down);
    }
    side_[last - 1] = lead;
  }

  /// Demmel and Kahan's, which subtracts nothing, and so takes a zero to the end exactly.
  void sweep_unshifted(std::int64_t first, std::int64_t last, RotatedColumns& left,
                       RotatedColumns& right) {
    Rotation across{1, 0, 0};
    Rotation down{1, 0, 0};
    for (std::int64_t k = first; k < last; ++k) {
      across = Rotation::of(main_[k] * across.cos, side_[k]);
      if (k > first) side_[k - 1] = down.sin * across.length;
      down = Rotation::of(down.cos * across.length, main_[k + 1] * across.sin);
      main_[k] = down.length;
      right.rotate(k, across);
      left.rotate(k, down);
    }
    side_[last - 1] = main_[last] * across.cos * down.sin;
    main_[last] *= across.cos * down.cos;
  }

  /// Ties keep their order.
  template <class Key>
  void rank_by(const Key& key) {
    std::iota(order_.data, order_.data + order_.cols, 0);
    std::sort(order_.data, order_.data + order_.cols, [&](std::int64_t a, std::int64_t b) {
      return std::pair(key(main_[a]), a) < std::pair(key(main_[b]), b);
    });
  }

  Room<double> room_;
  Room<std::int64_t> order_;
  double* main_;
  double* side_;
  /// Anything less is taken for zero.
  double floor_ = 0;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
