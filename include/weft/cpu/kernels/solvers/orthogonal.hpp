#pragma once

// QR, the SVD and eigenvectors. A matrix is reflected to a triangle, or to two diagonals for the QR
// iteration. As in NumPy all is computed in double, which also halves Eigen's instantiations.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "weft/cpu/kernels/solvers/qr_iteration.hpp"
#include "weft/cpu/kernels/solvers/reductions.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The memory for one matrix after another of a shape, and for some `columns` of vectors on the
/// left, which may be none.
template <class T>
class Workbench {
  using Wide = Doubled<T>;

 public:
  Workbench(std::int64_t rows, std::int64_t cols, std::int64_t columns)
      : transpose_(cols, rows), scales_(2, std::min(rows, cols)), vectors_(rows, columns) {}

  /// Returns whether it is all finite. Of a Hermitian one, it reads what LAPACK reads.
  bool load(const Matrix<T> from, bool is_hermitian = false) {
    std::uint64_t largest = 0;
    tabulate(matrix(), [&](std::int64_t row, std::int64_t col) {
      Wide value = is_hermitian && col > row ? T{} : from(row, col);
      if (is_hermitian && col == row) value = std::real(value);
      largest = std::max(largest, extent_bits(value));
      return value;
    });
    unit_ = 1;
    if (largest >= infinity_bits<double>) return false;
    // A huge matrix is scaled no further than its sums need, so that its small elements survive.
    constexpr double tiny = 0x1p-100;
    const double huge = 0x1p1017 / static_cast<double>(from.rows + from.cols);
    if (const auto size = std::bit_cast<double>(largest); size > huge || size < tiny) {
      unit_ = unit_of(size > huge ? size / huge : size);
      tabulate(transpose_, [&](auto row, auto col) { return transpose_(row, col) / unit_; });
    }
    return true;
  }

  /// Writes to `to` the matrix of `element(row, col)`, with its last rows reflected.
  template <class F>
  void store_reflected(const Matrix<T>& to, const Reflections<Wide>& reflections, const F& element,
                       bool is_identity = false) const {
    const Matrix<Wide> wide = vectors_.band(0, to.rows).strip(0, to.cols);
    tabulate(wide, element);
    reflections.apply_to(wide.band(to.rows - reflections.vectors.rows, to.rows), is_identity);
    tabulate(to, wide);
  }

  [[nodiscard]] Matrix<Wide> matrix() const { return transpose_.transposed(); }
  /// Two rows, for the scales of reflections.
  [[nodiscard]] Matrix<Wide> scales() const { return scales_; }
  /// The power of two that the matrix was divided by, away from an end of the range.
  [[nodiscard]] double unit() const { return unit_; }

 private:
  Scratch<Wide> transpose_;
  Scratch<Wide> scales_;
  Scratch<Wide> vectors_;
  double unit_ = 1;
};

template <class T>
class QrSolver {
 public:
  QrSolver(std::int64_t rows, std::int64_t cols, std::int64_t columns)
      : bench_(rows, cols, columns) {}

  void factorise(const Matrix<T>& a, const Matrix<T>& r) {
    const auto reduced = bench_.matrix();
    bench_.load(a);
    reduce_to_triangle(reduced, bench_.scales());
    tabulate(r, [&](std::int64_t row, std::int64_t col) {
      return row > col ? Doubled<T>{} : reduced(row, col) * bench_.unit();
    });
  }

  void store_q(const Matrix<T>& q) const {
    const auto identity = [](auto row, auto col) { return row == col ? 1.0 : 0.0; };
    bench_.store_reflected(q, {bench_.matrix().strip(0, bench_.scales().cols), bench_.scales()},
                           identity, /*is_identity=*/true);
  }

 private:
  Workbench<T> bench_;
};

template <class T>
class SvdSolver {
 public:
  SvdSolver(std::int64_t rows, std::int64_t cols, std::int64_t columns)
      : bench_(rows, cols, columns),
        spare_(2, rows),
        diagonals_(cols),
        left_(std::min(cols, columns)),
        right_(std::min(cols, columns)) {}

  bool factorise(const Matrix<T>& a, RealOf<T>* values) {
    if (!bench_.load(a)) return false;
    reduce_to_bidiagonal(bench_.matrix(), bench_.scales(), spare_);
    diagonals_.load(bench_.matrix());
    if (!diagonals_.find_singular_values(left_, right_)) return false;
    for (std::int64_t k = 0; k < a.cols; ++k)
      values[k] = static_cast<RealOf<T>>(std::abs(diagonals_.value(k)) * bench_.unit());
    return true;
  }

  void store_vectors(const Matrix<T>& u, const Matrix<T>& vh) const {
    const std::int64_t n = vh.rows;
    const auto on_left = [&](std::int64_t row, std::int64_t col) {
      if (row >= n || col >= n) return row == col ? 1.0 : 0.0;
      return left_(row, diagonals_.column(col));
    };
    const auto on_right = [&](std::int64_t row, std::int64_t col) {
      const double element = right_(row, diagonals_.column(col));
      return diagonals_.value(col) < 0 ? -element : element;
    };
    const auto of_rows = bench_.matrix().square(0, n).transposed().band(1, n).strip(0, n - 1);
    bench_.store_reflected(u, {bench_.matrix(), bench_.scales()}, on_left);
    bench_.store_reflected(vh.transposed(), {of_rows, bench_.scales().band(1, 2)}, on_right);
  }

 private:
  Workbench<T> bench_;
  Scratch<Doubled<T>> spare_;
  TwoDiagonals diagonals_;
  RotatedColumns left_;
  RotatedColumns right_;
};

template <class T>
class EighSolver {
 public:
  EighSolver(std::int64_t rows, std::int64_t cols, std::int64_t columns)
      : bench_(rows, cols, columns), diagonals_(rows), rotated_(columns) {}

  bool factorise(const Matrix<T>& a, RealOf<T>* values) {
    if (!bench_.load(a, /*is_hermitian=*/true)) return false;
    reduce_to_tridiagonal(bench_.matrix(), bench_.scales().data);
    diagonals_.load(bench_.matrix().transposed());
    if (!diagonals_.find_eigenvalues(rotated_)) return false;
    for (std::int64_t k = 0; k < a.rows; ++k)
      values[k] = static_cast<RealOf<T>>(diagonals_.value(k) * bench_.unit());
    return true;
  }

  void store_vectors(const Matrix<T>& vectors) const {
    const std::int64_t n = vectors.rows;
    bench_.store_reflected(
        vectors, {bench_.matrix().band(1, n).strip(0, n - 1), bench_.scales()},
        [&](std::int64_t row, std::int64_t col) { return rotated_(row, diagonals_.column(col)); });
  }

 private:
  Workbench<T> bench_;
  TwoDiagonals diagonals_;
  RotatedColumns rotated_;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
