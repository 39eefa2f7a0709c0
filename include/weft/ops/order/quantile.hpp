#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "weft/ops/detail/wide_integers.hpp"
#include "weft/ops/order/sort.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The value a `weight` of the way from `a` to `b`. It steps from the nearer end, so that it is
/// exact at both, unless their distance is not finite or it lies half way.
template <Traced A, Traced B>
auto between(const A& a, const B& b, double weight) {
  const auto blend = a * (1 - weight) + b * weight;
  const auto step =
      where(constant(weight < 0.5), a, b) + (b - a) * (weight < 0.5 ? weight : weight - 1);
  return where(a == b, a, where(isfinite(b - a) & (weight != 0.5), step, blend));
}

template <class T, class D>
Tensor<Fractional<T>, D> quantile_of(const char* op, const Tensor<T, D>& t, double q,
                                     const Axes& axes, std::optional<KeepDims> keep) {
  using R = Fractional<T>;
  if (!is_within(q, 0, 1)) fail<ValueError>("{}: q is {}, but must be from 0 to 1", op, q);
  const ReductionShapes over(op, t.shape(), axes, keep);
  if (t.size() == 0) return filled(op, over.result_shape, nan_of<R>, t.device());

  // Of a broadcast, each line is sorted once, and each of its elements stands for several.
  const Tensor<T, D> source = distinct(t);
  const std::int64_t length = over.axes.count(source.shape());
  Placement lines;
  for (const bool goes_last : {false, true}) {
    for (int axis = 0; axis < t.rank(); ++axis) {
      if (over.axes.contains(axis) == goes_last) lines.copy_axes(source.layout(), axis, axis + 1);
    }
  }
  auto keys = evaluate<SortKey<T>>(op, formula_of<T>(ToKey<Ties::kept>{}),
                                   Access::rearranged(source, lines));
  Access::set_shape(keys, {source.size() / length, length});

  const double place = q * static_cast<double>(over.count - 1);
  const double weight = place - std::floor(place);
  const auto rank_of = [&](double whole) {
    return std::min(static_cast<std::int64_t>(whole) / (over.count / length), length - 1);
  };
  const std::int64_t below = rank_of(std::floor(place));
  const std::int64_t above = rank_of(std::ceil(place));
  // The largest key tells of a NaN. A short line is sorted whole anyway.
  const bool is_short = length <= tuning::longest_side_by_side;
  const auto largest = is_short ? keys.narrow(1, length - 1, 1) : (max)(keys, 1, keepdims);
  t.device().sort(Access::output(keys), below, is_short ? length : above + 1);
  const auto interpolate = [weight](auto low, auto high, [[maybe_unused]] auto last) {
    const auto a = in_two_doubles(from_key<T>(low));
    const auto b = in_two_doubles(from_key<T>(high));
    const auto value = between(a.first, b.first, weight);
    if constexpr (WideInteger<T>) {
      return value + between(a.second, b.second, weight);
    } else {
      const auto end = cast<double>(from_key<T>(last));
      return cast<R>(where(isnan(end), end, value));
    }
  };
  auto result = fused(op, interpolate, keys.narrow(1, below, 1), keys.narrow(1, above, 1), largest);
  Access::set_shape(result, over.axes.collapse(source.shape()));
  result = result.expand(over.kept.shape()).contiguous();
  Access::set_shape(result, over.result_shape);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The value that a share `q` of the elements lie below, by linear interpolation, with the result
/// type of `mean`. It is NaN if there is one, or if there are no elements.
template <class T, class D>
[[nodiscard]] auto quantile(const Tensor<T, D>& t, double q, const Axes& axes = Axes::all(),
                            std::optional<KeepDims> keep = {}) {
  return detail::quantile_of("quantile", t, q, axes, keep);
}

/// The middle element in order, or the mean of the middle two: `quantile` at one half.
template <class T, class D>
[[nodiscard]] auto median(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  return detail::quantile_of("median", t, 0.5, axes, keep);
}

}  // namespace weft::inline WEFT_ISA
