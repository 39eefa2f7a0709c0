#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/primitives/order.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class R, class D, class I, class W>
std::optional<Tensor<R, D>> by_default(const primitive::SumInBins<R>& binning, const D& device,
                                       const Tensor<I, D>& index, const Tensor<W, D>& weights) {
  const std::int64_t bins = binning.bins;
  // The elements are cut into pieces with bins of their own, which can be filled in parallel. The
  // pieces do not depend on the threads, so neither does the order of a float sum.
  constexpr std::int64_t shortest_piece = 8192;
  const std::int64_t per_bin = index.size() / bins;
  // Each piece costs a set of bins, which the first few pieces repay with fewer elements than later
  // ones.
  const std::int64_t wanted = std::min(
      std::max(std::min<std::int64_t>(per_bin / 8, 8), std::min<std::int64_t>(per_bin / 32, 64)),
      index.size() / shortest_piece);
  const auto pieces = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(binning.uses_pieces && wanted > 0 ? wanted : 1)));
  const auto add = [&](const Tensor<R, D>& totals, std::int64_t first, std::int64_t count) {
    const Shape shape{totals.size(0), count / totals.size(0)};
    const auto where = index.narrow(0, first, count).reshape(shape);
    const auto what = weights.narrow(0, first, count).reshape(shape);
    const auto scatter = [&](const Tensor<I, D>& at, const Tensor<R, D>& values) {
      return run_primitive(primitive::Scatter<Add>{1, at.shape()}, device, Access::output(totals),
                           Access::input(at), Access::input(values));
    };
    if constexpr (std::is_same_v<W, R>) {
      return scatter(where, what);
    } else {
      const std::int64_t step = ceil_div(slab_elements<D>, shape[0]);
      for (std::int64_t start = 0; start < shape[1]; start += step) {
        const std::int64_t length = std::min(step, shape[1] - start);
        if (!scatter(where.narrow(1, start, length), cast<R>(what.narrow(1, start, length))))
          return false;
      }
      return true;
    }
  };
  auto totals = filled("bincount", {pieces, bins}, R{0}, device);
  const std::int64_t rest = index.size() % pieces;
  if (!add(totals, 0, index.size() - rest)) return {};
  if (pieces > 1) totals = sum(totals, 0, keepdims);
  if (rest > 0 && !add(totals, index.size() - rest, rest)) return {};
  return std::move(totals).squeeze(0);
}

template <class R, class I, class W, class D>
Tensor<R, D> weighted_bincount(const Tensor<I, D>& t, const Tensor<W, D>& weights,
                               std::int64_t least_bins) {
  require_element<Takes::integers, I>();
  common_device("bincount", t, weights);
  if (t.rank() != 1) fail<ShapeError>("bincount: shape {} does not have one axis", t.shape());
  if (least_bins < 0) fail<ValueError>("bincount: the length {} is negative", least_bins);
  if (t.size() == 0) return filled("bincount", {least_bins}, R{0}, t.device());
  const OpScope<D> scope("bincount", BadIndex::awaited);
  // Without its sign, a negative value is larger than any other.
  const auto index = Access::reinterpret<Unsigned<sizeof(I)>>(t);
  const auto sums_in = [&](std::int64_t bins) {
    return run_primitive(primitive::SumInBins<R>{bins}, t.device(), index, weights);
  };
  // Bins that are asked for are usually enough, which spares a search for the largest value.
  if (least_bins > 0 && std::cmp_less_equal(least_bins - 1, Limits<I>::max())) {
    if (auto sums = sums_in(least_bins)) return *std::move(sums);
  }
  const auto largest = (max)(index).item();
  if (std::cmp_greater(largest, Limits<I>::max())) {
    fail<ValueError>("bincount: the value {} is negative", (min)(t).item());
  }
  const std::int64_t bins =
      std::min<std::int64_t>(Extent(largest), Limits<std::int64_t>::max() - 1) + 1;
  require_valid_shape("bincount", {std::max(bins, least_bins)}, sizeof(R));
  return sums_in(std::max(bins, least_bins)).value();
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// How often each of 0, 1, 2 and so on occurs in `t`, as a 1-D tensor of at least `min_length`
/// `int64_t`. Throws `ShapeError` unless `t` is 1-D, and `ValueError` for a negative value or
/// length.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> bincount(A&& t,
                                                                 detail::Amount min_length = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::weighted_bincount<std::int64_t>(
      tensor_of(t), ones<std::int64_t>({}, t.device()).expand(t.shape()), min_length);
}

/// The sum of the `weights` at each of 0, 1, 2 and so on in `t`, as a 1-D tensor of at least
/// `min_length` doubles. Throws `ShapeError` unless both are 1-D and of one size, and `ValueError`
/// for a negative value or length.
template <detail::Source A, detail::Source B>
[[nodiscard]] Tensor<double, detail::DeviceOf<A>> bincount(A&& t, B&& weights,
                                                           detail::Amount min_length = 0) {
  const detail::LetGoOnReturn<A, B> operands(__func__, t, weights);
  if (weights.shape() != t.shape()) {
    detail::fail<ShapeError>("bincount: the weights have shape {}, but {} is needed",
                             weights.shape(), t.shape());
  }
  if constexpr (detail::Inexact<detail::ElementOf<B>>) {
    if (detail::is_differentiated(weights))
      return detail::recorded<Tensor<double, detail::DeviceOf<A>>>(
          "bincount", detail::rule::Bincount{}, tensor_of(t), tensor_of(weights),
          std::int64_t{min_length});
  }
  return detail::weighted_bincount<double>(tensor_of(t), tensor_of(weights), min_length);
}

}  // namespace weft::inline WEFT_ISA
