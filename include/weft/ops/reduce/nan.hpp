#pragma once

// Data with gaps. The reductions skip each NaN as they read it.

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/ops/detail/mean.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr auto nan_as_zero = [](auto x) { return where(isnan(x), 0, x); };

template <class Pick, class OnBools, class T>
using NanExtremum =
    Extremum<std::conditional_t<FloatElement<T>, SkippingNan<Pick>, Extreme<Pick, OnBools>>>;

/// `mean` without the NaNs. The values are summed through `shrink`, which multiplies by `factor`.
template <class T, class D, class Shrink>
Tensor<T, D> mean_of_numbers(const ReductionShapes& over, const Tensor<T, D>& t, Shrink shrink,
                             double factor) {
  using Total = MeanTotal<T, T, D>;
  auto result = over.allocate<T>(t.device());
  const auto out = over.broadcastable(result);
  const auto x = placeholder<0, Tensor<T, D>>();
  const auto divide = [factor](auto sum, auto count) {
    return cast<T>(cast<double>(sum) / (cast<double>(count) * factor));
  };
  // A rolling mean has about as many results as inputs, and each needs a sum and a count.
  Slab::for_each(out.shape(), slab_elements<D> / 2, [&](const Slab& slab) {
    const auto part = slab.of(t);
    const ReductionShapes shapes(over, part.shape());
    fuse_into(slab.of(out), divide,
              shapes.run<Total, Add, Total>(shrink(cast<Total>(nan_as_zero(x))), Identity{}, part),
              Count::run(shapes, !isnan(x), part));
  });
  return result;
}

struct ReplaceNonFinite {
  template <class A, class Nan, class High, class Low>
  static auto trace(const char* op, const A& a, Nan nan, High high, Low low) {
    using T = ElementOf<A>;
    if constexpr (FloatElement<T>) {
      const auto infinite = where(a > 0, to_element<T>(op, high), to_element<T>(op, low));
      return where(isnan(a), nan, where(isinf(a), infinite, a));
    } else {
      return a;
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `sum` of the elements that are not NaN.
template <class T, class D>
[[nodiscard]] auto nansum(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  return detail::fused_reduced<detail::Accumulation<detail::Add>>("nansum", axes, keep,
                                                                  detail::nan_as_zero, t);
}

/// `mean` of the elements that are not NaN, or NaN if there are none.
template <class T, class D>
[[nodiscard]] auto nanmean(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                           std::optional<KeepDims> keep = {}) {
  if constexpr (FloatElement<T>) {
    const detail::ReductionShapes over("nanmean", t.shape(), axes, keep);
    auto result = detail::mean_of_numbers(over, t, detail::Identity{}, 1);
    if constexpr (detail::MayOverflow<T, detail::MeanTotal<T, T, D>>) {
      const auto shrunk = [](const detail::ReductionShapes& shapes, const auto& part, const auto&) {
        const double factor = detail::shrinkage(shapes.count);
        return detail::mean_of_numbers(
            shapes, part, [factor](auto x) { return x * factor; }, factor);
      };
      detail::redo_where(over, t, detail::is_not_finite, shrunk, over.broadcastable(result));
    }
    return result;
  } else {
    return detail::reduced<detail::Mean<>>("nanmean", t, axes, keep);
  }
}

/// `min` of the elements that are not NaN, or NaN if all are.
template <class T, class D>
[[nodiscard]] auto nanmin(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::NanExtremum<detail::Lesser, detail::And, T>>("nanmin", t, axes,
                                                                              keep);
}

/// `max` of the elements that are not NaN, or NaN if all are.
template <class T, class D>
[[nodiscard]] auto nanmax(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::NanExtremum<detail::Larger, detail::Or, T>>("nanmax", t, axes,
                                                                             keep);
}

/// Each element, with NaN and the two infinities replaced: by default by 0, and by the largest and
/// the lowest finite values.
template <class A, detail::Scalar Nan = int, detail::Scalar High = detail::ElementOf<A>,
          detail::Scalar Low = detail::ElementOf<A>>
  requires detail::Operands<A>
[[nodiscard]] auto nan_to_num(A&& a, Nan nan = 0, High positive = detail::Limits<High>::max(),
                              Low negative = detail::Limits<Low>::lowest()) {
  return detail::elementwise<detail::ReplaceNonFinite>("nan_to_num", std::forward<A>(a), nan,
                                                       positive, negative);
}

}  // namespace weft::inline WEFT_ISA
