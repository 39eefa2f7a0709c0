#pragma once

// On the CPU, hash tables first shorten a tensor with few distinct values to a list of them.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "weft/ops/order/unique.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Each bit pattern of a tensor with its count, in order of first appearance. Each thread lists its
/// own piece, so a pattern may appear more than once, and there are gaps whose count is 0.
template <class T>
struct ValueCounts {
  Tensor<T> values;
  Tensor<std::int64_t> counts;
};

/// Counts the values in hash tables, or returns nothing if sorting is quicker. `places`, unless
/// null, gets each element's place in the list.
template <class T>
std::optional<ValueCounts<T>> try_tally(const Tensor<T>& flat, std::int32_t* places) {
  if (flat.size() < tuning::fewest_tallied) return {};
  using Word = Unsigned<sizeof(T)>;
  const std::int64_t pieces = threads_for(work_of(flat.size(), 1));
  const Shape shape{pieces, std::min(flat.size() / pieces / 4, tuning::most_tallied)};
  const ValueCounts<T> list{empty<T>(shape), empty<std::int64_t>(shape)};
  if (!tally_kernel(Access::output(Access::reinterpret<Word>(list.values)),
                    Access::output(list.counts).data, places,
                    Access::input_as<Word>(flat.contiguous()))) {
    return {};
  }
  return ValueCounts<T>{list.values.flatten(), list.counts.flatten()};
}

template <>
struct Kernel<primitive::Distinct, Cpu> {
  template <class T>
  static Tensor<T> run(primitive::Distinct distinct, Cpu device, const Tensor<T>& flat) {
    const auto list = try_tally(flat, nullptr);
    return by_default(distinct, device, list ? mask_select(list->values, list->counts > 0) : flat);
  }
};

template <>
struct Kernel<primitive::DistinctAndCounts, Cpu> {
  template <class T, class D>
  static Unique<T> run(primitive::DistinctAndCounts distinct, const D& device,
                       const Tensor<T>& flat) {
    const auto places = empty<std::int32_t>(flat.shape(), device);
    const auto list = try_tally(flat, Access::output(places).data);
    if (!list) return by_default(distinct, device, flat);
    const auto used = argwhere(list->counts).squeeze(1);
    const auto [values, ranks, repeats] =
        by_default(distinct, device, gather(list->values, 0, used));
    return {values, gather(scatter(empty_like(list->counts), 0, used, ranks), 0, places),
            scatter_add(zeros_like(repeats), 0, ranks, gather(list->counts, 0, used))};
  }
};

}  // namespace weft::detail::inline WEFT_ISA
