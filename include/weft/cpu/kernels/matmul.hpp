#pragma once

// Matrix products: Eigen multiplies tiles of the result, on weft's threads.

#include <algorithm>
#include <cstdint>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/kernels/eigen_product.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One matrix of an operand, which is dense along its rows or down its columns.
template <class T>
struct StridedMatrix {
  /// Calls `f` with a `DenseMatrix` of some of its rows and columns.
  template <class F>
  void with_block(std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols,
                  F f) const {
    const T* const first = data + row * row_stride + col * col_stride;
    if (col_stride == 1) {
      return f(
          DenseMatrix<const T, Eigen::RowMajor>{first, rows, cols, std::max(row_stride, cols)});
    }
    f(DenseMatrix<const T, Eigen::ColMajor>{first, rows, cols, std::max(col_stride, rows)});
  }

  const T* data;
  std::int64_t row_stride;
  std::int64_t col_stride;
};

/// The matrix at a row-major position among the `batch` axes, which the operand broadcasts to.
template <class T>
StridedMatrix<T> matrix_at(Operand<const T> operand, const Shape& batch, std::int64_t position) {
  const T* data = operand.data;
  for (int axis = batch.rank() - 3; axis >= 0; position /= batch[axis--]) {
    data += position % batch[axis] * broadcast_stride(operand.layout, axis, batch.rank());
  }
  const Strides& strides = operand.layout.strides();
  // A single column has no stride of its own.
  const bool is_dense_column = operand.layout.shape()[-1] == 1 && strides[-2] == 1;
  return {data, strides[-2], is_dense_column ? operand.layout.shape()[-2] : strides[-1]};
}

template <class T>
void matmul_kernel(Operand<T> out, Operand<const T> a, Operand<const T> b, ThisIsa /*isa*/) {
  const Shape& shape = out.layout.shape();
  const std::int64_t rows = shape[-2];
  const std::int64_t cols = shape[-1];
  const std::int64_t depth = a.layout.shape()[-1];
  const std::int64_t matrices = out.layout.size() / (rows * cols);
  const auto tiles_with = [&](std::int64_t side) {
    return matrices * ceil_div(rows, side) * ceil_div(cols, side);
  };
  std::int64_t side = tuning::product_tile_side;
  while (side < std::max(rows, cols) && tiles_with(2 * side) >= tuning::enough_product_tiles)
    side *= 2;
  const std::int64_t down = ceil_div(rows, side);
  const std::int64_t across = ceil_div(cols, side);
  const double cost =
      static_cast<double>(depth) * sizeof(T) / tuning::products_per_element + sizeof(T);
  const auto work = static_cast<std::int64_t>(
      std::min(static_cast<double>(out.layout.size()) * cost, byte_limit));

  parallel_for(tiles_with(side), work, [&](std::int64_t tile, std::int64_t last) {
    for (; tile < last; ++tile) {
      const std::int64_t matrix = tile / (down * across);
      const std::int64_t row = tile / across % down * side;
      const std::int64_t col = tile % across * side;
      const DenseMatrix<T, Eigen::RowMajor> result{out.data + (matrix * rows + row) * cols + col,
                                                   std::min(side, rows - row),
                                                   std::min(side, cols - col), cols};
      matrix_at(a, shape, matrix).with_block(row, 0, result.rows, depth, [&](const auto& left) {
        matrix_at(b, shape, matrix).with_block(0, col, depth, result.cols, [&](const auto& right) {
          multiply_tile(result, left, right);
        });
      });
    }
  });
}

}  // namespace weft::detail::inline WEFT_ISA
