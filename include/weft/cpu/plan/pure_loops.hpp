#pragma once

// What a formula's loop tells `lazily` and the code generator about itself.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cpu/plan/block.hpp"
#include "weft/formula/repeats.hpp"
#include "weft/formula/traced_lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
concept TraceableElement = RealElement<T> && !Half<T>;

/// Whether a node is a plain tree, all of whose values are of types that generated code has.
template <class Node>
inline constexpr bool has_traceable_values =
    Node::calls == 0 && TraceableElement<typename Node::Value>;
template <class Op, class Indices, class... Nodes>
inline constexpr bool has_traceable_values<CallNode<Op, Indices, Nodes...>> =
    (TraceableElement<typename CallNode<Op, Indices, Nodes...>::Value> && ... &&
     has_traceable_values<Nodes>);

/// A longer formula gains little from sharing a loop, and every user would pay to compile its
/// trace.
inline constexpr std::int64_t most_traced_effort = 7;

#if defined(__x86_64__) && !defined(_WIN32) && !defined(__CUDACC__)
template <class Node, class... Ts>
concept WorthTracing = (Node::cost == 1 && effort_in<Node> <= most_traced_effort &&
                        has_traceable_values<Node> && (TraceableElement<Ts> && ...));
#else
template <class Node, class... Ts>
concept WorthTracing = false;
#endif

template <bool Answer>
bool whatever_the_constants(const void* /*formula*/, const void* /*other*/) {
  return Answer;
}

/// The `PureLoop::have_same_constants` of a node. Only short formulas pay to compile a comparison.
template <class Node>
inline constexpr auto comparison_of = &whatever_the_constants<is_stateless<Node>>;
template <class Op, class Indices, class... Nodes>
  requires(!is_stateless<CallNode<Op, Indices, Nodes...>> && (Nodes::calls + ...) == 0)
inline constexpr auto comparison_of<CallNode<Op, Indices, Nodes...>> =
    &have_same_constants<CallNode<Op, Indices, Nodes...>>;

template <class Node, class Indices, class... Ts>
struct FormulaTracer;

template <class Node, std::size_t... Is, class... Ts>
struct FormulaTracer<Node, std::index_sequence<Is...>, Ts...> {
  WEFT_HOST_INLINE static LaneId trace(const void* function, LaneTape& tape,
                                       [[maybe_unused]] const LaneId* inputs) {
    start_trace(tape);
    const Node& root = static_cast<const Formula<Node>*>(function)->root;
    return root.evaluate(TapeWidth{}, TapeLanes<Ts>(inputs[Is])...).id;
  }

  static constexpr PureLoop loop{sizeof(Formula<Node>), &trace, comparison_of<Node>};
};

template <std::size_t FunctionBytes, bool (*Comparison)(const void*, const void*) = nullptr>
inline constexpr PureLoop untraced_loop{FunctionBytes, nullptr, Comparison};

/// The `MapKernel::pure` of a loop whose function is a `Formula<Node>` on inputs of types `Ts`.
template <class Node, class... Ts>
inline constexpr const PureLoop* pure_loop_of =
    reads_own_memory<Node> ? nullptr : &untraced_loop<sizeof(Formula<Node>), comparison_of<Node>>;
template <class Node, class... Ts>
  requires WorthTracing<Node, Ts...>
inline constexpr const PureLoop* pure_loop_of<Node, Ts...> =
    &FormulaTracer<Node, std::index_sequence_for<Ts...>, Ts...>::loop;

}  // namespace weft::detail::inline WEFT_ISA
