#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/formula/factor.hpp"
#include "weft/linalg/complex_product.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/reduce/rules.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `t` as a `U`, which is `t` itself if it is one.
template <class U, TensorArg A>
auto converted(A&& t) {
  if constexpr (std::is_same_v<U, ElementOf<A>>) {
    return std::remove_cvref_t<A>(std::forward<A>(t));
  } else {
    return cast<U>(std::forward<A>(t));
  }
}

/// Whether a device multiplies tensors of `T` where they lie, whatever their strides.
template <class T, class D>
inline constexpr bool multiplies_in_place =
    std::is_same_v<D, Cpu> && !(IntegerElement<T> && sizeof(T) == 2);

template <class T, class D>
concept HasHalfProducts = Half<T> && HasShortcuts<D>;

/// The type in which a device that does not multiply in place takes the factors.
template <class T, class D>
using Taken = std::conditional_t<HasHalfProducts<T, D>, T, Factor<T>>;

/// Whether the matrices are dense along one axis, and their lines along it do not overlap.
inline bool has_dense_matrices(const Layout& layout) {
  const auto is_dense_along = [&](int axis, int other) {
    return layout.strides()[axis] == 1 && layout.strides()[other] >= layout.shape()[axis];
  };
  return is_dense_along(-1, -2) || is_dense_along(-2, -1);
}

/// `t` as a device takes it, which is `t` itself unless its type is short or its strides are odd.
template <class T, class D>
Tensor<Taken<T, D>, D> as_factor(const Tensor<T, D>& t) {
  if constexpr (sizeof(T) == sizeof(Taken<T, D>)) {
    return Access::reinterpret<Taken<T, D>>(has_dense_matrices(t.layout()) ? t : t.clone());
  } else {
    return cast<Factor<T>>(t);
  }
}

/// Whether `as_factor` would write out a broadcast or overlapping windows, at some length. Even
/// where nothing is written, a broadcast is better multiplied once.
template <class T, class D>
bool would_swell(const Tensor<T, D>& t) {
  if (t.size() <= slab_elements<D> || !may_repeat_elements(t.layout())) return false;
  if constexpr (multiplies_in_place<T, D>) {
    return !has_dense_matrices(t.layout()) && distinct(t).size() < t.size();
  } else {
    return sizeof(T) != sizeof(Taken<T, D>) || !has_dense_matrices(t.layout());
  }
}

template <class P, class T, class D>
void multiply_into(const Tensor<P, D>& out, const Tensor<T, D>& left, const Tensor<T, D>& right) {
  if constexpr (multiplies_in_place<T, D>) {
    using Read = std::conditional_t<sizeof(T) == sizeof(Factor<T>), Factor<T>, Canonical<T>>;
    D::matmul(Access::output(out), Access::input_as<Read>(left), Access::input_as<Read>(right));
  } else if constexpr (HasHalfProducts<T, D>) {
    Shortcuts<D>::multiply_halves(out.device(), Access::output(out), Access::input(as_factor(left)),
                                  Access::input(as_factor(right)));
  } else {
    out.device().matmul(Access::output(out), Access::input(as_factor(left)),
                        Access::input(as_factor(right)));
  }
}

/// The product of two stacks of matrices, which are not empty, in the given `shape`. `P` is the
/// `Factor`, or the type that the device takes.
template <RealElement P, class T, class D>
Tensor<P, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                        const Shape& shape);

template <class T, class U, class D>
Shape product_shape(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right) {
  if (left.rank() == 2 && right.rank() == 2) return {left.size(0), right.size(1)};
  const auto batch_of = [](const Shape& shape) {
    Shape batch;
    for (int axis = 0; axis < shape.rank() - 2; ++axis) batch.push_back(shape[axis]);
    return batch;
  };
  Shape shape = broadcast(op, batch_of(left.shape()), batch_of(right.shape()));
  shape.push_back(left.size(-2));
  shape.push_back(right.size(-1));
  return shape;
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
    return product_of<Factor<T>>(op, left, right, fewer).expand(shape).contiguous();
  const auto sums = filled(op, fewer, Factor<T>{0}, a.device());
  const auto rows = left.unsqueeze(-1);
  const auto cols = right.unsqueeze(-3);
  Slab::for_each((would_swell(left) ? rows : cols).shape(), slab_elements<D>,
                 [&](const Slab& slab) {
                   const auto out = slab.of(Access::output_view(sums).unsqueeze(-2)).squeeze(-2);
                   out += product_of<Factor<T>>(op, slab.of(rows).squeeze(-1),
                                                slab.of(cols).squeeze(-3), out.shape());
                 });
  return sums.expand(shape).contiguous();
}

template <RealElement P, class T, class D>
Tensor<P, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                        const Shape& shape) {
  if (shape.rank() < max_rank && (would_swell(left) || would_swell(right)))
    return converted<P>(product_of_repeats(op, left, right, shape));
  // Against one matrix, a row-major batch is just more rows. For tiny matrices that repays a copy.
  constexpr std::int64_t tiny = 256;
  const std::int64_t depth = left.size(-1);
  const bool is_merged = right.rank() == 2 && left.rank() > 2 &&
                         (left.is_contiguous() ||
                          (left.size(-2) * depth <= tiny && (left.size() <= slab_elements<D> ||
                                                             !may_repeat_elements(left.layout()))));
  auto product = Access::allocate<P>(op, shape, left.device());
  if (!is_merged) {
    multiply_into(product, left, right);
  } else {
    multiply_into(product.reshape({-1, shape[-1]}), left.reshape({-1, depth}), right);
  }
  return product;
}

template <ComplexElement P, class T, class U, class D>
Tensor<P, D> product_of(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right,
                        const Shape& shape) {
  const auto multiplies = [op](const Tensor<RealOf<P>, D>& a, const Tensor<RealOf<P>, D>& b) {
    return product_of<RealOf<P>>(op, a, b, product_shape(op, a, b));
  };
  return ComplexProduct(op, multiplies)(left, right, shape);
}

/// The product of two stacks of matrices as `R`, without an axis that stood for a vector's.
template <class R, class T, class U, class D>
Tensor<R, D> matrix_product(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right,
                            int dropped_axis = 0) {
  using P =
      std::conditional_t<ComplexElement<R>, R, std::conditional_t<Half<R>, Taken<T, D>, Factor<T>>>;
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

/// The type of a product. A real factor may meet a complex one of its precision.
template <class T, class U>
using ProductElement = std::conditional_t<ComplexElement<U>, U, T>;

template <class R, class T, class U, class D>
Tensor<R, D> multiplied(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  require_element<Takes::numbers, T>();
  require_same_element<RealOf<T>, RealOf<U>>();
  static_assert(SameDType<R, ProductElement<T, U>> || (Half<T> && std::is_same_v<R, float>) ||
                    (IntegerElement<T> && sizeof(T) <= 2 && SameDType<R, std::int32_t>),
                "weft: matmul<R> gives float for halves, and int32_t for 8- and 16-bit integers");
  if constexpr (!std::is_same_v<RealOf<T>, RealOf<U>>)
    return multiplied<R>(op, a, Access::reinterpret<T>(b));
  else {
    common_device(op, a, b);
    if (a.rank() == 0 || b.rank() == 0) {
      fail<ShapeError>("{}: shapes {} and {} must each have an axis", op, a.shape(), b.shape());
    }
    if (const std::int64_t depth = b.size(b.rank() == 1 ? 0 : -2); a.size(-1) != depth) {
      fail<ShapeError>("{}: shapes {} and {} have the inner sizes {} and {}", op, a.shape(),
                       b.shape(), a.size(-1), depth);
    }
    if (a.rank() > 1 && b.rank() > 1) return matrix_product<R>(op, a, b);
    if (b.rank() > 1) return matrix_product<R>(op, a.unsqueeze(0), b, -2);
    if (a.rank() > 1) return matrix_product<R>(op, a, b.unsqueeze(0).transpose(), -1);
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

template <class R, class T, class U, class D>
Tensor<R, D> dot_of(const Tensor<T, D>& a, const Tensor<U, D>& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (b.rank() <= 2 || a.rank() == 1 || a.size(-1) != b.size(-2)) return multiplied<R>("dot", a, b);
  const auto columns = b.movedim(-2, 0);
  Shape shape;
  for (int axis = 0; axis < a.rank() - 1; ++axis) shape.push_back(a.size(axis));
  std::int64_t count = 1;
  for (int axis = 1; axis < b.rank(); ++axis) {
    shape.push_back(columns.size(axis));
    count *= columns.size(axis);
  }
  if (a.size() > 0 && may_repeat_elements(b.layout())) {
    return multiplied<R>("dot", a.reshape({-1, a.size(-1)}), b)
        .movedim(-2, 0)
        .contiguous()
        .reshape(shape);
  }
  return multiplied<R>("dot", a, columns.reshape({a.size(-1), count})).reshape(shape);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The matrix product over the last two axes; the others broadcast. A 1-D `a` is a row and a 1-D
/// `b` a column, and that axis is dropped from the result. Integers wrap. Nothing is conjugated.
/// An `R` of `float` keeps all digits of a product of halves, and `int32_t` of short integers.
template <class R = void, detail::Source A, detail::Source B>
[[nodiscard]] auto matmul(A&& a, B&& b) {
  using Usual = detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>;
  const detail::LetGoOnReturn<A, B> operands(a, b);
  return detail::multiplied<std::conditional_t<std::is_void_v<R>, Usual, R>>("matmul", tensor_of(a),
                                                                             tensor_of(b));
}

/// NumPy's `dot`: `matmul`, except that every matrix of `b` meets every line of `a`, and that rank
/// 0 multiplies.
template <detail::Source A, detail::Source B>
[[nodiscard]] Tensor<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>,
                     detail::DeviceOf<A>>
dot(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(a, b);
  return detail::dot_of<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>>(
      tensor_of(a), tensor_of(b));
}

/// The matrix of the products of each element of `a` with each of `b`, both flattened.
template <detail::Source A, detail::Source B>
[[nodiscard]] Tensor<detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>,
                     detail::DeviceOf<A>>
outer(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(a, b);
  return tensor_of(a).flatten().unsqueeze(1) * tensor_of(b).flatten();
}

}  // namespace weft::inline WEFT_ISA
