#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/ops/create/create.hpp"
#include "weft/ops/detail/reduction_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type that devices multiply for a `T`. Unsigned integers wrap as signed ones should.
template <class T>
using Factor = std::conditional_t<FloatElement<T>, Computed<T>,
                                  Unsigned<std::max(sizeof(T), sizeof(std::uint32_t))>>;

/// Whether the matrices are dense along one axis, and their lines along it do not overlap.
inline bool has_dense_matrices(const Layout& layout) {
  const auto is_dense_along = [&](int axis, int other) {
    return layout.strides()[axis] == 1 && layout.strides()[other] >= layout.shape()[axis];
  };
  return is_dense_along(-1, -2) || is_dense_along(-2, -1);
}

/// `t` as a device takes it, which is `t` itself unless its type is short or its strides are odd.
template <class T, class D>
Tensor<Factor<T>, D> as_factor(const Tensor<T, D>& t) {
  if constexpr (sizeof(T) == sizeof(Factor<T>)) {
    return Access::reinterpret<Factor<T>>(has_dense_matrices(t.layout()) ? t : t.clone());
  } else {
    return cast<Factor<T>>(t);
  }
}

template <class T, class U, class D>
Tensor<T, D> multiplied(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  require_element<Takes::numbers, T>();
  require_same_element<T, U>();
  const D& device = common_device(op, a, b);
  if (a.rank() == 0 || b.rank() == 0) {
    fail<ShapeError>("{}: shapes {} and {} must each have an axis", op, a.shape(), b.shape());
  }
  const auto left = a.rank() == 1 ? a.unsqueeze(0) : a;
  const auto right = b.rank() == 1 ? b.unsqueeze(0).transpose() : b;
  const std::int64_t depth = left.size(-1);
  if (depth != right.size(-2)) {
    fail<ShapeError>("{}: shapes {} and {} have the inner sizes {} and {}", op, a.shape(),
                     b.shape(), depth, right.size(-2));
  }
  if (a.rank() == 1 && b.rank() == 1) {
    const auto term = [](auto x, auto y) { return cast<Computed<T>>(x) * cast<Computed<T>>(y); };
    return fused_reduced<Accumulation<Add, T>>(op, 0, term, a, b);
  }
  const auto batch_of = [](const Shape& shape) {
    Shape batch;
    for (int axis = 0; axis < shape.rank() - 2; ++axis) batch.push_back(shape[axis]);
    return batch;
  };
  Shape shape = broadcast(op, batch_of(left.shape()), batch_of(right.shape()));
  Shape matrices = shape;
  matrices.push_back(left.size(-2));
  matrices.push_back(right.size(-1));
  if (a.rank() > 1) shape.push_back(left.size(-2));
  if (b.rank() > 1) shape.push_back(right.size(-1));
  if (left.size() == 0 || right.size() == 0) return filled(op, shape, T{0}, device);

  // Against one matrix, a row-major batch is just more rows.
  const bool is_merged = right.rank() == 2 && left.is_contiguous();
  auto product = Access::allocate<Factor<T>>(op, matrices, device);
  if (is_merged) Access::set_shape(product, {left.size() / depth, right.size(-1)});
  device.matmul(Access::output(product),
                Access::input(as_factor(is_merged ? left.reshape({-1, depth}) : left)),
                Access::input(as_factor(right)));
  Access::set_shape(product, shape);
  if constexpr (sizeof(T) == sizeof(Factor<T>)) {
    return Access::reinterpret<T>(product);
  } else {
    return cast<T>(product);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The matrix product over the last two axes; the others broadcast. A 1-D `a` is a row and a 1-D
/// `b` a column, and that axis is dropped from the result. Integers wrap.
template <class T, class U, class D>
[[nodiscard]] Tensor<T, D> matmul(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  return detail::multiplied("matmul", a, b);
}

/// NumPy's `dot`: `matmul`, except that every matrix of `b` meets every line of `a`, and that rank
/// 0 multiplies.
template <class T, class U, class D>
[[nodiscard]] Tensor<T, D> dot(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (b.rank() <= 2 || a.rank() == 1 || a.size(-1) != b.size(-2))
    return detail::multiplied("dot", a, b);
  const auto columns = b.movedim(-2, 0);
  Shape shape;
  for (int axis = 0; axis < a.rank() - 1; ++axis) shape.push_back(a.size(axis));
  std::int64_t count = 1;
  for (int axis = 1; axis < b.rank(); ++axis) {
    shape.push_back(columns.size(axis));
    count *= columns.size(axis);
  }
  return detail::multiplied("dot", a, columns.reshape({a.size(-1), count})).reshape(shape);
}

/// The matrix of the products of each element of `a` with each of `b`, both flattened.
template <class T, class U, class D>
[[nodiscard]] Tensor<T, D> outer(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  return a.flatten().unsqueeze(1) * b.flatten();
}

}  // namespace weft::inline WEFT_ISA
