#pragma once

// Whole programs over TADs, and the reductions that their lambdas can use.

#include <type_traits>
#include <utility>

#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/variance.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Rule, class T, class Node>
auto over_tad(const Rule& rule, const Expression<T, Node>& element) {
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

/// `fuse`, where a reduction inside `f` runs over each TAD that spans `axes`, and broadcasts back.
/// A result that uses elements only inside reductions keeps `axes` with size 1.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto fuse_tads(const Axes& axes, F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(tensors...);
  return detail::evaluate_passes("fuse_tads", axes, detail::trace_over<true, Sources...>(f),
                                 std::forward<Sources>(tensors)...);
}

/// `fuse_tads` into existing memory, which its result broadcasts to and the tensors may overlap.
template <class T, class D, class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
void fuse_tads_into(const View<T, D>& out, const Axes& axes, F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(tensors...);
  const auto traced = detail::trace_over<true, Sources...>(f);
  detail::require_result_for_view<T, decltype(traced)>();
  detail::evaluate_passes_into("fuse_tads_into", out, axes, traced, tensors...);
}

/// Inside `fuse_tads`, the sum over the TAD. It and those below have the eager ops' result types.
template <class U = void, class T, class Node>
[[nodiscard]] auto sum(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Accumulation<detail::Add, U>{}, v);
}

/// Inside `fuse_tads`, the product over the TAD.
template <class T, class Node>
[[nodiscard]] auto prod(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Accumulation<detail::Multiply>{}, v);
}

/// Inside `fuse_tads`, the mean of the TAD, as a floating-point `U` if that is given.
template <class U = void, class T, class Node>
[[nodiscard]] auto mean(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Mean<U>{}, v);
}

/// Inside `fuse_tads`, the variance of the TAD.
template <class T, class Node>
[[nodiscard]] auto var(const Expression<T, Node>& v, Correction correction = Correction(0)) {
  return detail::over_tad(detail::Variance<detail::Identity>(correction.amount), v);
}

/// Inside `fuse_tads`, the standard deviation of the TAD.
template <class T, class Node>
[[nodiscard]] auto stddev(const Expression<T, Node>& v, Correction correction = Correction(0)) {
  return detail::over_tad(detail::Variance<detail::Sqrt>(correction.amount), v);
}

/// Inside `fuse_tads`, the least element of the TAD.
template <class T, class Node>
[[nodiscard]] auto min(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Extremum<detail::Minimum>{}, v);
}

/// Inside `fuse_tads`, the largest element of the TAD.
template <class T, class Node>
[[nodiscard]] auto max(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Extremum<detail::Maximum>{}, v);
}

/// Inside `fuse_tads`, whether any element of the TAD is non-zero.
template <class T, class Node>
[[nodiscard]] auto any(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Any{}, v);
}

/// Inside `fuse_tads`, whether every element of the TAD is non-zero.
template <class T, class Node>
[[nodiscard]] auto all(const Expression<T, Node>& v) {
  return detail::over_tad(detail::All{}, v);
}

/// Inside `fuse_tads`, the number of non-zero elements in the TAD.
template <class T, class Node>
[[nodiscard]] auto count_nonzero(const Expression<T, Node>& v) {
  return detail::over_tad(detail::Count{}, v);
}

}  // namespace weft::inline WEFT_ISA
