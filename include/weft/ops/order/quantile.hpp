#pragma once

#include <cstdint>
#include <optional>

#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/order/sort.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The value a `weight` of the way from `a` to `b`. It steps from the nearer end, so that it is
/// exact at both, unless their distance is not finite or it lies half way.
template <Traced A, Traced B>
auto between(const A& a, const B& b, double weight) {
  const auto constant = [](bool truth) { return expression<bool>(ConstantNode<bool>{truth}); };
  const auto blend = a * (1 - weight) + b * weight;
  const auto step =
      where(constant(weight < 0.5), a, b) + (b - a) * (weight < 0.5 ? weight : weight - 1);
  return where(a == b, a, where(isfinite(b - a) & (weight != 0.5), step, blend));
}

template <class T, class D>
Tensor<Fractional<T>, D> quantile_of(const char* op, const Tensor<T, D>& t, double q,
                                     const Axes& axes, std::optional<KeepDims> keep) {
  using R = Fractional<T>;
  if (!(q >= 0 && q <= 1)) fail<ValueError>("{}: q is {}, but must be from 0 to 1", op, q);
  const ReductionShapes over(op, t.shape(), axes, keep);
  if (t.size() == 0) return filled(op, over.result_shape, Limits<R>::quiet_NaN(), t.device());

  const AxisSet reduced(op, axes, t.rank());
  Placement lines;
  for (const bool goes_last : {false, true}) {
    for (int axis = 0; axis < t.rank(); ++axis) {
      if (reduced.contains(axis) == goes_last) lines.copy_axes(t.layout(), axis, axis + 1);
    }
  }
  auto keys =
      evaluate<SortKey<T>>(op, formula_of<T>(ToKey<Ties::kept>{}), Access::rearranged(t, lines));
  Access::set_shape(keys, {t.size() / over.count, over.count});
  const auto largest = (max)(keys, 1, keepdims);

  const double place = q * static_cast<double>(over.count - 1);
  const auto below = static_cast<std::int64_t>(place);
  const double weight = place - static_cast<double>(below);
  const std::int64_t above = weight > 0 ? below + 1 : below;
  t.device().sort(Access::output(keys), below, above + 1);
  const auto interpolate = [weight](auto low, auto high, auto last) {
    const auto value = [](auto key) { return cast<double>(from_key<T>(key)); };
    return cast<R>(
        where(isnan(value(last)), value(last), between(value(low), value(high), weight)));
  };
  auto result = fused(op, interpolate, keys.narrow(1, below, 1), keys.narrow(1, above, 1), largest);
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
