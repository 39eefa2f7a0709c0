#pragma once

// An element-wise computation as a type. A node has a `Value` type, evaluates on any lanes, and
// knows the `narrowest` type that it keeps in memory or in whole registers, which sets the number
// of lanes that a device needs. Its `cost` is that of its slowest op, and `calls` counts its ops,
// a repeated one each time.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

template <std::size_t I, class First, class... Rest>
WEFT_INLINE constexpr decltype(auto) nth(First&& first, Rest&&... rest) {
  if constexpr (I == 0) {
    return std::forward<First>(first);
  } else {
    return nth<I - 1>(std::forward<Rest>(rest)...);
  }
}

/// The element of the `I`-th input. `Context` matters only to the ops that trace a formula; devices
/// ignore it.
template <std::size_t I, class T, class Context = void>
struct InputNode {
  using Value = T;
  static constexpr std::size_t narrowest = sizeof(RealOf<T>);
  static constexpr std::int64_t cost = 1;
  static constexpr std::int64_t calls = 0;

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width /*width*/, const Vs&... inputs) const {
    return nth<I>(inputs...);
  }
};

template <class T>
struct ConstantNode {
  using Value = T;
  static constexpr std::size_t narrowest = sizeof(RealOf<T>);
  static constexpr std::int64_t cost = 1;
  static constexpr std::int64_t calls = 0;

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width /*width*/, const Vs&... /*inputs*/) const {
    return Width::splat(value);
  }

  // With the full alignment of a complex type, GCC prints a note about the ABI of each such node.
  alignas(std::min(sizeof(T), sizeof(double))) T value;
};

/// About how many times longer an op takes than moving its operands through the cache.
template <class Op>
inline constexpr std::int64_t cost_of = 1;
template <class Op>
  requires(Op::cost > 1)
inline constexpr std::int64_t cost_of<Op> = Op::cost;

/// The narrowest type that an op reads from memory on its own.
template <class Op>
inline constexpr std::size_t narrowest_of = sizeof(double);
template <class Op>
  requires(Op::narrowest > 0)
inline constexpr std::size_t narrowest_of<Op> = Op::narrowest;

/// The operands of an op. `std::tuple` compiles slowly and is not trivially copyable, and with a
/// `Numbered` base for each, nvcc's time would double at each level of a tree.
template <class... Nodes>
struct Children;
template <class A>
struct Children<A> {
  A first;
};
template <class A, class B>
struct Children<A, B> {
  A first;
  B second;
};
template <class A, class B, class C>
struct Children<A, B, C> {
  A first;
  B second;
  C third;
};
template <class A, class B, class C, class D>
struct Children<A, B, C, D> {
  A first;
  B second;
  C third;
  D fourth;
};

template <class Op, class Indices, class... Nodes>
struct CallNode;

/// A node that applies `Op` to its children.
template <class Op, std::size_t... Is, class... Nodes>
struct CallNode<Op, std::index_sequence<Is...>, Nodes...> {
  using Value = ValueOf<std::invoke_result_t<const Op&, Lane<typename Nodes::Value>...>>;
  static constexpr std::size_t arity = sizeof...(Nodes);
  // A computed bool is a mask, which is as wide as the values that it came from.
  static constexpr std::size_t narrowest =
      std::min({Boolean<Value> ? sizeof(double) : sizeof(RealOf<Value>), narrowest_of<Op>,
                Nodes::narrowest...});
  static constexpr std::int64_t cost = std::max({cost_of<Op>, Nodes::cost...});
  static constexpr std::int64_t calls = (1 + ... + Nodes::calls);

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    return op(child<Is>().evaluate(width, inputs...)...);
  }

  template <std::size_t I>
  [[nodiscard]] WEFT_INLINE const auto& child() const {
    if constexpr (I == 0) {
      return children.first;
    } else if constexpr (I == 1) {
      return children.second;
    } else if constexpr (I == 2) {
      return children.third;
    } else {
      return children.fourth;
    }
  }

  template <class F>
  [[nodiscard]] auto with_children(F f) const {
    return f(child<Is>()...);
  }

  Children<Nodes...> children;
  Op op;
};

/// A node for `op` of some nodes, with no conversion of halves.
template <class Op, class... Nodes>
auto call_node(const Op& op, const Nodes&... children) {
  // nvcc walks the arguments of an alias too, so `index_sequence_for` would double its time at
  // each level of the tree.
  return CallNode<Op, std::make_index_sequence<sizeof...(Nodes)>, Nodes...>{{children...}, op};
}

/// A node of a half type, converted to float. Any other node stays as it is.
template <class Node>
auto computed(const Node& node) {
  if constexpr (Half<typename Node::Value>) {
    return call_node(ConvertTo<float>{}, node);
  } else {
    return node;
  }
}

/// A node for `op` of some nodes. Halves are first converted to float, so no op ever sees one.
template <class Op, class... Nodes>
auto call(const Op& op, const Nodes&... children) {
  if constexpr ((Half<typename Nodes::Value> || ...)) {
    return call(op, computed(children)...);
  } else {
    return call_node(op, children...);
  }
}

/// The result of an op on elements of type `T`, rounded back to `T` if that is a half type.
template <class T, class Node>
auto rounded_to(const Node& node) {
  if constexpr (Half<T> && !Half<typename Node::Value>) {
    return call(ConvertTo<T>{}, node);
  } else {
    return node;
  }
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

/// The formula that applies `op` to all the inputs, in order.
template <class... Ts, class Op>
auto formula_of(const Op& op) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    return Formula{call(op, InputNode<Is, Canonical<Ts>>{}...)};
  }
  (std::index_sequence_for<Ts...>{});
}

}  // namespace weft::detail::inline WEFT_ISA
