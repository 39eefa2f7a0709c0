#pragma once

// Temporary matrices, copies and products for the solvers. Copies and products are entries of
// `Cpu`, so the library's solvers call the library's own.

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/cpu.hpp"
#include "weft/cpu/kernels/solvers/lines.hpp"
#include "weft/cpu/kernels/solvers/tuning.hpp"
#include "weft/cpu/kernels/strided_matrix.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#endif

namespace weft::detail::dense::inline WEFT_ISA {

/// Whether a sum of squares is so far from both ends of the range that it has all its digits.
WEFT_HOST_INLINE bool is_in_range(double square) {
  return square > 0x1p-900 && square < 0x1p1000;
}

/// An uninitialised row-major matrix that owns its memory. A small one needs no allocation.
template <class T>
class Scratch : public StridedMatrix<T> {
 public:
  WEFT_HOST_INLINE Scratch(std::int64_t height, std::int64_t width,
                           Buffer (*allocate)(std::size_t) = allocate_block)
      : StridedMatrix<T>{reinterpret_cast<T*>(&local_), height, width, width, 1} {
    const auto bytes = static_cast<std::size_t>(height * width) * sizeof(T);
    if (bytes <= sizeof(local_)) return;
    memory_ = allocate(bytes);
    this->data = static_cast<T*>(memory_.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

 private:
  Buffer memory_;
  alignas(T) std::array<std::byte, tuning::local_matrix_bytes> local_;
};

/// Sets each element to `element(row, col)`.
template <class T, class F>
WEFT_HOST_INLINE void tabulate(const StridedMatrix<T> to, const F& element) {
  for (std::int64_t row = 0; row < to.rows; ++row) {
    for (std::int64_t col = 0; col < to.cols; ++col)
      to(row, col) = static_cast<T>(element(row, col));
  }
}

inline constexpr auto identity = [](std::int64_t row, std::int64_t col) {
  return row == col ? 1.0F : 0.0F;
};

/// The two matrices must not overlap.
template <class T>
WEFT_NOINLINE void copy(const StridedMatrix<T>& to, const ConstMatrix<T>& from) {
  Cpu::copy(Operand<T>{to.data, to.layout()}, Operand<const T>{from.data, from.layout()});
}

template <class T>
void copy_adjoint(const StridedMatrix<T>& to, const ConstMatrix<T>& from) {
  copy(to, from.transposed());
  if constexpr (ComplexElement<T>)
    tabulate(to, [&](auto row, auto col) { return std::conj(to(row, col)); });
}

/// A complex matrix with dense rows, as a real one with twice the columns.
template <class R, class T>
StridedMatrix<R> as_reals(const StridedMatrix<T>& z) {
  return {reinterpret_cast<R*>(z.data), z.rows, 2 * z.cols, 2 * z.row_stride, 1};
}

/// Writes `a * b` to a row-major matrix.
template <class T>
WEFT_NOINLINE void multiply(const StridedMatrix<T>& out, const ConstMatrix<T>& a,
                            const ConstMatrix<T>& b) {
  if constexpr (ComplexElement<T>) {
    // The right factor is rewritten, so a large one whose transpose can be read in place goes left.
    if (b.row_stride == 1 && b.cols > 2 * a.rows) {
      const Scratch<T> transpose(out.cols, out.rows);
      multiply(transpose, b.transposed(), a.transposed());
      return copy(out, transpose.transposed());
    }
    // As in `ComplexProduct`, the real part of an element of `a` meets a row of `b`, and the
    // imaginary part meets i times that row.
    using R = RealOf<T>;
    const Scratch<T> right(2 * b.rows, b.cols);
    copy(right.every_row_from(0, 2), b);
    for (std::int64_t row = 0; row < right.rows; row += 2) {
      T* const line = right.at(row, 0);
      along_line<T>(b.cols, [=, cols = b.cols](auto at) {
        at.store(line + cols, at.splat({0, 1}) * at(line));
      });
    }
    const Scratch<T> left(a.has_dense_rows() ? 0 : a.rows, a.cols);
    if (left.rows > 0) copy(left, a);
    multiply(as_reals<R>(out), left.rows > 0 ? as_reals<const R>(left) : as_reals<const R>(a),
             as_reals<const R>(right));
  } else {
    Cpu::matmul(Operand<T>{out.data, out.layout()}, Operand<const T>{a.data, a.layout()},
                Operand<const T>{b.data, b.layout()});
  }
}

/// Subtracts `a * b` from a matrix with dense rows.
template <class T>
WEFT_NOINLINE void subtract_product(const StridedMatrix<T>& from, const ConstMatrix<T>& a,
                                    const ConstMatrix<T>& b) {
  const Scratch<T> product(from.rows, from.cols);
  multiply(product, a, b);
  const auto subtract_rows = [&](std::int64_t first, std::int64_t last) {
    for (; first < last; ++first) {
      T* const to = from.at(first, 0);
      const T* const terms = product.at(first, 0);
      along_line<T>(from.cols, [=](auto at) { at.store(to, at(to) - at(terms)); });
    }
  };
  parallel_for(from.rows, work_of(from.rows * from.cols, 3 * size_of<T>), subtract_rows);
}

}  // namespace weft::detail::dense::inline WEFT_ISA
