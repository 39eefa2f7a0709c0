#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "weft/ops/elementwise/wide_integers.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/order.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Linear interpolation from `a` to `b` by a `weight`, which is a number or is traced. It steps
/// from the nearer end, so that it is exact at both. Half way, or where their distance is not
/// finite, it is their weighted sum instead.
template <Traced A, Traced B, class Weight>
auto between(const A& a, const B& b, const Weight& weight) {
  using std::floor;
  const auto blend = a * (1 - weight) + b * weight;
  const auto step = where(as_traced(weight < 0.5), a, b) + (b - a) * (weight - floor(2 * weight));
  return where(a == b, a, where(isfinite(b - a) & (weight != 0.5), step, blend));
}

/// `between` the elements that two keys stand for, or NaN if the line's largest key, `last`, stands
/// for NaN.
template <class T, Traced Low, Traced High, Traced Last, class Weight>
auto between_keys(const Low& low, const High& high, [[maybe_unused]] const Last& last,
                  const Weight& weight) {
  const auto a = in_two_doubles(from_key<T>(low));
  const auto b = in_two_doubles(from_key<T>(high));
  const auto value = between(a.first, b.first, weight);
  if constexpr (WideInteger<T>) {
    return value + between(a.second, b.second, weight);
  } else {
    const auto end = cast<double>(from_key<T>(last));
    return cast<Fractional<T>>(where(isnan(end), end, value));
  }
}

inline void require_quantile(const char* op, double q) {
  if (!is_within(q, 0, 1)) fail<ValueError>("{}: q is {}, but must be from 0 to 1", op, q);
}

/// A matrix with a row of keys for each result of a reduction.
template <class T, class D>
Tensor<SortKey<T>, D> keys_by_line(const ReductionShapes& over, const Tensor<T, D>& source) {
  Placement lines;
  for (const bool goes_last : {false, true}) {
    for (int axis = 0; axis < source.rank(); ++axis) {
      if (over.axes.contains(axis) == goes_last) lines.copy_axes(source.layout(), axis, axis + 1);
    }
  }
  auto keys = evaluate<SortKey<T>>(over.op, formula_of<T>(ToKey<Ties::kept>{}),
                                   Access::rearranged(source, lines));
  const std::int64_t length = over.axes.count(source.shape());
  Access::set_shape(keys, {source.size() / length, length});
  return keys;
}

template <class T, class D>
Tensor<Fractional<T>, D> quantile_of(const char* op, const Tensor<T, D>& t, double q,
                                     const Axes& axes, std::optional<KeepDims> keep) {
  require_order<T>();
  require_quantile(op, q);
  if constexpr (Inexact<T>) {
    if (is_differentiated(t)) return recorded<Tensor<T, D>>(op, rule::Quantile{}, t, q, axes, keep);
  }
  const ReductionShapes over(op, t.shape(), axes, keep);
  if (t.size() == 0) return filled(op, over.result_shape, nan_of<Fractional<T>>, t.device());

  // Of a broadcast, each line is sorted once, and each of its elements stands for several.
  const Tensor<T, D> source = distinct(t);
  const auto keys = keys_by_line(over, source);
  const std::int64_t length = keys.size(1);
  const double place = q * static_cast<double>(over.count - 1);
  const double weight = place - std::floor(place);
  const auto rank_of = [&](double whole) {
    return std::min(static_cast<std::int64_t>(whole) / (over.count / length), length - 1);
  };
  const std::int64_t below = rank_of(std::floor(place));
  const std::int64_t above = rank_of(std::ceil(place));
  // NaN sorts last, so the largest key shows whether there is one. A short line is sorted whole
  // anyway.
  const bool is_short = length <= tuning::longest_side_by_side;
  const auto largest = is_short ? keys.narrow(1, length - 1, 1) : (max)(keys, 1, keepdims);
  run_primitive(primitive::Sort{below, is_short ? length : above + 1}, t.device(),
                Access::output(keys));
  const auto interpolate = [weight](auto low, auto high, auto last) {
    return between_keys<T>(low, high, last, weight);
  };
  auto result = fused(op, interpolate, keys.narrow(1, below, 1), keys.narrow(1, above, 1), largest);
  if (result.size() < over.kept.size()) {
    Access::set_shape(result, over.axes.collapse(source.shape()));
    result = result.expand(over.kept.shape()).clone();
  }
  Access::set_shape(result, over.result_shape);
  return result;
}

template <class D, class K, class Ranks, class Use>
void by_default(primitive::SelectRanks /*select*/, const D& device, const Tensor<K, D>& keys,
                const Ranks& least, const Ranks& /*largest*/, const Use& use) {
  run_primitive(primitive::Sort{0, keys.size(1)}, device, Access::output(keys));
  use(0, least.size(1));
}

/// Writes the quantiles of each row of `keys` to a row of `out`. Each key stands for `repeats`
/// elements, and of each row only the least `counts` are ranked.
template <class T, class R, class K, class D>
void write_quantiles(const View<R, D>& out, const Tensor<K, D>& keys,
                     const Tensor<std::int64_t, D>& counts, const Tensor<double, D>& shares,
                     std::int64_t repeats, Nans nans) {
  const auto place = [repeats](auto q, auto count) {
    return q * cast<double>(maximum(count * repeats - 1, 0));
  };
  const auto places = fuse(place, shares, counts);
  const auto rank_of = [&](const auto& whole) {
    return minimum(cast<std::int64_t>(whole / static_cast<double>(repeats)), keys.size(1) - 1);
  };
  const auto below = fuse([&](auto p) { return rank_of(floor(p)); }, places);
  const auto above = fuse([&](auto p) { return rank_of(ceil(p)); }, places);
  const auto weights = fuse([](auto p) { return p - floor(p); }, places);
  // The largest key shows whether there is a NaN. If NaNs are skipped, a chosen key is NaN only if
  // all are, so that key serves instead.
  const auto largest = nans == Nans::skipped ? Tensor<K, D>() : (max)(keys, 1, keepdims);
  const auto write = [&](std::int64_t first, std::int64_t count) {
    const auto part = [&](const auto& whole) { return whole.narrow(1, first, count); };
    const auto lows = gather(keys, 1, part(below));
    fuse_into(
        part(out),
        [](auto low, auto high, auto last, auto w) { return between_keys<T>(low, high, last, w); },
        lows, gather(keys, 1, part(above)), nans == Nans::skipped ? lows : largest, part(weights));
  };
  run_primitive(primitive::SelectRanks{}, keys.device(), keys, below, above, write);
}

/// Several quantiles, or any that skip NaN. The axes of `q` come first in the result.
template <class T, class D>
Tensor<Fractional<T>, D> quantiles_of(const char* op, const Tensor<T, D>& t,
                                      const Tensor<double, HostOf<D>>& q, const Axes& axes,
                                      std::optional<KeepDims> keep, Nans nans) {
  using R = Fractional<T>;
  require_order<T>();
  if constexpr (Inexact<T>) {
    if (is_differentiated(t))
      return recorded<Tensor<T, D>>(op, rule::Quantile{}, t, q, axes, keep, nans);
  }
  for (const double share : q) require_quantile(op, share);
  const OpScope<D> scope(op, BadIndex::ignored);
  const ReductionShapes over(op, t.shape(), axes, keep);
  Shape shape = q.shape();
  for (const std::int64_t size : over.result_shape) shape.push_back(size);
  if (t.size() == 0 || q.empty()) return filled(op, shape, nan_of<R>, t.device());

  const Tensor<T, D> source = distinct(t, over.axes);
  const auto keys = keys_by_line(over, source);
  auto counts = full<std::int64_t>({1, 1}, keys.size(1), t.device());
  if constexpr (FloatElement<T>) {
    const SortKey<T> infinite = infinity_bits<Computed<T>>;
    if (nans == Nans::skipped)
      counts = fuse_count(
          1, keepdims, [infinite](auto key) { return key <= infinite; }, keys);
  }
  auto result = Access::allocate<R>(op, shape, t.device());
  const Layout by_line({keys.size(0), q.size()}, {1, keys.size(0)});
  write_quantiles<T>(make_view(Access::output(result).data, by_line, t.device()), keys, counts,
                     q.flatten().to(t.device()), over.count / keys.size(1), nans);
  return result;
}

/// The `q` of several quantiles: a braced list, a `std::vector`, or a tensor or view of floats.
template <class Host>
struct QuantileList {
  QuantileList(std::initializer_list<double> given) : values(line_of(given, Host{})) {}
  template <std::floating_point Q>
  QuantileList(const std::vector<Q>& given) : QuantileList(line_of(given, Host{})) {}
  template <Source A>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  QuantileList(A&& given) : values(cast<double>(std::forward<A>(given)).to(Host{})) {
    require_element<Takes::floats, ElementOf<A>>();
    require_constant("quantile", values);
  }

  Tensor<double, Host> values;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The value that a share `q` of the elements lie below, by linear interpolation, with the type and
/// shape of `mean`. It is NaN if an element is, or if there are none. Throws `IndexError` for a bad
/// axis, and `ValueError` unless `q` is from 0 to 1.
template <detail::Source A>
[[nodiscard]] auto quantile(A&& t, double q, const Axes& axes = Axes::all(),
                            std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantile_of("quantile", tensor_of(t), q, axes, keep);
}

/// Several quantiles at once, in the type of `mean` and with the axes of `q` before those of
/// `mean`. One number in braces is still a scalar. Throws `IndexError` for a bad axis, and
/// `ValueError` unless each `q` is from 0 to 1.
template <detail::Source A>
[[nodiscard]] auto quantile(A&& t,
                            const detail::QuantileList<detail::HostOf<detail::DeviceOf<A>>>& q,
                            const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantiles_of("quantile", tensor_of(t), q.values, axes, keep,
                              detail::Nans::passed_on);
}

/// The middle element in order, or the mean of the middle two, with the type and shape of `mean`.
/// The median is NaN if an element is, or if there are none. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto median(A&& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantile_of("median", tensor_of(t), 0.5, axes, keep);
}

/// `quantile` of the elements that are not NaN, or NaN if there are none, with the type and shape
/// of `mean`. Throws `IndexError` for a bad axis, and `ValueError` unless `q` is from 0 to 1.
template <detail::Source A>
[[nodiscard]] auto nanquantile(A&& t, double q, const Axes& axes = Axes::all(),
                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantiles_of("nanquantile", tensor_of(t),
                              full<double>({}, q, detail::HostOf<detail::DeviceOf<A>>{}), axes,
                              keep, detail::Nans::skipped);
}

/// Several quantiles of the elements that are not NaN, in the type of `mean` and with the axes of
/// `q` before those of `mean`. Throws `IndexError` for a bad axis, and `ValueError` unless each `q`
/// is from 0 to 1.
template <detail::Source A>
[[nodiscard]] auto nanquantile(A&& t,
                               const detail::QuantileList<detail::HostOf<detail::DeviceOf<A>>>& q,
                               const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantiles_of("nanquantile", tensor_of(t), q.values, axes, keep,
                              detail::Nans::skipped);
}

/// `median` of the elements that are not NaN, or NaN if there are none, with the type and shape of
/// `mean`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto nanmedian(A&& t, const Axes& axes = Axes::all(),
                             std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::quantiles_of("nanmedian", tensor_of(t),
                              full<double>({}, 0.5, detail::HostOf<detail::DeviceOf<A>>{}), axes,
                              keep, detail::Nans::skipped);
}

}  // namespace weft::inline WEFT_ISA
