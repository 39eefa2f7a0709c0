#pragma once

// The type that the operands of a traced op share, and the conversions of traced values.

#include <type_traits>

#include "weft/formula/functors/cast.hpp"
#include "weft/formula/functors/complex.hpp"
#include "weft/graph/expression.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The element type that some arguments share. Scalars decide it only if there is nothing else.
template <class First, class... Rest>
constexpr auto shared_element() {
  if constexpr (!Scalar<First>) {
    return ElementOf<First>{};
  } else if constexpr ((Scalar<Rest> && ...)) {
    return std::conditional_t<(std::is_same_v<First, Rest> && ...), First,
                              std::common_type_t<Computed<First>, Computed<Rest>...>>{};
  } else {
    return shared_element<Rest...>();
  }
}

template <class... Args>
using SharedElement = decltype(shared_element<Args...>());

template <class T>
constexpr auto complex_beside() {
  constexpr bool has_complex_form = OneOf<RealOf<T>, float, double>;
  WEFT_REQUIRE(has_complex_form,
               "weft: the parts of complex numbers are float or double; convert with cast<T>()");
  return ComplexOf<std::conditional_t<has_complex_form, T, double>>{};
}

/// The complex type that some arguments give.
template <class... Args>
using SharedComplex = decltype(complex_beside<SharedElement<Args...>>());

/// The node for an argument that must be a complex `T`, or a real number of that precision.
template <ComplexElement T, class A>
auto complex_node(const char* op, const A& arg) {
  if constexpr (Scalar<A> || ComplexArg<A>) {
    return node_of<T>(op, arg);
  } else {
    return call(JoinParts{}, node_of<RealOf<T>>(op, arg), ConstantNode<RealOf<T>>{});
  }
}

/// `Op` of operands that are all made complex.
template <class Op>
struct OnComplex {
  template <class... Args>
  static auto trace(const char* op, const Args&... args) {
    const auto node = call(Op{}, complex_node<SharedComplex<Args...>>(op, args)...);
    return expression<typename decltype(node)::Value>(node);
  }
};

template <class U>
struct Casting {
  template <class A>
  static auto trace([[maybe_unused]] const char* op, const A& a) {
    if constexpr (SameDType<U, ElementOf<A>>) {
      return expression<U>(a.node);
    } else if constexpr (ComplexElement<U> && !ComplexArg<A>) {
      return expression<U>(complex_node<U>(op, Casting<RealOf<U>>::trace(op, a)));
    } else if constexpr (ComplexArg<A> && !ComplexElement<U>) {
      WEFT_REQUIRE(Boolean<U>,
                   "weft: a cast to a real type would drop the imaginary part; use real(z), "
                   "imag(z) or abs(z)");
      return Casting<U>::trace(op, OnComplex<ComplexNotEqual>::trace(op, a, 0));
    } else {
      return expression<U>(call(CastTo<Canonical<U>>{}, a.node));
    }
  }
};

/// An expression as a `U`.
template <class U, Traced E>
auto as_type(const E& traced) {
  return Casting<U>::trace("cast", traced);
}

}  // namespace weft::detail::inline WEFT_ISA
