#pragma once

// A lambda that reduces, has several results or is very long is more than one formula. It runs as a
// list of passes, and these nodes stand for what one pass leaves for another. No device sees them.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/formula/repeats.hpp"
#include "weft/primitives/pass_list.hpp"
#include "weft/tensor.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {
template <class D>
class Replay;
}  // namespace weft::detail::autodiff::inline WEFT_ISA

namespace weft::detail::inline WEFT_ISA {

/// The context of the placeholders that a lambda is called with.
template <class D, bool OverTads>
struct Tracing {
  using Device = D;
  static constexpr bool is_over_tads = OverTads;
};

/// How many values a node has: one, one for each TAD, or one for each element.
enum class Varies { never, by_tad, by_element };

/// Each reuse of a value doubles a tree, so one with more calls than this is sealed.
inline constexpr std::int64_t most_calls = 128;

template <class T, std::int64_t Calls>
struct PassNode {
  using Value = T;
  static constexpr std::size_t narrowest = sizeof(RealOf<T>);
  static constexpr std::int64_t cost = 1;
  static constexpr std::int64_t calls = Calls;
};

/// A reduction counts as this many calls: it becomes an operand of a pass, and a pass's operands
/// are limited.
inline constexpr std::int64_t calls_per_reduction = 4;

/// What a `Rule` makes of a node over each TAD (a sub-tensor that spans the reduced axes).
template <class T, class Rule, class Node>
struct ReductionNode : PassNode<T, Node::calls + calls_per_reduction> {
  Rule rule;
  Node node;
};

/// Whether a rule gives a value for each element of a TAD, and not one for the whole.
template <class Rule>
concept GivesElements = Rule::gives_elements;

template <class D>
class Recorder;

/// A tree whose type is erased, and which its copies share. A call of two sealed trees is sealed in
/// its turn, so the work of tracing grows only with the number of ops.
template <class T, Varies How, class Context>
struct SealedNode : PassNode<T, most_calls / 2> {
  std::shared_ptr<const void> tree;
  ValueId (*record)(const Recorder<typename Context::Device>& recorder, const void* tree);
  /// Runs the tree op by op, for its gradient.
  Tensor<T, typename Context::Device> (*replay)(autodiff::Replay<typename Context::Device>* by,
                                                const void* tree);
};

/// An input, or the value of an earlier pass, which was recorded from a node of type `Origin`.
template <class T, Varies How, class Origin = void>
struct StoredNode : PassNode<T, 0> {
  ValueId id;
};

template <class T, class Rule, class Node>
inline constexpr bool is_stateless<ReductionNode<T, Rule, Node>> =
    std::is_empty_v<Rule>&& is_stateless<Node>;
template <class T, Varies How, class Origin>
inline constexpr bool is_stateless<StoredNode<T, How, Origin>> = is_stateless<Origin>;

template <class Part, class T, class Rule, class Node>
inline constexpr std::int64_t uses_of<Part, ReductionNode<T, Rule, Node>> = uses_of<Part, Node>;

/// What `FactsOf` tells of a node.
template <Varies How, class ContextType = void, bool NeedsPasses = false>
struct Facts {
  static constexpr Varies varies = How;
  /// The `Tracing` that the node came from, or void if it was not traced from a lambda.
  using Context = ContextType;
  static constexpr bool needs_passes = NeedsPasses;
};

template <class First = void, class... Rest>
constexpr auto first_context() {
  if constexpr (std::is_void_v<First> && sizeof...(Rest) > 0) {
    return first_context<Rest...>();
  } else {
    return std::type_identity<First>{};
  }
}

template <class Node>
struct FactsOf : Facts<Varies::never> {};
template <std::size_t I, class T, class Context>
struct FactsOf<InputNode<I, T, Context>> : Facts<Varies::by_element, Context> {};
template <class Op, class Indices, class... Nodes>
struct FactsOf<CallNode<Op, Indices, Nodes...>>
    : Facts<std::max({Varies::never, FactsOf<Nodes>::varies...}),
            typename decltype(first_context<typename FactsOf<Nodes>::Context...>())::type,
            (FactsOf<Nodes>::needs_passes || ...)> {};
template <class T, class Rule, class Node>
struct FactsOf<ReductionNode<T, Rule, Node>>
    : Facts<GivesElements<Rule> ? Varies::by_element : Varies::by_tad,
            typename FactsOf<Node>::Context, true> {};
template <class T, Varies How, class Context>
struct FactsOf<SealedNode<T, How, Context>> : Facts<How, Context, true> {};
template <class T, Varies How, class Origin>
struct FactsOf<StoredNode<T, How, Origin>> : Facts<How> {};

template <class Node>
concept ByElement = FactsOf<Node>::varies == Varies::by_element;

template <class Node>
concept Overgrown = (Node::calls > most_calls) && !std::is_void_v<typename FactsOf<Node>::Context>;

/// Erases the type of a tree.
template <class Node, class Context = typename FactsOf<Node>::Context>
SealedNode<typename Node::Value, FactsOf<Node>::varies, Context> sealed(const Node& node) {
  const auto record = [](const Recorder<typename Context::Device>& recorder, const void* tree) {
    return recorder.value_of(*static_cast<const Node*>(tree));
  };
  const auto replay = [](autodiff::Replay<typename Context::Device>* by, const void* tree) {
    using Result = Tensor<typename Node::Value, typename Context::Device>;
    return by_rule<Result>("fuse", rule::Sealed{}, by, *static_cast<const Node*>(tree));
  };
  return {{}, std::allocate_shared<Node>(BlockAllocator<Node>{}, node), record, replay};
}

}  // namespace weft::detail::inline WEFT_ISA
