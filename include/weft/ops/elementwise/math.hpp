#pragma once

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/exponential.hpp"
#include "weft/formula/functors/float8.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using OnFloats = Uniform<Op, Takes::floats>;

template <class Op>
using OnAnything = Uniform<Op, Takes::anything>;

/// A cast from `T` to `U`, where a float of 8 bits travels as a byte, since no lanes have that
/// type.
template <class U, class T>
struct Float8Casting {
  template <class A>
  static auto trace(const char* op, const A& a) {
    if constexpr (Float8Element<T>) {
      return Float8Casting<U, float>::trace(op, expression<float>(call(FromFloat8<T>{}, a.node)));
    } else if constexpr (Float8Element<U>) {
      using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
      return expression<std::uint8_t>(call(ToFloat8<U>{}, Casting<Wide>::trace(op, a).node));
    } else {
      return Casting<U>::trace(op, a);
    }
  }
};

template <class U, class A, class T = ElementOf<A>>
auto cast_float8(const A& a) {
  WEFT_REQUIRE(Source<A>, "weft: a fused lambda cannot give floats of 8 bits; cast its result");
  require_constant("cast", a);
  const auto converted = [](const auto& from) {
    return elementwise<Float8Casting<U, T>>("cast", from);
  };
  if constexpr (Float8Element<T>) {
    return Access::reinterpret<U>(converted(Access::bytes_of(a)));
  } else {
    return Access::reinterpret<U>(converted(a));
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each element as a `U`, in the shape of `a`. A float becomes an integer by truncating and
/// saturating, with 0 for NaN; an integer wraps; anything but zero is true. A complex number
/// converts only to bool or to another complex type.
template <Element U, class A>
  requires detail::Operands<A>
[[nodiscard]] auto cast(A&& a) {
  if constexpr (Float8Element<U> || Float8Element<detail::ElementOf<A>>) {
    const detail::LetGoOnReturn<A> operands(__func__, a);
    return detail::cast_float8<U>(a);
  } else {
    return detail::elementwise<detail::Casting<U>>("cast", std::forward<A>(a));
  }
}

/// The absolute value of each element, with the type and shape of `a`. The least signed integer
/// wraps to itself. A complex number gives a real one, with no overflow on the way.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto abs(A&& a) {
  return detail::elementwise<detail::Uniform<detail::Abs, detail::Takes::numbers>>(
      "abs", std::forward<A>(a));
}

/// The square root of each element, with the type and shape of `a`. A complex root has no negative
/// real part.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto sqrt(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Sqrt>>("sqrt", std::forward<A>(a));
}

/// e to the power of each element, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto exp(A&& a) {
  return detail::elementwise<detail::OnFloats<detail::Exp>>("exp", std::forward<A>(a));
}

/// The lesser of each pair, or NaN if either is, in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto minimum(A&& a, B&& b) {
  return detail::elementwise<detail::OnAnything<detail::Minimum>>("minimum", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// The larger of each pair, or NaN if either is, in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto maximum(A&& a, B&& b) {
  return detail::elementwise<detail::OnAnything<detail::Maximum>>("maximum", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// `minimum(maximum(a, low), high)` in one pass, in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class Low, class High>
  requires detail::Operands<A, Low, High>
[[nodiscard]] auto clamp(A&& a, Low&& low, High&& high) {
  return detail::elementwise<detail::OnAnything<detail::Clamp>>(
      "clamp", std::forward<A>(a), std::forward<Low>(low), std::forward<High>(high));
}

/// Whether each element is NaN, as bools in the shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isnan(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsNan>>("isnan", std::forward<A>(a));
}

/// Whether each element is infinite, as bools in the shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isinf(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsInf>>("isinf", std::forward<A>(a));
}

/// Whether each element is neither infinite nor NaN, as bools in the shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto isfinite(A&& a) {
  return detail::elementwise<detail::OnAnything<detail::IsFinite>>("isfinite", std::forward<A>(a));
}

}  // namespace weft::inline WEFT_ISA

namespace weft::detail::inline WEFT_ISA {

/// `cast`, but with no copy if the elements of `t` are `U` already.
template <class U, TensorArg A>
Tensor<U, DeviceOf<A>> converted(A&& t) {
  if constexpr (std::is_same_v<U, ElementOf<A>>) {
    return std::forward<A>(t);
  } else if constexpr (SameDType<U, ElementOf<A>>) {
    return Access::reinterpret<U>(t);
  } else {
    return cast<U>(std::forward<A>(t));
  }
}

}  // namespace weft::detail::inline WEFT_ISA
