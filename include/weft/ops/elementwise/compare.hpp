#pragma once

// Comparisons go by true mathematical value, whatever the two types. Only a scalar beside a float
// tensor is first rounded to the tensor's type.

#include "weft/formula/functors/compare.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::detail::inline WEFT_ISA {

/// An expression in the type that it is compared in, where bools are 0 and 1.
template <Traced E>
auto as_number(const E& traced) {
  return as_type<Stored<Computed<ElementOf<E>>>>(traced);
}

/// The integer that fails (or for `!=`, passes) `op` against all others, as NaN does.
template <class T, class Op>
T stand_in_for_nan(const Op& op) {
  return op(Lane(T{0}), Lane(T{1})).value ? Limits<T>::lowest() : Limits<T>::max();
}

/// The rule of a comparison. A scalar that an integer tensor's type may not hold is replaced by its
/// neighbour in that type and the answer for a tie, so the lanes stay narrow.
template <class Op>
struct Comparison {
  template <class A, class B>
  static auto trace(const char* op, const A& a, const B& b) {
    if constexpr (ComplexArg<A> || ComplexArg<B>) {
      return of_complex(op, a, b);
    } else if constexpr (Scalar<A>) {
      return Comparison<Reversed<Op>>::trace(op, b, a);
    } else if constexpr (!Scalar<B>) {
      return expression<bool>(call(Op{}, as_number(a).node, as_number(b).node));
    } else if constexpr (FloatElement<ElementOf<A>> || holds_all<B, ElementOf<A>>) {
      return expression<bool>(call(Op{}, as_number(a).node, node_of<Stored<ElementOf<A>>>(op, b)));
    } else {
      using T = Stored<ElementOf<A>>;
      WEFT_REQUIRE(sizeof(B) <= sizeof(double),
                   "weft: compare integers with a double, not a long double");
      const Lane scalar(static_cast<Canonical<Computed<B>>>(b));
      const Lane<T> neighbor = Neighbor<T>{stand_in_for_nan<T>(Op{})}(scalar);
      return expression<bool>(call(ThroughNeighbor<Op>{}, as_number(a).node,
                                   ConstantNode<T>{neighbor.value},
                                   ConstantNode<bool>{Op{}(neighbor, scalar).value}));
    }
  }

 private:
  template <class A, class B>
  static auto of_complex(const char* op, const A& a, const B& b) {
    using T = SharedElement<A, B>;
    using U = SharedElement<B, A>;
    constexpr bool is_equal = std::is_same_v<Op, Exactly<Equal>>;
    if constexpr (!is_equal && !std::is_same_v<Op, Exactly<NotEqual>>) require_order<T, U, A, B>();
    if constexpr (ComplexElement<T> && std::is_same_v<T, U>) {
      return OnComplex<std::conditional_t<is_equal, ComplexEqual, ComplexNotEqual>>::trace(op, a,
                                                                                           b);
    } else {
      return expression<bool>(call(std::conditional_t<is_equal, And, Or>{},
                                   trace(op, real_part(a), real_part(b)).node,
                                   trace(op, imag_part(a), imag_part(b)).node));
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Whether each pair is equal, as bools of the operands' broadcast shape. Throws `ShapeError` if
/// the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto equal(A&& a, B&& b) {
  return detail::elementwise<detail::Comparison<detail::Exactly<detail::Equal>>>(
      "equal", std::forward<A>(a), std::forward<B>(b));
}

/// `equal(a, b)`: bools of the operands' broadcast shape, where `array_equal` gives one `bool`.
/// Throws `ShapeError` if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator==(A&& a, B&& b) {
  return equal(std::forward<A>(a), std::forward<B>(b));
}

/// Whether each pair differs, as bools of the operands' broadcast shape. Throws `ShapeError` if the
/// operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto not_equal(A&& a, B&& b) {
  return detail::elementwise<detail::Comparison<detail::Exactly<detail::NotEqual>>>(
      "not_equal", std::forward<A>(a), std::forward<B>(b));
}

/// `not_equal(a, b)`, as bools of the operands' broadcast shape. Throws `ShapeError` if the
/// operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator!=(A&& a, B&& b) {
  return not_equal(std::forward<A>(a), std::forward<B>(b));
}

/// Whether `a < b` for each pair, as bools of the operands' broadcast shape. Throws `ShapeError` if
/// the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto less(A&& a, B&& b) {
  return detail::elementwise<detail::Comparison<detail::Exactly<detail::Less>>>(
      "less", std::forward<A>(a), std::forward<B>(b));
}

/// `less(a, b)`, as bools of the operands' broadcast shape. Throws `ShapeError` if the operands do
/// not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator<(A&& a, B&& b) {
  return less(std::forward<A>(a), std::forward<B>(b));
}

/// Whether `a <= b` for each pair, as bools of the operands' broadcast shape. Throws `ShapeError`
/// if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto less_equal(A&& a, B&& b) {
  return detail::elementwise<detail::Comparison<detail::Exactly<detail::LessEqual>>>(
      "less_equal", std::forward<A>(a), std::forward<B>(b));
}

/// `less_equal(a, b)`, as bools of the operands' broadcast shape. Throws `ShapeError` if the
/// operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator<=(A&& a, B&& b) {
  return less_equal(std::forward<A>(a), std::forward<B>(b));
}

/// Whether `a > b` for each pair, as bools of the operands' broadcast shape. Throws `ShapeError` if
/// the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto greater(A&& a, B&& b) {
  return detail::elementwise<detail::Comparison<detail::Reversed<detail::Exactly<detail::Less>>>>(
      "greater", std::forward<A>(a), std::forward<B>(b));
}

/// `greater(a, b)`, as bools of the operands' broadcast shape. Throws `ShapeError` if the operands
/// do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator>(A&& a, B&& b) {
  return greater(std::forward<A>(a), std::forward<B>(b));
}

/// Whether `a >= b` for each pair, as bools of the operands' broadcast shape. Throws `ShapeError`
/// if the operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto greater_equal(A&& a, B&& b) {
  return detail::elementwise<
      detail::Comparison<detail::Reversed<detail::Exactly<detail::LessEqual>>>>(
      "greater_equal", std::forward<A>(a), std::forward<B>(b));
}

/// `greater_equal(a, b)`, as bools of the operands' broadcast shape. Throws `ShapeError` if the
/// operands do not broadcast.
template <class A, class B>
  requires detail::Operands<A, B>
[[nodiscard]] auto operator>=(A&& a, B&& b) {
  return greater_equal(std::forward<A>(a), std::forward<B>(b));
}

}  // namespace weft::inline WEFT_ISA
