#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/device.hpp"
#include "weft/cpu/plan/bytes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A matrix in host memory with any strides, which count elements.
template <class T>
struct StridedMatrix {
  static constexpr std::int64_t all = Limits<std::int64_t>::max();

  [[nodiscard]] WEFT_HOST_INLINE T* at(std::int64_t row, std::int64_t col) const {
    return data + (row * row_stride + col * col_stride);
  }
  WEFT_HOST_INLINE T& operator()(std::int64_t row, std::int64_t col) const { return *at(row, col); }

  template <std::same_as<const T> Constant>
  operator StridedMatrix<Constant>() const {
    return {data, rows, cols, row_stride, col_stride};
  }

  /// Up to `most_rows` rows from `first`.
  [[nodiscard]] StridedMatrix rows_from(std::int64_t first, std::int64_t most_rows = all) const {
    return {at(first, 0), std::min(most_rows, rows - first), cols, row_stride, col_stride};
  }
  [[nodiscard]] StridedMatrix every_row_from(std::int64_t first, std::int64_t step) const {
    return {at(first, 0), ceil_div(rows - first, step), cols, row_stride * step, col_stride};
  }
  [[nodiscard]] StridedMatrix cols_from(std::int64_t first, std::int64_t most_cols = all) const {
    return {at(0, first), rows, std::min(most_cols, cols - first), row_stride, col_stride};
  }
  [[nodiscard]] StridedMatrix diagonal_block(std::int64_t first, std::int64_t most = all) const {
    return rows_from(first, most).cols_from(first, most);
  }
  /// Another of a batch, which lies `offset` bytes on.
  [[nodiscard]] StridedMatrix moved(std::int64_t offset) const {
    return {data + offset / size_of<T>, rows, cols, row_stride, col_stride};
  }
  [[nodiscard]] StridedMatrix transposed() const {
    return {data, cols, rows, col_stride, row_stride};
  }
  [[nodiscard]] StridedMatrix upside_down() const {
    return {at(rows - 1, 0), rows, cols, -row_stride, col_stride};
  }
  /// Both axes flipped, which makes an upper triangle a lower one.
  [[nodiscard]] StridedMatrix reversed() const {
    return {at(rows - 1, cols - 1), rows, cols, -row_stride, -col_stride};
  }
  /// The same matrix, whose rows must be dense, with a stride that the compiler knows.
  [[nodiscard]] StridedMatrix with_dense_rows() const { return {data, rows, cols, row_stride, 1}; }

  [[nodiscard]] bool has_dense_rows() const { return col_stride == 1 || cols == 1; }
  [[nodiscard]] Layout layout() const { return {{rows, cols}, {row_stride, col_stride}}; }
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

/// A parameter that is only read. The alias deduces nothing, so a writable matrix converts.
template <class T>
using ConstMatrix = StridedMatrix<const std::type_identity_t<T>>;

template <class T>
StridedMatrix<T> row_major(T* data, std::int64_t rows, std::int64_t cols) {
  return {data, rows, cols, cols, 1};
}

/// The first matrix of an operand. A vector is one row.
template <class T>
WEFT_HOST_INLINE StridedMatrix<T> matrix_of(Operand<T> operand) {
  const std::int64_t* const sizes = operand.layout.shape().end();
  const std::int64_t* const strides = operand.layout.strides().end();
  if (operand.layout.rank() == 1) return {operand.data, 1, sizes[-1], 0, strides[-1]};
  return {operand.data, sizes[-2], sizes[-1], strides[-2], strides[-1]};
}

}  // namespace weft::detail::inline WEFT_ISA
