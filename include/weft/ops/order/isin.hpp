#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "weft/ops/index/search.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/order.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether each element of `t` equals one of a line of one or more `values`, four in each pass.
template <class T, class D>
Tensor<bool, D> equals_any(const Tensor<T, D>& t, const Tensor<T, D>& values) {
  const auto value = [&](std::int64_t i) {
    const std::int64_t offset = values.layout().offset_of(std::min(i, values.size() - 1));
    return make_view(Access::input(values).data + offset, Layout(Shape()), values.device());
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

template <class D, class T>
Tensor<bool, D> by_default(primitive::IsIn /*isin*/, const D& /*device*/, const Tensor<T, D>& t,
                           const Tensor<T, D>& values) {
  const auto sorted = sort(values);
  return take(sorted, 0, searchsorted(sorted, t), OutOfRange::clamp) == t;
}

template <class T, class U, class D>
Tensor<bool, D> membership(const Tensor<T, D>& t, const Tensor<U, D>& given) {
  require_order<T, U>();
  constexpr std::int64_t most_compared = 12;
  const OpScope<D> scope("isin", BadIndex::ignored);
  common_device("isin", t, given);
  const Tensor<U, D> flat = distinct(given).flatten();
  Tensor<T, D> values = converted<T>(flat);
  if constexpr (!holds_all<U, T>) values = mask_select(values, values == flat);
  if (values.size() == 0 || t.size() == 0) return zeros<bool>(t.shape(), t.device());
  if (values.size() <= most_compared) return equals_any(t, values);
  return run_primitive(primitive::IsIn{}, t.device(), t, values);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Whether each element of `t` equals one of `values`, which may have any shape and element type,
/// as bools in the shape of `t`. As with `==`, NaN is never found.
template <detail::Source A, detail::Source Values>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(A&& t, Values&& values) {
  const detail::LetGoOnReturn<A, Values> operands(__func__, t, values);
  return detail::membership(constant_of(t), constant_of(values));
}

/// Whether each element of `t` equals one of a vector of `values`, as bools in the shape of `t`.
template <detail::Source A, Element U>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(A&& t, const std::vector<U>& values) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return isin(t, detail::line_of(values, t.device()));
}

/// Whether each element of `t` is in a braced list of `values`, as bools in the shape of `t`.
template <detail::Source A>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> isin(
    A&& t, std::initializer_list<detail::ElementOf<A>> values) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return isin(t, detail::line_of(values, t.device()));
}

}  // namespace weft::inline WEFT_ISA
