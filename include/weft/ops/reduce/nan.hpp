#pragma once

// Data with gaps. The reductions skip each NaN as they read it.

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/formula/functors/order.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr auto nan_as_zero = [](auto x) { return where(isnan(x), 0, x); };

template <class Pick, class OnBools, class T>
using NanExtremum =
    Extremum<std::conditional_t<FloatElement<T>, SkippingNan<Pick>, Extreme<Pick, OnBools>>>;

/// The position of the first least or largest element that is not NaN. It is that of the least sort
/// key, of `-x` for the largest, since NaN of either sign has the largest key.
template <class Combine, class T, class D>
Tensor<std::int64_t, D> position_of_number(const char* op, const Tensor<T, D>& t,
                                           std::optional<int> axis, std::optional<KeepDims> keep) {
  if constexpr (FloatElement<T>) {
    using K = SortKey<T>;
    const OpScope<D> scope(op);
    const auto key = [](auto x) {
      if constexpr (std::is_same_v<Combine, Maximum>) {
        return expression<K>(call(ToKey<Ties::merged>{}, (-x).node));
      } else {
        return expression<K>(call(ToKey<Ties::merged>{}, x.node));
      }
    };
    const auto keys = fused(op, key, t);
    auto positions = position_of<Minimum>(op, keys, axis, keep);
    require_unbroken(op, "all the elements of a line are NaN",
                     fuse_any([](auto least) { return least == Limits<K>::max(); },
                              (min)(keys, axis ? Axes(*axis) : Axes::all())));
    return positions;
  } else {
    return position_of<Combine>(op, t, axis, keep);
  }
}

struct ReplaceNonFinite {
  template <class A, class Nan, class High, class Low>
  static auto trace(const char* op, const A& a, Nan nan, High high, Low low) {
    using T = ElementOf<A>;
    if constexpr (ComplexElement<T>) require_element<Takes::floats, T>();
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

/// The sum of the elements that are not NaN, with the type and shape of `sum`. Throws `IndexError`
/// for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nansum(A&& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::fused_reduced<detail::Accumulation<detail::Add>>(
      "nansum", axes, keep, detail::nan_as_zero, tensor_of(t));
}

/// The mean of the elements that are not NaN, or NaN if there are none, with the type and shape of
/// `mean`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanmean(A&& t, const Axes& axes = Axes::all(),
                           std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if constexpr (detail::Inexact<detail::ElementOf<A>>) {
    return detail::reduce_in_passes("nanmean", detail::Mean<void, detail::Nans::skipped>{},
                                    tensor_of(t), axes, keep);
  } else {
    return detail::run_reduction<detail::Mean<>>("nanmean", tensor_of(t), axes, keep);
  }
}

/// The variance of the elements that are not NaN, or NaN if there are no more than the
/// `correction`, with the type and shape of `var`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanvar(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                          Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::variance_of<detail::Identity, detail::Nans::skipped>("nanvar", tensor_of(t), axes,
                                                                      keep, correction.amount);
}

/// The variance of the elements that are not NaN, with a `correction`, in the type of `var` and
/// without `axes`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanvar(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return nanvar(t, axes, std::nullopt, correction);
}

/// The variance of all the elements that are not NaN, with a `correction`, as rank 0 in the type of
/// `var`.
template <detail::Source A>
[[nodiscard]] auto nanvar(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return nanvar(t, Axes::all(), correction);
}

/// The square root of `nanvar`, with its type and shape. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanstd(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                          Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::variance_of<detail::Sqrt, detail::Nans::skipped>("nanstd", tensor_of(t), axes,
                                                                  keep, correction.amount);
}

/// The square root of `nanvar` with a `correction`, in the type of `var` and without `axes`. Throws
/// `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanstd(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return nanstd(t, axes, std::nullopt, correction);
}

/// The square root of `nanvar` of all the elements, with a `correction`, as rank 0 in the type of
/// `var`.
template <detail::Source A>
[[nodiscard]] auto nanstd(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return nanstd(t, Axes::all(), correction);
}

/// The least element that is not NaN, or NaN if all are, with the type and shape of `min`. Throws
/// `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] auto nanmin(A&& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<
      detail::NanExtremum<detail::Lesser, detail::And, detail::ElementOf<A>>>(
      "nanmin", tensor_of(t), axes, keep);
}

/// The largest element that is not NaN, or NaN if all are, with the type and shape of `max`. Throws
/// `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] auto nanmax(A&& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<
      detail::NanExtremum<detail::Larger, detail::Or, detail::ElementOf<A>>>("nanmax", tensor_of(t),
                                                                             axes, keep);
}

/// `argmin` of the elements that are not NaN, as `int64_t` of its shape. Throws `IndexError` for a
/// bad axis, and `ValueError` for a line that is empty or all NaN.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> nanargmin(
    A&& t, detail::OptionalAxis axis = {}, std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::position_of_number<detail::Minimum>("nanargmin", constant_of(t), axis.given, keep);
}

/// `argmax` of the elements that are not NaN, as `int64_t` of its shape. Throws `IndexError` for a
/// bad axis, and `ValueError` for a line that is empty or all NaN.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> nanargmax(
    A&& t, detail::OptionalAxis axis = {}, std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::position_of_number<detail::Maximum>("nanargmax", constant_of(t), axis.given, keep);
}

/// Each element with NaN and the two infinities replaced, with the type and shape of `a`. By
/// default they become 0, and the largest and the lowest finite values.
template <class A, detail::Scalar Nan = int, detail::Scalar High = detail::ElementOf<A>,
          detail::Scalar Low = detail::ElementOf<A>>
  requires detail::Operands<A>
[[nodiscard]] auto nan_to_num(A&& a, Nan nan = 0, High positive = detail::Limits<High>::max(),
                              Low negative = detail::Limits<Low>::lowest()) {
  return detail::elementwise<detail::ReplaceNonFinite>("nan_to_num", std::forward<A>(a), nan,
                                                       positive, negative);
}

}  // namespace weft::inline WEFT_ISA
