#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>

#include "weft/cpu/kernels/network.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Some keys, and beside each the position that it came from.
template <class K>
struct KeyArrays {
  K* keys;
  K* positions;
};

/// A stable quicksort of one line of signed keys, whose partitions compress whole vectors. Parts
/// that hold no wanted rank are skipped, so it also serves as quickselect.
template <class K, bool MovesPositions>
class Quicksort {
  static constexpr int lanes = register_lanes<K>;
  static constexpr int most_ranked =
      std::min(lanes * tuning::ranked_registers, tuning::most_ranked_keys);

 public:
  /// `spare` is as long as `line`. The ranks from `first` up to `last` are wanted.
  Quicksort(KeyArrays<K> line, KeyArrays<K> spare, std::int64_t first, std::int64_t last)
      : line_(line), spare_(spare), first_wanted_(first), last_wanted_(last) {}

  void run(std::int64_t count) const {
    const auto splits_left =
        2 * static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
    const Segment whole{0, count, Limits<K>::min(), Limits<K>::max(), splits_left};
    const std::int64_t work = work_of(count, tuning::sorted_element_cost);
    if (threads_for(work) > 1) return sort_in_parallel(whole, work);
    sort(whole);
  }

 private:
  /// Part of the line, with bounds on its keys.
  struct Segment {
    [[nodiscard]] std::int64_t size() const { return last - first; }

    std::int64_t first;
    std::int64_t last;
    K low;
    K high;
    /// How many more splits may use a sampled pivot. After that the input is taken to be
    /// adversarial.
    int splits_left;
  };

  [[nodiscard]] bool needs_work(const Segment& s) const {
    return s.size() > 1 && s.low < s.high && s.first < last_wanted_ && s.last > first_wanted_;
  }

  /// Splits level by level, until there are segments for all the threads.
  WEFT_NOINLINE void sort_in_parallel(const Segment& whole, std::int64_t work) const {
    std::array<Segment, most_threads> all{whole};
    Segment* const segments = all.data();
    const auto enough =
        std::min<std::int64_t>(threads_for(work) * tuning::pieces_per_share, most_threads);
    std::int64_t count = 1;
    for (; count < enough; count *= 2) {
      parallel_for(count, work, [&](std::int64_t i, std::int64_t last) {
        for (; i < last; ++i) {
          if (needs_work(segments[i])) segments[count + i] = split(segments[i]);
        }
      });
    }
    parallel_for(count, work, [&](std::int64_t i, std::int64_t last) {
      for (; i < last; ++i) sort(segments[i]);
    });
  }

  /// Sorts a segment on this thread. `splits_left` and the bits of a key bound the recursion.
  void sort(Segment s) const {
    while (needs_work(s)) {
      if constexpr (MovesPositions) {
        if (s.size() <= most_ranked / 2) return rank<most_ranked / 2>(s);
        if (s.size() <= most_ranked) return rank<most_ranked>(s);
      } else if (s.size() <= most_network_keys<K>) {
        return sort_in_registers(line_.keys + s.first, s.size());
      }
      const Segment upper = split(s);
      sort(s);
      s = upper;
    }
  }

  /// A pivot that is at least `low` and below `high`: a median of samples, or when those have
  /// failed the midpoint of the bounds, which ends the sort on any input.
  [[nodiscard]] K pivot_of(const Segment& s) const {
    if (s.splits_left <= 0) return std::midpoint(s.low, s.high);
    const auto median = [](K a, K b, K c) {
      return std::max(std::min(a, b), std::min(std::max(a, b), c));
    };
    const auto sample = [&](const K* middle, std::int64_t gap) {
      return median(middle[-gap], *middle, middle[gap]);
    };
    const K* const middle = line_.keys + s.first + s.size() / 2;
    const std::int64_t third = s.size() / 3;
    const K pivot = s.size() < tuning::keys_for_nine_samples
                        ? sample(middle, third)
                        : median(sample(middle - third, third / 3), sample(middle, third / 3),
                                 sample(middle + third, third / 3));
    return std::min<K>(pivot, s.high - 1);
  }

  /// Sends a vector's elements to the two sides of a partition. The upper side goes first, since
  /// the lower one may be written over the source.
  WEFT_HOST_INLINE static void partition_pack(const K* from, std::uint64_t is_upper, K* lower,
                                              K* upper) {
    using Packer = Compressor<sizeof(K)>;
    auto* low = reinterpret_cast<std::byte*>(lower);
    auto* high = reinterpret_cast<std::byte*>(upper);
    WEFT_UNROLL
    for (std::size_t i = 0; i < lanes; i += Packer::group) {
      const auto* group = reinterpret_cast<const std::byte*>(from + i);
      high = Packer::compress(high, group, is_upper >> i);
      low = Packer::compress(low, group, ~is_upper >> i);
    }
  }

  /// Shrinks a segment to its keys up to a pivot, and returns the segment of the others.
  Segment split(Segment& s) const {
    const K pivot = pivot_of(s);
    const std::int64_t last = s.last;
    const KeyArrays<K> line = line_;
    const KeyArrays<K> spare = spare_;
    std::int64_t lower = s.first;
    std::int64_t upper = s.first;
    std::int64_t at = s.first;
    const auto on_each = [&](auto move) {
      move(line.keys, spare.keys);
      if constexpr (MovesPositions) move(line.positions, spare.positions);
    };
    for (; at + lanes <= last; at += lanes) {
      const std::uint64_t is_upper = lane_bits(Pack<K, lanes>::load(line.keys + at) > pivot);
      on_each([&](K* own, K* aside) {
        partition_pack(own + at, is_upper, own + lower, aside + upper);
      });
      upper += std::popcount(is_upper);
      lower += lanes - std::popcount(is_upper);
    }
    for (; at < last; ++at) {
      const std::int64_t is_upper = line.keys[at] > pivot ? 1 : 0;
      on_each([&](K* own, K* aside) { own[lower] = aside[upper] = own[at]; });
      upper += is_upper;
      lower += 1 - is_upper;
    }
    on_each([&](K* own, K* aside) { copy_keys(own + lower, aside + s.first, last - lower); });
    --s.splits_left;
    s.last = lower;
    return {lower, last, pivot + 1, std::exchange(s.high, pivot), s.splits_left};
  }

  WEFT_HOST_INLINE static void copy_keys(K* to, const K* from, std::int64_t count) {
    copy_run(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
             count * size_of<K>);
  }

  /// Sorts up to `N` keys by counting how many are less than each.
  template <int N>
  void rank(const Segment& s) const {
    const auto count = static_cast<std::size_t>(s.size());
    K* const keys = line_.keys + s.first;
    std::array<K, N> given{};
    std::array<K, N> origins;
    copy_keys(given.data(), keys, s.size());
    copy_keys(origins.data(), line_.positions + s.first, s.size());
    const auto all = Pack<K, N>::load(given.data());
    Pack<K, N> lesser = K{};
    for (std::size_t i = 0; i < count; ++i) lesser = choose(all > given[i], lesser + 1, lesser);
    std::array<Unsigned<sizeof(K)>, N> ranks;
    lesser.store(ranks.data());
    std::array<std::uint8_t, N> equals_so_far{};
    for (std::size_t i = 0; i < count; ++i) {
      const auto place = static_cast<std::int64_t>(ranks[i]) + equals_so_far[ranks[i]]++;
      keys[place] = given[i];
      line_.positions[s.first + place] = origins[i];
    }
  }

  KeyArrays<K> line_;
  KeyArrays<K> spare_;
  std::int64_t first_wanted_;
  std::int64_t last_wanted_;
};

}  // namespace weft::detail::inline WEFT_ISA
