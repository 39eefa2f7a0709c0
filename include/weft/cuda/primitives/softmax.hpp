#pragma once

// `softmax` takes each exponential twice, so with the polynomial that gives `exp` the CPU's bits,
// it cannot keep up with a GPU's memory. Its sums have other bits than the CPU's anyway.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "weft/ops/reduce/softmax.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The exponential of a float by the GPU's own instruction, to 2 units in the last place.
struct HardwareExp : LaneOp<HardwareExp> {
  static constexpr std::int64_t cost = Exp::cost;

  WEFT_INLINE static float scalar(float a) { return expf(a); }
};

/// Whether a tree holds the shift of a `softmax` of floats.
template <class Node>
inline constexpr bool has_softmax_shift = false;
template <class T, class Rule, class Node>
inline constexpr bool has_softmax_shift<ReductionNode<T, Rule, Node>> =
    (std::is_same_v<T, float> && std::is_same_v<Rule, SoftmaxShift>) || has_softmax_shift<Node>;
template <class Op, class Indices, class... Nodes>
inline constexpr bool has_softmax_shift<CallNode<Op, Indices, Nodes...>> =
    (has_softmax_shift<Nodes> || ...);

/// A tree in which the weights of `softmax` are by `HardwareExp`, and all else is as it was.
template <class Node>
auto with_hardware_exp(const Node& node) {
  if constexpr (!has_softmax_shift<Node>) {
    return node;
  } else if constexpr (requires { node.rule; }) {
    auto inner = with_hardware_exp(node.node);
    return ReductionNode<typename Node::Value, decltype(node.rule), decltype(inner)>{
        {}, node.rule, inner};
  } else {
    return node.with_children([&](const auto&... children) {
      if constexpr (std::is_same_v<decltype(Node::op), Exp>) {
        return call_node(HardwareExp{}, children...);
      } else {
        return call_node(node.op, with_hardware_exp(children)...);
      }
    });
  }
}

}  // namespace weft::detail::inline WEFT_ISA
