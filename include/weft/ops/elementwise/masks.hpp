#pragma once

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/ops/elementwise/math.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

struct WhereRule {
  template <class M, class A, class B>
  static auto trace(const char* op, const M& mask, const A& a, const B& b) {
    require_element<Takes::bools, SharedElement<M>>();
    if constexpr (ComplexArg<A> || ComplexArg<B>) {
      using T = SharedComplex<A, B>;
      return expression<T>(
          call(Choose{}, node_of<bool>(op, mask), complex_node<T>(op, a), complex_node<T>(op, b)));
    } else {
      using T = SharedElement<A, B>;
      return expression<T>(
          call(Choose{}, node_of<bool>(op, mask), node_of<T>(op, a), node_of<T>(op, b)));
    }
  }
};

template <class T, class D>
WEFT_NOINLINE Tensor<std::int64_t, D> coordinates_of_nonzero(const Tensor<T, D>& t) {
  const OpScope<D> scope("argwhere");
  Tensor<std::int64_t, D> result;
  const auto allocate = [&](std::int64_t count) {
    result = Access::allocate<std::int64_t>("argwhere", {count, t.rank()}, t.device());
    return Access::output(result).data;
  };
  if (t.size() == 0 || t.rank() == 0) {
    allocate(t.size() == 1 && t.item() != T{} ? 1 : 0);
  } else {
    run_primitive(primitive::Find{}, t.device(), Access::input(t),
                  FunctionRef<std::int64_t*(std::int64_t)>(allocate));
  }
  return result;
}

/// The elements of `values` where `mask` is true, both broadcast to `shape`.
template <class T, class D, TensorArg Mask>
WEFT_NOINLINE Tensor<T, D> compact(const char* op, const Shape& shape, const Tensor<T, D>& values,
                                   const Mask& mask) {
  require_element<Takes::bools, ElementOf<Mask>>();
  require_valid_shape(op, shape, 1);
  const D& device = common_device(op, values, mask);
  if (is_differentiated(values))
    return recorded<Tensor<T, D>>(op, rule::Compact{}, shape, values, mask);
  const OpScope<D> scope(op);
  auto result = Access::allocate<T>(op, {0}, device);
  if (element_count(shape) == 0) return result;
  const auto allocate = [&](std::int64_t count) {
    result = Access::allocate<T>(op, {count}, device);
    return Access::output(result).data;
  };
  run_primitive(primitive::Compact{shape}, device, Access::input(mask), Access::input(values),
                FunctionRef<T*(std::int64_t)>(allocate));
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `a` where `mask` is true and `b` elsewhere, in the type of those two and the broadcast shape of
/// all three. Any may be a scalar, as long as one is not. Throws `ShapeError` if the operands do
/// not broadcast, and `ValueError` for a scalar that does not fit their type.
template <class Mask, class A, class B>
  requires detail::Operands<Mask, A, B>
[[nodiscard]] auto where(Mask&& mask, A&& a, B&& b) {
  return detail::elementwise<detail::WhereRule>("where", std::forward<Mask>(mask),
                                                std::forward<A>(a), std::forward<B>(b));
}

/// `t` with `value` wherever `mask` is true, in the type of `t` and the broadcast shape of all
/// three. Throws `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that
/// does not fit their type.
template <class A, class Mask, class B>
  requires detail::Operands<A, Mask, B>
[[nodiscard]] auto mask_where(A&& t, Mask&& mask, B&& value) {
  return detail::elementwise<detail::WhereRule>("mask_where", std::forward<Mask>(mask),
                                                std::forward<B>(value), std::forward<A>(t));
}

/// `t` with a scalar wherever `mask` is true, in the type of `t` and the broadcast shape of both.
/// Throws `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does
/// not fit their type.
template <class A, class Mask, detail::Scalar S>
  requires detail::Operands<A, Mask>
[[nodiscard]] auto mask_fill(A&& t, Mask&& mask, S value) {
  return detail::elementwise<detail::WhereRule>("mask_fill", std::forward<Mask>(mask), value,
                                                std::forward<A>(t));
}

/// The elements of `t` where `mask` is true, in row-major order, as a 1-D tensor of its type.
/// Throws `ShapeError` if the operands do not broadcast.
template <detail::Source A, detail::Source Mask>
[[nodiscard]] detail::Like<A> mask_select(A&& t, Mask&& mask) {
  const detail::LetGoOnReturn<A, Mask> operands(__func__, t, mask);
  return detail::compact("mask_select", detail::broadcast("mask_select", t.shape(), mask.shape()),
                         tensor_of(t), tensor_of(mask));
}

/// The coordinates of the non-zero elements in row-major order, as `int64_t` of `[count, rank]`.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argwhere(A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if constexpr (ComplexElement<detail::ElementOf<A>>) {
    return detail::coordinates_of_nonzero(cast<bool>(tensor_of(t)));
  } else {
    return detail::coordinates_of_nonzero(constant_of(t));
  }
}

}  // namespace weft::inline WEFT_ISA
