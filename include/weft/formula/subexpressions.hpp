#pragma once

// A formula that computes a repeated value once. A compiler cannot do so when the repeats hold
// constants, since whether those agree is known only at run time.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/formula/reduction.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class... Nodes>
struct NodeSet {};

template <class... Nodes>
constexpr NodeSet<Nodes...> operator|(NodeSet<Nodes...> set, NodeSet<> /*nothing*/) {
  return set;
}

template <class... Nodes, class First, class... Rest>
constexpr auto operator|(NodeSet<Nodes...> /*set*/, NodeSet<First, Rest...> /*more*/) {
  constexpr bool has_it = (std::is_same_v<First, Nodes> || ...);
  return std::conditional_t<has_it, NodeSet<Nodes...>, NodeSet<Nodes..., First>>{} |
         NodeSet<Rest...>{};
}

/// Whether a node comes more often than sharing its parent would account for.
template <class Node, class Parent, class Whole>
concept CommonSubexpression = WorthKeeping<Node> &&(uses_of<Node, Whole> > uses_of<Parent, Whole>);

template <class Node, class Parent = Node, class Whole = Node>
inline constexpr auto common_subexpressions = NodeSet<>{};
template <class Op, class Indices, class... Nodes, class Parent, class Whole>
  requires WorthKeeping<CallNode<Op, Indices, Nodes...>>
inline constexpr auto common_subexpressions<CallNode<Op, Indices, Nodes...>, Parent, Whole> =
    (std::conditional_t<CommonSubexpression<CallNode<Op, Indices, Nodes...>, Parent, Whole>,
                        NodeSet<CallNode<Op, Indices, Nodes...>>, NodeSet<>>{} |
     ... | common_subexpressions<Nodes, CallNode<Op, Indices, Nodes...>, Whole>);

/// The latest value of a node of type `Origin`, and which of them that was.
template <class Origin, class V>
struct Latest {
  V value{};
  int id = -1;
};

template <class Origin, class V>
WEFT_INLINE Latest<Origin, V>& latest_of(Latest<Origin, V>& memory) {
  return memory;
}

template <class... Latests>
struct Remembrance : Latests... {};

/// It takes the place of a `Width`, and so reaches every node.
template <class Width, class Values>
struct WithMemory : Width {
  Values* memory;
};

/// What a node that wraps another declares.
template <class Node>
struct NodeWrapper {
  using Value = typename Node::Value;
  static constexpr std::size_t narrowest = Node::narrowest;
  static constexpr std::int64_t cost = Node::cost;
  static constexpr std::int64_t calls = Node::calls;
};

/// A node that is skipped if the last of its `Origin` to be evaluated had the same `id`.
template <class Origin, class Node>
struct RecalledNode : NodeWrapper<Node> {
  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    auto& latest = latest_of<Origin>(*width.memory);
    const int own = is_stateless<Origin> ? 0 : id;
    if (latest.id != own) latest = {node.evaluate(width, inputs...), own};
    return latest.value;
  }

  Node node;
  std::uint16_t id;
};

template <class Node, class... Origins>
struct SharingNode : NodeWrapper<Node> {
  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    Remembrance<Latest<Origins, decltype(std::declval<Origins>().evaluate(width, inputs...))>...>
        memory;
    return node.evaluate(WithMemory<Width, decltype(memory)>{{}, &memory}, inputs...);
  }

  Node node;
};

template <class Node, class... Origins>
inline constexpr std::int64_t effort_in<SharingNode<Node, Origins...>> = (0 + ... +
                                                                          (2 * effort_in<Origins>));

/// Whether a node holds one that is the same as `part`. Those of its type that come first are
/// counted.
template <class Part, class Node>
bool find_same(const Part& part, const Node& node, std::uint16_t& earlier) {
  if constexpr (std::is_same_v<Part, Node>) {
    if (are_same(part, node)) return true;
    ++earlier;
    return false;
  } else if constexpr (uses_of<Part, Node> == 0) {
    return false;
  } else {
    return node.with_children(
        [&](const auto&... children) { return (find_same(part, children, earlier) || ...); });
  }
}

template <class... Origins, class Node, class Whole>
auto recalling(const Node& node, const Whole& whole) {
  if constexpr (WorthKeeping<Node>) {
    const auto tree = node.with_children([&](const auto&... children) {
      return call_node(node.op, recalling<Origins...>(children, whole)...);
    });
    if constexpr ((std::is_same_v<Node, Origins> || ...)) {
      std::uint16_t id = 0;
      find_same(node, whole, id);
      return RecalledNode<Node, std::remove_const_t<decltype(tree)>>{{}, tree, id};
    } else {
      return tree;
    }
  } else {
    return node;
  }
}

template <class Node>
concept HasRepeats = !std::is_same_v<decltype(common_subexpressions<Node>), const NodeSet<>>;

/// A callable or a reduction that gives the same values, with less work if it has repeats.
template <class F>
WEFT_HOST_INLINE const F& sharing_subexpressions(const F& f) {
  return f;
}

template <HasRepeats Node>
auto sharing_subexpressions(const Formula<Node>& formula) {
  return [&]<class... Origins>(NodeSet<Origins...>) {
    auto tree = recalling<Origins...>(formula.root, formula.root);
    return Formula{SharingNode<decltype(tree), Origins...>{{}, tree}};
  }(common_subexpressions<Node>);
}

template <class Combine, class Total, HasRepeats Node, class Finish>
auto sharing_subexpressions(const Reduction<Combine, Total, Formula<Node>, Finish>& reduction) {
  return make_reduction<Combine, Total>(sharing_subexpressions(reduction.element),
                                        reduction.finish);
}

}  // namespace weft::detail::inline WEFT_ISA
