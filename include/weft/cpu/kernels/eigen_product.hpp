#pragma once

// One thread's product, by Eigen's inner kernels. They are called as Eigen's own tensors call them,
// since its `*` puts up to 256 KiB on the stack, calls malloc, and rounds by the size of the cache.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/cpu/plan/bytes.hpp"
#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Eigen's kernels have one name under all flags. A type from this namespace among their template
/// arguments keeps the linker from taking them from another file.
template <class Base>
struct Own : Base {
  using Base::Base;
};

/// A matrix that is dense in a storage `Order`, with `pitch` elements from one line to the next.
template <class T, int Order>
struct DenseMatrix {
  static constexpr int order = Order;
  using Plain = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Order>;
  using Reader =
      Own<Eigen::internal::const_blas_data_mapper<std::remove_const_t<T>, Eigen::Index, Order>>;

  [[nodiscard]] T* at(std::int64_t row, std::int64_t col) const {
    return data + (Order == Eigen::RowMajor ? row * pitch + col : col * pitch + row);
  }

  [[nodiscard]] Reader from(std::int64_t row, std::int64_t col) const {
    return {at(row, col), pitch};
  }

  [[nodiscard]] auto transposed() const {
    constexpr int other = Order == Eigen::RowMajor ? Eigen::ColMajor : Eigen::RowMajor;
    return DenseMatrix<T, other>{data, cols, rows, pitch};
  }

  [[nodiscard]] auto map() const {
    using Pitch = Own<Eigen::OuterStride<>>;
    using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
    return Eigen::Map<Mapped, Eigen::Unaligned, Pitch>(data, rows, cols, Pitch(pitch));
  }

  T* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t pitch;
};

/// Adds to `out` the product of a matrix and one column, which are the same in either order.
template <class T, int Order, int ColumnOrder>
void add_times_column(T* out, DenseMatrix<const T, Order> matrix,
                      DenseMatrix<const T, ColumnOrder> column) {
  using Column = DenseMatrix<const T, Eigen::RowMajor>;
  Column line{column.data, column.rows, 1, ColumnOrder == Eigen::RowMajor ? column.pitch : 1};
  Buffer dense;
  if (Order == Eigen::RowMajor && line.pitch != 1) {
    dense = runtime().allocate_scratch(static_cast<std::size_t>(line.rows) * sizeof(T));
    T* const copy = static_cast<T*>(dense.data());
    for (std::int64_t i = 0; i < line.rows; ++i) copy[i] = *line.at(i, 0);
    line = {copy, line.rows, 1, 1};
  }
  using Vector =
      std::conditional_t<Order == Eigen::RowMajor, DenseMatrix<const T, Eigen::ColMajor>, Column>;
  Eigen::internal::general_matrix_vector_product<Eigen::Index, T, typename decltype(matrix)::Reader,
                                                 Order, false, T, typename Vector::Reader,
                                                 false>::run(matrix.rows, matrix.cols,
                                                             matrix.from(0, 0),
                                                             {line.data, line.pitch}, out, 1, T{1});
}

/// The length of about equal pieces of `whole`, each of up to `most`, in whole multiples of 8.
inline std::int64_t even_piece(std::int64_t whole, std::int64_t most) {
  constexpr std::int64_t unrolled = 8;
  return std::min(whole, ceil_div(ceil_div(whole, ceil_div(whole, most)), unrolled) * unrolled);
}

/// Adds the product to `out`, from panels of both inputs that are packed to fit the caches.
template <class T, class Left, class Right>
void add_packed_product(DenseMatrix<T, Eigen::ColMajor> out, Left left, Right right) {
  namespace eigen = Eigen::internal;
  using Traits = eigen::gebp_traits<T, T>;
  using Writer = Own<eigen::blas_data_mapper<T, Eigen::Index, Eigen::ColMajor>>;
  eigen::gemm_pack_lhs<T, Eigen::Index, typename Left::Reader, Traits::mr, Traits::LhsProgress,
                       typename Traits::LhsPacket4Packing, Left::order>
      pack_left;
  eigen::gemm_pack_rhs<T, Eigen::Index, typename Right::Reader, Traits::nr, Right::order>
      pack_right;
  eigen::gebp_kernel<T, T, Eigen::Index, Writer, Traits::mr, Traits::nr> add_product;

  const std::int64_t depth = even_piece(left.cols, tuning::product_depth_bytes / size_of<T>);
  const std::int64_t width = even_piece(out.cols, tuning::product_panel_width);
  const std::int64_t left_size = ceil_div(out.rows * depth, most_lanes) * most_lanes;
  const Buffer memory =
      runtime().allocate_scratch(static_cast<std::size_t>(left_size + depth * width) * sizeof(T));
  T* const packed_left = static_cast<T*>(memory.data());
  T* const packed_right = packed_left + left_size;
  for (std::int64_t k = 0; k < left.cols; k += depth) {
    const std::int64_t terms = std::min(depth, left.cols - k);
    pack_left(packed_left, left.from(0, k), terms, out.rows);
    for (std::int64_t col = 0; col < out.cols; col += width) {
      const std::int64_t cols = std::min(width, out.cols - col);
      pack_right(packed_right, right.from(k, col), terms, cols);
      add_product(Writer(out.at(0, col), out.pitch), packed_left, packed_right, out.rows, terms,
                  cols, T{1});
    }
  }
}

template <class Out, class Left, class Right>
WEFT_FLATTEN void multiply_unpacked(Out out, Left left, Right right) {
  out.map().noalias() = left.map().lazyProduct(right.map());
}

template <class T, class Left, class Right>
WEFT_NOINLINE void multiply_tile(DenseMatrix<T, Eigen::RowMajor> out, Left left, Right right) {
#if defined(EIGEN_USE_BLAS)
  out.map().noalias() = left.map() * right.map();
#else
  if (out.rows + out.cols + left.cols < tuning::least_packed_product) {
    return multiply_unpacked(out, left, right);
  }
  for (std::int64_t row = 0; row < (out.pitch == out.cols ? 1 : out.rows); ++row) {
    std::fill_n(out.at(row, 0), out.pitch == out.cols ? out.rows * out.cols : out.cols, T{0});
  }
  if (out.pitch == 1) return add_times_column(out.data, left, right);
  if (out.rows == 1) return add_times_column(out.data, right.transposed(), left.transposed());
  add_packed_product(out.transposed(), right.transposed(), left.transposed());
#endif
}

}  // namespace weft::detail::inline WEFT_ISA
