#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/linalg/complex_product.hpp"
#include "weft/linalg/real_product.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/reduce/rules.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

template <RealElement P, class T, class D>
Tensor<P, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                        const Shape& shape) {
  return run_primitive(primitive::Product<P>{op, shape}, left.device(), left, right);
}

template <ComplexElement P, class T, class U, class D>
Tensor<P, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right,
                        const Shape& shape) {
  const auto multiplies = [op](const Tensor<RealOf<P>, D>& a, const Tensor<RealOf<P>, D>& b) {
    return product_of<RealOf<P>>(op, a, b, product_shape(op, a, b));
  };
  return ComplexProduct(op, multiplies)(left, right, shape);
}

/// The product of two stacks of matrices as `R`, without the `dropped_axis`, which a 1-D operand
/// was given to make it a matrix. That axis counts from the end, and 0 drops none.
template <class R, class T, class U, class D>
Tensor<R, D> matrix_product(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right,
                            int dropped_axis = 0) {
  using P = std::conditional_t<ComplexElement<R> || Half<R>, R, Factor<T>>;
  const Shape shape = product_shape(op, left, right);
  auto product = left.size() == 0 || right.size() == 0 ? filled(op, shape, P{0}, left.device())
                                                       : product_of<P>(op, left, right, shape);
  if (dropped_axis != 0) {
    Shape fewer;
    for (int axis = -shape.rank(); axis < 0; ++axis) {
      if (axis != dropped_axis) fewer.push_back(shape[axis]);
    }
    Access::set_shape(product, fewer);
  }
  if constexpr (std::is_same_v<R, P>) {
    return product;
  } else if constexpr (sizeof(R) == sizeof(P)) {
    return Access::reinterpret<R>(product);
  } else {
    return cast<R>(product);
  }
}

/// A vector with a new `axis` of size 1: a row for -2, and a column for -1.
template <class T, class D>
Tensor<T, D> vector_as_matrix(const Tensor<T, D>& vector, int axis) {
  const std::int64_t step = vector.strides()[0];
  Placement matrix;
  if (axis == -2) matrix.add_axis(1, vector.size() * step);
  matrix.add_axis(vector.size(), step);
  if (axis == -1) matrix.add_axis(1, vector.size() * step);
  return Access::rearranged(vector, matrix);
}

template <class R, class D, class T, class U>
WEFT_NOINLINE Tensor<R, D> by_default(const primitive::MatrixProduct<R>& product,
                                      const D& /*device*/, const Tensor<T, D>& left,
                                      const Tensor<U, D>& right) {
  const auto a = left.rank() == 1 ? vector_as_matrix(tensor_of(left), -2) : tensor_of(left);
  const auto b = right.rank() == 1 ? vector_as_matrix(tensor_of(right), -1) : tensor_of(right);
  return matrix_product<R>(product.op, a, b, left.rank() == 1 ? -2 : right.rank() == 1 ? -1 : 0);
}

/// The type of a product. A real factor may meet a complex one of its precision.
template <class T, class U>
using ProductElement = std::conditional_t<ComplexElement<U>, U, T>;

/// `matmul` as an `R` under the name `op`, with all its checks.
template <class R, class T, class U, class D>
Tensor<R, D> multiplied(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  require_element<Takes::numbers, T>();
  require_same_element<RealOf<T>, RealOf<U>>();
  static_assert(SameDType<R, ProductElement<T, U>> || (Half<T> && std::is_same_v<R, float>) ||
                    (IntegerElement<T> && sizeof(T) <= 2 && SameDType<R, std::int32_t>),
                "weft: matmul<R> gives float for halves, and int32_t for 8- and 16-bit integers");
  if constexpr (!std::is_same_v<RealOf<T>, RealOf<U>>)
    return multiplied<R>(op, a, Access::reinterpret<T>(tensor_of(b)));
  else {
    common_device(op, a, b);
    if (a.rank() == 0 || b.rank() == 0) {
      fail<ShapeError>("{}: shapes {} and {} must each have an axis", op, a.shape(), b.shape());
    }
    if (const std::int64_t depth = b.size(b.rank() == 1 ? 0 : -2); a.size(-1) != depth) {
      fail<ShapeError>("{}: shapes {} and {} have the inner sizes {} and {}", op, a.shape(),
                       b.shape(), a.size(-1), depth);
    }
    if (is_differentiated(a, b))
      return recorded<Tensor<R, D>>(op, rule::Product{}, std::type_identity<R>{}, a, b);
    if (a.rank() > 1 || b.rank() > 1)
      return run_primitive(primitive::MatrixProduct<R>{op}, a.device(), a, b);
    const auto term = [](auto x, auto y) {
      if constexpr (ComplexElement<R>) {
        return x * y;
      } else {
        return cast<Computed<R>>(x) * cast<Computed<R>>(y);
      }
    };
    return fused_reduced<Accumulation<Add, R>>(op, 0, term, a, b);
  }
}

/// `dot` for a `b` of three or more axes, whose every matrix meets every line of `a`.
template <class R, class T, class U, class D>
WEFT_NOINLINE Tensor<R, D> dot_with_stack(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  const auto columns = b.movedim(-2, 0);
  Shape shape;
  for (int axis = 0; axis < a.rank() - 1; ++axis) shape.push_back(a.size(axis));
  std::int64_t count = 1;
  for (int axis = 1; axis < b.rank(); ++axis) {
    shape.push_back(columns.size(axis));
    count *= columns.size(axis);
  }
  // Merging the axes of a `b` that repeats elements would write the repeats out.
  if (a.size() > 0 && may_repeat_elements(b.layout())) {
    return multiplied<R>("dot", a.reshape({-1, a.size(-1)}), b)
        .movedim(-2, 0)
        .contiguous()
        .reshape(shape);
  }
  return multiplied<R>("dot", a, columns.reshape({a.size(-1), count})).reshape(shape);
}

template <class R, class T, class U, class D>
Tensor<R, D> dot_of(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (b.rank() <= 2 || a.rank() == 1 || a.size(-1) != b.size(-2)) return multiplied<R>("dot", a, b);
  return dot_with_stack<R>(tensor_of(a), tensor_of(b));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The matrix product of `[..., m, k]` and `[..., k, n]`, as `[..., m, n]` with the batches
/// broadcast; a 1-D `a` is a row and a 1-D `b` a column, and that axis is dropped. The result has
/// the operands' type, in which integers wrap, unless an `R` of `float` keeps all digits of halves,
/// or `int32_t` of short integers. Throws `ShapeError` for rank 0, unequal inner sizes or batches
/// that do not broadcast.
template <class R = void, detail::Source A, detail::Source B>
[[nodiscard]] auto matmul(A&& a, B&& b) {
  using Usual = detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>;
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  return detail::multiplied<std::conditional_t<std::is_void_v<R>, Usual, R>>(
      "matmul", detail::unsliced(a), detail::unsliced(b));
}

/// NumPy's `dot`: `matmul`, except that every matrix of `b` meets every line of `a`, and that rank
/// 0 multiplies. The result has the axes of `a` and then those of `b`, less the summed ones. Throws
/// `ShapeError` if the inner sizes differ.
template <detail::Source A, detail::Source B>
[[nodiscard]] Tensor<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>,
                     detail::DeviceOf<A>>
dot(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  return detail::dot_of<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>>(
      detail::unsliced(a), detail::unsliced(b));
}

/// The products of each element of `a` with each of `b`, both flattened, as `[a.size(), b.size()]`
/// in the type of `a * b`.
template <detail::Source A, detail::Source B>
[[nodiscard]] Tensor<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>,
                     detail::DeviceOf<A>>
outer(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  const auto column =
      detail::vector_as_matrix(a.rank() == 1 ? tensor_of(a) : tensor_of(a).flatten(), -1);
  const auto row = b.rank() == 1 ? tensor_of(b) : tensor_of(b).flatten();
  return column * row;
}

}  // namespace weft::inline WEFT_ISA
