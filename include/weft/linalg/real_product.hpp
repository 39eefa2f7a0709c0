#pragma once

// From two stacks of real matrices to calls of a device's `matmul` entry.

#include <algorithm>
#include <cstdint>

#include "weft/core/slabs.hpp"
#include "weft/formula/reduction.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/primitives/products.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether the matrices are dense along one axis, and their lines along it do not overlap.
inline bool has_dense_matrices(const Layout& layout) {
  const auto is_dense_along = [&](int axis, int other) {
    return layout.strides()[axis] == 1 && layout.strides()[other] >= layout.shape()[axis];
  };
  return is_dense_along(-1, -2) || is_dense_along(-2, -1);
}

/// Factors as the device contract has them: elements of type `Taken`, dense along one axis.
template <class Taken>
struct DenseFactors {
  /// The type in which the device gives a product of `T` that is wanted as a `P`.
  template <class P, class T>
  using Sum = std::conditional_t<Half<Taken>, P, Factor<T>>;

  /// `t` itself, or a copy if its type is narrower than `Taken` or its matrices are not dense.
  template <class T, class D>
  static Tensor<Taken, D> prepared(const Tensor<T, D>& t) {
    if constexpr (sizeof(T) == sizeof(Taken)) {
      return Access::reinterpret<Taken>(has_dense_matrices(t.layout()) ? t : t.clone());
    } else {
      return cast<Taken>(t);
    }
  }

  /// Whether a factor that repeats elements is better multiplied a distinct part at a time.
  template <class T, class D>
  static bool avoids_repeats(const Tensor<T, D>& t) {
    return sizeof(T) != sizeof(Taken) || !has_dense_matrices(t.layout());
  }

  template <class P, class T, class D>
  static void multiply(const Tensor<P, D>& out, const Tensor<T, D>& a, const Tensor<T, D>& b) {
    run_primitive(primitive::Matmul{}, out.device(), Access::output(out),
                  Access::input(prepared(a)), Access::input(prepared(b)));
  }
};

/// Whether preparing a factor would write out a broadcast, or overlapping windows, of more than a
/// slab.
template <class Factors, class T, class D>
bool would_swell(const Tensor<T, D>& t) {
  return t.size() > slab_elements<D> && may_repeat_elements(t.layout()) &&
         Factors::avoids_repeats(t);
}

/// The primitive `Product`, with the factors handed to the device as `Factors` has them.
template <class P, class Factors, class T, class D>
Tensor<P, D> real_product(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                          const Shape& shape);

/// The shape of a stack of matrices without its last two axes.
inline Shape batch_of(const Shape& shape) {
  return AxisSet::before(std::max(shape.rank() - 2, 0)).pick(shape);
}

template <class T, class U, class D>
Shape product_shape(const char* op, const Tensor<T, D>& left, const Tensor<U, D>& right) {
  if (left.rank() == 2 && right.rank() == 2) return {left.size(0), right.size(1)};
  Shape shape = broadcast(op, batch_of(left.shape()), batch_of(right.shape()));
  shape.push_back(left.size(-2));
  shape.push_back(right.size(-1));
  return shape;
}

/// Multiplies each distinct row and column once, and copies an operand that still repeats elements
/// a slab at a time. With a new axis each, the operands and their product broadcast against one
/// another, so one slab cuts all three.
template <class Factors, class T, class D>
WEFT_NOINLINE Tensor<Factor<T>, D> product_of_repeats(const char* op, const Tensor<T, D>& a,
                                                      const Tensor<T, D>& b, const Shape& shape) {
  const auto left = distinct(a, AxisSet(op, -1, a.rank()).others());
  const auto right = distinct(b, AxisSet(op, -2, b.rank()).others());
  const Shape fewer = product_shape(op, left, right);
  if (!would_swell<Factors>(left) && !would_swell<Factors>(right))
    return real_product<Factor<T>, Factors>(op, left, right, fewer).expand(shape).contiguous();
  const auto sums = filled(op, fewer, Factor<T>{0}, a.device());
  const auto rows = left.unsqueeze(-1);
  const auto cols = right.unsqueeze(-3);
  Slab::for_each((would_swell<Factors>(left) ? rows : cols).shape(), slab_elements<D>,
                 [&](const Slab& slab) {
                   const auto out = slab.of(Access::output_view(sums).unsqueeze(-2)).squeeze(-2);
                   out += real_product<Factor<T>, Factors>(op, slab.of(rows).squeeze(-1),
                                                           slab.of(cols).squeeze(-3), out.shape());
                 });
  return sums.expand(shape).contiguous();
}

template <class P, class Factors, class T, class D>
Tensor<P, D> direct_product(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                            const Shape& shape) {
  // Against one matrix, a row-major batch is just more rows. For tiny matrices that repays a copy.
  constexpr std::int64_t tiny = 256;
  const std::int64_t depth = left.size(-1);
  const bool is_merged = right.rank() == 2 && left.rank() > 2 &&
                         (left.is_contiguous() ||
                          (left.size(-2) * depth <= tiny && (left.size() <= slab_elements<D> ||
                                                             !may_repeat_elements(left.layout()))));
  auto product = Access::allocate<P>(op, shape, left.device());
  if (!is_merged) {
    Factors::multiply(product, left, right);
  } else {
    Factors::multiply(product.reshape({-1, shape[-1]}), left.reshape({-1, depth}), right);
  }
  return product;
}

template <class P, class Factors, class T, class D>
Tensor<P, D> real_product(const char* op, const Tensor<T, D>& left, const Tensor<T, D>& right,
                          const Shape& shape) {
  using Sum = typename Factors::template Sum<P, T>;
  if (shape.rank() < max_rank && (would_swell<Factors>(left) || would_swell<Factors>(right)))
    return converted<P>(product_of_repeats<Factors>(op, left, right, shape));
  if constexpr (std::is_same_v<P, Sum>) {
    return direct_product<P, Factors>(op, left, right, shape);
  } else {
    return cast<P>(direct_product<Sum, Factors>(op, left, right, shape));
  }
}

template <class P, class D, class T>
Tensor<P, D> by_default(const primitive::Product<P>& product, const D& /*device*/,
                        const Tensor<T, D>& left, const Tensor<T, D>& right) {
  return real_product<P, DenseFactors<Factor<T>>>(product.op, left, right, product.shape);
}

}  // namespace weft::detail::inline WEFT_ISA
