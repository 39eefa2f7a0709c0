#pragma once

// Users' own element-wise ops.

#include <type_traits>
#include <utility>

#include "weft/graph/evaluate.hpp"
#include "weft/graph/evaluate_passes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `fuse` under the name `op`, which is the one that errors show.
template <class F, Source... Sources>
auto fused(const char* op, F&& f, Sources&&... sources) {
  const auto traced = trace<Sources...>(f);
  if constexpr (needs_passes<decltype(traced)>) {
    return differentiable_passes(op, AxisSet::none(), traced, std::forward<Sources>(sources)...);
  } else {
    return evaluate<ElementOf<decltype(traced)>>(op, Formula{traced.node},
                                                 std::forward<Sources>(sources)...);
  }
}

template <class T, class Result>
constexpr auto require_result_for_view() {
  WEFT_REQUIRE(Traced<Result>, "weft: a view takes one result, so the lambda cannot give a tuple");
  WEFT_REQUIRE((SameDType<std::remove_const_t<T>, ElementOf<Result>>),
               "weft: the lambda's result has another element type than the view; use cast<T>()");
}

/// `map_elements` under the name `op`.
template <class F, Source... Sources>
auto map_callable(const char* op, const F& f, const Sources&... sources) {
  require_host<DeviceOf<Sources>...>();

  WEFT_REQUIRE((std::is_invocable_v<const F&, ElementOf<Sources>...>),
               "weft: the callable must be const, and take one element of each tensor");
  using R = std::remove_cvref_t<std::invoke_result_t<const F&, ElementOf<Sources>...>>;
  WEFT_REQUIRE(Element<R>, "weft: the callable must return bool, an integer or a float");
  return evaluate<R>(
      op, [&f](ElementOf<Sources>... values) -> R { return f(values...); }, sources...);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Calls the generic lambda `f` once with a placeholder for each tensor, and runs what it built as
/// one vectorised pass, with the bits that the eager ops give. The result has the type of `f`'s
/// expression and the tensors' broadcast shape, and is a tuple of tensors if `f` returns a
/// `std::tuple`. Throws `ShapeError` if the tensors do not broadcast, and what the ops in `f`
/// throw.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto fuse(F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  return detail::fused("fuse", f, std::forward<Sources>(tensors)...);
}

/// Writes what `fuse(f, tensors...)` would give to `out`, which the tensors may overlap. Throws
/// `ShapeError` unless they broadcast to `out`, and `ValueError` if `out` repeats elements.
template <class T, class D, class F, detail::Source... Sources>
void fuse_into(const View<T, D>& out, F&& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  const auto traced = detail::trace<Sources...>(f);
  detail::require_result_for_view<T, decltype(traced)>();
  if constexpr (detail::needs_passes<decltype(traced)>) {
    detail::evaluate_passes_into("fuse_into", out, detail::AxisSet::none(), traced, tensors...);
  } else {
    detail::evaluate_into("fuse_into", out, detail::Formula{traced.node}, tensors...);
  }
}

/// Calls `f` once on the values at each position of the tensors, across threads. The result has the
/// type that `f` returns and the tensors' broadcast shape. Throws `ShapeError` if they do not
/// broadcast.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto map_elements(const F& f, Sources&&... tensors) {
  const detail::LetGoOnReturn<Sources...> operands(__func__, tensors...);
  return detail::map_callable("map_elements", f, tensors...);
}

}  // namespace weft::inline WEFT_ISA
