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
    const bool repays_strips =
        right.cols == register_lanes<T> || left.cols > tuning::most_unrolled_cols;
    if (right.cols > tuning::most_unrolled_cols || (repays_strips && left.rows >= strip_rows))
      return in_packs(out, left, right, right_end());
    if (!right.has_dense_rows()) return by_rows_of_copy(out, left, right);
    by_rows_for[static_cast<std::size_t>(right.cols - 1)](out, left, right.data, right.row_stride);
  }

  /// Multiplies `count` pairs, which lie `left_step` and `right_step` elements apart. Nothing of
  /// the right operand is at or after `right_end`.
  WEFT_NOINLINE static void run_batch(T* out, Input left, Input right, const T* right_end,
                                      std::int64_t count, std::int64_t left_step,
                                      std::int64_t right_step) {
    if (right.cols == 1 && right.rows <= most_depth)
      return times_vectors(out, left, right, count, left_step, right_step);
    const std::int64_t results = left.rows * right.cols;
    const bool fits_a_pack =
        right.col_stride == 1 && right.cols > 1 && right.cols <= register_lanes<T>;
    const std::int64_t reach = reach_of(right, register_lanes<T>);
    for (std::int64_t pair = 0; pair < count; ++pair, out += results) {
      const Input a = left.moved(pair * left_step * size_of<T>);
      const Input b = right.moved(pair * right_step * size_of<T>);
      const bool has_later_results = (count - 1 - pair) * results >= register_lanes<T>;
      if (left.rows >= strip_rows && right.cols > 1) {
        in_packs(out, a, b, right_end);
      } else if (fits_a_pack && has_later_results && right_end - b.data >= reach) {
        by_overlapping_packs(out, a, b);
      } else {
        run(out, a, b, [&] { return right_end; });
      }
    }
  }

 private:
  /// The number of elements from the start of `right` that reading `cols` of each row reaches.
  static std::int64_t reach_of(const Input& right, std::int64_t cols) {
    return std::max<std::int64_t>((right.rows - 1) * right.row_stride, 0) + cols;
  }

  /// Takes each row as one pack. The lanes past a row's end land on results that come later.
  WEFT_HOST_INLINE static void by_overlapping_packs(T* out, Input left, Input right) {
    using Row = Pack<T, register_lanes<T>>;
    for (std::int64_t row = 0; row < left.rows; ++row) {
      Row sums = T{};
      for (std::int64_t k = 0; k < left.cols; ++k)
        sums = plus_product(sums, Row(left(row, k)), Row::load(right.at(k, 0)));
      sums.store(out + row * right.cols);
    }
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
    const std::int64_t reach = reach_of(right, PanelProduct<T, T>::columns_read(right.cols));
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
