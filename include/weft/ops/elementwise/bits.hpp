#pragma once

#include "weft/formula/functors/bits.hpp"
#include "weft/ops/elementwise/rules.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
using OnBits = Uniform<Op, Takes::bits>;

template <class Op>
using OnBools = Uniform<Op, Takes::bools>;

/// A count that is a scalar needs no lanes of its own, and need not fit the element type.
template <class Shift>
struct Shifting {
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

/// Logical and of bools, or bitwise and of integers.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator&(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::And>>("operator&", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// Logical or of bools, or bitwise or of integers.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator|(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::Or>>("operator|", std::forward<A>(a),
                                                         std::forward<B>(b));
}

/// Exclusive or of bools, or of the bits of integers.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator^(A&& a, B&& b) {
  return detail::elementwise<detail::OnBits<detail::Xor>>("operator^", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// Each element with its bits flipped.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator~(A&& a) {
  return detail::elementwise<detail::OnBits<detail::Not>>("operator~", std::forward<A>(a));
}

/// Each bool negated.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto operator!(A&& a) {
  return detail::elementwise<detail::OnBools<detail::Not>>("operator!", std::forward<A>(a));
}

/// A left shift. A count that is negative, or the width or more, gives 0.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator<<(A&& a, B&& b) {
  return detail::elementwise<detail::Shifting<detail::ShiftLeft>>("operator<<", std::forward<A>(a),
                                                                  std::forward<B>(b));
}

/// A right shift. A count that is negative, or the width or more, gives 0, or -1 for `a < 0`.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator>>(A&& a, B&& b) {
  return detail::elementwise<detail::Shifting<detail::ShiftRight>>("operator>>", std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// `!a`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto logical_not(A&& a) {
  return detail::elementwise<detail::OnBools<detail::Not>>("logical_not", std::forward<A>(a));
}

/// `a & b` on bools.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_and(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::And>>("logical_and", std::forward<A>(a),
                                                           std::forward<B>(b));
}

/// `a | b` on bools.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_or(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::Or>>("logical_or", std::forward<A>(a),
                                                          std::forward<B>(b));
}

/// `a ^ b` on bools.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto logical_xor(A&& a, B&& b) {
  return detail::elementwise<detail::OnBools<detail::Xor>>("logical_xor", std::forward<A>(a),
                                                           std::forward<B>(b));
}

// In place, on a tensor or a mutable view. The right side must broadcast to the left's shape.

template <detail::Updatable A, detail::Value B>
A operator&=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::And>>("operator&=", std::forward<A>(a),
                                                     std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator|=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::Or>>("operator|=", std::forward<A>(a),
                                                    std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator^=(A&& a, B&& b) {
  return detail::update<detail::OnBits<detail::Xor>>("operator^=", std::forward<A>(a),
                                                     std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator<<=(A&& a, B&& b) {
  return detail::update<detail::Shifting<detail::ShiftLeft>>("operator<<=", std::forward<A>(a),
                                                             std::forward<B>(b));
}

template <detail::Updatable A, detail::Value B>
A operator>>=(A&& a, B&& b) {
  return detail::update<detail::Shifting<detail::ShiftRight>>("operator>>=", std::forward<A>(a),
                                                              std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
