#pragma once

// Exponentials are taken relative to the largest element, so that none overflows.

#include <optional>
#include <utility>

#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/transcendental.hpp"
#include "weft/ops/fused/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

/// For each group of a tensor: its `shift`, and the `total` of `exp(element - shift)`.
template <class C, class D>
struct Exponentials {
  Tensor<C, D> shift;
  Tensor<C, D> total;
};

template <class T, class D, class C = Computed<T>>
Exponentials<C, D> exponentials(const ReductionShapes& over, const Tensor<T, D>& t) {
  require_element<Takes::floats, T>();
  const auto element = as_type<C>(placeholder<0, Tensor<T, D>>());
  // The shift is finite, so that a group of infinities keeps its sum.
  const auto finite = [](auto largest) { return where(isinf(largest), 0, largest); };
  auto shift = over.run<C, Maximum, C>(element, finite, t);
  auto total = over.run<C, Add, C>(exp(element - placeholder<1, Tensor<C, D>>()), Identity{}, t,
                                   over.broadcastable(shift));
  return {std::move(shift), std::move(total)};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `exp(t)` over its sum along `axes`. A moved-in tensor donates its buffer.
template <detail::TensorArg A>
[[nodiscard]] auto softmax(A&& t, const Axes& axes = -1) {
  using T = detail::ElementOf<A>;
  auto [shift, total] =
      detail::exponentials(detail::ReductionShapes("softmax", t.shape(), axes, keepdims), t);
  const auto share = [](auto x, auto by, auto scale) {
    return cast<T>(exp(cast<detail::Computed<T>>(x) - by) * scale);
  };
  return detail::fused("softmax", share, std::forward<A>(t), shift, recip(std::move(total)));
}

/// The logarithm of `softmax`, which stays finite where that underflows.
template <detail::TensorArg A>
[[nodiscard]] auto log_softmax(A&& t, const Axes& axes = -1) {
  using T = detail::ElementOf<A>;
  auto [shift, total] =
      detail::exponentials(detail::ReductionShapes("log_softmax", t.shape(), axes, keepdims), t);
  const auto share = [](auto x, auto by, auto log_total) {
    return cast<T>(cast<detail::Computed<T>>(x) - by - log_total);
  };
  return detail::fused("log_softmax", share, std::forward<A>(t), shift, log(std::move(total)));
}

/// `log(sum(exp(t)))`, without overflow. Of no elements it is minus infinity.
template <class T, class D>
[[nodiscard]] Tensor<T, D> logsumexp(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                                     std::optional<KeepDims> keep = {}) {
  auto [shift, total] =
      detail::exponentials(detail::ReductionShapes("logsumexp", t.shape(), axes, keep), t);
  return fuse([](auto by, auto sum) { return cast<T>(log(sum) + by); }, std::move(shift), total);
}

}  // namespace weft::inline WEFT_ISA
