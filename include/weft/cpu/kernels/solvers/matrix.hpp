#pragma once

// One matrix of a batch in host memory.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/linalg/solvers/batch.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Whether a sum of squares is so far from both ends of the range that it has all its digits.
WEFT_HOST_INLINE bool is_in_range(double square) {
  return square > 0x1p-900 && square < 0x1p1000;
}

/// Its strides count elements.
template <class T>
struct Matrix {
  WEFT_HOST_INLINE T& operator()(std::int64_t row, std::int64_t col) const {
    return data[row * row_stride + col * col_stride];
  }

  template <std::same_as<const T> Constant>
  operator Matrix<Constant>() const {
    return {data, rows, cols, row_stride, col_stride};
  }

  /// The rows from `first` up to `last`.
  [[nodiscard]] Matrix band(std::int64_t first, std::int64_t last) const {
    return {data + first * row_stride, last - first, cols, row_stride, col_stride};
  }
  [[nodiscard]] Matrix strip(std::int64_t first, std::int64_t last) const {
    return {data + first * col_stride, rows, last - first, row_stride, col_stride};
  }
  /// The square that those rows have on the diagonal.
  [[nodiscard]] Matrix square(std::int64_t first, std::int64_t last) const {
    return band(first, last).strip(first, last);
  }

  /// Tells the compiler what the caller knows.
  [[nodiscard]] Matrix with_dense_rows() const { return {data, rows, cols, row_stride, 1}; }
  [[nodiscard]] Matrix transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  [[nodiscard]] Matrix upside_down() const {
    return {data + (rows - 1) * row_stride, rows, cols, -row_stride, col_stride};
  }
  /// Half a turn, which makes an upper triangle a lower one.
  [[nodiscard]] Matrix turned() const {
    return upside_down().transposed().upside_down().transposed();
  }

  [[nodiscard]] Layout layout() const { return {{rows, cols}, {row_stride, col_stride}}; }
  /// The same memory, for weft's other ops.
  [[nodiscard]] auto tensor() const {
    return Access::wrap<std::remove_const_t<T>>(Buffer(), data, layout(), Cpu{});
  }

  T* data;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t row_stride;
  std::int64_t col_stride;
};

template <class T>
using ConstMatrix = Matrix<const std::type_identity_t<T>>;

/// They have no element in common.
template <class T>
void copy(const Matrix<T>& to, const ConstMatrix<T>& from) {
  Cpu::copy(Operand<T>{to.data, to.layout()}, Operand<const T>{from.data, from.layout()});
}

template <class T, class F>
void tabulate(const Matrix<T>& to, const F& element) {
  for (std::int64_t row = 0; row < to.rows; ++row) {
    for (std::int64_t col = 0; col < to.cols; ++col)
      to(row, col) = static_cast<T>(element(row, col));
  }
}

/// An uninitialised matrix with dense rows, and its memory.
template <class T>
class Scratch : public Matrix<T> {
 public:
  Scratch(std::int64_t height, std::int64_t width, Buffer (*allocate)(std::size_t) = allocate_block)
      : Matrix<T>{nullptr, height, width, width, 1} {
    if (height * width == 0) return;
    memory_ = allocate(static_cast<std::size_t>(height * width) * sizeof(T));
    this->data = static_cast<T*>(memory_.data());
  }

 private:
  Buffer memory_;
};

/// The matrices of a tensor, by their numbers in a batch to which it broadcasts.
template <class T>
class Matrices {
 public:
  Matrices(const Tensor<T>& t, const Shape& whole)
      : first_{Access::output(t).data, t.size(-2), t.size(-1), t.strides()[-2], t.strides()[-1]} {
    for (int axis = -3; axis >= -whole.rank(); --axis) {
      sizes_.push_back(whole[axis]);
      strides_.push_back(axis < -t.rank() || t.size(axis) == 1 ? 0 : t.strides()[axis]);
    }
  }
  explicit Matrices(const Tensor<T>& t) : Matrices(t, t.shape()) {}

  WEFT_HOST_INLINE Matrix<T> operator[](std::int64_t number) const {
    Matrix<T> matrix = first_;
    const int outermost = sizes_.rank() - 1;
    for (int axis = 0; axis < outermost; ++axis) {
      matrix.data += number % sizes_.begin()[axis] * strides_.begin()[axis];
      number /= sizes_.begin()[axis];
    }
    if (outermost >= 0) matrix.data += number * strides_.begin()[outermost];
    return matrix;
  }

 private:
  Matrix<T> first_;
  // The innermost axis of the batch comes first.
  Shape sizes_;
  Strides strides_;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
