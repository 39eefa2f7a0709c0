#pragma once

// The kinds of argument that element-wise ops take, and the placeholder that `fuse` traces with.

#include <tuple>
#include <type_traits>

#include "weft/formula/formula.hpp"
#include "weft/graph/nodes.hpp"
#include "weft/tensor/parameters.hpp"

#define WEFT_NO_UPDATES "weft: a value in a fused lambda cannot change; write auto next = v + 1"
#define WEFT_MIXED_ELEMENTS \
  "weft: the operands have different element types; convert one with cast<T>()"

namespace weft {
inline namespace WEFT_ISA {

/// What a lambda passed to `fuse` receives and computes: an element of type `T` that has no value
/// yet. It holds no tensor, so it cannot dangle.
template <Element T, class Node>
struct Expression {
  using value_type = T;

  template <detail::Scalar S>
  explicit operator S() const {
    WEFT_REQUIRE(detail::never<S>,
                 "weft: a fused lambda cannot branch on an element or read its value; write "
                 "where(condition, a, b) or cast<U>(v), or use map_elements");
    return {};
  }

  /// This conversion is implicit so that a call such as `std::sqrt(v)` reaches the message below.
  operator double() const {
    WEFT_REQUIRE(detail::never<Node>,
                 "weft: a fused lambda has no number to give to a function of std; write sqrt(v), "
                 "not std::sqrt(v), or use map_elements");
    return {};
  }

  template <class Other>
  Expression operator&&(const Other& /*other*/) const {
    WEFT_REQUIRE(detail::never<Other>, "weft: inside a fused lambda, write & instead of &&");
    return *this;
  }

  template <class Other>
  Expression operator||(const Other& /*other*/) const {
    WEFT_REQUIRE(detail::never<Other>, "weft: inside a fused lambda, write | instead of ||");
    return *this;
  }

  WEFT_UNAVAILABLE(WEFT_NO_UPDATES) detail::Slip operator+=(detail::AnyValue);
  WEFT_UNAVAILABLE(WEFT_NO_UPDATES) detail::Slip operator-=(detail::AnyValue);
  WEFT_UNAVAILABLE(WEFT_NO_UPDATES) detail::Slip operator*=(detail::AnyValue);
  WEFT_UNAVAILABLE(WEFT_NO_UPDATES) detail::Slip operator/=(detail::AnyValue);

  Node node;
};

}  // namespace WEFT_ISA

namespace detail::inline WEFT_ISA {

template <class T>
inline constexpr bool is_expression = false;
template <class T, class Node>
inline constexpr bool is_expression<Expression<T, Node>> = true;

template <class A>
concept Traced = is_expression<std::remove_cvref_t<A>>;

/// A complex scalar, or anything with complex elements.
template <class A>
concept ComplexArg = ComplexElement<std::remove_cvref_t<A>> ||
    ComplexElement<typename std::remove_cvref_t<A>::value_type>;

/// A value that can be written into a tensor.
template <class A>
concept Value = Source<A> || Scalar<A>;

/// The arguments of an element-wise op: at least one is not a scalar.
template <class... Args>
concept Operands = ((Value<Args> || Traced<Args>)&&...) && !(Scalar<Args> && ...);

/// A target of `+=` and its kin. A temporary tensor is none, since the change would be lost.
template <class A>
concept Updatable = (TensorArg<A> && std::is_lvalue_reference_v<A> &&
                     !std::is_const_v<std::remove_reference_t<A>>) ||
                    (ViewArg<A> &&
                     Mutable<std::remove_pointer_t<decltype(std::declval<A>().data())>>);

/// Wraps a node as an expression of type `T`: rounded if `T` is a half, and sealed if it is too
/// long.
template <class T, class Node>
auto expression(const Node& node) {
  if constexpr (Half<T> && !Half<typename Node::Value>) {
    return expression<T>(rounded_to<T>(node));
  } else if constexpr (Overgrown<Node>) {
    return expression<T>(sealed(node));
  } else {
    return Expression<T, Node>{node};
  }
}

template <Element T>
auto constant(T value) {
  return expression<T>(ConstantNode<Canonical<T>>{value});
}

template <std::size_t I, Source A, class Context = void>
auto placeholder() {
  require_computable<ElementOf<A>>();
  return Expression<ElementOf<A>, InputNode<I, Canonical<ElementOf<A>>, Context>>{};
}

template <class T, class U>
constexpr auto require_same_element() {
  WEFT_REQUIRE((SameDType<T, U>), WEFT_MIXED_ELEMENTS);
}

/// The node for an argument that must be a `T`.
template <class T, class A>
auto node_of(const char* op, const A& arg) {
  if constexpr (Scalar<A>) {
    return ConstantNode<Canonical<T>>{to_element<T>(op, arg)};
  } else {
    // A node of the right type lets the compiler go on with no further error.
    static_assert(SameDType<T, ElementOf<A>>, WEFT_MIXED_ELEMENTS);
    if constexpr (SameDType<T, ElementOf<A>>) {
      return arg.node;
    } else {
      return ConstantNode<Canonical<T>>{};
    }
  }
}

template <class Result>
auto as_traced(const Result& result) {
  if constexpr (Element<Result>) {
    return constant(result);
  } else {
    WEFT_REQUIRE(Traced<Result>,
                 "weft: a fused lambda must return a value made from its parameters; pass a "
                 "captured tensor as another argument instead");
    return result;
  }
}

template <class... Results>
auto as_traced(const std::tuple<Results...>& results) {
  return std::apply([](const auto&... each) { return std::make_tuple(as_traced(each)...); },
                    results);
}

/// Calls a lambda with a placeholder for each source. Returns an expression, or a tuple of them.
template <bool OverTads, class... Sources, class F>
auto trace_over(F&& f) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    return as_traced(f(placeholder<Is, Sources, Tracing<DeviceOf<Sources>, OverTads>>()...));
  }
  (std::index_sequence_for<Sources...>{});
}

template <class... Sources, class F>
  requires(!Source<F>)
auto trace(F&& f) {
  return trace_over<false, Sources...>(f);
}

}  // namespace detail::inline WEFT_ISA
}  // namespace weft
