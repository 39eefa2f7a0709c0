#pragma once

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/division.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using Arithmetic = Uniform<Op, Takes::numbers>;

/// The rule of the divisions and remainders. A scalar integer divisor is checked once, here, and
/// turned into a multiplication.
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

/// The sum of each pair, in the operands' type and broadcast shape. Integers wrap. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator+(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Add>>("operator+", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// The difference of each pair, in the operands' type and broadcast shape. Integers wrap. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator-(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Subtract>>("operator-", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// The product of each pair, in the operands' type and broadcast shape. Integers wrap. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does not fit
/// their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator*(A&& a, B&& b) {
  return detail::elementwise<detail::Arithmetic<detail::Multiply>>("operator*", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// The quotient of each pair, in the operands' type and broadcast shape. Integers round toward
/// zero. Throws `ShapeError` if the operands do not broadcast, and `ValueError` for an integer
/// divisor of 0 or a scalar that does not fit.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator/(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::Quotient>>("operator/", std::forward<A>(a),
                                                                 std::forward<B>(b));
}

/// The remainder of `a / b` with the sign of `a`, as C++'s `%` and `fmod` give it, in the operands'
/// type and broadcast shape. Throws `ShapeError` if the operands do not broadcast, and `ValueError`
/// for an integer divisor of 0 or a scalar that does not fit.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator%(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::Remainder>>("operator%", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// The quotient rounded down (NumPy's `//`), in the operands' type and broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast, and `ValueError` for an integer divisor of 0 or a
/// scalar that does not fit.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto floor_divide(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::FloorQuotient>>(
      "floor_divide", std::forward<A>(a), std::forward<B>(b));
}

/// The remainder of `floor_divide`, with the sign of `b` (NumPy's `%`), in the operands' type and
/// broadcast shape. Throws `ShapeError` if the operands do not broadcast, and `ValueError` for an
/// integer divisor of 0 or a scalar that does not fit.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto floor_mod(A&& a, B&& b) {
  return detail::elementwise<detail::Division<detail::FloorRemainder>>(
      "floor_mod", std::forward<A>(a), std::forward<B>(b));
}

/// Each element negated, with the type and shape of `a`. Integers wrap.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator-(A&& a) {
  return detail::elementwise<detail::Arithmetic<detail::Negate>>("operator-", std::forward<A>(a));
}

/// `a * b + c`, rounded once, in the operands' type and broadcast shape. Throws `ShapeError` if the
/// operands do not broadcast, and `ValueError` for a scalar that does not fit their type.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
[[nodiscard]] auto fma(A&& a, B&& b, C&& c) {
  return detail::elementwise<detail::Arithmetic<detail::MultiplyAdd>>(
      "fma", std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

/// Adds `b` to `a` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator+=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Add>>("operator+=", std::forward<A>(a),
                                                         std::forward<B>(b));
}

/// Subtracts `b` from `a` in place, and returns `a`, a tensor or a mutable view. Throws
/// `ShapeError` unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator-=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Subtract>>("operator-=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// Multiplies `a` by `b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator*=(A&& a, B&& b) {
  return detail::update<detail::Arithmetic<detail::Multiply>>("operator*=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// Divides `a` by `b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`, and `ValueError` for an integer divisor of 0.
template <detail::Updatable A, detail::Value B>
A operator/=(A&& a, B&& b) {
  return detail::update<detail::Division<detail::Quotient>>("operator/=", std::forward<A>(a),
                                                            std::forward<B>(b));
}

/// Computes `a % b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`, and `ValueError` for an integer divisor of 0.
template <detail::Updatable A, detail::Value B>
A operator%=(A&& a, B&& b) {
  return detail::update<detail::Division<detail::Remainder>>("operator%=", std::forward<A>(a),
                                                             std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
