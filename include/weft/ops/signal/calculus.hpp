#pragma once

// Derivatives and integrals of samples along an axis. They have the result type of `mean`. The
// samples are a scalar `spacing` apart, or lie at the positions in a tensor.

#include <algorithm>
#include <cstdint>

#include "weft/ops/elementwise/wide_integers.hpp"
#include "weft/ops/index/checks.hpp"
#include "weft/ops/reduce/mean.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/signal.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The distances between neighbouring `positions`, to broadcast against `t`.
template <class C, class T, class X, class D>
Tensor<C, D> gaps_between(const char* op, const Tensor<T, D>& t, const Tensor<X, D>& positions,
                          int axis) {
  require_order<X>();
  common_device(op, t, positions);
  const auto lines = positions.rank() == 1 ? along_axis(positions, axis, t.rank()) : positions;
  axis -= t.rank();
  if (lines.rank() < -axis || lines.size(axis) != t.size(axis)) {
    fail<ShapeError>("{}: the positions have shape {}, but axis {} of shape {} needs {}", op,
                     positions.shape(), axis + t.rank(), t.shape(), t.size(axis));
  }
  require_broadcast_to(op, lines.shape(), t.shape());
  const std::int64_t gaps = std::max<std::int64_t>(t.size(axis) - 1, 0);
  const auto gap = [](auto a, auto b) { return cast<C>(difference(b, a)); };
  return fused(op, gap, lines.narrow(axis, 0, gaps), lines.narrow(axis, t.size(axis) - gaps, gaps));
}

/// `b - a` as a `C`.
template <class C, Traced A, Traced B>
auto rise(const A& a, const B& b) {
  if constexpr (WideInteger<ElementOf<A>>) {
    return difference(b, a);
  } else {
    return cast<C>(b) - cast<C>(a);
  }
}

/// The mean of `a` and `b` as a `C`.
template <class C, Traced A, Traced B>
auto midpoint(const A& a, const B& b) {
  if constexpr (WideInteger<ElementOf<A>>) {
    return unwrapped_mean<C>(2)(cast<C>(a) + cast<C>(b), a + b);
  } else {
    return cast<C>(a) * 0.5 + cast<C>(b) * 0.5;
  }
}

template <class R, class D, class T, class Widths>
Tensor<R, D> by_default(primitive::Trapezoid<R> trapezoid, const D& /*device*/,
                        const Tensor<T, D>& starts, const Tensor<T, D>& ends,
                        const Widths& widths) {
  const auto area = [](auto a, auto b, auto width) {
    return weighted_term(midpoint<Computed<R>>(a, b), width);
  };
  return fused_reduced<Accumulation<Add, R>>("trapezoid", trapezoid.axis, area, starts, ends,
                                             widths);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The slope at each sample `along` an axis, in the type of `mean` and the shape of `samples`: by
/// central differences, and one-sided ones at the ends. `spacing` is a scalar or a tensor of
/// positions. Throws `ShapeError` for fewer than 2 samples or positions that do not fit, and
/// `IndexError` for a bad axis.
template <detail::Source A, detail::Value Spacing = double>
[[nodiscard]] auto gradient(A&& samples, Spacing&& spacing = 1, detail::Axis along = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A, Spacing> operands(__func__, samples, spacing);
  constexpr const char* op = "gradient";
  detail::require_element<detail::Takes::numbers, T>();
  using R = detail::Fractional<T>;
  using C = detail::Computed<R>;
  const auto& t = tensor_of(samples);
  const int axis = detail::normalize_axis(op, along, t.rank()) - t.rank();
  const std::int64_t inner = t.size(axis) - 2;
  if (inner < 0) {
    detail::fail<ShapeError>("{}: axis {} of shape {} has fewer than 2 samples", op,
                             axis + t.rank(), t.shape());
  }
  if constexpr (detail::Inexact<R>) {
    if (detail::is_differentiated(t, spacing))
      return detail::recorded<Tensor<R, detail::DeviceOf<A>>>(op, detail::rule::Gradient{}, t,
                                                              spacing, axis);
  }
  auto result = detail::Access::allocate<R>(op, t.shape(), t.device());
  const auto out = detail::Access::output_view(result);
  const auto middle = [&](const auto& whole, int from) { return whole.narrow(axis, from, inner); };
  const auto slope = [](auto a, auto b, auto run) { return cast<R>(detail::rise<C>(a, b) / run); };
  const auto write_ends = [&](const auto& first_gap, const auto& last_gap) {
    fuse_into(out.narrow(axis, 0, 1), slope, t.narrow(axis, 0, 1), t.narrow(axis, 1, 1), first_gap);
    fuse_into(out.narrow(axis, inner + 1, 1), slope, t.narrow(axis, inner, 1),
              t.narrow(axis, inner + 1, 1), last_gap);
  };
  if constexpr (detail::Scalar<Spacing>) {
    const auto gap = full<detail::RealOf<C>>({}, spacing, t.device());
    write_ends(gap, gap);
    fuse_into(middle(out, 1), slope, middle(t, 0), middle(t, 2),
              full<detail::RealOf<C>>({}, 2 * static_cast<double>(spacing), t.device()));
  } else {
    const auto gaps =
        detail::gaps_between<detail::RealOf<C>>(op, t, tensor_of(spacing), axis + t.rank());
    write_ends(gaps.narrow(axis, 0, 1), gaps.narrow(axis, inner, 1));
    // The slopes on either side, each weighted by the other's gap. Between equal gaps, that leaves
    // the sample itself no weight.
    const auto blend = [](auto a, auto b, auto c, auto before, auto after) {
      return cast<R>(where(before == after, detail::rise<C>(a, c) * before,
                           detail::rise<C>(a, b) * before + detail::rise<C>(b, c) * after));
    };
    const auto weights = [](auto own, auto other) { return other / (own + other) / own; };
    fuse_into(middle(out, 1), blend, middle(t, 0), middle(t, 1), middle(t, 2),
              fuse(weights, middle(gaps, 0), middle(gaps, 1)),
              fuse(weights, middle(gaps, 1), middle(gaps, 0)));
  }
  return result;
}

/// The area under the straight lines between the samples `along` an axis, in the type of `mean` and
/// without that axis. `spacing` is a scalar or a tensor of positions. Throws `ShapeError` for
/// positions that do not fit, and `IndexError` for a bad axis.
template <detail::Source A, detail::Value Spacing = double>
[[nodiscard]] auto trapezoid(A&& samples, Spacing&& spacing = 1, detail::Axis along = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A, Spacing> operands(__func__, samples, spacing);
  constexpr const char* op = "trapezoid";
  detail::require_element<detail::Takes::numbers, T>();
  using R = detail::Fractional<T>;
  using C = detail::Computed<R>;
  const auto& t = tensor_of(samples);
  const int axis = detail::normalize_axis(op, along, t.rank());
  const auto widths = [&] {
    if constexpr (detail::Scalar<Spacing>) {
      return full<detail::RealOf<C>>({}, spacing, t.device());
    } else {
      return detail::gaps_between<detail::RealOf<C>>(op, t, tensor_of(spacing), axis);
    }
  }();
  const std::int64_t gaps = std::max<std::int64_t>(t.size(axis) - 1, 0);
  return detail::run_differentiably(op, detail::primitive::Trapezoid<R>{axis}, t.device(),
                                    t.narrow(axis, 0, gaps),
                                    t.narrow(axis, t.size(axis) - gaps, gaps), widths);
}

}  // namespace weft::inline WEFT_ISA
