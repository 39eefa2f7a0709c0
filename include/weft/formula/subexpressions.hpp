#pragma once

// Common subexpression elimination: a formula that computes a repeated value once. A compiler
// cannot do so when the repeats hold constants, since whether those agree is known only at run
// time.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/formula/reduction.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A set of types, in order of insertion. `|` gives the union.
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

/// Whether a node is worth keeping, and occurs more often than sharing its parent would account
/// for.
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

/// The latest value of a node of type `Origin`, and the `id` of the node that gave it.
template <class Origin, class V>
struct CacheEntry {
  V value{};
  int id = -1;
};

template <class Origin, class V>
WEFT_INLINE CacheEntry<Origin, V>& entry_of(CacheEntry<Origin, V>& entry) {
  return entry;
}

template <class... Entries>
struct ValueCache : Entries... {};

/// A `Width` that also points to the cache. `evaluate` passes its width down, so the cache reaches
/// every node.
template <class Width, class Values>
struct WithCache : Width {
  Values* cache;
};

/// The members that a node takes over from the node that it wraps.
template <class Node>
struct NodeWrapper {
  using Value = typename Node::Value;
  static constexpr std::size_t narrowest = Node::narrowest;
  static constexpr std::int64_t cost = Node::cost;
  static constexpr std::int64_t calls = Node::calls;
};

/// A node that reuses the cached value if the last node of type `Origin` to be evaluated had the
/// same `id`, which means the same constants.
template <class Origin, class Node>
struct CachedNode : NodeWrapper<Node> {
  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    auto& latest = entry_of<Origin>(*width.cache);
    const int own = is_stateless<Origin> ? 0 : id;
    if (latest.id != own) latest = {node.evaluate(width, inputs...), own};
    return latest.value;
  }

  Node node;
  std::uint16_t id;
};

/// The root of a formula with shared values, which holds the cache for one evaluation.
template <class Node, class... Origins>
struct SharingNode : NodeWrapper<Node> {
  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width width, const Vs&... inputs) const {
    ValueCache<CacheEntry<Origins, decltype(std::declval<Origins>().evaluate(width, inputs...))>...>
        cache;
    return node.evaluate(WithCache<Width, decltype(cache)>{{}, &cache}, inputs...);
  }

  Node node;
};

template <class Node, class... Origins>
inline constexpr std::int64_t effort_in<SharingNode<Node, Origins...>> = (0 + ... +
                                                                          (2 * effort_in<Origins>));

/// Whether `node` holds a subtree that is the same as `part`. Adds to `earlier` the number of
/// different subtrees of that type that come first, which gives equal subtrees equal ids.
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

/// `node` with each subtree whose type is among the `Origins` wrapped in a `CachedNode`.
template <class... Origins, class Node, class Whole>
auto cache_repeats(const Node& node, const Whole& whole) {
  if constexpr (WorthKeeping<Node>) {
    const auto tree = node.with_children([&](const auto&... children) {
      return call_node(node.op, cache_repeats<Origins...>(children, whole)...);
    });
    if constexpr ((std::is_same_v<Node, Origins> || ...)) {
      std::uint16_t id = 0;
      find_same(node, whole, id);
      return CachedNode<Node, std::remove_const_t<decltype(tree)>>{{}, tree, id};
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
    auto tree = cache_repeats<Origins...>(formula.root, formula.root);
    return Formula{SharingNode<decltype(tree), Origins...>{{}, tree}};
  }(common_subexpressions<Node>);
}

template <class Combine, class Total, HasRepeats Node, class Finish>
auto sharing_subexpressions(const Reduction<Combine, Total, Formula<Node>, Finish>& reduction) {
  return make_reduction<Combine, Total>(sharing_subexpressions(reduction.element),
                                        reduction.finish);
}

}  // namespace weft::detail::inline WEFT_ISA
