#pragma once

// Every element-wise op is a rule that builds an expression from expressions and scalars. Inside
// `fuse`, the op returns that expression. On tensors, the expression is built on placeholders and
// run at once.

#include <array>
#include <utility>

#include "weft/graph/casts.hpp"
#include "weft/graph/evaluate.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Converts between an argument's position among all the arguments and its number among the sources
/// (the tensors and views), which is the number of its placeholder.
template <class... Args>
struct SourceNumbers {
  static constexpr std::array<bool, sizeof...(Args)> is_source{Source<Args>...};

  static constexpr std::size_t before(std::size_t position) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < position; ++i) count += is_source[i] ? 1U : 0U;
    return count;
  }

  static constexpr std::size_t position_of(std::size_t source) {
    std::size_t position = 0;
    while (before(position + 1) <= source) ++position;
    return position;
  }
};

template <std::size_t I, class A>
auto placeholder_or_scalar(const A& arg) {
  if constexpr (Source<A>) {
    return placeholder<I, A>();
  } else {
    return arg;
  }
}

template <class Rule, std::size_t... Is, class... Args>
auto trace_rule(const char* op, std::index_sequence<Is...> /*positions*/, const Args&... args) {
  return Rule::trace(op, placeholder_or_scalar<SourceNumbers<Args...>::before(Is)>(args)...);
}

template <std::size_t... Sources, class E, class... Args>
auto evaluate_sources(const char* op, std::index_sequence<Sources...> /*numbers*/, const E& traced,
                      Args&&... args) {
  return evaluate<ElementOf<E>>(
      op, Formula{traced.node},
      nth<SourceNumbers<Args...>::position_of(Sources)>(std::forward<Args>(args)...)...);
}

/// Applies a `Rule`: inside `fuse` it returns the expression, and on tensors the computed result.
template <class Rule, class... Args>
auto elementwise(const char* op, Args&&... args) {
  if constexpr ((Traced<Args> || ...)) {
    WEFT_REQUIRE(!(Source<Args> || ...),
                 "weft: a fused lambda cannot use a captured tensor; pass it as another argument");
    return Rule::trace(op, args...);
  } else {
    return evaluate_sources(op, std::make_index_sequence<(std::size_t{Source<Args>} + ...)>{},
                            trace_rule<Rule>(op, std::index_sequence_for<Args...>{}, args...),
                            std::forward<Args>(args)...);
  }
}

/// `target = rule(target, value)`, in place.
template <class Rule, Updatable Target, Value V>
Target update(const char* op, Target&& target, V&& value) {
  WEFT_REQUIRE(ComplexArg<Target> || !ComplexArg<V>,
               "weft: a real tensor cannot hold a complex result; use real(z), imag(z) or abs(z), "
               "or cast<std::complex<float>>() the tensor");
  const LetGoOnReturn<Target&, V> operands(op, target, value);
  const Formula formula{trace_rule<Rule>(op, std::index_sequence<0, 1>{}, target, value).node};
  const auto write = [&](const auto&... given) {
    if constexpr (TensorArg<Target>) {
      Like<Target>& t = target;
      (require_broadcast_to(op, given.shape(), t.shape()), ...);
      detach<Like<Target>, V>(t, value);
      if (Access::is_writable(t) && !is_differentiated(t, given...)) {
        evaluate_into(op, Access::output_view(t), formula, t, given...);
      } else {
        Access::note_copy_on_write(op, t);
        t = evaluate<ElementOf<Target>>(op, formula, std::as_const(t), given...);
      }
    } else {
      evaluate_into(op, target, formula, target, given...);
    }
  };
  if constexpr (Source<V>) {
    write(value);
  } else {
    write();
  }
  return target;
}

/// The element types that an op takes.
enum class Takes { anything, numbers, floats, integers, bits, bools };

/// Fails to compile unless `T` is among the `Kinds`. The return type is deduced so that the body is
/// instantiated at the call, and its error comes before any that would follow from it.
template <Takes Kinds, class T>
constexpr auto require_element() {
  WEFT_REQUIRE(Kinds != Takes::numbers || !Boolean<T>,
               "weft: this op needs numbers, not bools; convert them with cast<T>()");
  WEFT_REQUIRE(!ComplexElement<T> || Kinds == Takes::anything || Kinds == Takes::numbers,
               "weft: this op needs real elements; use real(z), imag(z) or abs(z)");
  WEFT_REQUIRE(Kinds != Takes::floats || Inexact<T>,
               "weft: this op needs floating-point elements; convert them with cast<T>()");
  WEFT_REQUIRE(Kinds != Takes::integers || IntegerElement<T> || ComplexElement<T>,
               "weft: this op needs integer elements; convert them with cast<T>()");
  WEFT_REQUIRE(Kinds != Takes::bits || !FloatElement<T>,
               "weft: this op needs bool or integer elements; convert them with cast<T>()");
  WEFT_REQUIRE(Kinds != Takes::bools || Boolean<T>,
               "weft: a mask or a logical operand must be bool; compare it, or use cast<bool>()");
}

/// The rule of `Op` where an operand is complex. complex_rules.hpp specialises it for the ops that
/// take complex numbers.
template <class Op>
struct ComplexRule {
  template <class... Args>
  static auto trace(const char* /*op*/, const Args&... /*args*/) {
    WEFT_REQUIRE(never<Op>, "weft: this op needs real elements; use real(z), imag(z) or abs(z)");
    return constant(false);
  }
};

/// The rule of an op whose operands all have one type. The result has that type, or is bool.
template <class Op, Takes Kinds>
struct Uniform {
  template <class... Args>
  static auto trace(const char* op, const Args&... args) {
    if constexpr ((ComplexArg<Args> || ...)) {
      return ComplexRule<Op>::trace(op, args...);
    } else {
      using T = SharedElement<Args...>;
      require_element<Kinds, T>();
      const auto node = call(Op{}, node_of<T>(op, args)...);
      return expression<std::conditional_t<Boolean<typename decltype(node)::Value>, bool, T>>(node);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
