#pragma once

// The rolling median. Short windows are each sorted. Long ones, of w among n elements, take n log w
// steps: blocks of keys are sorted once, and the middle ranks of each window are then found among
// them.

#include <bit>
#include <cstdint>
#include <utility>

#include "weft/ops/create/ranges.hpp"
#include "weft/ops/order/quantile.hpp"
#include "weft/ops/shape/pad.hpp"
#include "weft/ops/signal/rolling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Finds each window's two middle keys by a wavelet matrix of each two neighbouring blocks. Each
/// round splits their ranks by one bit, keeping their order, and every window follows the half with
/// its middle.
template <class D, class K>
std::pair<Tensor<K, D>, Tensor<K, D>> by_default(primitive::MiddleKeys middle, const D& device,
                                                 const Tensor<K, D>& keys) {
  const std::int64_t window = middle.window;
  const std::int64_t length = 2 * window;
  const auto pairs = keys.unfold(1, length, window).reshape({-1, length});
  const auto order = argsort(pairs);
  const auto positions = arange<std::int64_t>(length, device).unsqueeze(0);
  auto ranks = scatter(empty_like(order), 1, order, positions);
  // The first half of a row seeks the lower middles, and the second half the upper ones.
  auto first = positions % window;
  auto last = first + window;
  auto wanted = (positions / window + (window - 1)) / 2;
  for (auto bit = std::bit_width(static_cast<std::uint64_t>(length - 1)); bit-- > 0;) {
    const auto is_high = cast<bool>(ranks & std::int64_t{1} << bit);
    const auto lows = pad(cumsum(!is_high, 1), {{0, 0}, {1, 0}});
    const auto moved = [&](const auto& high, const auto& at, const auto& lows_before) {
      return fuse([](auto up, auto i, auto low, auto all) { return where(up, all + i - low, low); },
                  high, at, lows_before, lows.narrow(1, length, 1));
    };
    const auto before_first = gather(lows, 1, first);
    const auto before_last = gather(lows, 1, last);
    const auto beyond = wanted - (before_last - before_first);
    const auto goes_high = beyond >= 0;
    wanted = where(goes_high, beyond, wanted);
    first = moved(goes_high, first, before_first);
    last = moved(goes_high, last, before_last);
    ranks =
        scatter(empty_like(ranks), 1, moved(is_high, positions, lows.narrow(1, 0, length)), ranks);
  }
  const auto middles = gather(pairs, 1, gather(order, 1, gather(ranks, 1, first)));
  const auto half = [&](std::int64_t start) {
    return middles.narrow(1, start, window).reshape({keys.size(0), -1}).narrow(1, 0, middle.count);
  };
  return {half(0), half(window)};
}

template <class R, class T, class D>
void write_medians(const char* op, const View<R, D>& out, const Tensor<T, D>& in,
                   std::int64_t window) {
  using K = SortKey<T>;
  constexpr std::int64_t longest_sorted = 64 / sizeof(K);
  if (window <= longest_sorted)
    return out.assign(quantile_of(op, in.unfold(1, window, 1), 0.5, -1, {}));
  const std::int64_t count = out.size(1);
  const auto lines = keys_of<Ties::kept>(op, in, 1, ascending).reshape({-1, in.size(1)});
  const std::int64_t padding = (ceil_div(count, window) + 1) * window - in.size(1);
  const auto [lows, highs] = run_primitive(primitive::MiddleKeys{window, count}, in.device(),
                                           pad(lines, {{0, 0}, {0, padding}}));
  // The largest key of a window shows whether it has a NaN, which sorts last.
  Tensor<K, D> largest = highs;
  if constexpr (FloatElement<T>) largest = rolling_max(lines, window);
  const Shape shape{out.size(0), out.size(2), count};
  fuse_into(
      out.transpose(),
      [](auto low, auto high, auto last) { return between_keys<T>(low, high, last, 0.5); },
      lows.reshape(shape), highs.reshape(shape), largest.reshape(shape));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The median of each `window` neighbours along `axis`, or NaN if one is, in the type of `mean`.
/// The axis shrinks by `window - 1`. Throws `IndexError` for a bad axis, and `ValueError` unless
/// the window is from 1 to its size.
template <detail::Source A>
[[nodiscard]] auto rolling_median(A&& t, detail::Amount window, detail::Axis axis = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_order<T>();
  constexpr const char* op = "rolling_median";
  if constexpr (detail::Inexact<T>) {
    if (detail::is_differentiated(t))
      return detail::recorded<detail::Like<A>>(op, detail::rule::RollingMedian{}, tensor_of(t),
                                               std::int64_t{window}, int{axis});
  }
  return detail::roll_in_tiles<detail::Fractional<T>>(
      op, tensor_of(t), window, axis, detail::tuning::sorted_element_cost,
      [&](const auto& out, const auto& in) { detail::write_medians(op, out, in, window); });
}

}  // namespace weft::inline WEFT_ISA
