#pragma once

// Whole programs over each TAD (tensor along dimension: a sub-tensor that spans the given axes),
// and the reductions that their lambdas can use.

#include <type_traits>
#include <utility>

#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/variance.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `reduction_of`, which fails to compile inside a lambda that cannot reduce.
template <class Rule, class T, class Node>
auto reduce_over_tad(const Rule& rule, const Expression<T, Node>& element) {
  using Context = typename FactsOf<Node>::Context;
  if constexpr (!std::is_void_v<Context>) {
    WEFT_REQUIRE(Context::is_over_tads,
                 "weft: this lambda sees one element at a time, so it cannot reduce; use "
                 "fuse_tads(axes, f, tensors...)");
  }
  return reduction_of(rule, element);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `fuse`, where a reduction inside `f` runs over each TAD (tensor along dimension: a sub-tensor
/// that spans the given axes) and broadcasts back. The result has the type of `f`'s expression and
/// the tensors' broadcast shape, but size 1 along `axes` if it uses elements only inside
/// reductions. Throws `ShapeError` if the tensors do not broadcast, and `IndexError` for a bad
/// axis.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto fuse_tads(const Axes& axes, F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  return detail::differentiable_passes("fuse_tads", axes, detail::trace_over<true, Sources...>(f),
                                       std::forward<Sources>(tensors)...);
}

/// Writes what `fuse_tads` would give to `out`, which the tensors may overlap. Throws as that op
/// does, and also `ShapeError` unless the result broadcasts to `out`, and `ValueError` if `out`
/// repeats elements.
template <class T, class D, class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
void fuse_tads_into(const View<T, D>& out, const Axes& axes, F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  const auto traced = detail::trace_over<true, Sources...>(f);
  detail::require_result_for_view<T, decltype(traced)>();
  detail::evaluate_passes_into("fuse_tads_into", out, axes, traced, tensors...);
}

/// Inside `fuse_tads`, the sum over the TAD, as a `U` or else in the type of the eager `sum`.
template <class U = void, class T, class Node>
[[nodiscard]] auto sum(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Accumulation<detail::Add, U>{}, v);
}

/// Inside `fuse_tads`, the product over the TAD, in the type of the eager `prod`.
template <class T, class Node>
[[nodiscard]] auto prod(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Accumulation<detail::Multiply>{}, v);
}

/// Inside `fuse_tads`, the TAD's mean, as a floating-point `U` or in the eager `mean`'s type.
template <class U = void, class T, class Node>
[[nodiscard]] auto mean(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Mean<U>{}, v);
}

/// Inside `fuse_tads`, the variance of the TAD, in the type of the eager `var`.
template <class T, class Node>
[[nodiscard]] auto var(const Expression<T, Node>& v, Correction correction = Correction(0)) {
  return detail::reduce_over_tad(detail::Variance<detail::Identity>(correction.amount), v);
}

/// Inside `fuse_tads`, the standard deviation of the TAD, in the type of the eager `stddev`.
template <class T, class Node>
[[nodiscard]] auto stddev(const Expression<T, Node>& v, Correction correction = Correction(0)) {
  return detail::reduce_over_tad(detail::Variance<detail::Sqrt>(correction.amount), v);
}

/// Inside `fuse_tads`, the least element of the TAD. An empty TAD throws `ValueError`.
template <class T, class Node>
[[nodiscard]] auto min(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Extremum<detail::Minimum>{}, v);
}

/// Inside `fuse_tads`, the largest element of the TAD. An empty TAD throws `ValueError`.
template <class T, class Node>
[[nodiscard]] auto max(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Extremum<detail::Maximum>{}, v);
}

/// Inside `fuse_tads`, whether any element of the TAD is non-zero.
template <class T, class Node>
[[nodiscard]] auto any(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Any{}, v);
}

/// Inside `fuse_tads`, whether every element of the TAD is non-zero.
template <class T, class Node>
[[nodiscard]] auto all(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::All{}, v);
}

/// Inside `fuse_tads`, the number of non-zero elements in the TAD, as an `int64_t`.
template <class T, class Node>
[[nodiscard]] auto count_nonzero(const Expression<T, Node>& v) {
  return detail::reduce_over_tad(detail::Count{}, v);
}

}  // namespace weft::inline WEFT_ISA
