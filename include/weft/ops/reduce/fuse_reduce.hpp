#pragma once

// Reductions of what `fuse(f, tensors...)` would give, with no temporary. Each is called as
// `(f, tensors...)`, `(axes, f, tensors...)` or `(axes, keepdims, f, tensors...)`. In the last
// form, the parameter `f` is `keepdims` and the lambda is the first of `args`; an overload of
// `fused_reduced` sorts that out.

#include <utility>

#include "weft/ops/reduce/rules.hpp"

namespace weft::inline WEFT_ISA {

/// `sum(fuse(f, tensors...), axes)`, with its type and shape but no temporary. `keepdims` may
/// follow `axes`. Throws what `fuse` and `sum` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_sum(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::Accumulation<detail::Add>>("fuse_sum", axes, f, args...);
}

/// `sum(fuse(f, tensors...))`, of rank 0, with no temporary. Throws what `fuse` throws.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_sum(const F& f, Sources&&... tensors) {
  return fuse_sum(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `min(fuse(f, tensors...), axes)`, with its type and shape but no temporary. `keepdims` may
/// follow `axes`. Throws what `fuse` and `min` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_min(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::Extremum<detail::Minimum>>("fuse_min", axes, f, args...);
}

/// `min(fuse(f, tensors...))`, of rank 0, with no temporary. Throws what `fuse` and `min` throw.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_min(const F& f, Sources&&... tensors) {
  return fuse_min(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `max(fuse(f, tensors...), axes)`, with its type and shape but no temporary. `keepdims` may
/// follow `axes`. Throws what `fuse` and `max` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_max(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::Extremum<detail::Maximum>>("fuse_max", axes, f, args...);
}

/// `max(fuse(f, tensors...))`, of rank 0, with no temporary. Throws what `fuse` and `max` throw.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_max(const F& f, Sources&&... tensors) {
  return fuse_max(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `any(fuse(f, tensors...), axes)`, as bools of its shape, with no temporary. `keepdims` may
/// follow `axes`. Throws what `fuse` and `any` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_any(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::Any>("fuse_any", axes, f, args...);
}

/// `any(fuse(f, tensors...))`, a bool of rank 0, with no temporary. Throws what `fuse` throws.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_any(const F& f, Sources&&... tensors) {
  return fuse_any(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `all(fuse(f, tensors...), axes)`, as bools of its shape, with no temporary. `keepdims` may
/// follow `axes`. Throws what `fuse` and `all` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_all(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::All>("fuse_all", axes, f, args...);
}

/// `all(fuse(f, tensors...))`, a bool of rank 0, with no temporary. Throws what `fuse` throws.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_all(const F& f, Sources&&... tensors) {
  return fuse_all(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `count_nonzero(fuse(f, tensors...), axes)`, as `int64_t` of its shape, with no temporary.
/// `keepdims` may follow `axes`. Throws what `fuse` and `count_nonzero` throw.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_count(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(__func__, args...);
  return detail::fused_reduced<detail::Count>("fuse_count", axes, f, args...);
}

/// `count_nonzero(fuse(f, tensors...))`, an `int64_t` of rank 0, with no temporary. Throws what
/// `fuse` throws.
template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_count(const F& f, Sources&&... tensors) {
  return fuse_count(Axes::all(), f, std::forward<Sources>(tensors)...);
}

}  // namespace weft::inline WEFT_ISA
