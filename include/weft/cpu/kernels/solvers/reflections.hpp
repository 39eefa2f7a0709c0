#pragma once

// Products of Householder reflections, as the reductions leave them.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/cpu/kernels/solvers/blocked.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

// With a type from this namespace among its arguments, the linker does not take a function of
// Eigen's from a file for another instruction set.

struct OwnColumnPitch : Eigen::OuterStride<> {
  using Eigen::OuterStride<>::OuterStride;
};

struct OwnUnitStep : Eigen::InnerStride<1> {};

/// `matrix` has dense columns.
template <class T>
auto eigen_columns(const Matrix<T>& matrix) {
  using Plain = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<Plain, Eigen::Unaligned, OwnColumnPitch>(matrix.data, matrix.rows, matrix.cols,
                                                             OwnColumnPitch(matrix.col_stride));
}

template <class T>
auto eigen_line(T* elements, std::int64_t length) {
  using Plain = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  return Eigen::Map<Plain, Eigen::Unaligned, OwnUnitStep>(elements, length);
}

/// Reflection `k` is `I - conj(scale) * v * adjoint(v)`, where `v` has a 1 in row `k`, and below it
/// what column `k` of `vectors` has there.
template <class T>
struct Reflections {
  /// Multiplies a matrix with dense rows by them all, from the left. If it `is_identity`, most of
  /// its zeros are skipped.
  void apply_to(const Matrix<T>& target, bool is_identity = false) const {
    const bool is_small = target.rows * target.cols <= tuning::most_singly_reflected_elements;
    const std::int64_t step = is_small ? 1 : tuning::reflections_at_once;
    const Scratch<T> spare(1, target.cols);
    for (std::int64_t last = vectors.cols; last > 0; last -= step) {
      const std::int64_t first = std::max<std::int64_t>(last - step, 0);
      const auto part = target.band(first, target.rows).strip(is_identity ? first : 0, target.cols);
      is_small ? apply_one(first, part, spare.data) : apply_block(first, last, part);
    }
  }

  void apply_one(std::int64_t k, const Matrix<T>& target, T* spare) const {
    const auto row_of = [&](std::int64_t row) { return eigen_line(&target(row, 0), target.cols); };
    auto amounts = eigen_line(spare, target.cols);
    std::copy_n(target.data, target.cols, spare);
    for (std::int64_t row = 1; row < target.rows; ++row)
      amounts += Eigen::numext::conj(vectors(k + row, k)) * row_of(row);
    for (std::int64_t row = 0; row < target.rows; ++row)
      row_of(row) -= (row == 0 ? scale(k) : scale(k) * vectors(k + row, k)) * amounts;
  }

  /// Together they are `I - V * inverse(U) * adjoint(V)`, where `U` has the products of the vectors
  /// above its diagonal, and the reciprocals of the scales on it. One that `undoes` them is the
  /// adjoint.
  void apply_block(std::int64_t first, std::int64_t last, const Matrix<T>& target,
                   bool undoes = false) const {
    const Scratch<T> block(target.rows, last - first);
    tabulate(block, [&](std::int64_t row, std::int64_t col) {
      if (row < col || scales(0, first + col) == T{}) return T{};
      return row == col ? T{1} : vectors(first + row, first + col);
    });
    const Tensor<T> mirrored = adjoint(block.tensor());
    const Tensor<T> products = matmul(mirrored, block.tensor());
    const Tensor<T> amounts = matmul(mirrored, target.tensor());
    const Matrix<T> triangle = Matrices<T>(products)[0];
    const Matrix<T> solved = Matrices<T>(amounts)[0];
    for (std::int64_t k = 0; k < block.cols; ++k) {
      const T own = undoes ? scales(0, first + k) : scale(first + k);
      triangle(k, k) = own == T{} ? T{1} : T{1} / own;
    }
    substitute_blocks(triangle, solved, {.lower = undoes});
    if (target.col_stride == 1) return subtract_product(target, block, solved);
    subtract_product(target.transposed(), solved.transposed(), block.transposed());
  }

  [[nodiscard]] T scale(std::int64_t k) const { return Eigen::numext::conj(scales(0, k)); }

  Matrix<const T> vectors;
  /// In its first row.
  Matrix<const T> scales;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
