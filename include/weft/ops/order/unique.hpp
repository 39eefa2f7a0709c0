#pragma once

// The distinct values of a tensor, and how often each occurs. All NaNs count as one value.

#include <algorithm>
#include <cstdint>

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

template <class R, class I, class D, Value Weights>
Tensor<R, D> binned(const Tensor<I, D>& t, const Weights& weights, std::int64_t least_bins) {
  require_element<Takes::integers, I>();
  if (t.rank() != 1) fail<ShapeError>("bincount: shape {} does not have one axis", t.shape());
  if (least_bins < 0) fail<ValueError>("bincount: the length {} is negative", least_bins);
  std::int64_t bins = least_bins;
  if (t.size() > 0) {
    if (const I least = (min)(t).item(); std::cmp_less(least, 0)) {
      fail<ValueError>("bincount: the value {} is negative", least);
    }
    const std::int64_t largest = Extent((max)(t).item());
    bins = std::max(bins, std::min(largest, Limits<std::int64_t>::max() - 1) + 1);
  }
  // With few bins, pieces of the input fill bins of their own, which threads can do side by side.
  // The pieces do not depend on the threads, so neither does the order of a float sum.
  constexpr std::int64_t most_pieces = 64;
  constexpr std::int64_t elements_per_bin = 16;
  const std::int64_t pieces = std::clamp<std::int64_t>(
      t.size() / elements_per_bin / std::max<std::int64_t>(bins, 1), 1, most_pieces);
  const std::int64_t length = t.size() / pieces;
  const auto add = [&](Tensor<R, D>& totals, auto part_of) {
    const auto index = part_of(t);
    if constexpr (Scalar<Weights>) {
      totals = scatter_add(std::move(totals), -1, index, weights);
    } else if constexpr (std::is_same_v<ElementOf<Weights>, R>) {
      totals = scatter_add(std::move(totals), -1, index, part_of(weights));
    } else {
      const std::int64_t step = ceil_div(slab_elements<D>, pieces);
      for (std::int64_t start = 0; start < index.size(-1); start += step) {
        const std::int64_t count = std::min(step, index.size(-1) - start);
        totals = scatter_add(std::move(totals), -1, index.narrow(-1, start, count),
                             cast<R>(part_of(weights).narrow(-1, start, count)));
      }
    }
  };
  auto totals = filled("bincount", {bins}, R{0}, t.device());
  const std::int64_t done = pieces > 1 ? pieces * length : 0;
  if (pieces > 1) {
    totals = totals.expand({pieces, bins});
    add(totals, [&](const auto& line) {
      return line.narrow(0, 0, done).reshape({pieces, length});
    });
    totals = sum(totals, 0);
  }
  add(totals, [&](const auto& line) { return line.narrow(0, done, t.size() - done); });
  return totals;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The distinct values, in ascending order.
template <class T, class D>
[[nodiscard]] Tensor<T, D> unique(const Tensor<T, D>& t) {
  const auto sorted = sort(detail::distinct(t).flatten());
  return mask_select(sorted, detail::starts_of_runs(sorted));
}

/// The distinct values, which of them each element is, and how many of each there are.
template <class T, class D>
[[nodiscard]] Unique<T, D> unique_all(const Tensor<T, D>& t) {
  const auto flat = t.flatten();
  const auto order = argsort(flat);
  const auto sorted = gather(flat, 0, order);
  const auto starts = detail::starts_of_runs(sorted);
  const auto bounds =
      cat({argwhere(starts).squeeze(1), full<std::int64_t>({1}, t.size(), t.device())});
  return {mask_select(sorted, starts),
          scatter(empty_like(order), 0, order, cumsum(starts) - 1).reshape(t.shape()),
          diff(bounds)};
}

/// How often each of 0, 1, 2 and so on occurs in a 1-D tensor, in at least `min_length` bins.
template <class I, class D>
[[nodiscard]] Tensor<std::int64_t, D> bincount(const Tensor<I, D>& t,
                                               detail::Amount min_length = 0) {
  return detail::binned<std::int64_t>(t, 1, min_length);
}

/// Likewise, but the sums of the elements' `weights`, in double.
template <class I, class W, class D>
[[nodiscard]] Tensor<double, D> bincount(const Tensor<I, D>& t, const Tensor<W, D>& weights,
                                         detail::Amount min_length = 0) {
  if (weights.shape() != t.shape()) {
    detail::fail<ShapeError>("bincount: the weights have shape {}, but {} is needed",
                             weights.shape(), t.shape());
  }
  return detail::binned<double>(t, weights, min_length);
}

}  // namespace weft::inline WEFT_ISA
