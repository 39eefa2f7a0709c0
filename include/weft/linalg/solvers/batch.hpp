#pragma once

// The shapes of batches of matrices, and the errors that name a place in one.

#include <cstdint>

#include "weft/formula/pivots.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/primitives/solvers.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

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

/// Throws unless `b`, which is matrices or one 1-D column, has as many rows as `a`.
template <class T, class U, class D>
void require_right_sides(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  require_same_element<T, U>();
  common_device(op, a, b);
  if (b.rank() == 0) fail<ShapeError>("{}: the right side must have an axis", op);
  if (const std::int64_t rows = b.size(b.rank() == 1 ? 0 : -2); rows != a.size(-2)) {
    fail<ShapeError>("{}: shapes {} and {} have {} and {} rows", op, a.shape(), b.shape(),
                     a.size(-2), rows);
  }
}

template <std::same_as<std::int64_t>... Sizes>
Shape extended(Shape batch, Sizes... sizes) {
  (batch.push_back(sizes), ...);
  return batch;
}

/// The number of matrices in a shape.
inline std::int64_t count_of(const Shape& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) count *= shape[axis];
  return count;
}

/// An uninitialised tensor with the batch and the device of `like`, and then some more `sizes`.
template <class R, class T, class D, std::same_as<std::int64_t>... Sizes>
Tensor<R, D> one_for_each(const char* op, const Tensor<T, D>& like, Sizes... sizes) {
  Shape shape;
  for (int axis = 0; axis < like.rank() - 2; ++axis) shape.push_back(like.shape().begin()[axis]);
  (shape.push_back(sizes), ...);
  return Access::allocate<R>(op, shape, like.device());
}

/// The first element of a result that is still being written.
template <class T, class D>
T* data_of(const Tensor<T, D>& result) {
  return Access::output(result).data;
}

/// The `n` by `n` identity for each matrix of `like`.
template <class T, class D>
Tensor<T, D> identities(const Tensor<T, D>& like, std::int64_t n) {
  return eye<T>(n, like.device()).expand(extended(batch_of(like.shape()), n, n)).contiguous();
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

/// Throws `ValueError` for a `flaw` of the matrix of `shape` that has some `number` in the batch of
/// `whole`, to which it was broadcast.
[[noreturn]] WEFT_COLD inline void reject_matrix(const char* op, const char* flaw,
                                                 std::int64_t number, const Shape& shape,
                                                 const Shape& whole) {
  if (shape.rank() == 2) fail<ValueError>("{}: the matrix {}", op, flaw);
  Shape place = batch_of(shape);
  for (int axis = -1; axis >= -place.rank(); --axis) {
    place[axis] = number % whole[axis - 2];
    number /= whole[axis - 2];
  }
  fail<ValueError>("{}: the matrix at {} in the batch {}", op, place, flaw);
}

/// Throws for the first matrix that a solver could not take, if there is one.
inline void require_no_fault(const primitive::Solver& solver, const char* flaw, const Shape& shape,
                             const Shape& whole) {
  if (const std::int64_t number = solver.status.first_fault; number != SolverStatus::no_fault)
    reject_matrix(solver.op, flaw, number, shape, whole);
}

}  // namespace weft::detail::dense::inline WEFT_ISA
