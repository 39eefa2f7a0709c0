#pragma once

// Users' own element-wise ops.

#include <type_traits>
#include <utility>

#include "weft/ops/detail/evaluate.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class F, Source... Sources>
auto fused(const char* op, F&& f, Sources&&... sources) {
  const auto traced = trace<Sources...>(f);
  return evaluate<ElementOf<decltype(traced)>>(op, Formula{traced.node},
                                               std::forward<Sources>(sources)...);
}

template <class F, Source... Sources>
auto mapped(const char* op, const F& f, const Sources&... sources) {
  static_assert((DeviceOf<Sources>::is_host && ...),
                "weft: a plain callable runs only on the host; use fuse, or to(Cpu{})");
  using R = std::remove_cvref_t<std::invoke_result_t<const F&, ElementOf<Sources>...>>;
  static_assert(Element<R>, "weft: the callable must return bool, an integer or a float");
  return evaluate<R>(
      op, [&f](ElementOf<Sources>... values) -> R { return f(values...); }, sources...);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Calls the generic lambda `f` once with a placeholder for each tensor, and runs what it built as
/// one vectorised pass over them, broadcast. The result has the bits that the eager ops give.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto fuse(F&& f, Sources&&... tensors) {
  return detail::fused("fuse", f, std::forward<Sources>(tensors)...);
}

/// `fuse` into existing memory, which the tensors broadcast to and may overlap.
template <class T, class D, class F, detail::Source... Sources>
void fuse_into(const View<T, D>& out, F&& f, const Sources&... tensors) {
  const auto traced = detail::trace<Sources...>(f);
  static_assert(detail::SameDType<std::remove_const_t<T>, detail::ElementOf<decltype(traced)>>,
                "weft: the lambda's result has another element type than the view; use cast<T>()");
  detail::evaluate_into("fuse_into", out, detail::Formula{traced.node}, tensors...);
}

/// Calls `f` once on the values at each position of the broadcast tensors, across threads.
template <class F, detail::Source... Sources>
  requires(sizeof...(Sources) > 0)
[[nodiscard]] auto map_elements(const F& f, const Sources&... tensors) {
  return detail::mapped("map_elements", f, tensors...);
}

}  // namespace weft::inline WEFT_ISA
