#pragma once

// One functor on tensors, with the edges that its `partials` give.

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/grad/rules/partials.hpp"

namespace weft::detail::inline WEFT_ISA::autodiff {

// A term, here, is a tensor or a `ConstantNode`.

/// A term as an expression. A tensor becomes the input with some `Number`.
template <std::size_t Number, class Term>
auto traced_term(const Term& term) {
  if constexpr (Source<Term>) {
    return placeholder<Number, Term>();
  } else {
    return Expression<typename Term::Value, Term>{term};
  }
}

/// A functor of some terms, with no gradient.
template <class Op, class... Terms>
auto computed_on_constants(const char* op, const Op& functor, const Terms&... terms) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    const auto node =
        call_node(functor, traced_term<SourceNumbers<Terms...>::before(Is)>(terms).node...);
    using Node = std::remove_const_t<decltype(node)>;
    return evaluate_sources(op, std::make_index_sequence<(std::size_t{Source<Terms>} + ...)>{},
                            Expression<typename Node::Value, Node>{node}, constant_term(terms)...);
  }
  (std::index_sequence_for<Terms...>{});
}

/// The `I`-th of the `partials` of a functor, of which a unary one has only the one.
template <std::size_t I, class Partials>
auto nth_partial(const Partials& all) {
  if constexpr (requires { std::tuple_size<Partials>::value; }) {
    return std::get<I>(all);
  } else {
    return all;
  }
}

/// The pullback that evaluates a formula of the cotangent and some saved tensors.
template <class Node>
struct FormulaPullback {
  template <class T, class D, class... Saved>
  auto operator()(Tensor<T, D> g, const Saved&... saved) const {
    if constexpr (Node::calls == 0) {
      return g;
    } else {
      return evaluate<typename Node::Value>("grad", Formula{node}, std::move(g), saved...);
    }
  }

  Node node;
};

/// The edge to operand `I` of a functor. `Terms` are its result, and then its operands.
template <std::size_t I, class Op, class Positions, class... Terms>
class ElementwiseEdge;

template <std::size_t I, class Op, std::size_t... Is, class... Terms>
class ElementwiseEdge<I, Op, std::index_sequence<Is...>, Terms...> {
  using Result = std::tuple_element_t<0, std::tuple<Terms...>>;

  /// The cotangent is input 0, and the terms have the given `Numbers`.
  template <std::size_t... Numbers>
  static auto trace_partial(const Op& functor, const Terms&... terms) {
    return nth_partial<I>(
        partials(functor, placeholder<0, Result>(), traced_term<Numbers>(terms)...));
  }

  using Partial =
      decltype(trace_partial<(Is + 1)...>(std::declval<Op>(), std::declval<Terms>()...));

  template <std::size_t Position, class Term>
  static constexpr bool is_used() {
    if constexpr (Source<Term> && Traced<Partial>) {
      return uses_of<InputNode<Position + 1, ElementOf<Term>>, decltype(Partial::node)> > 0;
    } else {
      return false;
    }
  }

  /// The numbering in which only the tensors that the partial uses count as sources.
  template <class = void>
  using Saved = SourceNumbers<std::conditional_t<is_used<Is, Terms>(), Terms, int>...>;

 public:
  static void add(Recorded<ElementOf<Result>, DeviceOf<Result>>& y, const Op& functor,
                  const Terms&... terms) {
    if constexpr (!std::is_same_v<Partial, Flat>) {
      if (!is_differentiated(nth<I + 1>(terms...))) return;
      const auto node = trace_partial<(Saved<>::before(Is) + 1)...>(functor, terms...).node;
      const FormulaPullback<std::remove_const_t<decltype(node)>> pullback{node};
      [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
        y.from(nth<I + 1>(terms...), pullback, nth<Saved<>::position_of(Ks)>(terms...)...);
      }
      (std::make_index_sequence<Saved<>::before(sizeof...(Terms))>{});
    }
  }
};

/// Gives `value`, which is a functor of some terms, the gradient of that functor.
template <class T, class D, class Op, class... Terms>
Tensor<T, D> with_partials(const char* op, Tensor<T, D> value, const Op& functor,
                           const Terms&... terms) {
  if constexpr (!Inexact<T>) {
    return value;
  } else if constexpr (!requires(Tensor<T, D> y) {
                         partials(functor, traced_term<0>(y), traced_term<0>(y),
                                  traced_term<0>(terms)...);
                       }) {
    require_constant(op, terms...);
    return value;
  } else {
    Recorded y(op, std::move(value));
    using Positions = std::make_index_sequence<sizeof...(Terms) + 1>;
    const auto add_edge = [&]<std::size_t I, class Term>(std::index_sequence<I>, const Term&) {
      if constexpr (Source<Term>) {
        if constexpr (Inexact<ElementOf<Term>>)
          ElementwiseEdge<I, Op, Positions, Tensor<T, D>, Terms...>::add(y, functor, y.value(),
                                                                         terms...);
      }
    };
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      (add_edge(std::index_sequence<Is>{}, terms), ...);
    }
    (std::index_sequence_for<Terms...>{});
    return y.release();
  }
}

/// A functor of some terms, with its gradient.
template <class Op, class... Terms>
WEFT_NOINLINE auto applied(const char* op, const Op& functor, const Terms&... terms) {
  const OpCall call(op, terms...);
  return with_partials(op, computed_on_constants(op, functor, terms...), functor, terms...);
}

}  // namespace weft::detail::inline WEFT_ISA::autodiff
