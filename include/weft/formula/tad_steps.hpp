#pragma once

// A program over TADs, written as types, for a device that runs all of it in one kernel. A TAD
// (tensor along dimension) is one of the sub-tensors that span some chosen axes, such as each row
// of a matrix. Each step but a result leaves one value for each TAD in a slot, and its formula
// reads earlier slots.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/formula/subexpressions.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Step>
struct Slot {
  typename Step::Value value;
};

/// The value of a step. Formulas are given all the slots as their last input.
template <class Step>
struct SlotNode {
  using Value = typename Step::Value;
  static constexpr std::size_t narrowest = sizeof(Value);
  static constexpr std::int64_t cost = 1;
  static constexpr std::int64_t calls = 0;

  template <class Width, class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(Width /*width*/, const Vs&... inputs) const {
    return Width::splat(static_cast<const Slot<Step>&>(nth<sizeof...(Vs) - 1>(inputs...)).value);
  }
};

/// A program has one step of each type, so two slot nodes of one type have the same value.
template <class Step>
inline constexpr bool is_stateless<SlotNode<Step>> = true;

template <class Node>
struct StepFormula {
  using Tree = Node;

  explicit StepFormula(const Node& given)
      : tree(given), formula(sharing_subexpressions(Formula{given})) {}

  template <class... Vs>
  [[nodiscard]] WEFT_INLINE auto evaluate(const Vs&... inputs) const {
    return formula.root.evaluate(OneLane{}, inputs...);
  }

  Node tree;
  std::remove_cvref_t<decltype(sharing_subexpressions(std::declval<Formula<Node>>()))> formula;
};

/// A step that reduces a formula over the elements of a TAD with `Combine`.
template <class Combine, class Total, class Tree>
struct FoldStep : StepFormula<Tree> {
  using StepFormula<Tree>::StepFormula;
  using Value = Total;
};

/// A step whose formula reads only slots, and so has one value for each TAD.
template <class Tree>
struct ValueStep : StepFormula<Tree> {
  using StepFormula<Tree>::StepFormula;
  using Value = typename Tree::Value;
};

/// A step with the value of the step `Quick`, unless the step `Doubt` is true. Only then is the
/// more careful formula `Tree` evaluated, with the steps that it needs.
template <class Quick, class Doubt, class Tree>
struct RedoStep : StepFormula<Tree> {
  using StepFormula<Tree>::StepFormula;
  using Value = typename Quick::Value;
};

/// A step that writes a formula to an output, for each element or for each TAD.
template <std::size_t Output, bool IsByElement, class Tree>
struct ResultStep : StepFormula<Tree> {
  using StepFormula<Tree>::StepFormula;
  using Value = typename Tree::Value;
};

/// The steps that a node needs, in dependency order. `WithRedone` includes those that only the
/// careful formula of a `RedoStep` needs.
template <class Node, bool WithRedone>
struct StepsIn : std::type_identity<NodeSet<>> {};

template <bool WithRedone, class... Nodes>
using StepsOf = decltype((NodeSet<>{} | ... | typename StepsIn<Nodes, WithRedone>::type{}));

template <class Op, class Indices, class... Nodes, bool WithRedone>
struct StepsIn<CallNode<Op, Indices, Nodes...>, WithRedone>
    : std::type_identity<StepsOf<WithRedone, Nodes...>> {};

template <class Step, bool WithRedone>
struct StepsIn<SlotNode<Step>, WithRedone>
    : std::type_identity<decltype(StepsOf<WithRedone, typename Step::Tree>{} | NodeSet<Step>{})> {};

template <class Quick, class Doubt, class Tree, bool WithRedone>
struct StepsIn<SlotNode<RedoStep<Quick, Doubt, Tree>>, WithRedone>
    : std::type_identity<decltype(StepsOf<WithRedone, SlotNode<Quick>, SlotNode<Doubt>,
                                          std::conditional_t<WithRedone, Tree, void>>{} |
                                  NodeSet<RedoStep<Quick, Doubt, Tree>>{})> {};

/// The steps that have been run for the sake of `Step`, wherever the value of `Doubt` is true.
template <class Doubt, class Step>
struct RedoneFor : std::type_identity<NodeSet<>> {};

template <class Doubt, class Quick, class Tree>
struct RedoneFor<Doubt, RedoStep<Quick, Doubt, Tree>> : StepsIn<Tree, false> {};

/// The steps that need not be run again where `Doubt` is true, after those that are `Done`.
template <class Doubt, class... Done>
using DoneInDoubt = decltype((NodeSet<Done...>{} | ... | typename RedoneFor<Doubt, Done>::type{}));

template <class Steps>
struct SlotsOf;

template <class... Steps>
struct SlotsOf<NodeSet<Steps...>> : Slot<Steps>... {};

}  // namespace weft::detail::inline WEFT_ISA
