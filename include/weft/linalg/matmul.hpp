#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/core/slabs.hpp"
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

/// Whether `as_factor` would write out a broadcast or overlapping windows, at some length.
template <class T, class D>
bool would_swell(const Tensor<T, D>& t) {
  return t.size() > slab_elements<D> && may_repeat_elements(t.layout()) &&
         (sizeof(T) != sizeof(Factor<T>) || !has_dense_matrices(t.layout()));
}

/// The product of two stacks of matrices, which are not empty, in the given `shape`.
template <class T, class D>
Tensor<Factor<T>, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                                const Shape& shape);

template <class T, class D>
Shape product_shape(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right) {
  Shape rows = left.shape();
  Shape cols = right.shape();
  rows[-1] = cols[-2] = 1;
  return broadcast(op, rows, cols);
}

/// Multiplies each distinct row and column once, and copies an operand that still repeats elements
/// a slab at a time. With a new axis each, the two and their product broadcast against one another.
template <class T, class D>
WEFT_NOINLINE Tensor<Factor<T>, D> product_of_repeats(const char* op, const Tensor<T, D>& a,
                                                      const Tensor<T, D>& b, const Shape& shape) {
  const auto left = distinct(a, AxisSet(op, -1, a.rank()).others());
  const auto right = distinct(b, AxisSet(op, -2, b.rank()).others());
  const Shape fewer = product_shape(op, left, right);
  if (!would_swell(left) && !would_swell(right))
    return product_of(op, left, right, fewer).expand(shape).contiguous();
  const auto sums = filled(op, fewer, Factor<T>{0}, a.device());
  const auto rows = left.unsqueeze(-1);
  const auto cols = right.unsqueeze(-3);
  Slab::for_each(
      (would_swell(left) ? rows : cols).shape(), slab_elements<D>, [&](const Slab& slab) {
        const auto out = slab.of(Access::output_view(sums).unsqueeze(-2)).squeeze(-2);
        out += product_of(op, slab.of(rows).squeeze(-1), slab.of(cols).squeeze(-3), out.shape());
      });
  return sums.expand(shape).contiguous();
}

template <class T, class D>
Tensor<Factor<T>, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                                const Shape& shape) {
  if (shape.rank() < max_rank && (would_swell(left) || would_swell(right)))
    return product_of_repeats(op, left, right, shape);
  // Against one matrix, a row-major batch is just more rows. For tiny matrices that repays a copy.
  constexpr std::int64_t tiny = 256;
  const std::int64_t depth = left.size(-1);
  const bool is_merged = right.rank() == 2 && left.rank() > 2 &&
                         (left.is_contiguous() ||
                          (left.size(-2) * depth <= tiny && (left.size() <= slab_elements<D> ||
                                                             !may_repeat_elements(left.layout()))));
  auto product = Access::allocate<Factor<T>>(op, shape, left.device());
  if (is_merged) Access::set_shape(product, {left.size() / depth, right.size(-1)});
  left.device().matmul(Access::output(product),
                       Access::input(as_factor(is_merged ? left.reshape({-1, depth}) : left)),
                       Access::input(as_factor(right)));
  if (is_merged) Access::set_shape(product, shape);
  return product;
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

  auto product = product_of(op, left, Access::reinterpret<T>(right), matrices);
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
  if (a.size() > 0 && detail::may_repeat_elements(b.layout())) {
    return detail::multiplied("dot", a.reshape({-1, a.size(-1)}), b)
        .movedim(-2, 0)
        .contiguous()
        .reshape(shape);
  }
  return detail::multiplied("dot", a, columns.reshape({a.size(-1), count})).reshape(shape);
}

/// The matrix of the products of each element of `a` with each of `b`, both flattened.
template <class T, class U, class D>
[[nodiscard]] Tensor<T, D> outer(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  return a.flatten().unsqueeze(1) * b.flatten();
}

}  // namespace weft::inline WEFT_ISA
