#pragma once

// Products of Householder reflections, as Eigen's reductions leave them.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/linalg/solvers/cpu/blocked.hpp"

namespace weft::detail::inline WEFT_ISA::dense {

/// Reflection `k` is `I - conj(scale) * v * adjoint(v)`, where `v` has a 1 in row `k`, and below it
/// what column `k` of `vectors` has there.
template <class T>
struct Reflections {
  /// Multiplies a matrix with dense rows by them all, from the left. If it `is_identity`, most of
  /// its zeros are skipped.
  void apply_to(const Matrix<T>& target, bool is_identity = false) const {
    const bool is_small = target.rows * target.cols <= tuning::most_singly_reflected_elements;
    const std::int64_t step = is_small ? 1 : tuning::reflections_at_once;
    const Room<T> spare(1, target.cols);
    for (std::int64_t last = vectors.cols; last > 0; last -= step) {
      const std::int64_t first = std::max<std::int64_t>(last - step, 0);
      const auto part = target.band(first, target.rows).strip(is_identity ? first : 0, target.cols);
      is_small ? apply_one(first, part, spare.data) : apply_block(first, last, part);
    }
  }

  void apply_one(std::int64_t k, const Matrix<T>& target, T* spare) const {
    using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    const Eigen::Map<const Column, 0, Eigen::InnerStride<>> tail(
        &vectors(std::min(k + 1, vectors.rows - 1), k), target.rows - 1,
        Eigen::InnerStride<>(vectors.row_stride));
    Eigen::Map<Rows, 0, Eigen::OuterStride<>>(target.data, target.rows, target.cols,
                                              Eigen::OuterStride<>(target.row_stride))
        .applyHouseholderOnTheLeft(tail, scale(k), spare);
  }

  /// Together they are `I - V * inverse(U) * adjoint(V)`, where `U` has the products of the vectors
  /// above its diagonal, and the reciprocals of the scales on it.
  void apply_block(std::int64_t first, std::int64_t last, const Matrix<T>& target) const {
    const Room<T> block(target.rows, last - first);
    tabulate(block, [&](std::int64_t row, std::int64_t col) {
      if (row < col || scales(0, first + col) == T{}) return T{};
      return row == col ? T{1} : vectors(first + row, first + col);
    });
    const Tensor<T> mirrored = adjoint(block.tensor());
    const Tensor<T> products = matmul(mirrored, block.tensor());
    const Tensor<T> amounts = matmul(mirrored, target.tensor());
    const Matrix<T> upper = Matrices<T>(products)[0];
    for (std::int64_t k = 0; k < block.cols; ++k)
      upper(k, k) = scale(first + k) == T{} ? T{1} : T{1} / scale(first + k);
    substitute_blocks(upper, Matrices<T>(amounts)[0], {.lower = false});
    subtract_product(target, block, Matrices<T>(amounts)[0]);
  }

  [[nodiscard]] T scale(std::int64_t k) const { return Eigen::numext::conj(scales(0, k)); }

  Matrix<const T> vectors;
  /// One row.
  Matrix<const T> scales;
};

}  // namespace weft::detail::inline WEFT_ISA::dense
