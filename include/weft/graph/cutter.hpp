#pragma once

// Where a traced tree is cut: at each reduction, and at each value that varies only by TAD but is
// used for each element. A `Recorder` decides what becomes of each part that is cut off.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/graph/expression.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The trees that are recorded together, among which a value may be used twice.
template <class... Nodes>
struct Forest {};

template <class Part, class... Nodes>
inline constexpr std::int64_t uses_of<Part, Forest<Nodes...>> = (0 + ... + uses_of<Part, Nodes>);

/// Whether a device runs the passes tile by tile, so that what one stores stays in the cache.
template <class D>
inline constexpr bool runs_in_tiles = std::is_same_v<D, Cpu>;

/// Turns a node of the tree or forest `Whole` into one formula over values that the recorder holds.
template <class D, class Whole = Forest<>>
class Cutter {
 public:
  explicit Cutter(const Recorder<D>& recorder) : recorder_(recorder) {}

  template <class T>
  [[nodiscard]] auto cut(const ConstantNode<T>& node) const {
    return node;
  }

  template <std::size_t I, class T, class Context>
  [[nodiscard]] auto cut(const InputNode<I, T, Context>& /*node*/) const {
    return recorder_.template input<I, T>();
  }

  template <class T, Varies How, class Context>
  [[nodiscard]] auto cut(const SealedNode<T, How, Context>& node) const {
    return StoredNode<T, How>{{}, recorder_.record_once(node.tree.get(), node.record)};
  }

  template <class T, class Rule, class Node>
  [[nodiscard]] auto cut(const ReductionNode<T, Rule, Node>& node) const {
    const auto element = expression<typename Node::Value>(cut_operand<true>(node.node));
    const auto tree = node.rule.run(recorder_, element).node;
    if constexpr (GivesElements<Rule>) {
      return tree;
    } else {
      return recorder_.template store<ReductionNode<T, Rule, Node>>(tree);
    }
  }

  template <class Op, std::size_t... Is, class... Nodes>
  [[nodiscard]] auto cut(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node) const {
    using Node = CallNode<Op, std::index_sequence<Is...>, Nodes...>;
    const auto tree =
        call_node(node.op, cut_operand<ByElement<Node>>(node.template child<Is>())...);
    if constexpr (is_kept<Node, std::remove_const_t<decltype(tree)>>()) {
      return recorder_.template store<Node>(tree);
    } else {
      return tree;
    }
  }

 private:
  /// Costly elements that are used twice are stored, but only where tiles keep them in the cache.
  template <class Node, class Tree>
  static constexpr bool is_kept() {
    if constexpr (runs_in_tiles<D> && ByElement<Node> && WorthKeeping<Tree>) {
      return uses_of<Node, Whole> > 1;
    } else {
      return false;
    }
  }

  /// An operand that varies only by TAD is stored, and not computed again for each element.
  template <bool ForEachElement, class Node>
  [[nodiscard]] auto cut_operand(const Node& node) const {
    if constexpr (ForEachElement && FactsOf<Node>::varies == Varies::by_tad) {
      return recorder_.template store<Node>(cut(node));
    } else {
      return cut(node);
    }
  }

  const Recorder<D>& recorder_;
};

}  // namespace weft::detail::inline WEFT_ISA
