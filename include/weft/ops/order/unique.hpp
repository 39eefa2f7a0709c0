#pragma once

// The distinct values of a tensor, and how often each occurs. All NaNs count as one value.

#include <cstdint>

#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/primitives/order.hpp"

namespace weft {

/// The result of `unique_all`.
template <Element T, Device D = Cpu>
struct Unique {
  /// The distinct values, in ascending order.
  Tensor<T, D> values;
  /// For each element of the input, and in its shape, the index of its value.
  Tensor<std::int64_t, D> inverse;
  /// How often each of the `values` occurs.
  Tensor<std::int64_t, D> counts;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// Where in a sorted line a new value starts.
template <class T, class D>
Tensor<bool, D> starts_of_runs(const Tensor<T, D>& sorted) {
  auto starts = ones<bool>(sorted.shape(), sorted.device());
  if (const std::int64_t pairs = sorted.size() - 1; pairs > 0) {
    fuse_into(
        starts.mutable_view().narrow(0, 1, pairs),
        [](auto earlier, auto later) { return (earlier != later) & !isnan(earlier); },
        sorted.narrow(0, 0, pairs), sorted.narrow(0, 1, pairs));
  }
  return starts;
}

template <class D, class T>
Tensor<T, D> by_default(primitive::Distinct /*distinct*/, const D& /*device*/,
                        const Tensor<T, D>& flat) {
  const auto sorted = sort(flat);
  return mask_select(sorted, starts_of_runs(sorted));
}

template <class D, class T>
Unique<T, D> by_default(primitive::DistinctAndCounts /*distinct*/, const D& device,
                        const Tensor<T, D>& flat) {
  const auto order = argsort(flat);
  const auto sorted = gather(flat, 0, order);
  const auto starts = starts_of_runs(sorted);
  const auto bounds =
      cat({argwhere(starts).squeeze(1), full<std::int64_t>({1}, flat.size(), device)});
  return {mask_select(sorted, starts), scatter(empty_like(order), 0, order, cumsum(starts) - 1),
          diff(bounds)};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The distinct values of `t` in ascending order, as a 1-D tensor of its type. All NaNs count as
/// one value.
template <detail::Source A>
[[nodiscard]] detail::Like<A> unique(A&& t) {
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  const detail::OpScope<D> scope("unique");
  return detail::run_primitive(detail::primitive::Distinct{}, t.device(),
                               detail::distinct(tensor_of(t)).flatten());
}

/// The 1-D distinct `values` of `t`, the `inverse` in its shape that says which of them each
/// element is, and the `counts` of each. The last two are `int64_t`.
template <detail::Source A>
[[nodiscard]] Unique<detail::ElementOf<A>, detail::DeviceOf<A>> unique_all(A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  const detail::OpScope<detail::DeviceOf<A>> scope("unique_all", detail::BadIndex::ignored);
  auto result = detail::run_primitive(detail::primitive::DistinctAndCounts{}, t.device(),
                                      tensor_of(t).flatten());
  result.inverse = result.inverse.reshape(t.shape());
  return result;
}

}  // namespace weft::inline WEFT_ISA
