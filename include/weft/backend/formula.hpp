#pragma once

// An element-wise computation as a type. A node has a `Value` type, evaluates on any lanes, and
// knows the `narrowest` type that it keeps in memory or in whole registers, which sets the number
// of lanes that a device needs.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "weft/backend/functors/division.hpp"
#include "weft/backend/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

template <std::size_t I, class First, class... Rest>
WEFT_INLINE constexpr decltype(auto) nth(First&& first, Rest&&... rest) {
  if constexpr (I == 0) {
    return std::forward<First>(first);
  } else {
    return nth<I - 1>(std::forward<Rest>(rest)...);
  }
}

/// The element of the `I`-th input.
template <std::size_t I, class T>
struct InputNode {
  using Value = T;
  static constexpr std::size_t narrowest = sizeof(T);

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width /*width*/, const Vs&... inputs) const {
    return nth<I>(inputs...);
  }
};

template <class T>
struct ConstantNode {
  using Value = T;
  static constexpr std::size_t narrowest = sizeof(T);

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width /*width*/, const Vs&... /*inputs*/) const {
    return Width::splat(value);
  }

  T value;
};

template <std::size_t I, class Node>
struct Child {
  Node node;
};

template <class Op, class Indices, class... Nodes>
struct CallNode;

/// `Op` of its children. They are bases: `std::tuple` compiles slowly and is not trivially
/// copyable.
template <class Op, std::size_t... Is, class... Nodes>
struct CallNode<Op, std::index_sequence<Is...>, Nodes...> : Child<Is, Nodes>... {
  using Value = ValueOf<std::invoke_result_t<const Op&, Lane<typename Nodes::Value>...>>;
  // A computed bool is a mask, which is as wide as the values that it came from.
  static constexpr std::size_t narrowest =
      std::min({Boolean<Value> ? sizeof(double) : sizeof(Value), Nodes::narrowest...});

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    return op(Child<Is, Nodes>::node.evaluate(width, inputs...)...);
  }

  template <class F>
  [[nodiscard]] auto with_children(F f) const {
    return f(Child<Is, Nodes>::node...);
  }

  Op op;
};

template <class Op, class... Nodes>
CallNode<Op, std::index_sequence_for<Nodes...>, Nodes...> call(const Op& op,
                                                               const Nodes&... children) {
  return {{children}..., op};
}

/// A node as a device receives it: a callable on scalars, which can also be evaluated on lanes.
template <class Node>
struct Formula {
  template <class... Ts>
  WEFT_INLINE auto operator()(Ts... inputs) const {
    return root.evaluate(OneLane{}, Lane<Canonical<Ts>>(inputs)...).value;
  }

  Node root;
};

template <class Node>
Formula(Node) -> Formula<Node>;

template <class F>
inline constexpr bool is_formula = false;
template <class Node>
inline constexpr bool is_formula<Formula<Node>> = true;

/// `op` of all the inputs, in order.
template <class... Ts, class Op>
auto formula_of(const Op& op) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    return Formula{call(op, InputNode<Is, Canonical<Ts>>{}...)};
  }
  (std::index_sequence_for<Ts...>{});
}

/// The result of `zero_divisors` for a node that has no unchecked integer division.
struct NoDivisor {};

template <class A = NoDivisor, class... Rest>
auto either(const A& a = {}, const Rest&... rest) {
  if constexpr ((std::is_same_v<Rest, NoDivisor> && ...)) {
    return a;
  } else if constexpr (std::is_same_v<A, NoDivisor>) {
    return either(rest...);
  } else {
    return call(Or{}, a, either(rest...));
  }
}

/// A node that is true wherever evaluating the given one would divide an integer by zero.
template <class Node>
auto zero_divisors(const Node& node) {
  if constexpr (requires { node.op; }) {
    return node.with_children([](const auto&... children) {
      using T = typename Node::Value;
      if constexpr (IntegerElement<T> && UncheckedDivision<decltype(Node::op)>) {
        return either(call(Equal{}, nth<1>(children...), ConstantNode<T>{}),
                      zero_divisors(children)...);
      } else {
        return either(zero_divisors(children)...);
      }
    });
  } else {
    return NoDivisor{};
  }
}

}  // namespace weft::detail::inline WEFT_ISA
