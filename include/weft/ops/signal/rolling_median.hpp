#pragma once

// Short windows are each sorted. Long ones take n log w: both ways below sort blocks of keys once,
// and then find the middle ranks of each window among them.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/ops/create/ranges.hpp"
#include "weft/ops/order/quantile.hpp"
#include "weft/ops/shape/pad.hpp"
#include "weft/ops/signal/rolling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A block of keys as a sorted list, numbered by rank and closed by an `end` with the largest key.
/// A node that is taken out keeps its links, so nodes can be put back in the opposite order.
template <class K>
struct SortedBlock {
  struct Node {
    K key;
    std::int64_t previous;
    std::int64_t next;
  };

  /// `order` is the `argsort` of the keys.
  void fill(const K* keys, const std::int64_t* order) {
    for (std::int64_t rank = 0; rank < end; ++rank) {
      nodes[rank] = {keys[order[rank]], rank - 1, rank + 1};
      ranks[order[rank]] = rank;
    }
    nodes[0].previous = end;
    nodes[end] = {Limits<K>::max(), end - 1, 0};
  }

  void take_out(std::int64_t rank) {
    nodes[nodes[rank].previous].next = nodes[rank].next;
    nodes[nodes[rank].next].previous = nodes[rank].previous;
  }

  void put_back(std::int64_t rank) {
    nodes[nodes[rank].previous].next = rank;
    nodes[nodes[rank].next].previous = rank;
  }

  Node* nodes;
  /// The rank of each position.
  std::int64_t* ranks;
  std::int64_t end;
};

/// `a` or `b`, with no branch for a compiler to bet on.
template <class I>
WEFT_HOST_INLINE I picked(bool is_a, I a, I b) {
  return b ^ ((a ^ b) & -I{is_a});
}

/// Writes the two middle keys of `count` windows of a line, by Suomela's method. A window leaves
/// one block as it enters the next, and a cut through each of the two has the lower half before it.
template <class K>
void slide_median(SortedBlock<K> old, SortedBlock<K> fresh, const K* keys,
                  const std::int64_t* order, std::int64_t count, K* lows, K* highs) {
  const std::int64_t end = old.end;
  old.fill(keys, order);
  std::int64_t a = (end - 1) / 2;
  for (std::int64_t start = 0; start < count; start += end) {
    fresh.fill(keys + start + end, order + start + end);
    for (std::int64_t i = end; i-- > 0;) fresh.take_out(fresh.ranks[i]);
    std::int64_t b = end;
    for (std::int64_t i = 0, steps = std::min(end, count - start); i < steps; ++i) {
      const auto [at_a, at_b] = std::pair(old.nodes[a], fresh.nodes[b]);
      lows[start + i] = std::min(at_a.key, at_b.key);
      highs[start + i] = end % 2 == 1 ? lows[start + i]
                                      : std::min({std::max(at_a.key, at_b.key),
                                                  old.nodes[picked(a == end, a, at_a.next)].key,
                                                  fresh.nodes[picked(b == end, b, at_b.next)].key});

      // The old block gives up one key of the lower half, if it has any, and the new one none.
      const std::int64_t leaving = old.ranks[i];
      const bool was_low = leaving < a;
      old.take_out(leaving);
      const bool steps_back = !was_low & (at_a.previous != end);
      a = picked(steps_back, at_a.previous, picked(leaving == a, at_a.next, a));
      const std::int64_t entering = fresh.ranks[i];
      fresh.put_back(entering);
      b = picked(entering < b, fresh.nodes[b].previous, b);

      const bool lacks_one = was_low | steps_back;
      const bool takes_a = (a != end) & (old.nodes[a].key <= fresh.nodes[b].key);
      a = picked(lacks_one & takes_a, old.nodes[a].next, a);
      b = picked(lacks_one & !takes_a, fresh.nodes[b].next, b);
    }
    std::swap(old, fresh);
    a = b;
  }
}

/// The lower and the upper middle key of the first `count` windows of each row of `keys`, which are
/// whole blocks of a window, and one more than the windows start in.
template <class K>
std::pair<Tensor<K>, Tensor<K>> middle_keys(const Tensor<K>& keys, std::int64_t window,
                                            std::int64_t count) {
  const auto order = argsort(keys.reshape({-1, window}));
  std::pair middles{empty<K>({keys.size(0), count}), empty<K>({keys.size(0), count})};
  CachedVector<typename SortedBlock<K>::Node> nodes(static_cast<std::size_t>(2 * window + 2));
  CachedVector<std::int64_t> ranks(nodes.size());
  for (std::int64_t line = 0; line < keys.size(0); ++line) {
    slide_median<K>({nodes.data(), ranks.data(), window},
                    {nodes.data() + window + 1, ranks.data() + window, window},
                    keys.data() + line * keys.size(1), order.data() + line * keys.size(1), count,
                    Access::output(middles.first).data + line * count,
                    Access::output(middles.second).data + line * count);
  }
  return middles;
}

/// Likewise with no loop over elements, by a wavelet matrix of each two blocks. Each round splits
/// their ranks by one bit, keeping their order, and every window follows the half with its middle.
template <class K, class D>
  requires(!std::is_same_v<D, Cpu>)
std::pair<Tensor<K, D>, Tensor<K, D>> middle_keys(const Tensor<K, D>& keys, std::int64_t window,
                                                  std::int64_t count) {
  const std::int64_t length = 2 * window;
  const auto pairs = keys.unfold(1, length, window).reshape({-1, length});
  const auto order = argsort(pairs);
  const auto positions = arange<std::int64_t>(length, keys.device()).unsqueeze(0);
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
    return middles.narrow(1, start, window).reshape({keys.size(0), -1}).narrow(1, 0, count);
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
  const auto [lows, highs] = middle_keys(pad(lines, {{0, 0}, {0, padding}}), window, count);
  // The largest key of a window tells of a NaN.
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

/// The `median` of each `window` neighbours along an axis, or NaN if they have one.
template <detail::Source A>
[[nodiscard]] auto rolling_median(A&& t, detail::Amount window, detail::Axis axis = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(t);
  detail::require_order<T>();
  constexpr const char* op = "rolling_median";
  return detail::rolled<detail::Fractional<T>>(
      op, tensor_of(t), window, axis, detail::tuning::sorted_element_cost,
      [&](const auto& out, const auto& in) { detail::write_medians(op, out, in, window); });
}

}  // namespace weft::inline WEFT_ISA
