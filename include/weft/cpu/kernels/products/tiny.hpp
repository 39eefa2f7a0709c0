#pragma once

// Products of matrices so small that planning one would take longer than multiplying it.

#include <algorithm>
#include <array>
#include <cstdint>

#include "weft/cpu/kernels/products/registers.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
class TinyProducts {
  static constexpr std::int64_t side = tuning::tiny_matrix_side;
  using Input = StridedMatrix<const T>;
  using Room = std::array<T, side * side>;

 public:
  static bool suits(const Input& left, const Input& right) {
    return std::max({left.rows, left.cols, right.cols}) <= side;
  }

  /// Multiplies `count` pairs, which lie `left_step` and `right_step` elements apart. Nothing of
  /// the right operand is at or after `right_end`.
  WEFT_NOINLINE static void run(T* out, const Input& left, const Input& right, const T* right_end,
                                std::int64_t count, std::int64_t left_step,
                                std::int64_t right_step) {
    Room left_room;
    Room right_room;
    bool is_padded = false;
    const bool has_left = left.has_dense_rows();
    const std::int64_t reach = std::max<std::int64_t>((right.rows - 1) * right.row_stride, 0) +
                               PanelProduct<T, T>::columns_read(right.cols);
    PanelProduct<T, T> product{
        row_major(out, left.rows, right.cols),
        {nullptr, left.rows, left.cols, has_left ? left.row_stride : side, 1},
        nullptr,
        {},
        1,
        false,
        no_diagonal};
    for (std::int64_t i = 0; i < count; ++i) {
      const T* const scales = left.data + i * left_step;
      const T* const terms = right.data + i * right_step;
      const bool has_right = right.has_dense_rows() && right_end - terms >= reach;
      if (!has_right && !std::exchange(is_padded, true)) {
        std::fill_n(right_room.begin(), right.rows * side, T{});
      }
      product.out.data = out + i * left.rows * right.cols;
      product.left.data = has_left ? scales : gathered(left_room, scales, left);
      product.right = has_right ? terms : gathered(right_room, terms, right);
      product.right_rows.pitch = has_right ? right.row_stride : side;
      product.run();
    }
  }

 private:
  static const T* gathered(Room& room, const T* from, const Input& like) {
    const auto [unused, rows, cols, row_stride, col_stride] = like;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t col = 0; col < cols; ++col) {
        room[static_cast<std::size_t>(row * side + col)] =
            from[row * row_stride + col * col_stride];
      }
    }
    return room.data();
  }
};

}  // namespace weft::detail::inline WEFT_ISA
