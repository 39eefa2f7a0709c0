#pragma once

// Data with gaps. The reductions skip each NaN as they read it.

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/fused/fuse_reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr auto nan_as_zero = [](auto x) { return where(isnan(x), 0, x); };

template <class Pick, class OnBools, class T>
using NanExtremum =
    Extremum<std::conditional_t<FloatElement<T>, SkippingNan<Pick>, Extreme<Pick, OnBools>>>;

/// A rolling mean has about as many results as inputs, so its sums and counts are made this many at
/// a time.
inline constexpr std::int64_t means_at_once = 65536;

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
  using R = detail::Fractional<T>;
  using Total = detail::Fractional<detail::Computed<T>>;
  const detail::ReductionShapes over("nanmean", t.shape(), axes, keep);
  auto result = over.allocate<R>(t.device());
  const auto out = detail::make_view(over.output(result).data, over.kept, t.device());
  detail::Slab::for_each(out.shape(), detail::means_at_once, [&](const detail::Slab& slab) {
    const auto part = slab.of(t);
    const auto term = [](auto x) { return cast<Total>(detail::nan_as_zero(x)); };
    const auto is_number = [](auto x) { return !isnan(x); };
    const auto divide = [](auto sum, auto count) {
      return cast<R>(cast<double>(sum) / cast<double>(count));
    };
    fuse_into(slab.of(out), divide, fuse_sum(axes, keepdims, term, part),
              fuse_count(axes, keepdims, is_number, part));
  });
  return result;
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
