#pragma once

// Sorting and selecting along the last axis of row-major keys.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/cpu/kernels/quicksort.hpp"
#include "weft/cpu/runtime/workspaces.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Calls `f(line, scratch)` for each line, with scratch memory for `Arrays` lines. Threads take
/// whole lines, unless there are too few to share evenly and `f` can use threads itself.
template <int Arrays, class K, class F>
void for_each_line(Operand<K> keys, std::int64_t element_cost, bool f_uses_threads, F f) {
  const std::int64_t length = keys.layout.shape()[-1];
  const std::int64_t lines = keys.layout.size() / length;
  if (keys.layout.size() <= tuning::short_path_elements) {
    std::array<K, Arrays * tuning::short_path_elements> scratch;
    for (std::int64_t line = 0; line < lines; ++line) f(line, scratch.data());
    return;
  }
  const std::int64_t line_work = work_of(length, element_cost);
  const bool shares_each_line = f_uses_threads && line_work >= tuning::work_worth_waking &&
                                lines < threads_for(line_work) * tuning::pieces_per_share / 2;
  const std::int64_t work = shares_each_line ? 0 : work_of(keys.layout.size(), element_cost);
  Workspaces workspaces(std::min<std::int64_t>(threads_for(work), lines),
                        Arrays * length * size_of<K>);
  parallel_for(lines, work, [&](std::int64_t line, std::int64_t last) {
    const Workspaces::Lease scratch(workspaces);
    for (; line < last; ++line) f(line, reinterpret_cast<K*>(scratch.data()));
  });
}

/// Puts at least the ranks from `first` up to `last` of each line in their places.
template <class K>
void sort_kernel(Operand<K> keys, std::int64_t first, std::int64_t last) {
  const std::int64_t length = keys.layout.shape()[-1];
  constexpr std::int64_t strip = tuning::sorted_strip_bytes / size_of<K>;
  if (const std::int64_t lines = keys.layout.size() / length;
      length <= tuning::longest_side_by_side && lines >= strip) {
    const auto sort_strips = [&](std::int64_t from, std::int64_t to) {
      sort_side_by_side(keys.data + from * strip * length,
                        std::min(to * strip, lines) - from * strip, length);
    };
    return parallel_for(ceil_div(lines, strip),
                        work_of(keys.layout.size(), tuning::indexed_element_cost), sort_strips);
  }
  for_each_line<1>(keys, tuning::sorted_element_cost, true, [&](std::int64_t line, K* spare) {
    Quicksort<K, false>({keys.data + line * length, nullptr}, {spare, nullptr}, first, last)
        .run(length);
  });
}

/// The `wanted`-th least of the minima of some interleaved groups. At least that many keys are no
/// larger, and seldom many more.
template <class K>
K bound_on_least(const K* keys, std::int64_t length, std::int64_t wanted, std::int64_t groups,
                 K* minima) {
  using Keys = Pack<K, register_lanes<K>>;
  std::copy_n(keys, groups, minima);
  for (std::int64_t start = groups; start + groups <= length; start += groups) {
    for (std::int64_t i = 0; i < groups; i += Keys::lanes) {
      Lesser{}(Keys::load(minima + i), Keys::load(keys + start + i)).store(minima + i);
    }
  }
  Quicksort<K, false>({minima, nullptr}, {minima + groups, nullptr}, wanted - 1, wanted)
      .run(groups);
  return minima[wanted - 1];
}

/// Moves the keys that may be among the `wanted` least to the front, and returns their number.
template <class K>
std::int64_t keep_candidates(KeyArrays<K> line, std::int64_t length, std::int64_t wanted, K bound) {
  std::int64_t count = 0;
  for (std::int64_t next = 0; next < length; next += most_lanes) {
    const std::int64_t at = std::min(next, length - most_lanes);
    const auto keys = Pack<K, most_lanes>::load(line.keys + at);
    // Once there are enough candidates, a key that only ties with the bound loses to an earlier
    // one.
    std::uint64_t bits = lane_bits(count < wanted ? keys <= bound : keys < bound) >> (next - at);
    for (; bits != 0; bits &= bits - 1, ++count) {
      const std::int64_t position = next + std::countr_zero(bits);
      line.keys[count] = line.keys[position];
      line.positions[count] = static_cast<K>(position);
    }
  }
  return count;
}

/// Writes the positions of the `wanted` least keys of some very short lines, by counting the keys
/// that come before each.
template <class K>
void rank_short_lines(std::int64_t* out, const K* keys, std::int64_t lines, std::int64_t length,
                      std::int64_t wanted) {
  for (; lines > 0; --lines, keys += length, out += wanted) {
    std::int64_t unwanted = 0;
    for (std::int64_t i = 0; i < length; step_scalar(i)) {
      std::int64_t rank = 0;
      for (std::int64_t j = 0; j < i; step_scalar(j)) rank += keys[j] <= keys[i] ? 1 : 0;
      for (std::int64_t j = i + 1; j < length; step_scalar(j)) rank += keys[j] < keys[i] ? 1 : 0;
      *std::array{&unwanted, out + std::min(rank, wanted)}[rank < wanted ? 1 : 0] = i;
    }
  }
}

/// Writes the positions of the least keys of each line, in stable order, as many as a line of `out`
/// holds. The keys are overwritten.
template <class K>
void argsort_kernel(Operand<std::int64_t> out, Operand<K> keys) {
  const std::int64_t length = keys.layout.shape()[-1];
  const std::int64_t wanted = out.layout.shape()[-1];
  if (length <= tuning::longest_scalar_ranked) {
    const auto rank_lines = [&](std::int64_t first, std::int64_t last) {
      rank_short_lines(out.data + first * wanted, keys.data + first * length, last - first, length,
                       wanted);
    };
    return parallel_for(keys.layout.size() / length,
                        work_of(keys.layout.size(), tuning::indexed_element_cost), rank_lines);
  }
  const std::int64_t groups =
      ceil_div(wanted * tuning::groups_per_wanted_key, register_lanes<K>) * register_lanes<K>;
  const bool filters = length >= std::max<std::int64_t>(2 * groups, most_lanes);
  const std::int64_t cost = filters ? 2 * size_of<K> + tuning::sorted_element_cost * groups / length
                                    : tuning::sorted_element_cost;
  for_each_line<3>(keys, cost, !filters, [&](std::int64_t number, K* scratch) {
    const KeyArrays<K> line{keys.data + number * length, scratch};
    std::int64_t count = length;
    if (filters) {
      const K bound = bound_on_least(line.keys, length, wanted, groups, scratch);
      count = keep_candidates(line, length, wanted, bound);
    } else {
      for (std::int64_t i = 0; i < length; ++i) line.positions[i] = static_cast<K>(i);
    }
    Quicksort<K, true>(line, {scratch + count, scratch + 2 * count}, 0, wanted).run(count);
    std::transform(
        line.positions, line.positions + wanted, out.data + number * wanted,
        [](K position) { return static_cast<std::int64_t>(bits_of(Lane(position)).value); });
  });
}

}  // namespace weft::detail::inline WEFT_ISA
