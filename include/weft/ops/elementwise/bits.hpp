#pragma once

#include "weft/formula/functors/bits.hpp"
#include "weft/ops/elementwise/rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using OnBits = Uniform<Op, Takes::bits>;

template <class Op>
using OnBools = Uniform<Op, Takes::bools>;

/// The rule of `<<` and `>>`. A scalar count needs no lanes of its own, and need not fit the
/// element type.
template <class Shift>
struct ShiftRule {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& count) {
    if constexpr (std::is_integral_v<B>) {
      require_element<Takes::integers, ElementOf<A>>();
      return expression<ElementOf<A>>(
          call(ShiftByScalar<Shift>{static_cast<std::uint64_t>(count)}, a.node));
    } else {
      return Uniform<ShiftByAny<Shift>, Takes::integers>::trace(op, a, count);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Logical and of bools, or bitwise and of integers, in the operands' type and broadcast shape.
/// Throws `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does
/// not fit their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator&(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::And>>("operator&", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// Logical or of bools, or bitwise or of integers, in the operands' type and broadcast shape.
/// Throws `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does
/// not fit their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator|(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::Or>>("operator|", std::forward<A>(a),
                                                         std::forward<B>(b));
}

/// Exclusive or of bools, or of the bits of integers, in the operands' type and broadcast shape.
/// Throws `ShapeError` if the operands do not broadcast, and `ValueError` for a scalar that does
/// not fit their type.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator^(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::Xor>>("operator^", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// Each element with its bits flipped, with the type and shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator~(A&& a) {
  return detail::elementwise<detail::OnBits<detail::Not>>("operator~", std::forward<A>(a));
}

/// Each bool negated, in the shape of `a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator!(A&& a) {
  return detail::elementwise<detail::OnBools<detail::Not>>("operator!", std::forward<A>(a));
}

/// Each integer of `a` shifted left by `b`, in the operands' type and broadcast shape. A count that
/// is negative, or the width or more, gives 0. Throws `ShapeError` if the operands do not
/// broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator<<(A&& a, B&& b) {
  return detail::elementwise<detail::ShiftRule<detail::ShiftLeft>>("operator<<", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// Each integer of `a` shifted right by `b`, in the operands' type and broadcast shape. A count
/// that is negative, or the width or more, gives 0, or -1 for `a < 0`. Throws `ShapeError` if the
/// operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator>>(A&& a, B&& b) {
  return detail::elementwise<detail::ShiftRule<detail::ShiftRight>>(
      "operator>>", std::forward<A>(a), std::forward<B>(b));
}

/// Each bool negated, in the shape of `a`: the same as `!a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto logical_not(A&& a) {
  return detail::elementwise<detail::OnBools<detail::Not>>("logical_not", std::forward<A>(a));
}

/// Whether both of each pair of bools are true, as bools of the operands' broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_and(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::And>>("logical_and", std::forward<A>(a),
                                                           std::forward<B>(b));
}

/// Whether either of each pair of bools is true, as bools of the operands' broadcast shape. Throws
/// `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_or(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::Or>>("logical_or", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// Whether just one of each pair of bools is true, as bools of the operands' broadcast shape.
/// Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_xor(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::Xor>>("logical_xor", std::forward<A>(a),
                                                           std::forward<B>(b));
}

/// Computes `a & b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator&=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::And>>("operator&=", std::forward<A>(a),
                                                     std::forward<B>(b));
}

/// Computes `a | b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator|=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::Or>>("operator|=", std::forward<A>(a),
                                                    std::forward<B>(b));
}

/// Computes `a ^ b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator^=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::Xor>>("operator^=", std::forward<A>(a),
                                                     std::forward<B>(b));
}

/// Computes `a << b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator<<=(A&& a, B&& b) {
  return detail::update<detail::ShiftRule<detail::ShiftLeft>>("operator<<=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// Computes `a >> b` in place, and returns `a`, a tensor or a mutable view. Throws `ShapeError`
/// unless `b` broadcasts to `a`.
template <detail::Updatable A, detail::Value B>
A operator>>=(A&& a, B&& b) {
  return detail::update<detail::ShiftRule<detail::ShiftRight>>("operator>>=", std::forward<A>(a),
                                                               std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
