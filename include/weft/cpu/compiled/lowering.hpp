#pragma once

// Lowering: turning a formula, which is a type, into a program of the library's loops.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/cpu/compiled/symbol.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Adds the op's own loop if it has one, and otherwise the loops of the lane ops that it is written
/// in.
template <class R, class Op, class... Ts>
WEFT_HOST_INLINE Symbol<R> lower_op(Program& program, const Op& op, const Symbol<Ts>&... operands) {
  if constexpr (HasLoop<Op, Ts...>) {
    return looped<R>(program, op, operands...);
  } else {
    return op(operands...);
  }
}

/// Compares an integer with a scalar of another type, through the integer `neighbor` of that
/// scalar. The answer for a `tie` is a constant here, so one plain comparison does.
template <class R, class Op, class T>
  requires(std::is_empty_v<Op>)
Symbol<bool> lower_op(Program& /*program*/, const ThroughNeighbor<Op>& /*op*/, const Symbol<T>& x,
                      const Symbol<T>& neighbor, const Symbol<bool>& tie) {
  const bool below = Op{}(Lane(T{0}), Lane(T{1})).value;
  const bool above = Op{}(Lane(T{1}), Lane(T{0})).value;
  const bool at = tie.constant().value;
  if (below != above) {
    const Symbol<T>& low = below ? x : neighbor;
    const Symbol<T>& high = below ? neighbor : x;
    return at ? low <= high : low < high;
  }
  if (at == below) return at;
  return at ? x == neighbor : x != neighbor;
}

// The two targets of a call: an element-wise loop, or a fold that sums the call's values as it
// computes them.

struct ToLoop {
  template <class Op, class... Ts>
  static constexpr bool takes = HasLoop<Op, Ts...>;

  template <class R, class Op, class... Ts>
  WEFT_HOST_INLINE static Symbol<R> append(Program& program, const Op& op,
                                           const Symbol<Ts>&... operands) {
    return lower_op<R>(program, op, operands...);
  }
};

struct ToSum {
  template <class Op, class T, class... Rest>
  static constexpr bool takes = Lists<library::Sums, T, Op(T, Rest...)>;

  template <class R, class Op, class T, class... Rest>
  WEFT_HOST_INLINE static Symbol<R> append(Program& program, const Op& /*op*/,
                                           const Symbol<T>& first, const Symbol<Rest>&... rest) {
    return append_fold<R>(program, entry<library::Sums, T, Op(T, Rest...)>(), first, rest...);
  }
};

/// Whether a `Target` takes `Outer` of a `Node` and of further operands of types `Rest`, as one op.
template <class Target, class Outer, class Node, class... Rest>
inline constexpr bool pairs_with = false;
template <class Target, class Outer, class Inner, class Indices, class... Nodes, class... Rest>
inline constexpr bool pairs_with<Target, Outer, CallNode<Inner, Indices, Nodes...>, Rest...> =
    Target::template takes<Pair<Outer, Inner, sizeof...(Nodes)>, typename Nodes::Value..., Rest...>;

/// `Op` with its two operands exchanged.
template <class Op>
using Swapped = std::conditional_t<OneOf<Op, Add, Multiply>, Op, Reversed<Op>>;

/// Whether the library has one kernel that computes the top op of a node and sums it.
template <class Node>
inline constexpr bool is_summed_at_once = false;
template <class Op, class Indices, class... Nodes>
inline constexpr bool is_summed_at_once<CallNode<Op, Indices, Nodes...>> =
    ToSum::takes<Op, typename Nodes::Value...>;

/// Adds a step that copies a value. Few programs need one, so it is not inlined into each.
template <class T>
WEFT_NOINLINE void append_copy(Program& program, const Argument& value) {
  append_loop<T>(program, Identity{}, Symbol<T>(&program, value));
}

/// Adds the steps of some nodes to a program.
class Lowering {
 public:
  explicit Lowering(Program& program) : program_(program) {}

  template <std::size_t I, class T, class Context>
  WEFT_HOST_INLINE Symbol<T> operator()(const InputNode<I, T, Context>& /*node*/) const {
    return {&program_, {first_input_ + I, inputs_from_, sizeof(T)}};
  }

  template <class T>
  WEFT_HOST_INLINE Symbol<T> operator()(const ConstantNode<T>& node) const {
    if constexpr (fits_argument<T>) {
      return node.value;
    } else {
      using Component = Symbol<RealOf<T>>;
      return looped<T>(program_, JoinParts{}, Component(node.value.real()),
                       Component(node.value.imag()));
    }
  }

  template <class Op, class Indices, class... Nodes>
  auto operator()(const CallNode<Op, Indices, Nodes...>& node) const {
    return lower_to<ToLoop, typename CallNode<Op, Indices, Nodes...>::Value>(node.op, node);
  }

  /// Makes a value the program's result, which only its last step can be.
  template <class T>
  WEFT_HOST_INLINE void yield(const Symbol<T>& value) const {
    if (value.argument.from != Argument::From::step ||
        value.argument.value + 1 != program_.steps.size()) {
      append_copy<T>(program_, value.argument);
    }
    program_.steps.end()[-1].output = 0;
  }

  /// Adds the fold of a node. In nodes that are lowered later, input 0 stands for the fold's
  /// totals.
  template <class Combine, class Total, class Node>
  WEFT_HOST_INLINE void fold(const Node& element) {
    if constexpr (std::is_same_v<Combine(Total), Add(typename Node::Value)> &&
                  is_summed_at_once<Node>) {
      static_cast<void>(lower_to<ToSum, Total>(element.op, element));
    } else {
      fold_value<Combine, Total>((*this)(element));
    }
    first_input_ = program_.after_fold - 1;
    inputs_from_ = Argument::From::step;
  }

 private:
  template <class Combine, class Total, class T>
  WEFT_HOST_INLINE void fold_value(const Symbol<T>& element) const {
    if constexpr (Lists<library::Folds, T, Combine(Total)>) {
      append_fold<Total>(program_, entry<library::Folds, T, Combine(Total)>(), element);
    } else {
      static_assert(!std::is_same_v<T, Total>, "weft: the library has no such reduction");
      fold_value<Combine, Total>(convert<std::conditional_t<Half<T>, float, Total>>(element));
    }
  }

  /// Lowers a call of `op` on the children of a node, followed by the `rest`.
  template <class Target, class R, class Op, class Own, std::size_t... Is, class... Nodes,
            class... Rest>
  [[nodiscard]] WEFT_HOST_INLINE Symbol<R> lower_to(
      const Op& op, const CallNode<Own, std::index_sequence<Is...>, Nodes...>& node,
      const Rest&... rest) const {
    return lower_call<Target, R>(op, node.template child<Is>()..., rest...);
  }

  /// Lowers a call of `op`, and fuses into its step as many of its operands' ops as the library has
  /// a kernel for.
  template <class Target, class R, class Op, class First, class... Rest>
  [[nodiscard]] WEFT_HOST_INLINE Symbol<R> lower_call(const Op& op, const First& first,
                                                      const Rest&... rest) const {
    if constexpr (std::is_same_v<Op(Rest...), Multiply(First)> && is_stateless<First>) {
      return lower_call<Target, R>(Square{}, first);
    } else if constexpr (pairs_with<Target, Op, First, typename Rest::Value...>) {
      return lower_to<Target, R>(Pair<Op, decltype(First::op), First::arity>{}, first, rest...);
    } else if constexpr (sizeof...(Rest) == 1 &&
                         (pairs_with<Target, Swapped<Op>, Rest, typename First::Value> && ...)) {
      return lower_call<Target, R>(Swapped<Op>{}, rest..., first);
    } else {
      return Target::template append<R>(program_, op, (*this)(first), (*this)(rest)...);
    }
  }

  Program& program_;
  std::size_t first_input_ = 0;
  Argument::From inputs_from_ = Argument::From::input;
};

template <class Node>
WEFT_HOST_INLINE void lower_into(Program& program, const Formula<Node>& formula) {
  const Lowering lower(program);
  lower.yield(lower(formula.root));
}

template <class Combine, class Total, class Element, class Finish>
WEFT_HOST_INLINE void lower_into(Program& program,
                                 const Reduction<Combine, Total, Element, Finish>& reduction) {
  Lowering lower(program);
  lower.fold<Combine, Total>(reduction.element.root);
  lower.yield(lower(reduction.finish.root));
}

}  // namespace weft::detail::inline WEFT_ISA
