#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "weft/cpu/kernels/locator.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/shape/lines.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Compares with a line of one or more values, four in each pass.
template <class T, class D>
Tensor<bool, D> equals_any(const Tensor<T, D>& t, const Tensor<T, D>& values) {
  const auto value = [&](std::int64_t i) {
    return values.view().narrow(0, std::min(i, values.size() - 1), 1).squeeze(0);
  };
  const auto or_equals = [](auto found, auto x, auto... wanted) {
    return (found | ... | (x == wanted));
  };
  auto found = zeros<bool>({}, t.device());
  for (std::int64_t i = 0; i < values.size(); i += 4) {
    found = fused("isin", or_equals, std::move(found), t, value(i), value(i + 1), value(i + 2),
                  value(i + 3));
  }
  return found;
}

/// Looks for each element among one or more `values`.
template <class T>
Tensor<bool> found_on_host(const Tensor<T>& t, const Tensor<T>& values) {
  if constexpr (!FloatElement<T>) {
    // A table may take as much memory as the operands would in 64 bits.
    const auto least = static_cast<std::uint64_t>((min)(values).item());
    const std::uint64_t width = static_cast<std::uint64_t>((max)(values).item()) - least;
    if (width / sizeof(width) < static_cast<std::uint64_t>(t.size() + values.size())) {
      const auto table = zeros<bool>({width + 2}, t.device());
      const auto entry = [least, width, entries = Access::output(table).data](T x) -> bool& {
        return entries[std::min(static_cast<std::uint64_t>(x) - least, width + 1)];
      };
      const auto dense = values.contiguous();
      std::for_each_n(dense.data(), dense.size(), [&](T x) { entry(x) = true; });
      return mapped("isin", entry, t);
    }
  }
  using C = Computed<T>;
  const auto sorted = sort(converted<C>(mask_select(values, !isnan(values))));
  if (sorted.size() == 0) return zeros<bool>(t.shape(), t.device());
  const Locator<C> count_up_to(sorted.data(), sorted.size(), t.size());
  const auto is_found = [&count_up_to, knots = sorted.data()](C x) {
    return Equal::scalar(knots[std::max<std::int64_t>(count_up_to(x) - 1, 0)], x);
  };
  return mapped("isin", is_found, t);
}

template <class T, class U, class D>
Tensor<bool, D> found_among(const Tensor<T, D>& t, const Tensor<U, D>& given) {
  require_order<T, U>();
  constexpr std::int64_t most_compared = 12;
  const OpScope<D> scope("isin", BadIndex::ignored);
  common_device("isin", t, given);
  const Tensor<U, D> flat = distinct(given).flatten();
  Tensor<T, D> values = converted<T>(flat);
  if constexpr (!holds_all<U, T>) values = mask_select(values, values == flat);
  if (values.size() == 0 || t.size() == 0) return zeros<bool>(t.shape(), t.device());
  if (values.size() <= most_compared) return equals_any(t, values);
  if constexpr (std::is_same_v<D, Cpu>) {
    return found_on_host(t, values);
  } else {
    const auto sorted = sort(values);
    return take(sorted, 0, searchsorted(sorted, t), OutOfRange::clamp) == t;
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Whether each element of `t` equals one of `values`, which may have any shape and element type.
/// As with `==`, NaN is never found.
template <detail::Source A, detail::Source Values>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(A&& t, Values&& values) {
  const detail::LetGoOnReturn<A, Values> operands(t, values);
  return detail::found_among(tensor_of(t), tensor_of(values));
}

template <detail::Source A, Element U>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(A&& t, const std::vector<U>& values) {
  const detail::LetGoOnReturn<A> operands(t);
  return isin(t, detail::line_of(values, t.device()));
}

template <detail::Source A>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(
    A&& t, std::initializer_list<detail::ElementOf<A>> values) {
  const detail::LetGoOnReturn<A> operands(t);
  return isin(t, detail::line_of(values, t.device()));
}

}  // namespace weft::inline WEFT_ISA
