#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/kernels/map.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A matrix with any strides, which count elements.
template <class T>
struct StridedMatrix {
  [[nodiscard]] T* at(std::int64_t row, std::int64_t col) const {
    return data + (row * row_stride + col * col_stride);
  }

  /// Up to `most_rows` rows from `first`.
  [[nodiscard]] StridedMatrix rows_from(std::int64_t first, std::int64_t most_rows) const {
    return {at(first, 0), std::min(most_rows, rows - first), cols, row_stride, col_stride};
  }
  [[nodiscard]] StridedMatrix every_row_from(std::int64_t first, std::int64_t step) const {
    return {at(first, 0), ceil_div(rows - first, step), cols, row_stride * step, col_stride};
  }
  [[nodiscard]] StridedMatrix cols_from(std::int64_t first, std::int64_t most_cols) const {
    return {at(0, first), rows, std::min(most_cols, cols - first), row_stride, col_stride};
  }
  /// Another of a batch, which lies `offset` bytes on.
  [[nodiscard]] StridedMatrix moved(std::int64_t offset) const {
    return {data + offset / size_of<T>, rows, cols, row_stride, col_stride};
  }
  [[nodiscard]] StridedMatrix transposed() const {
    return {data, cols, rows, col_stride, row_stride};
  }
  [[nodiscard]] StridedMatrix<const T> read_only() const {
    return {data, rows, cols, row_stride, col_stride};
  }

  [[nodiscard]] bool has_dense_rows() const { return col_stride == 1 || cols == 1; }
  [[nodiscard]] bool has_dense_cols() const { return row_stride == 1 || rows == 1; }
  [[nodiscard]] Steps steps() const { return {row_stride * size_of<T>, col_stride * size_of<T>}; }
  [[nodiscard]] std::byte* bytes() const {
    return reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(data));
  }

  friend bool operator==(const StridedMatrix&, const StridedMatrix&) = default;

  T* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t row_stride;
  std::int64_t col_stride;
};

template <class T>
StridedMatrix<T> row_major(T* data, std::int64_t rows, std::int64_t cols) {
  return {data, rows, cols, cols, 1};
}

/// The first matrix of an operand.
template <class T>
StridedMatrix<T> matrix_of(Operand<T> operand) {
  const std::int64_t* const sizes = operand.layout.shape().end();
  const std::int64_t* const strides = operand.layout.strides().end();
  return {operand.data, sizes[-2], sizes[-1], strides[-2], strides[-1]};
}

template <class T>
void copy_matrix(StridedMatrix<T> to, StridedMatrix<const T> from) {
  BlockCopy copy;
  copy.plan(size_of<T>, to.steps(), from.steps(), from.rows, from.cols);
  copy(to.bytes(), from.bytes(), from.rows, from.cols);
}

/// Writes `from` to dense rows of `pitch` elements, widened to `C` and padded with zeros. Narrow
/// elements may pass through `spare`, which has room for as many.
template <class C, class S>
WEFT_NOINLINE void stage_matrix(C* to, std::int64_t pitch, StridedMatrix<const S> from, S* spare) {
  const auto copy_to = [&](S* rows) {
    if (pitch > from.cols) std::fill_n(rows, from.rows * pitch, S{});
    copy_matrix<S>({rows, from.rows, from.cols, pitch, 1}, from);
  };
  if constexpr (std::is_same_v<C, S>) {
    copy_to(to);
  } else {
    const Formula formula{call_node(ConvertTo<C>{}, InputNode<0, S>{})};
    const MapKernel widen = make_map_kernel<C, S>(formula);
    if (from.col_stride != 1 || from.cols < std::max(pitch, widen.lanes)) {
      copy_to(spare);
      from = row_major<const S>(spare, 1, from.rows * pitch);
    }
    if (from.cols < widen.lanes) {
      std::transform(from.data, from.data + from.cols, to, formula);
      return;
    }
    const std::array runs{Run{from.bytes(), from.steps().row, false},
                          Run{reinterpret_cast<std::byte*>(to), pitch * size_of<C>, false}};
    widen.run(widen.function, {runs.data(), from.rows, from.cols});
  }
}

}  // namespace weft::detail::inline WEFT_ISA
