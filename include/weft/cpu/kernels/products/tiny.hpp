#pragma once

// Products of matrices so small that planning one would take longer than multiplying it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/products/registers.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
class TinyProduct {
  static constexpr std::int64_t side = tuning::tiny_matrix_side;
  static constexpr std::int64_t most_depth = 4;
  using Input = StridedMatrix<const T>;
  using Dense = std::array<T, side * side>;

 public:
  static bool suits(const Input& left, const Input& right) {
    return left.rows <= side && left.cols <= side && right.cols <= side;
  }

  /// Writes the product to a row-major `out`. Nothing of the right operand is at or after what
  /// `right_end()` gives.
  WEFT_HOST_INLINE static void run(T* out, const Input& left, const Input& right, auto right_end) {
    if (right.cols > tuning::most_unrolled_cols ||
        (right.cols == register_lanes<T> && left.rows >= strip_rows))
      return in_packs(out, left, right, right_end());
    if (!right.has_dense_rows()) return by_rows_of_copy(out, left, right);
    by_rows_for[static_cast<std::size_t>(right.cols - 1)](out, left, right.data, right.row_stride);
  }

  /// Whether `times_vectors` takes these factors.
  static bool has_short_vectors(const Input& right) {
    return right.cols == 1 && right.rows <= most_depth;
  }

  /// Multiplies `count` matrices by a short vector each. The pairs lie `left_step` and `right_step`
  /// elements apart.
  template <std::int64_t Depth = most_depth>
  static void times_vectors(T* out, Input left, Input right, std::int64_t count,
                            std::int64_t left_step, std::int64_t right_step) {
    if constexpr (Depth > 1) {
      if (right.rows < Depth)
        return times_vectors<Depth - 1>(out, left, right, count, left_step, right_step);
    }
    for (std::int64_t pair = 0; pair < count; ++pair) {
      std::array<Lane<T>, Depth> vector;
      WEFT_UNROLL
      for (unsigned k = 0; k < Depth; ++k)
        vector[k] = right.data[pair * right_step + k * right.row_stride];
      for (std::int64_t rows = left.rows, row = pair * left_step; rows > 0;
           step_scalar(rows, std::int64_t{-1}), row += left.row_stride) {
        Lane<T> sum = T{};
        WEFT_UNROLL
        for (unsigned k = 0; k < Depth; ++k)
          sum = plus_product(sum, Lane(left.data[row + k * left.col_stride]), vector[k]);
        *out++ = sum.value;
      }
    }
  }

 private:
  /// Multiplies by a right factor with dense rows of exactly `Cols`, so that no lane is padding.
  /// Each sum has the order, and so the bits, that `in_packs` would give it.
  template <std::size_t Cols>
  WEFT_NOINLINE static void by_rows(T* out, const Input& left, const T* right, std::int64_t pitch) {
    const auto [scales, rows, depth, row_stride, col_stride] = left;
    for (std::int64_t row = 0; row < rows; step_scalar(row), out += Cols) {
      std::array<Lane<T>, Cols> sums{};
      const T* const row_scales = scales + row * row_stride;
      for (std::int64_t k = 0, scale = 0, terms = 0; k < depth;
           step_scalar(k), scale += col_stride, terms += pitch) {
        WEFT_UNROLL
        for (std::size_t col = 0; col < Cols; ++col)
          sums[col] = plus_product(sums[col], Lane(row_scales[scale]), Lane((right + terms)[col]));
      }
      WEFT_UNROLL
      for (std::size_t col = 0; col < Cols; ++col) out[col] = sums[col].value;
    }
  }

  static constexpr auto by_rows_for = []<std::size_t... Is>(std::index_sequence<Is...>) {
    return std::array{&by_rows<Is + 1>...};
  }
  (std::make_index_sequence<tuning::most_unrolled_cols>{});

  WEFT_NOINLINE static void by_rows_of_copy(T* out, const Input& left, const Input& right) {
    Dense copy;
    by_rows_for[static_cast<std::size_t>(right.cols - 1)](out, left, gather(copy, right), side);
  }

  /// The panel loop reads whole packs, so the right factor is padded if one would reach its end.
  WEFT_NOINLINE static void in_packs(T* out, const Input& left, const Input& right,
                                     const T* right_end) {
    Dense left_copy;
    Dense right_copy;
    const bool has_left = left.has_dense_rows();
    const std::int64_t reach = std::max<std::int64_t>((right.rows - 1) * right.row_stride, 0) +
                               PanelProduct<T, T>::columns_read(right.cols);
    const bool has_right = right.has_dense_rows() && right_end - right.data >= reach;
    if (!has_right) std::fill_n(right_copy.begin(), right.rows * side, T{});
    PanelProduct<T, T>{row_major(out, left.rows, right.cols),
                       {has_left ? left.data : gather(left_copy, left), left.rows, left.cols,
                        has_left ? left.row_stride : side, 1},
                       has_right ? right.data : gather(right_copy, right),
                       {has_right ? right.row_stride : side},
                       1,
                       false,
                       no_diagonal}
        .run();
  }

  static const T* gather(Dense& copy, Input from) {
    for (std::int64_t row = 0; row < from.rows; step_scalar(row)) {
      for (std::int64_t col = 0; col < from.cols; step_scalar(col))
        copy[static_cast<std::size_t>(row * side + col)] = *from.at(row, col);
    }
    return copy.data();
  }
};

}  // namespace weft::detail::inline WEFT_ISA
