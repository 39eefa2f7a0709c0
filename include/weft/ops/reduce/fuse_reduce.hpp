#pragma once

// Reductions of what `fuse(f, tensors...)` would give, with no temporary. Each is called as
// `(f, tensors...)`, `(axes, f, tensors...)` or `(axes, keepdims, f, tensors...)`.

#include <utility>

#include "weft/ops/reduce/rules.hpp"

namespace weft::inline WEFT_ISA {

/// `sum` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_sum(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::Accumulation<detail::Add>>("fuse_sum", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_sum(const F& f, Sources&&... tensors) {
  return fuse_sum(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `min` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_min(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::Extremum<detail::Minimum>>("fuse_min", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_min(const F& f, Sources&&... tensors) {
  return fuse_min(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `max` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_max(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::Extremum<detail::Maximum>>("fuse_max", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_max(const F& f, Sources&&... tensors) {
  return fuse_max(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `any` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_any(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::Any>("fuse_any", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_any(const F& f, Sources&&... tensors) {
  return fuse_any(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `all` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_all(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::All>("fuse_all", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_all(const F& f, Sources&&... tensors) {
  return fuse_all(Axes::all(), f, std::forward<Sources>(tensors)...);
}

/// `count_nonzero` of a traced lambda.
template <class F, class... Args>
  requires(!detail::Source<F>)
[[nodiscard]] auto fuse_count(const Axes& axes, const F& f, Args&&... args) {
  const detail::LetGoOnReturn<Args...> operands(args...);
  return detail::fused_reduced<detail::Count>("fuse_count", axes, f, args...);
}

template <class F, detail::Source... Sources>
[[nodiscard]] auto fuse_count(const F& f, Sources&&... tensors) {
  return fuse_count(Axes::all(), f, std::forward<Sources>(tensors)...);
}

}  // namespace weft::inline WEFT_ISA
