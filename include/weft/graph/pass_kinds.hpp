#pragma once

// Turns a tree over stored values into a pass, which is one call of a device.

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/graph/evaluate.hpp"
#include "weft/primitives/pass_list.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The stored nodes that a pass reads, in order. A stateless node, whose type tells its value, is
/// listed only once.
template <class... Stored>
struct Reads {
  static constexpr std::size_t count = sizeof...(Stored);

  template <class Node>
  static constexpr std::size_t number_of() {
    constexpr std::array matches{(is_stateless<Node> && std::is_same_v<Node, Stored>)..., true};
    std::size_t number = 0;
    while (!matches[number]) ++number;
    return number;
  }

  template <class Node>
  using With = std::conditional_t<(number_of<Node>() < count), Reads, Reads<Stored..., Node>>;

  template <template <class...> class Target, class... Before>
  using Into = Target<Before..., typename Stored::Value...>;
};

/// The `Reads` that are `Earlier`, extended by the stored nodes in the first `Count` of the
/// `Nodes`.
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

// The two actions that a pass can take on its formula. `work` is what the device is handed.

template <bool IsPerTad>
struct Mapping {
  static constexpr bool is_per_tad = IsPerTad;

  template <class T>
  using Result = T;

  template <class Node>
  static const Formula<Node>& work(const Formula<Node>& formula) {
    return formula;
  }

  template <class D, class Node, class... Ts>
  static void run(const D& device, const PassCall& call, const Formula<Node>& formula,
                  Operand<const Ts>... inputs) {
    using R = typename Node::Value;
    run_primitive(primitive::Map{formula}, device,
                  PartOfResult<R>{call.out.as<R>(), call.out.traffic}, inputs...);
  }
};

template <class Combine, class Total>
struct Folding {
  static constexpr bool is_per_tad = true;

  template <class T>
  using Result = Total;

  template <class Node>
  static auto work(const Formula<Node>& formula) {
    return make_reduction<Combine, Total>(formula, Formula{InputNode<0, Total>{}});
  }

  template <class D, class Node, class... Ts>
  static void run(const D& device, const PassCall& call, const Formula<Node>& formula,
                  Operand<const Ts>... inputs) {
    const auto total = work(formula);
    run_primitive(primitive::Reduce{total, call.tile}, device, call.out.as<Total>(), inputs...);
  }
};

template <class Node>
concept MayFail = may_occur<ZeroDivisor, Node> || may_occur<NegativeExponent, Node>;

/// How a device runs a pass over inputs of types `Ts`.
template <class D, class Action, class Node, class... Ts>
struct PassEntries {
  static constexpr std::nullptr_t lower = nullptr;

  static void run(const PassCall& call) { run_on(call, std::index_sequence_for<Ts...>{}); }

  template <std::size_t... Is>
  static void run_on(const PassCall& call, std::index_sequence<Is...> /*numbers*/) {
    const D& device = *static_cast<const D*>(call.program.device);
    const auto& formula = *static_cast<const Formula<Node>*>(call.formula());
    if constexpr (MayFail<Node> && sizeof...(Ts) > 0) {
      const Shape& shape =
          std::is_same_v<Action, Mapping<true>> ? call.out.layout->shape() : call.tile;
      require_preconditions(call.program.op, formula, shape,
                            make_view(call.argument(Is).template as<const Ts>().data,
                                      *call.argument(Is).layout, device)...);
    }
    Action::run(device, call, formula, call.argument(Is).template as<const Ts>()...);
  }
};

#if defined(WEFT_COMPILED)
/// The library runs a pass by itself, unless the pass must first check its operands.
template <class Action, class Node, class... Ts>
  requires(!MayFail<Node>)
struct PassEntries<Cpu, Action, Node, Ts...> {
  static constexpr void (*run)(const PassCall&) = &library::run_pass;

  static void lower(const void* formula, Program& program) {
    require_few_enough<sizeof...(Ts) + 1>();
    lower_into(program, Action::work(*static_cast<const Formula<Node>*>(formula)));
  }
};
#endif

template <class D, class Action, class Node, class... Ts>
struct TypedPass {
  static constexpr PassKind kind{
      .run = PassEntries<D, Action, Node, Ts...>::run,
      .lower = PassEntries<D, Action, Node, Ts...>::lower,
      .have_same_constants = &have_same_constants<Node>,
      .formula_bytes = sizeof(Formula<Node>),
      .arity = sizeof...(Ts),
      .element_size = sizeof(typename Action::template Result<typename Node::Value>),
      .is_per_tad = Action::is_per_tad,
      .may_fail = MayFail<Node>};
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
  return append_pass(passes, Typed::kind, &formula, arguments.data(), is_output);
}

}  // namespace weft::detail::inline WEFT_ISA
