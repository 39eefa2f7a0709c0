#pragma once

// Running totals along an axis, and their inverse. Without an axis, a scan is of `t.flatten()`.

#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/core/slabs.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/reduce/rules.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The scan of all of `t`, which is flattened a slab at a time to avoid a whole copy. Each slab is
/// scanned with the total so far as its first term.
template <class Combine, class Total, class R, class T, class D>
Tensor<R, D> scan_in_slabs(const char* op, const Tensor<T, D>& t) {
  constexpr auto identity = identity_of<Combine, Canonical<Total>>;
  const D& device = t.device();
  auto result = Access::allocate<R>(op, {t.size()}, device);
  const auto terms = Access::allocate<Total>(op, {slab_elements<D> + 1}, device);
  const auto totals = Access::allocate<Total>(op, terms.shape(), device);
  const auto part = [&](const auto& line, std::int64_t start, const Shape& shape) {
    return make_view(Access::output(line).data + start, Layout(shape), device);
  };
  part(terms, 0, {}).fill(identity);
  Slab::for_each(t.shape(), slab_elements<D>, [&](const Slab& slab) {
    const std::int64_t count = element_count(slab.shape());
    fuse_into(
        part(terms, 1, slab.shape()), [](auto x) { return cast<Total>(x); }, slab.of(t));
    run_primitive(primitive::Scan<Combine, Total>{0}, device,
                  Access::output(part(totals, 0, {count + 1})),
                  Access::input(part(terms, 0, {count + 1})));
    fuse_into(
        part(result, slab.position(), {count}), [](auto x) { return cast<R>(x); },
        part(totals, 1, {count}));
    part(terms, 0, {}).assign(part(totals, count, {}));
  });
  return result;
}

/// Only a scan in the type of its elements has a gradient.
template <class Combine, class R, class T, class D>
Tensor<R, D> recorded_scan(const char* op, [[maybe_unused]] const Tensor<T, D>& t,
                           [[maybe_unused]] int axis) {
  if constexpr (std::is_same_v<R, T>) {
    return recorded<Tensor<R, D>>(op, rule::Scan<Combine>{}, t, axis);
  } else {
    reject_differentiated(op);
  }
}

template <class Combine, class Total, class R, class T, class D>
Tensor<R, D> run_scan(const char* op, const Tensor<T, D>& t, std::optional<int> given_axis) {
  if constexpr (OneOf<Combine, Minimum, Maximum>) require_order<T>();
  if (!given_axis && t.rank() != 1) {
    // Devices keep the running totals of floats in double.
    using Carried = std::conditional_t<OneOf<Combine, Add, Multiply>, RunningTotal<Total>, Total>;
    if (t.size() > slab_elements<D> && !is_differentiated(t) &&
        !reshaped(t.layout(), Shape{t.size()}))
      return scan_in_slabs<Combine, Carried, R>(op, t);
    return run_scan<Combine, Total, R>(op, t.flatten(), 0);
  }
  const int axis = normalize_axis(op, given_axis.value_or(0), t.rank());
  const bool is_recorded = is_differentiated(t);
  auto result = is_recorded ? recorded_scan<Combine, R>(op, t, axis)
                            : Access::allocate<R>(op, t.shape(), t.device());
  if (!is_recorded && result.size() > 0) {
    run_primitive(primitive::Scan<Combine, Total>{axis}, t.device(), Access::output(result),
                  Access::input(t));
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The sum of each element and those before it along `axis`, in the type of `sum` and the shape of
/// `t`. Without an axis, `t` is flattened first. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto cumsum(A&& t, detail::OptionalAxis axis = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_scan<detail::Add, detail::RunningTotal<T>, detail::Widened<T>>(
      "cumsum", tensor_of(t), axis.given);
}

/// The product of each element and those before it along `axis`, in the type of `sum` and the shape
/// of `t`. Without an axis, `t` is flattened first. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto cumprod(A&& t, detail::OptionalAxis axis = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_scan<detail::Multiply, detail::RunningTotal<T>, detail::Widened<T>>(
      "cumprod", tensor_of(t), axis.given);
}

/// The least element so far along `axis`, or NaN once there has been one, in the type and shape of
/// `t`. Without an axis, `t` is flattened first. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto cummin(A&& t, detail::OptionalAxis axis = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_scan<detail::Minimum, detail::Computed<T>, T>("cummin", tensor_of(t),
                                                                   axis.given);
}

/// The largest element so far along `axis`, or NaN once there has been one, in the type and shape
/// of `t`. Without an axis, `t` is flattened first. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto cummax(A&& t, detail::OptionalAxis axis = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_scan<detail::Maximum, detail::Computed<T>, T>("cummax", tensor_of(t),
                                                                   axis.given);
}

/// Each element less the one before it along `axis`, `order` times over, in the type of `values`;
/// bools give `!=`. The axis shrinks by `order`, down to 0. Throws `IndexError` for a bad axis, and
/// `ValueError` for a negative order.
template <detail::Source A>
[[nodiscard]] detail::Like<A> diff(A&& values, detail::Amount order = 1, detail::Axis axis = -1) {
  const detail::LetGoOnReturn<A> operands(__func__, values);
  detail::Like<A> t = tensor_of(values);
  axis = detail::normalize_axis("diff", axis, t.rank());
  if (order < 0) detail::fail<ValueError>("diff: the order {} is negative", order);
  for (std::int64_t left = order; left > 0 && t.size(axis) > 0; --left) {
    const auto later = t.narrow(axis, 1, t.size(axis) - 1);
    const auto earlier = t.narrow(axis, 0, t.size(axis) - 1);
    if constexpr (detail::Boolean<detail::ElementOf<A>>) {
      t = later != earlier;
    } else {
      t = later - earlier;
    }
  }
  return detail::detached(t.contiguous(), values);
}

}  // namespace weft::inline WEFT_ISA
