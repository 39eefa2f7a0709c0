#pragma once

// From a tree over stored values to one call of a device.

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/graph/evaluate.hpp"
#include "weft/primitives/pass_list.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The stored nodes that a pass reads, in order. Those whose type tells their value come only once.
template <class... Stored>
struct Reads {
  static constexpr std::size_t count = sizeof...(Stored);

  template <class Node>
  static constexpr std::size_t number_of() {
    constexpr std::array is_it{(is_stateless<Node> && std::is_same_v<Node, Stored>)..., true};
    std::size_t number = 0;
    while (!is_it[number]) ++number;
    return number;
  }

  template <class Node>
  using With = std::conditional_t<(number_of<Node>() < count), Reads, Reads<Stored..., Node>>;

  template <template <class...> class Target, class... Before>
  using Into = Target<Before..., typename Stored::Value...>;
};

/// `Earlier` reads, and then those of the first `Count` nodes.
template <class Earlier, std::size_t Count, class... Nodes>
struct ReadsAfter : std::type_identity<Earlier> {};
template <class Earlier, std::size_t Count, class T, class... Rest>
  requires(Count > 0)
struct ReadsAfter<Earlier, Count, ConstantNode<T>, Rest...>
    : ReadsAfter<Earlier, Count - 1, Rest...> {};
template <class Earlier, std::size_t Count, class T, Varies How, class Origin, class... Rest>
  requires(Count > 0)
struct ReadsAfter<Earlier, Count, StoredNode<T, How, Origin>, Rest...>
    : ReadsAfter<typename Earlier::template With<StoredNode<T, How, Origin>>, Count - 1, Rest...> {
};
template <class Earlier, std::size_t Count, class Op, class Indices, class... Nodes, class... Rest>
  requires(Count > 0)
struct ReadsAfter<Earlier, Count, CallNode<Op, Indices, Nodes...>, Rest...>
    : ReadsAfter<typename ReadsAfter<Earlier, sizeof...(Nodes), Nodes...>::type, Count - 1,
                 Rest...> {};

// `numbered` gives a tree with inputs for its stored nodes, and notes their values in `arguments`.

template <class Earlier, class T>
auto numbered(const ConstantNode<T>& node, ValueId* /*arguments*/) {
  return node;
}

template <class Earlier, class T, Varies How, class Origin>
auto numbered(const StoredNode<T, How, Origin>& node, ValueId* arguments) {
  constexpr std::size_t number = Earlier::template number_of<StoredNode<T, How, Origin>>();
  arguments[number] = node.id;
  return InputNode<number, T>{};
}

template <class Earlier, class Op, std::size_t... Is, class... Nodes>
auto numbered(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node, ValueId* arguments) {
  return call_node(node.op, numbered<typename ReadsAfter<Earlier, Is, Nodes...>::type>(
                                node.template child<Is>(), arguments)...);
}

// What a pass does with the values of its formula.

template <bool IsPerTad>
struct Mapping {
  static constexpr bool is_per_tad = IsPerTad;

  template <class T>
  using Result = T;

  template <class D, class Node, class... Ts>
  static void run(const D& device, const PassCall& call, const Formula<Node>& formula,
                  Operand<const Ts>... inputs) {
    using R = typename Node::Value;
    run_primitive(primitive::Map{formula}, device, PartOfResult<R>{call.out.as<R>(), call.traffic},
                  inputs...);
  }
};

template <class Combine, class Total>
struct Folding {
  static constexpr bool is_per_tad = true;

  template <class T>
  using Result = Total;

  template <class D, class Node, class... Ts>
  static void run(const D& device, const PassCall& call, const Formula<Node>& formula,
                  Operand<const Ts>... inputs) {
    const auto total = make_reduction<Combine, Total>(formula, Formula{InputNode<0, Total>{}});
    run_primitive(primitive::Reduce{total, call.tile}, device, call.out.as<Total>(), inputs...);
  }
};

template <class D, class Action, class Node, class... Ts>
struct TypedPass {
  static constexpr bool may_fail =
      may_occur<ZeroDivisor, Node> || may_occur<NegativeExponent, Node>;

  template <std::size_t... Is>
  static void run_on(const PassCall& call, std::index_sequence<Is...> /*numbers*/) {
    const D& device = *static_cast<const D*>(call.device);
    const auto& formula = *static_cast<const Formula<Node>*>(call.formula);
    if constexpr (may_fail && sizeof...(Ts) > 0) {
      const Shape& shape =
          std::is_same_v<Action, Mapping<true>> ? call.out.layout->shape() : call.tile;
      require_preconditions(
          call.op, formula, shape,
          make_view(call.argument<Ts>(Is).data, call.argument<Ts>(Is).layout, device)...);
    }
    Action::run(device, call, formula, call.argument<Ts>(Is)...);
  }

  static void run(const PassCall& call) { run_on(call, std::index_sequence_for<Ts...>{}); }

  static bool have_same_constants(const void* formula, const void* other) {
    return are_same(static_cast<const Formula<Node>*>(formula)->root,
                    static_cast<const Formula<Node>*>(other)->root);
  }

  static constexpr PassKind kind{
      .run = &run,
      .are_same = &have_same_constants,
      .formula_bytes = sizeof(Formula<Node>),
      .arity = sizeof...(Ts),
      .element_size = sizeof(typename Action::template Result<typename Node::Value>),
      .is_per_tad = Action::is_per_tad,
      .may_fail = may_fail};
};

/// Adds the pass that takes an `Action` on a tree over stored values.
template <class D, class Action, class Tree>
ValueId add_pass(PassList& passes, const Tree& tree, bool is_output = false) {
  using Read = typename ReadsAfter<Reads<>, 1, Tree>::type;
  std::array<ValueId, Read::count + 1> arguments{};
  const Formula formula{numbered<Reads<>>(tree, arguments.data())};
  static_assert(std::is_trivially_copyable_v<decltype(formula)> &&
                alignof(decltype(formula)) <= alignof(PassList::Word));
  using Typed = typename Read::template Into<TypedPass, D, Action, decltype(formula.root)>;
  return passes.add(Typed::kind, &formula, arguments.data(), is_output);
}

}  // namespace weft::detail::inline WEFT_ISA
