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

/// The logarithm of each total. The largest element adds 1 to it, which can swamp all the others.
/// So those are summed again on their own, unless the shift reaches `limit` and so swamps them
/// anyway.
template <class T, class D, class C>
Tensor<C, D> log_totals(const ReductionShapes& over, const Tensor<T, D>& t,
                        const Tensor<C, D>& shift, Tensor<C, D>&& total, double limit) {
  Tensor<C, D> logs = log(std::move(total));
  const auto is_doubtful = [limit](auto log_total, auto by) {
    constexpr double least_share = 0x1p-4;
    return (log_total >= 0) & (log_total < least_share) & (abs(by) <= limit);
  };
  const auto of_others = [](const ReductionShapes& shapes, const Tensor<T, D>& part, const auto&,
                            const auto& by) {
    const auto below = as_type<C>(placeholder<0, Tensor<T, D>>()) - placeholder<1, Tensor<C, D>>();
    return shapes.run<C, Add, C>(
        where(below == 0, 0, exp(below)), [](auto rest) { return log1p(rest); }, part, by);
  };
  redo_where(over, t, is_doubtful, of_others, over.broadcastable(logs), over.broadcastable(shift));
  return logs;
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
  const detail::ReductionShapes over("log_softmax", t.shape(), axes, keepdims);
  auto [shift, total] = detail::exponentials(over, t);
  const auto logs =
      detail::log_totals(over, t, shift, std::move(total), detail::infinity_of<double>);
  const auto share = [](auto x, auto by, auto log_total) {
    return cast<T>(cast<detail::Computed<T>>(x) - by - log_total);
  };
  return detail::fused("log_softmax", share, std::forward<A>(t), shift, logs);
}

/// `log(sum(exp(t)))`, without overflow. Of no elements it is minus infinity.
template <class T, class D>
[[nodiscard]] Tensor<T, D> logsumexp(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                                     std::optional<KeepDims> keep = {}) {
  const detail::ReductionShapes over("logsumexp", t.shape(), axes, keep);
  auto [shift, total] = detail::exponentials(over, t);
  const auto logs = detail::log_totals(over, t, shift, std::move(total), 1);
  return fuse([](auto by, auto log_total) { return cast<T>(log_total + by); }, std::move(shift),
              logs);
}

}  // namespace weft::inline WEFT_ISA
