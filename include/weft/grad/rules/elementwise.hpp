#pragma once

// One functor on tensors, with the edges that its `partials` give.

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/grad/rules/partials.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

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

/// A term if a traced partial uses it as the input with some `Number`, and otherwise no source.
template <class Partial, std::size_t Number, class Term>
struct IfUsed : std::type_identity<int> {};
template <class T, class Node, std::size_t Number, Source Term>
struct IfUsed<Expression<T, Node>, Number, Term>
    : std::conditional<(uses_of<InputNode<Number, ElementOf<Term>>, Node> > 0), Term, int> {};

/// The edge to operand `I` of a functor. `Terms` are its result, and then its operands.
template <std::size_t I, class Op, class Positions, class... Terms>
class ElementwiseEdge;

template <std::size_t I, class Op, std::size_t... Is, class... Terms>
class ElementwiseEdge<I, Op, std::index_sequence<Is...>, Terms...> {
  using Result = std::tuple_element_t<0, std::tuple<Terms...>>;
  using Output = Recorded<ElementOf<Result>, DeviceOf<Result>>;

  /// The cotangent is input 0, and the terms have the given `Numbers`.
  template <std::size_t... Numbers>
  static auto trace_partial(const Op& functor, const Terms&... terms) {
    return nth_partial<I>(
        partials(functor, placeholder<0, Result>(), traced_term<Numbers>(terms)...));
  }

  /// `Saved` numbers only the tensors that the partial uses, which are the ones to keep.
  template <class Saved, std::size_t... Ks>
  static void add_keeping(std::index_sequence<Ks...> /*saved*/, Output& y, const Op& functor,
                          const Terms&... terms) {
    auto node = trace_partial<(Saved::before(Is) + 1)...>(functor, terms...).node;
    y.from(nth<I + 1>(terms...), FormulaPullback<decltype(node)>{node},
           nth<Saved::position_of(Ks)>(terms...)...);
  }

 public:
  static void add(Output& y, const Op& functor, const Terms&... terms) {
    using Operand = std::tuple_element_t<I + 1, std::tuple<Terms...>>;
    using Partial = decltype(trace_partial<(Is + 1)...>(functor, terms...));
    if constexpr (Source<Operand> && Traced<Partial>) {
      using Saved = SourceNumbers<typename IfUsed<Partial, Is + 1, Terms>::type...>;
      if (is_differentiated(nth<I + 1>(terms...)))
        add_keeping<Saved>(std::make_index_sequence<Saved::before(sizeof...(Terms))>{}, y, functor,
                           terms...);
    }
  }
};

template <class Op, class Result, class... Terms>
concept HasPartials = requires(Op functor, Result y, Terms... terms) {
  partials(functor, traced_term<0>(y), traced_term<0>(y), traced_term<0>(terms)...);
};

template <std::size_t... Is, class T, class D, class Op, class... Terms>
void add_edges(std::index_sequence<Is...> /*operands*/, Recorded<T, D>& y, const Op& functor,
               const Terms&... terms) {
  using Positions = std::make_index_sequence<sizeof...(Terms) + 1>;
  (ElementwiseEdge<Is, Op, Positions, Tensor<T, D>, Terms...>::add(y, functor, y.value(), terms...),
   ...);
}

/// Gives `value`, which is a functor of some terms, the gradient of that functor.
template <class T, class D, class Op, class... Terms>
Tensor<T, D> with_partials(const char* op, Tensor<T, D> value, const Op& functor,
                           const Terms&... terms) {
  if constexpr (!Differentiable<T, decltype(traced_term<0>(terms))...>) {
    return value;
  } else if constexpr (HasPartials<Op, Tensor<T, D>, Terms...>) {
    Recorded y(op, std::move(value));
    add_edges(std::index_sequence_for<Terms...>{}, y, functor, terms...);
    return y.release();
  } else {
    require_constant(op, terms...);
    return value;
  }
}

/// A functor of some terms, with its gradient.
template <class Op, class... Terms>
WEFT_NOINLINE auto applied(const char* op, const Op& functor, const Terms&... terms) {
  const OpCall call(op, terms...);
  return with_partials(op, computed_on_constants(op, functor, terms...), functor, terms...);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
