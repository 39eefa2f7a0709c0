#pragma once

// Where a traced tree is cut into passes.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/graph/casts.hpp"
#include "weft/graph/pass_kinds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The trees that are recorded together, among which a value may be used twice.
template <class... Nodes>
struct Forest {};

template <class Part, class... Nodes>
inline constexpr std::int64_t uses_of<Part, Forest<Nodes...>> = (0 + ... + uses_of<Part, Nodes>);

/// Whether a device runs the passes tile by tile, so that what one stores stays in the cache.
template <class D>
inline constexpr bool runs_in_tiles = std::is_same_v<D, Cpu>;

/// Whether `redone` costs next to nothing where no result is doubtful.
template <class D>
inline constexpr bool skips_second_tries = D::is_host;

/// Adds the passes of trees to a list, for a device of type `D`.
template <class D>
class Recorder {
 public:
  Recorder(const char* name, const Shape& shape, AxisSet axes, PassList& passes)
      : op(name), count(axes.count(shape)), shape_(shape), passes_(passes) {}

  /// Adds the passes that write each tree to the next output. If it `keeps` elements, those that
  /// two passes need are stored by one of their own.
  template <class... Nodes>
  void yield(bool keeps, const Nodes&... trees) const {
    if (keeps) {
      (add_pass<D, Mapping<!ByElement<Nodes>>>(passes_, cut<Forest<Nodes...>>(trees), true), ...);
    } else {
      (add_pass<D, Mapping<!ByElement<Nodes>>>(passes_, cut<Forest<>>(trees), true), ...);
    }
  }

  template <class Node>
  [[nodiscard]] ValueId value_of(const Node& tree) const {
    return store<void>(cut<Node>(tree)).id;
  }

  // The rest is for the rules of reductions, whose expressions have been cut already.

  void require_elements() const {
    if (count == 0) fail<ValueError>("{}: a reduced axis of shape {} is empty", op, shape_);
  }

  /// `finish` of the `Combine` of `element` over each TAD, which accumulates in a `Total`.
  template <class R, class Combine, class Total, Traced E, class Finish>
  [[nodiscard]] auto run(const E& element, Finish finish) const {
    using Kept = Canonical<Total>;
    const ValueId id =
        count == 0 ? store<void>(ConstantNode<Kept>{identity_of<Combine, Kept>}).id
                   : add_pass<D, Folding<Combine, Kept>>(passes_, with_operand(element.node));
    return as_type<R>(finish(expression<Total>(StoredNode<Kept, Varies::by_tad>{{}, id})));
  }

  /// An expression that is computed once, by a pass of its own.
  template <Traced E>
  [[nodiscard]] auto stored(const E& traced) const {
    return expression<ElementOf<E>>(store<void>(traced.node));
  }

  /// `quick`, except for the TADs that are `doubtful`, which get what `careful()` gives. On the
  /// host, a tile with no such TAD does none of that work.
  template <Traced Quick, Traced Doubt, class Careful>
  [[nodiscard]] auto redone(const Quick& quick, const Doubt& doubtful, Careful careful) const {
    const auto first = stored(quick);
    const auto doubt = stored(doubtful);
    const ValueId outer = passes_.condition;
    if constexpr (D::is_host) passes_.condition = doubt.node.id;
    const auto result = stored(expression<ElementOf<Quick>>(
        call(Choose{}, doubt.node, node_of<ElementOf<Quick>>(op, careful()), first.node)));
    passes_[result.node.id].otherwise = first.node.id;
    passes_.condition = outer;
    return result;
  }

  /// Whether a quick result that is checked and seldom redone is cheaper than a careful one.
  static constexpr bool tries_quickly = runs_in_tiles<D>;

  const char* op;
  /// The elements in each TAD.
  std::int64_t count;

 private:
  template <class Origin, class T, Varies How, class Earlier>
  [[nodiscard]] StoredNode<T, How, Origin> store(const StoredNode<T, How, Earlier>& node) const {
    return {{}, node.id};
  }

  template <class Origin, class Tree>
  [[nodiscard]] auto store(const Tree& tree) const {
    constexpr Varies how = ByElement<Tree> ? Varies::by_element : Varies::by_tad;
    return StoredNode<typename Tree::Value, how, Origin>{
        {}, add_pass<D, Mapping<!ByElement<Tree>>>(passes_, tree)};
  }

  /// A device need not reduce a formula that has no operand.
  template <class Tree>
  [[nodiscard]] auto with_operand(const Tree& tree) const {
    if constexpr (FactsOf<Tree>::varies == Varies::never) {
      return store<void>(tree);
    } else {
      return tree;
    }
  }

  // `cut` gives a node with stored values in place of its inputs and of what other passes compute.

  template <class Whole, class T>
  [[nodiscard]] auto cut(const ConstantNode<T>& node) const {
    return node;
  }

  template <class Whole, std::size_t I, class T, class Context>
  [[nodiscard]] auto cut(const InputNode<I, T, Context>& /*node*/) const {
    return StoredNode<T, Varies::by_element, InputNode<I, T>>{{}, static_cast<ValueId>(I)};
  }

  template <class Whole, class T, Varies How, class Context>
  [[nodiscard]] auto cut(const SealedNode<T, How, Context>& node) const {
    const auto record = [&] { return node.record(*this, node.tree.get()); };
    return StoredNode<T, How>{{}, passes_.once(node.tree.get(), record)};
  }

  template <class Whole, class T, class Rule, class Node>
  [[nodiscard]] auto cut(const ReductionNode<T, Rule, Node>& node) const {
    const auto element = expression<typename Node::Value>(cut_operand<Whole, true>(node.node));
    if constexpr (GivesElements<Rule>) {
      return node.rule.run(*this, element).node;
    } else {
      return store<ReductionNode<T, Rule, Node>>(node.rule.run(*this, element).node);
    }
  }

  /// Only the CPU stores elements for another pass to use, since there they stay in the cache.
  template <class Whole, class Op, std::size_t... Is, class... Nodes>
  [[nodiscard]] auto cut(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node) const {
    using Node = CallNode<Op, std::index_sequence<Is...>, Nodes...>;
    const auto tree =
        call_node(node.op, cut_operand<Whole, ByElement<Node>>(node.template child<Is>())...);
    if constexpr (is_kept<Whole, Node, std::remove_const_t<decltype(tree)>>()) {
      return store<Node>(tree);
    } else {
      return tree;
    }
  }

  template <class Whole, class Node, class Tree>
  static constexpr bool is_kept() {
    if constexpr (runs_in_tiles<D> && ByElement<Node> && WorthKeeping<Tree>) {
      return uses_of<Node, Whole> > 1;
    } else {
      return false;
    }
  }

  /// What varies only by TAD is not computed again for each element.
  template <class Whole, bool ForEachElement, class Node>
  [[nodiscard]] auto cut_operand(const Node& node) const {
    if constexpr (ForEachElement && FactsOf<Node>::varies == Varies::by_tad) {
      return store<Node>(cut<Whole>(node));
    } else {
      return cut<Whole>(node);
    }
  }

  const Shape& shape_;
  PassList& passes_;
};

}  // namespace weft::detail::inline WEFT_ISA
