#pragma once

// Records the parts that a traced tree is cut into, as a list of passes.

#include <cstddef>
#include <cstdint>

#include "weft/graph/casts.hpp"
#include "weft/graph/cutter.hpp"
#include "weft/graph/pass_kinds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether `redone` costs next to nothing where no result is doubtful.
template <class D>
inline constexpr bool skips_second_tries = D::is_host;

/// Adds the passes of trees to a list, for a device of type `D`.
template <class D>
class Recorder {
 public:
  Recorder(const char* name, const Shape& shape, AxisSet axes, PassList& passes)
      : op(name), count(axes.count(shape)), shape_(shape), passes_(passes) {}

  /// Adds the passes that write each tree to the next output. With `keeps_elements`, costly
  /// elements that two passes need are stored by a pass of their own.
  template <class... Nodes>
  void yield(bool keeps_elements, const Nodes&... trees) const {
    if (keeps_elements) {
      (add_pass<D, Mapping<!ByElement<Nodes>>>(passes_,
                                               Cutter<D, Forest<Nodes...>>(*this).cut(trees), true),
       ...);
    } else {
      (add_pass<D, Mapping<!ByElement<Nodes>>>(passes_, Cutter<D>(*this).cut(trees), true), ...);
    }
  }

  /// Adds the passes of a sealed tree, and returns its value.
  template <class Node>
  [[nodiscard]] ValueId value_of(const Node& tree) const {
    return store<void>(Cutter<D, Node>(*this).cut(tree)).id;
  }

  // The other public members serve the rules of reductions, whose expressions are cut already.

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
  template <class, class>
  friend class Cutter;

  template <std::size_t I, class T>
  [[nodiscard]] auto input() const {
    return StoredNode<T, Varies::by_element, InputNode<I, T>>{{}, static_cast<ValueId>(I)};
  }

  /// The value of a sealed tree, which is recorded only the first time that it is met.
  WEFT_NOINLINE ValueId record_once(const void* tree,
                                    ValueId (*record)(const Recorder&, const void*)) const {
    for (const PassList::Sealed& earlier : passes_.sealed) {
      if (earlier.tree == tree) return earlier.id;
    }
    const ValueId id = record(*this, tree);
    *passes_.sealed.extend() = {tree, id};
    return id;
  }

  /// The node for a value that a pass stores. `Origin` is the node that the value was traced as.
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

  /// Stores a constant tree, since a device need not be able to reduce a formula with no operand.
  template <class Tree>
  [[nodiscard]] auto with_operand(const Tree& tree) const {
    if constexpr (FactsOf<Tree>::varies == Varies::never) {
      return store<void>(tree);
    } else {
      return tree;
    }
  }

  const Shape& shape_;
  PassList& passes_;
};

}  // namespace weft::detail::inline WEFT_ISA
