#pragma once

// The shapes of batches of matrices, and the errors that name a place in one.

#include <algorithm>
#include <atomic>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "weft/linalg/matmul.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// `double`, or its complex type.
template <class T>
using Doubled = std::conditional_t<ComplexElement<T>, std::complex<double>, double>;

template <class T>
auto require_matrices(const char* op, const Shape& shape) {
  WEFT_REQUIRE(Inexact<T>,
               "weft: this op needs floating-point or complex elements; convert them with "
               "cast<double>()");
  if (shape.rank() < 2) fail<ShapeError>("{}: shape {} has no rows and columns", op, shape);
}

template <class T>
auto require_square(const char* op, const Shape& shape) {
  require_matrices<T>(op, shape);
  if (shape[-1] != shape[-2]) fail<ShapeError>("{}: shape {} is not square", op, shape);
}

/// All but the last two axes.
inline Shape batch_of(const Shape& shape) {
  Shape batch;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) batch.push_back(shape[axis]);
  return batch;
}

template <std::same_as<std::int64_t>... Sizes>
Shape extended(Shape batch, Sizes... sizes) {
  (batch.push_back(sizes), ...);
  return batch;
}

/// The number of matrices.
inline std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) count *= shape[axis];
  return count;
}

/// An uninitialised tensor with the batch and the device of `like`.
template <class R, class T, class D, class... Sizes>
Tensor<R, D> one_for_each(const char* op, const Tensor<T, D>& like, Sizes... sizes) {
  return Access::allocate<R>(op, extended(batch_of(like.shape()), sizes...), like.device());
}

/// The first element of a result that is still being written.
template <class T, class D>
T* data_of(const Tensor<T, D>& result) {
  return Access::output(result).data;
}

/// The `n` by `n` identity for each matrix of `like`, as a broadcast.
template <class T, class D>
Tensor<T, D> identities(const Tensor<T, D>& like, std::int64_t n) {
  return eye<T>(n, like.device()).expand(extended(batch_of(like.shape()), n, n));
}

template <class T, class D>
Tensor<T, D> conjugated(const Tensor<T, D>& a) {
  if constexpr (ComplexElement<T>) {
    return conj(a);
  } else {
    return a;
  }
}

template <class T, class D>
Tensor<T, D> adjoint(const Tensor<T, D>& a) {
  return conjugated(a).transpose();
}

/// `b` as matrices, where a 1-D one is a column. It must have as many rows as `a`.
template <class T, class U, class D>
Tensor<U, D> right_sides(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  require_same_element<T, U>();
  common_device(op, a, b);
  if (b.rank() == 0) fail<ShapeError>("{}: the right side must have an axis", op);
  if (const std::int64_t rows = b.size(b.rank() == 1 ? 0 : -2); rows != a.size(-2)) {
    fail<ShapeError>("{}: shapes {} and {} have {} and {} rows", op, a.shape(), b.shape(),
                     a.size(-2), rows);
  }
  return b.rank() == 1 ? b.unsqueeze(1) : b;
}

/// The first matrix of a batch that an op could not take, in whatever order threads find them.
class FirstFault {
 public:
  void note(std::int64_t matrix) {
    for (std::int64_t first = first_; matrix < first;) {
      if (first_.compare_exchange_weak(first, matrix)) return;
    }
  }

  void note(const FirstFault& other) { note(other.first_.load()); }

  /// Throws if there is one. The matrices of `shape` were numbered as broadcast to `whole`.
  void raise(const char* op, const char* flaw, const Shape& shape, const Shape& whole) const {
    std::int64_t number = first_;
    if (number == none) return;
    if (shape.rank() == 2) fail<ValueError>("{}: the matrix {}", op, flaw);
    Shape place = batch_of(shape);
    for (int axis = -1; axis >= -place.rank(); --axis) {
      place[axis] = number % whole[axis - 2];
      number /= whole[axis - 2];
    }
    fail<ValueError>("{}: the matrix at {} in the batch {}", op, place, flaw);
  }

  void raise(const char* op, const char* flaw, const Shape& shape) const {
    raise(op, flaw, shape, shape);
  }

 private:
  static constexpr std::int64_t none = Limits<std::int64_t>::max();

  std::atomic<std::int64_t> first_{none};
};

}  // namespace weft::detail::dense::inline WEFT_ISA
