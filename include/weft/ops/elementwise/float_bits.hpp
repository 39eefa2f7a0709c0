#pragma once

// The representation of numbers: their bits, signs and neighbours.

#include <utility>

#include "weft/formula/functors/float_bits.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The bits of a node as a `U`. Unlike `call`, it does not widen a half.
template <class U, class Node>
auto bitcast_node(const Node& node) {
  return call_node(ReinterpretAs<Canonical<U>>{}, node);
}

template <class U>
struct BitcastRule {
  template <class A, class T = ElementOf<A>>
  static auto trace(const char* op, const A& a) {
    WEFT_REQUIRE(sizeof(U) == sizeof(T),
                 "weft: bitcast needs two types of the same size; cast<U>() converts values");
    WEFT_REQUIRE(!Boolean<U>, "weft: not all bits are a bool; use cast<bool>()");
    WEFT_REQUIRE(!ComplexElement<T> && !ComplexElement<U>,
                 "weft: bitcast needs real types; use real(z), imag(z) and make_complex");
    if constexpr (Boolean<T> || sizeof(U) != sizeof(T)) {
      return Casting<U>::trace(op, a);
    } else {
      return expression<U>(bitcast_node<U>(a.node));
    }
  }
};

/// The rule of an op that sees floats as signed integers of their size, and gives a float's bits.
template <class Op>
struct OnBitsOfFloats {
  template <class... Args>
  static auto trace(const char* op, const Args&... args) {
    using T = SharedElement<Args...>;
    require_element<Takes::floats, T>();
    return expression<T>(
        bitcast_node<T>(call(Op{}, bitcast_node<Signed<sizeof(T)>>(node_of<T>(op, args))...)));
  }
};

struct NextAfter {
  template <class A, class B, class T = SharedElement<A, B>>
  static auto trace(const char* op, const A& from, const B& toward) {
    require_element<Takes::floats, T>();
    return OnBitsOfFloats<NextBits<T>>::trace(op, from, toward);
  }
};

struct SignBit {
  template <class A, class T = ElementOf<A>>
  static auto trace(const char* /*op*/, const A& a) {
    WEFT_REQUIRE(IntegerElement<T> || FloatElement<T>, "weft: signbit needs integers or floats");
    using S = std::conditional_t<FloatElement<T>, Signed<sizeof(T)>, Canonical<T>>;
    return expression<bool>(call(Less{}, bitcast_node<S>(a.node), ConstantNode<S>{}));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The bits of each element as a `U` of the same size, like `std::bit_cast`, in the shape of `a`.
template <Element U, class A>
  requires detail::Operands<A>
[[nodiscard]] auto bitcast(A&& a) {
  if constexpr (Float8Element<U>) {
    return detail::Access::reinterpret<U>(bitcast<std::uint8_t>(std::forward<A>(a)));
  } else if constexpr (Float8Element<detail::ElementOf<A>>) {
    const detail::LetGoOnReturn<A> operands(__func__, a);
    return bitcast<U>(detail::Access::bytes_of(a));
  } else {
    return detail::elementwise<detail::BitcastRule<U>>("bitcast", std::forward<A>(a));
  }
}

/// Whether each sign bit is set, as that of -0.0 is and a NaN's may be: bools in the shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto signbit(A&& a) {
  return detail::elementwise<detail::SignBit>("signbit", std::forward<A>(a));
}

/// The magnitude of `a` with the sign bit of `b`, in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto copysign(A&& a, B&& b) {
  return detail::elementwise<detail::OnBitsOfFloats<detail::CopySignBit>>(
      "copysign", std::forward<A>(a), std::forward<B>(b));
}

/// The next value after `a` in the direction of `b`, or `b` if they are equal, in the operands'
/// type and broadcast shape. Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto nextafter(A&& a, B&& b) {
  return detail::elementwise<detail::NextAfter>("nextafter", std::forward<A>(a),
                                                std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
