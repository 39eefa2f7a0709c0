#pragma once

// Products of Householder reflections, as the reductions leave them.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/solvers/blocked.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Reflection `k` is `I - conj(scale) * v * adjoint(v)`, where `v` has a 1 in row `k`, and below it
/// what column `k` of `vectors` has there.
template <class T>
struct Reflections {
  /// Multiplies a matrix with dense rows by all the reflections, from the left. If the matrix
  /// `is_identity`, most of its zeros are skipped.
  WEFT_NOINLINE void apply_to(const StridedMatrix<T>& target, bool is_identity = false) const {
    const bool is_small = target.rows * target.cols <= tuning::most_singly_reflected_elements;
    const std::int64_t step = is_small ? 1 : tuning::reflections_at_once;
    for (std::int64_t last = vectors.cols; last > 0; last -= step) {
      const std::int64_t first = std::max<std::int64_t>(last - step, 0);
      const auto part = target.rows_from(first).cols_from(is_identity ? first : 0);
      is_small ? apply_one(first, part) : apply_block(first, last, part);
    }
  }

  /// Applies reflection `k`, to a register of columns at a time.
  WEFT_HOST_INLINE void apply_one(std::int64_t k, const StridedMatrix<T> target) const {
    const StridedMatrix<const T> v = vectors.diagonal_block(k);
    const T factor = -conjugate(scales[k]);
    along_line<T>(target.cols, [=](auto at) {
      auto amount = at(target.data);
      for (std::int64_t row = 1; row < target.rows; ++row)
        amount = product_plus(at.splat(conjugate(v(row, 0))), at(target.at(row, 0)), amount);
      amount = at.splat(factor) * amount;
      at.store(target.data, at(target.data) + amount);
      for (std::int64_t row = 1; row < target.rows; ++row) {
        T* const line = target.at(row, 0);
        at.store(line, product_plus(at.splat(v(row, 0)), amount, at(line)));
      }
    });
  }

  /// Applies the reflections from `first` up to `last`, or if it `undoes` them their adjoint.
  /// Together they are `I - V * inverse(U) * adjoint(V)`, where `U` has the products of the vectors
  /// above its diagonal, and the reciprocals of the scales on it.
  WEFT_NOINLINE void apply_block(std::int64_t first, std::int64_t last,
                                 const StridedMatrix<T>& target, bool undoes = false) const {
    const Scratch<T> block(target.rows, last - first);
    tabulate(block, [&](std::int64_t row, std::int64_t col) {
      if (row < col || scales[first + col] == T{}) return T{};
      return row == col ? T{1} : vectors(first + row, first + col);
    });
    const Scratch<T> conjugates(ComplexElement<T> ? block.cols : 0, block.rows);
    if constexpr (ComplexElement<T>) copy_adjoint(conjugates, block);
    const StridedMatrix<T> adjoint =
        ComplexElement<T> ? conjugates.rows_from(0) : block.transposed();
    const Scratch<T> triangle(block.cols, block.cols);
    const Scratch<T> amounts(block.cols, target.cols);
    multiply(triangle, adjoint, block);
    multiply(amounts, adjoint, target);
    for (std::int64_t k = 0; k < block.cols; ++k) {
      const T scale = undoes ? scales[first + k] : conjugate(scales[first + k]);
      triangle(k, k) = scale == T{} ? T{1} : T{1} / scale;
    }
    substitute_blocks(triangle, amounts, {.is_lower = undoes});
    if (target.col_stride == 1) return subtract_product(target, block, amounts);
    subtract_product(target.transposed(), amounts.transposed(), block.transposed());
  }

  StridedMatrix<const T> vectors;
  const T* scales;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
