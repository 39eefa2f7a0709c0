#pragma once

// The tiles of a product as Eigen multiplies them, which is by a BLAS if it is told of one.

#include <type_traits>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/cpu/kernels/products/matrix.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Eigen's functions have one name under all flags. A type from this namespace among their template
/// arguments keeps the linker from taking them from another file.
struct OwnPitch : Eigen::OuterStride<> {
  using Eigen::OuterStride<>::OuterStride;
};

/// `matrix` has dense rows that do not overlap.
template <class T>
auto for_eigen(const StridedMatrix<T>& matrix) {
  using Plain =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Mapped, Eigen::Unaligned, OwnPitch>(
      matrix.data, matrix.rows, matrix.cols, OwnPitch(std::max(matrix.row_stride, matrix.cols)));
}

/// Returns false if a matrix has strides that a BLAS cannot take.
template <class T>
bool multiply_by_blas(const StridedMatrix<T>& out, const StridedMatrix<const T>& left,
                      const StridedMatrix<const T>& right) {
  const auto is_row_major = [](const auto& matrix) {
    return matrix.has_dense_rows() && (matrix.rows == 1 || matrix.row_stride >= matrix.cols);
  };
  const auto with_map = [&](const StridedMatrix<const T>& matrix, auto f) {
    if (is_row_major(matrix)) return f(for_eigen(matrix));
    return is_row_major(matrix.transposed()) && f(for_eigen(matrix.transposed()).transpose());
  };
  return is_row_major(out) && with_map(left, [&](const auto& a) {
           return with_map(right, [&](const auto& b) {
             for_eigen(out).noalias() = a * b;
             return true;
           });
         });
}

}  // namespace weft::detail::inline WEFT_ISA
