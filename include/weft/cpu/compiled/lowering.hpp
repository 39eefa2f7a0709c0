#pragma once

// From a formula's type to a program.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/cpu/compiled/symbol.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The op's own loop if it has one, and otherwise those of the primitives that it is written in.
template <class R, class Op, class... Ts>
WEFT_HOST_INLINE Symbol<R> lower_op(Program& program, const Op& op, const Symbol<Ts>&... operands) {
  if constexpr (HasLoop<Op, Ts...>) {
    return looped<R>(program, op, operands...);
  } else {
    return op(operands...);
  }
}

/// An integer against a scalar of another type. The `tie` is a constant, so it is one comparison.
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

/// Whether one loop does `Outer` of a `Node` and of further operands of types `Rest`.
template <class Outer, class Node, class... Rest>
inline constexpr bool pairs_with = false;
template <class Outer, class Inner, class Indices, class... Nodes, class... Rest>
inline constexpr bool pairs_with<Outer, CallNode<Inner, Indices, Nodes...>, Rest...> =
    HasLoop<Pair<Outer, Inner, sizeof...(Nodes)>, typename Nodes::Value..., Rest...>;

template <class Op>
using Swapped = std::conditional_t<OneOf<Op, Add, Multiply>, Op, Reversed<Op>>;

/// Adds the steps of some nodes to a program.
class Lowering {
 public:
  explicit Lowering(Program& program) : program_(program) {}

  template <std::size_t I, class T>
  WEFT_HOST_INLINE Symbol<T> operator()(const InputNode<I, T>& /*node*/) const {
    return {&program_, {first_input_ + I, inputs_from_, sizeof(T)}};
  }

  template <class T>
  WEFT_HOST_INLINE Symbol<T> operator()(const ConstantNode<T>& node) const {
    return node.value;
  }

  template <class Op, std::size_t... Is, class... Nodes>
  auto operator()(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node) const {
    using R = typename std::remove_cvref_t<decltype(node)>::Value;
    return lower_call<R>(node.op, static_cast<const Child<Is, Nodes>&>(node).node...);
  }

  /// Makes a value the program's result, which only its last step can be.
  template <class T>
  WEFT_HOST_INLINE void yield(const Symbol<T>& value) const {
    if (value.argument.from != Argument::From::step || value.argument.value + 1 != program_.count) {
      library::append_copy(program_, value.argument);
    }
    program_.steps[program_.count - 1].output = 0;
  }

  /// Reduces a value. From here on, the one input is its totals.
  template <class Combine, class Total, class T>
  WEFT_HOST_INLINE void fold(const Symbol<T>& element) {
    if constexpr (Lists<library::Folds, T, Combine(Total)>) {
      const ReduceKernel& kernel = entry<library::Folds, T, Combine(Total)>();
      Step& step = append_step<Total>(program_, element);
      step.loop = nullptr;
      step.fold = &kernel;
      first_input_ = program_.count - 1;
      inputs_from_ = Argument::From::step;
    } else if constexpr (Half<T>) {
      fold<Combine, Total>(convert<float>(element));
    } else {
      static_assert(!std::is_same_v<T, Total>, "weft: the library has no such reduction");
      fold<Combine, Total>(convert<Total>(element));
    }
  }

 private:
  template <class R, class Op, class First, class... Rest>
  [[nodiscard]] WEFT_HOST_INLINE Symbol<R> lower_call(const Op& op, const First& first,
                                                      const Rest&... rest) const {
    if constexpr (pairs_with<Op, First, typename Rest::Value...>) {
      return lower_pair<R, Op>(first, rest...);
    } else if constexpr (sizeof...(Rest) == 1 &&
                         (pairs_with<Swapped<Op>, Rest, typename First::Value> && ...)) {
      return lower_pair<R, Swapped<Op>>(rest..., first);
    } else {
      return lower_op<R>(program_, op, (*this)(first), (*this)(rest)...);
    }
  }

  template <class R, class Outer, class Inner, std::size_t... Is, class... Nodes, class... Rest>
  [[nodiscard]] WEFT_HOST_INLINE Symbol<R> lower_pair(
      const CallNode<Inner, std::index_sequence<Is...>, Nodes...>& inner,
      const Rest&... rest) const {
    return looped<R>(program_, Pair<Outer, Inner, sizeof...(Nodes)>{},
                     (*this)(static_cast<const Child<Is, Nodes>&>(inner).node)...,
                     (*this)(rest)...);
  }

  Program& program_;
  std::size_t first_input_ = 0;
  Argument::From inputs_from_ = Argument::From::input;
};

}  // namespace weft::detail::inline WEFT_ISA
