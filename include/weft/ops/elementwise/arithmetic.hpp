#pragma once

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/division.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using Arithmetic = Uniform<Op, Takes::numbers>;

/// An integer divisor that is a scalar is checked here, and turned into a multiplication.
template <template <class> class Result>
struct Division {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b) {
    using T = SharedElement<A, B>;
    if constexpr (IntegerElement<T> && Scalar<B> && !ComplexArg<B>) {
      using Divisor = FixedDivisor<Canonical<T>>;
      const auto divisor = node_of<T>(op, b);
      if (divisor.value == 0) fail<ValueError>("{}: {}", op, ZeroDivisor::message);
      return expression<T>(call(Result<Divisor>{Divisor(divisor.value)}, a.node, divisor));
    } else {
      return Arithmetic<Result<AnyDivisor>>::trace(op, a, b);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The sum of each pair. Integers wrap on overflow, here and in the other arithmetic ops.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator+(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Add>>("operator+", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// The difference of each pair.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator-(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Subtract>>("operator-", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// The product of each pair.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator*(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Multiply>>("operator*", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// The quotient of each pair, toward zero for integers. Their division by 0 throws `ValueError`.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator/(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::Quotient>>("operator/", std::forward<A>(a),
                                                                 std::forward<B>(b));
}

/// The remainder of `a / b`, with the sign of `a`, as C++'s `%` and `fmod` give it.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator%(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::Remainder>>("operator%", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// The quotient rounded down: NumPy's `//`.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto floor_divide(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::FloorQuotient>>(
      "floor_divide", std::forward<A>(a), std::forward<B>(b));
}

/// The remainder of `floor_divide`, with the sign of `b`: NumPy's `%`.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto floor_mod(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::FloorRemainder>>(
      "floor_mod", std::forward<A>(a), std::forward<B>(b));
}

/// Each element negated.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator-(A&& a) {
  return detail::elementwise<detail::Arithmetic<detail::Negate>>("operator-", std::forward<A>(a));
}

/// `a * b + c`, rounded once.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
[[nodiscard]] auto fma(A&& a, B&& b, C&& c) {
  return detail::elementwise<detail::Arithmetic<detail::MultiplyAdd>>(
      "fma", std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

// In place, on a tensor or a mutable view. The right side must broadcast to the left's shape.

template <detail::Updatable A, detail::Value B>
A operator+=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Add>>("operator+=", std::forward<A>(a),
                                                         std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator-=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Subtract>>("operator-=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator*=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Multiply>>("operator*=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator/=(A&& a, B&& b) {
  return detail::update<detail::Division<detail::Quotient>>("operator/=", std::forward<A>(a),
                                                            std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator%=(A&& a, B&& b) {
  return detail::update<detail::Division<detail::Remainder>>("operator%=", std::forward<A>(a),
                                                             std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
