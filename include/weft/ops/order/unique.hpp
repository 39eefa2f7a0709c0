#pragma once

// The distinct values of a tensor, and how often each occurs. All NaNs count as one value.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/join.hpp"

namespace weft {

/// The result of `unique_all`.
template <Element T, Device D = Cpu>
struct Unique {
  /// In ascending order.
  Tensor<T, D> values;
  /// For each element of the input, and in its shape, the index of its value.
  Tensor<std::int64_t, D> inverse;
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

template <class T, class D>
Unique<T, D> unique_by_sorting(const Tensor<T, D>& flat) {
  const auto order = argsort(flat);
  const auto sorted = gather(flat, 0, order);
  const auto starts = starts_of_runs(sorted);
  const auto bounds =
      cat({argwhere(starts).squeeze(1), full<std::int64_t>({1}, flat.size(), flat.device())});
  return {mask_select(sorted, starts), scatter(empty_like(order), 0, order, cumsum(starts) - 1),
          diff(bounds)};
}

/// Only the distinct keys are turned back into values.
template <class T, HasShortcuts D>
Tensor<T, D> unique_by_keys(const Tensor<T, D>& flat) {
  if (flat.size() == 0) return flat.clone();
  const auto keys = keys_of<Ties::merged>("unique", flat, 0, ascending);
  const auto found = empty_like(keys);
  const std::int64_t count = Shortcuts<D>::distinct_keys(flat.device(), Access::output(found).data,
                                                         Access::output(keys).data, keys.size());
  // A merged key below zero is one more than a kept one.
  const auto value_of = [](auto key) {
    if constexpr (FloatElement<T>)
      return from_key<T>(where(key < 0, key - 1, key));
    else
      return from_key<T>(key);
  };
  return fuse(value_of, found.view().narrow(0, 0, count));
}

/// A short list with each bit pattern of a tensor, in the order in which they first come. It may
/// hold one more than once, and has gaps whose count is 0.
template <class T>
struct Tallied {
  Tensor<T> values;
  Tensor<std::int64_t> counts;
};

/// It is empty if sorting is quicker. `places`, if given, gets each element's place in the list.
template <class T>
std::optional<Tallied<T>> tallied(const Tensor<T>& flat, std::int32_t* places) {
  if (flat.size() < tuning::fewest_tallied) return {};
  using Word = Unsigned<sizeof(T)>;
  const std::int64_t pieces = threads_for(work_of(flat.size(), 1));
  const Shape shape{pieces, std::min(flat.size() / pieces / 4, tuning::most_tallied)};
  const Tallied<T> list{empty<T>(shape), empty<std::int64_t>(shape)};
  if (!tally_kernel(Access::output(Access::reinterpret<Word>(list.values)),
                    Access::output(list.counts).data, places,
                    Access::input_as<Word>(flat.contiguous()))) {
    return {};
  }
  return Tallied<T>{list.values.flatten(), list.counts.flatten()};
}

template <class T>
Unique<T> unique_by_tally(const Tensor<T>& flat) {
  const auto places = empty<std::int32_t>(flat.shape());
  const auto list = tallied(flat, Access::output(places).data);
  if (!list) return unique_by_sorting(flat);
  const auto used = argwhere(list->counts).squeeze(1);
  const auto [values, ranks, repeats] = unique_by_sorting(gather(list->values, 0, used));
  return {values, gather(scatter(empty_like(list->counts), 0, used, ranks), 0, places),
          scatter_add(zeros_like(repeats), 0, ranks, gather(list->counts, 0, used))};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The distinct values, in ascending order.
template <detail::Source A>
[[nodiscard]] detail::Like<A> unique(A&& t) {
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(t);
  const detail::OpScope<D> scope("unique");
  auto flat = detail::distinct(tensor_of(t)).flatten();
  if constexpr (std::is_same_v<D, Cpu>) {
    if (const auto list = detail::tallied(flat, nullptr))
      flat = mask_select(list->values, list->counts > 0);
  }
  if constexpr (detail::HasShortcuts<D>) {
    return detail::unique_by_keys(flat);
  } else {
    const auto sorted = sort(flat);
    return mask_select(sorted, detail::starts_of_runs(sorted));
  }
}

/// The distinct values, which of them each element is, and how many of each there are.
template <detail::Source A>
[[nodiscard]] Unique<detail::ElementOf<A>, detail::DeviceOf<A>> unique_all(A&& t) {
  const detail::LetGoOnReturn<A> operands(t);
  const detail::OpScope<detail::DeviceOf<A>> scope("unique_all", detail::BadIndex::ignored);
  Unique<detail::ElementOf<A>, detail::DeviceOf<A>> result = [&] {
    if constexpr (std::is_same_v<detail::DeviceOf<A>, Cpu>) {
      return detail::unique_by_tally(tensor_of(t).flatten());
    } else {
      return detail::unique_by_sorting(tensor_of(t).flatten());
    }
  }();
  result.inverse = result.inverse.reshape(t.shape());
  return result;
}

}  // namespace weft::inline WEFT_ISA
