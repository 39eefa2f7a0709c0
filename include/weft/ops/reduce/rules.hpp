#pragma once

// The rules of the reductions: what each accumulates, in which type, and how it finishes.

#include <optional>

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/ops/reduce/shapes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type of a mean or variance.
template <class T>
using Fractional = std::conditional_t<Inexact<T>, T, double>;

/// The type in which `T` is summed for a floating result `R`. Short integers cannot overflow 64
/// bits, so they are summed exactly.
template <class T, class R>
using FloatTotal =
    std::conditional_t<Inexact<T>, std::common_type_t<Computed<T>, Computed<R>>,
                       std::conditional_t<(sizeof(T) < sizeof(std::int32_t)), Widened<T>, double>>;

template <class Asked, class Default>
using OrDefault = std::conditional_t<std::is_void_v<Asked>, Default, Asked>;

// A rule's `run` takes the shapes, the traced element and the sources that it is made from. Inside
// a program over TADs (tensors along dimension: the sub-tensors that span the reduced axes), such
// as `fuse_tads`, a `Recorder` stands in for the shapes, and there are no sources.

/// The rule of a sum or a product, whose result has the type `Asked` unless that is `void`.
template <class Combine, class Asked = void>
struct Accumulation {
  template <class T>
  using Result = OrDefault<Asked, Widened<T>>;

  template <class E, class... Sources>
  static auto run(const auto& over, const E& element, const Sources&... sources) {
    using T = ElementOf<E>;
    using R = Result<T>;
    require_element<Takes::numbers, R>();
    if constexpr (ComplexElement<R> != ComplexElement<T>) {
      return run(over, as_type<R>(element), sources...);
    } else if constexpr (Inexact<R>) {
      return over.template run<R, Combine, FloatTotal<T, R>>(element, Identity{}, sources...);
    } else if constexpr (FloatElement<T>) {
      return over.template run<R, Combine, Widened<R>>(as_type<R>(element), Identity{}, sources...);
    } else {
      return over.template run<R, Combine, Widened<T>>(element, Identity{}, sources...);
    }
  }
};

/// The rule of `min` and `max`.
template <class Combine>
struct Extremum {
  template <class T>
  using Result = T;

  template <class E, class... Sources>
  static auto run(const auto& over, const E& element, const Sources&... sources) {
    require_order<ElementOf<E>>();
    over.require_elements();
    return over.template run<ElementOf<E>, Combine, Computed<ElementOf<E>>>(element, Identity{},
                                                                            sources...);
  }
};

/// A reduction of whether each element is non-zero.
template <class Combine, class R>
struct OfTruths {
  template <class T>
  using Result = R;

  template <class E, class... Sources>
  static auto run(const auto& over, const E& element, const Sources&... sources) {
    return over.template run<R, Combine, R>(as_type<bool>(element), Identity{}, sources...);
  }
};

using Any = OfTruths<Maximum, bool>;
using All = OfTruths<Minimum, bool>;
using Count = OfTruths<Add, std::int64_t>;

/// A rule's result over the TAD that each element of an expression belongs to.
template <class Rule, class T, class Node>
auto reduction_of(const Rule& rule, const Expression<T, Node>& element) {
  using R = typename Rule::template Result<T>;
  return expression<R>(ReductionNode<Canonical<R>, Rule, Node>{{}, rule, element.node});
}

/// A reduction of a formula over sources, of which some are differentiated.
template <class Rule, class T, class Node, Source First, Source... Rest>
auto differentiated_reduction(const Rule& rule, const ReductionShapes& over,
                              const Expression<T, Node>& element, const First& first,
                              const Rest&... rest) {
  using R = typename Rule::template Result<T>;
  const ReductionNode<Canonical<R>, Rule, Node> node{{}, rule, element.node};
  auto result = recorded<Tensor<R, DeviceOf<First>>>(over.op, detail::rule::Formula{}, over.axes,
                                                     node, first, rest...);
  Access::set_shape(result, over.result_shape);
  return result;
}

/// Reduces a formula over sources by a rule that needs one pass.
template <class Rule, Traced E, Source... Sources>
WEFT_HOST_INLINE auto reduce_formula(const ReductionShapes& over, const E& element,
                                     const Sources&... sources) {
  if constexpr (Differentiable<typename Rule::template Result<ElementOf<E>>, Sources...>) {
    if (is_differentiated(sources...))
      return differentiated_reduction(Rule{}, over, element, sources...);
  }
  return Rule::run(over, element, sources...);
}

/// A `Rule` over some axes of a tensor.
template <class Rule, class T, class D>
WEFT_NOINLINE auto run_reduction(const char* op, const Tensor<T, D>& t, const Axes& axes,
                                 std::optional<KeepDims> keep) {
  return reduce_formula<Rule>(ReductionShapes(op, t.shape(), axes, keep),
                              placeholder<0, Tensor<T, D>>(), t);
}

namespace primitive {

/// Takes a row-major result and a tensor, and writes the result of a `Rule` for each TAD.
template <class Rule>
struct Statistic {
  const Rule& rule;
  const ReductionShapes& over;
};

}  // namespace primitive

template <class Rule, class D, class R, class T>
WEFT_NOINLINE void by_default(const primitive::Statistic<Rule>& statistic, const D& /*device*/,
                              const Tensor<R, D>& result, const Tensor<T, D>& t) {
  const ReductionShapes& over = statistic.over;
  write_passes(over.op, over.broadcastable(result), over.axes,
               reduction_of(statistic.rule, placeholder<0, Tensor<T, D>>()), t);
}

/// `run_reduction`, for a rule that runs only as a program over TADs.
template <class Rule, class T, class D>
WEFT_NOINLINE auto reduce_in_passes(const char* op, const Rule& rule, const Tensor<T, D>& t,
                                    const Axes& axes, std::optional<KeepDims> keep) {
  const ReductionShapes over(op, t.shape(), axes, keep);
  if constexpr (Inexact<T>) {
    if (is_differentiated(t))
      return differentiated_reduction(rule, over, placeholder<0, Tensor<T, D>>(), t);
  }
  auto result = over.allocate<typename Rule::template Result<T>>(t.device());
  run_primitive(primitive::Statistic<Rule>{rule, over}, t.device(), result, t);
  return result;
}

/// A `Rule` over some axes of the traced `f`. It is one kernel, unless the expression needs several
/// passes, and then it is the program that `fuse_tads` would run.
template <class Rule, class F, Source... Sources>
auto fused_reduced(const char* op, const Axes& axes, std::optional<KeepDims> keep, F&& f,
                   const Sources&... sources) {
  const BroadcastShape shape(op, sources.shape()...);
  require_valid_shape(op, *shape, 1);
  const ReductionShapes over(op, *shape, axes, keep);
  const auto traced = trace<Sources...>(f);
  WEFT_REQUIRE(Traced<decltype(traced)>, "weft: a fused reduction takes one value, not a tuple");
  if constexpr (needs_passes<decltype(traced)>) {
    auto result = differentiable_passes(op, over.axes, reduction_of(Rule{}, traced), sources...);
    Access::set_shape(result, over.result_shape);
    return result;
  } else {
    return reduce_formula<Rule>(over, traced, sources...);
  }
}

template <class Rule, class F, Source... Sources>
auto fused_reduced(const char* op, const Axes& axes, F&& f, const Sources&... sources) {
  return fused_reduced<Rule>(op, axes, std::nullopt, f, sources...);
}

/// `argmin` or `argmax`, for a `Combine` of `Minimum` or `Maximum`.
template <class Combine, class T, class D>
WEFT_NOINLINE Tensor<std::int64_t, D> position_of(const char* op, const Tensor<T, D>& t,
                                                  std::optional<int> axis,
                                                  std::optional<KeepDims> keep) {
  require_order<T>();
  const ReductionShapes over(op, t.shape(), axis ? Axes(*axis) : Axes::all(), keep);
  over.require_elements();
  auto result = over.allocate<std::int64_t>(t.device());
  if (result.size() > 0)
    run_primitive(primitive::ArgReduce<Combine>{}, t.device(), over.output(result),
                  Access::values(t));
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
