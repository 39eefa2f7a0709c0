#pragma once

// QR, the SVD and eigenvectors. Eigen reflects a matrix to a triangle, or to two diagonals for the
// QR iteration. As in NumPy all is computed in double, which also halves Eigen's instantiations.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/linalg/solvers/cpu/large_stack.hpp"
#include "weft/linalg/solvers/cpu/reflections.hpp"
#include "weft/linalg/solvers/cpu/rotations.hpp"

#if defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20012
#endif
WEFT_BEGIN_INTRINSICS
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
WEFT_END_INTRINSICS
#if defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

namespace weft::detail::inline WEFT_ISA::dense {

template <class T>
using EigenMatrix = Eigen::Matrix<Doubled<T>, Eigen::Dynamic, Eigen::Dynamic>;

/// A matrix for Eigen, divided by a power of two if squares of it could leave the range.
template <class T>
class EigenInput {
 public:
  /// Returns whether it is all finite. Of a Hermitian one, it reads what LAPACK reads.
  bool load(const Matrix<T> from, bool is_hermitian = false) {
    matrix_.resize(from.rows, from.cols);
    std::uint64_t largest = 0;
    for (std::int64_t row = 0; row < from.rows; ++row) {
      for (std::int64_t col = 0; col < from.cols; ++col) {
        Doubled<T> value = is_hermitian && col > row ? T{} : from(row, col);
        if (is_hermitian && col == row) value = std::real(value);
        matrix_.coeffRef(row, col) = value;
        largest =
            std::max({largest, magnitude_bits(std::real(value)), magnitude_bits(std::imag(value))});
      }
    }
    scale_ = 1;
    if (largest >= infinity_bits<double>) return false;
    if (const auto size = std::bit_cast<double>(largest); size > 0x1p100 || size < 0x1p-100) {
      scale_ = std::ldexp(1.0, std::ilogb(std::max(size, Limits<double>::min())));
      matrix_ *= 1 / scale_;
    }
    return true;
  }

  [[nodiscard]] const EigenMatrix<T>& matrix() const { return matrix_; }
  [[nodiscard]] double scale() const { return scale_; }

 private:
  EigenMatrix<T> matrix_;
  double scale_ = 1;
};

/// Eigen puts a column on the stack, and once it works in blocks, up to 128 KiB of each factor of
/// a product.
template <class F>
void with_stack_for(std::int64_t column_bytes, bool works_in_blocks, const F& reduce) {
  if (works_in_blocks || column_bytes > tuning::most_eigen_column_bytes) {
    on_large_stack(reduce);
  } else {
    reduce();
  }
}

template <class Plain>
auto elements_of(const Plain& plain) {
  return Matrix<const typename Plain::Scalar>{plain.data(), plain.rows(), plain.cols(), 1,
                                              plain.rows()};
}

/// Writes to `to` the matrix of `element(row, col)`, with its last rows reflected. It works in
/// `room`, which has the same shape.
template <class T, class F>
void store_reflected(const Matrix<T>& to, const Matrix<Doubled<T>>& room,
                     const Reflections<Doubled<T>>& reflections, const F& element,
                     bool is_identity = false) {
  tabulate(room, element);
  reflections.apply_to(room.band(room.rows - reflections.vectors.rows, room.rows), is_identity);
  tabulate(to, room);
}

// Each of these takes one matrix after another, of the shape that it was made for. It gives
// `columns` vectors on the left, which may be none.

template <class T>
class QrSolver {
 public:
  QrSolver(std::int64_t rows, std::int64_t /*cols*/, std::int64_t columns) : room_(rows, columns) {}

  void factorise(const Matrix<T>& a, const Matrix<T>& r) {
    input_.load(a);
    with_stack_for(a.rows * size_of<Doubled<T>>, a.cols >= tuning::least_eigen_blocked_columns,
                   [&] { reduced_.compute(input_.matrix()); });
    tabulate(r, [&](std::int64_t row, std::int64_t col) {
      return row > col ? Doubled<T>{} : reduced_.matrixQR().coeff(row, col) * input_.scale();
    });
  }

  void store_q(const Matrix<T>& q) const {
    const auto scales = elements_of(reduced_.hCoeffs()).transposed();
    const auto identity = [](auto row, auto col) { return row == col ? 1.0 : 0.0; };
    store_reflected(q, room_, {elements_of(reduced_.matrixQR()).strip(0, scales.cols), scales},
                    identity, true);
  }

 private:
  EigenInput<T> input_;
  Eigen::HouseholderQR<EigenMatrix<T>> reduced_;
  Room<Doubled<T>> room_;
};

template <class T>
class SvdSolver {
 public:
  SvdSolver(std::int64_t rows, std::int64_t cols, std::int64_t columns)
      : diagonals_(cols),
        left_(std::min(cols, columns)),
        right_(std::min(cols, columns)),
        room_(rows, columns) {}

  bool factorise(const Matrix<T>& a, RealOf<T>* values) {
    if (!input_.load(a)) return false;
    with_stack_for(
        a.rows * size_of<Doubled<T>>, a.cols >= tuning::least_eigen_blocked_columns,
        [&] { reduced_ ? reduced_->compute(input_.matrix()) : reduced_.emplace(input_.matrix()); });
    const auto& bands = reduced_->bidiagonal().coeffs();
    for (std::int64_t k = 0; k < a.cols; ++k)
      diagonals_.set(k, bands.coeff(1, k), k + 1 < a.cols ? bands.coeff(0, k + 1) : 0);
    if (!diagonals_.find_singular_values(left_, right_)) return false;
    for (std::int64_t k = 0; k < a.cols; ++k)
      values[k] = static_cast<RealOf<T>>(std::abs(diagonals_.value(k)) * input_.scale());
    return true;
  }

  void store_vectors(const Matrix<T>& u, const Matrix<T>& vh) const {
    const std::int64_t n = vh.rows;
    const auto packed = elements_of(reduced_->householder());
    store_reflected(u, room_, {packed, packed.diagonal()}, [&](std::int64_t row, std::int64_t col) {
      if (row >= n || col >= n) return row == col ? 1.0 : 0.0;
      return left_(row, diagonals_.column(col));
    });
    // The reflections of the rows are stored as conjugates, which is what `vh` needs.
    const auto of_rows = packed.square(0, n).transposed().band(1, n).strip(0, n - 1);
    store_reflected(vh.transposed(), room_.square(0, n), {of_rows, of_rows.diagonal()},
                    [&](std::int64_t row, std::int64_t col) {
                      const double element = right_(row, diagonals_.column(col));
                      return diagonals_.value(col) < 0 ? -element : element;
                    });
  }

 private:
  EigenInput<T> input_;
  std::optional<Eigen::internal::UpperBidiagonalization<EigenMatrix<T>>> reduced_;
  TwoDiagonals diagonals_;
  RotatedColumns left_;
  RotatedColumns right_;
  Room<Doubled<T>> room_;
};

template <class T>
class EighSolver {
 public:
  EighSolver(std::int64_t rows, std::int64_t /*cols*/, std::int64_t columns)
      : diagonals_(rows), rotated_(columns), room_(rows, columns) {}

  bool factorise(const Matrix<T>& a, RealOf<T>* values) {
    if (!input_.load(a, /*is_hermitian=*/true)) return false;
    with_stack_for(a.rows * size_of<Doubled<T>>, false, [&] { reduced_.compute(input_.matrix()); });
    const auto packed = elements_of(reduced_.packedMatrix());
    for (std::int64_t k = 0; k < a.rows; ++k)
      diagonals_.set(k, std::real(packed(k, k)), k + 1 < a.rows ? std::real(packed(k + 1, k)) : 0);
    if (!diagonals_.find_eigenvalues(rotated_)) return false;
    for (std::int64_t k = 0; k < a.rows; ++k)
      values[k] = static_cast<RealOf<T>>(diagonals_.value(k) * input_.scale());
    return true;
  }

  void store_vectors(const Matrix<T>& vectors) const {
    const std::int64_t n = vectors.rows;
    const auto scales = reduced_.householderCoefficients();
    store_reflected(
        vectors, room_,
        {elements_of(reduced_.packedMatrix()).band(1, n).strip(0, n - 1),
         elements_of(scales).transposed()},
        [&](std::int64_t row, std::int64_t col) { return rotated_(row, diagonals_.column(col)); });
  }

 private:
  EigenInput<T> input_;
  Eigen::Tridiagonalization<EigenMatrix<T>> reduced_;
  TwoDiagonals diagonals_;
  RotatedColumns rotated_;
  Room<Doubled<T>> room_;
};

}  // namespace weft::detail::inline WEFT_ISA::dense
