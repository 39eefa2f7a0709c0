#pragma once

// Running totals along an axis, and their inverse. Without an axis, a scan is of `t.flatten()`.

#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/detail/reduction_rules.hpp"
#include "weft/ops/elementwise/compare.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Combine, class Total, class R, class T, class D>
Tensor<R, D> scanned(const char* op, const Tensor<T, D>& t, std::optional<int> given_axis) {
  const Tensor<T, D> source = given_axis ? t : t.flatten();
  const int axis = normalize_axis(op, given_axis.value_or(0), source.rank());
  auto result = Access::allocate<R>(op, source.shape(), t.device());
  if (result.size() > 0) {
    t.device().scan(Combiner<Combine>{}, identity_of<Combine, Canonical<Total>>(), axis,
                    Access::output(result), Access::input(source));
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The sum of each element and those before it, with the result type of `sum`.
template <class T, class D>
[[nodiscard]] auto cumsum(const Tensor<T, D>& t, std::optional<int> axis = {}) {
  return detail::scanned<detail::Add, detail::RunningTotal<T>, detail::Widened<T>>("cumsum", t,
                                                                                   axis);
}

/// The product of each element and those before it, with the result type of `sum`.
template <class T, class D>
[[nodiscard]] auto cumprod(const Tensor<T, D>& t, std::optional<int> axis = {}) {
  return detail::scanned<detail::Multiply, detail::RunningTotal<T>, detail::Widened<T>>("cumprod",
                                                                                        t, axis);
}

/// The least element so far, or NaN once there has been one.
template <class T, class D>
[[nodiscard]] auto cummin(const Tensor<T, D>& t, std::optional<int> axis = {}) {
  return detail::scanned<detail::Minimum, detail::Computed<T>, T>("cummin", t, axis);
}

/// The largest element so far, or NaN once there has been one.
template <class T, class D>
[[nodiscard]] auto cummax(const Tensor<T, D>& t, std::optional<int> axis = {}) {
  return detail::scanned<detail::Maximum, detail::Computed<T>, T>("cummax", t, axis);
}

/// Each element less the one before it along `axis`, repeated `order` times. Bools give `!=`.
template <class T, class D>
[[nodiscard]] Tensor<T, D> diff(const Tensor<T, D>& values, std::int64_t order = 1, int axis = -1) {
  Tensor<T, D> t = values;
  axis = detail::normalize_axis("diff", axis, t.rank());
  if (order < 0) detail::fail<ValueError>("diff: the order {} is negative", order);
  for (; order > 0 && t.size(axis) > 0; --order) {
    const auto later = t.narrow(axis, 1, t.size(axis) - 1);
    const auto earlier = t.narrow(axis, 0, t.size(axis) - 1);
    if constexpr (detail::Boolean<T>) {
      t = later != earlier;
    } else {
      t = later - earlier;
    }
  }
  return t.contiguous();
}

}  // namespace weft::inline WEFT_ISA
