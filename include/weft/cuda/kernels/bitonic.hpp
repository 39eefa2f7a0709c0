#pragma once

// Lines that fit a block are sorted in its registers, by a bitonic network. A thread has a run of
// neighbouring items, so most comparisons need no other thread.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/cuda/kernels/warp.hpp"

namespace weft::detail::gpu {

inline constexpr int longest_bitonic = tuning::block_threads * tuning::sorted_by_thread;

/// A key, and the position that breaks its ties.
template <class K>
struct Ranked {
  __device__ friend bool operator<(Ranked a, Ranked b) {
    return (a.key < b.key) | ((a.key == b.key) & (a.position < b.position));
  }

  K key;
  std::uint32_t position;
};

/// The sorting kernel. `Lines` must have `read(line, i)`, which gives the largest `Item` if `i` is
/// past the end, and `write(line, rank, item)`.
template <class Lines>
struct BitonicBlock {
  using Item = typename Lines::Item;
  static constexpr int run = tuning::sorted_by_thread;
  /// The padding keeps the runs of neighbouring threads in different banks of shared memory.
  static constexpr int run_pitch = run + 1;

  __device__ void operator()(std::int64_t block) const {
    const int team = std::max(width / run, 1);
    const int member = static_cast<int>(threadIdx.x) & (team - 1);
    const std::int64_t line = (block * tuning::block_threads + threadIdx.x) >> (__ffs(team) - 1);
    Item items[run];
#pragma unroll
    for (int i = 0; i < run; ++i)
      items[i] = lines.read(std::min(line, count - 1), i * team + member);

    sort_run<run>(items);
#pragma unroll 1
    for (int span = 2; span <= team; span *= 2) {
      exchange<true>(items, span - 1, (member & (span / 2)) == 0);
#pragma unroll 1
      for (int bit = span / 4; bit > 0; bit /= 2) exchange<false>(items, bit, (member & bit) == 0);
      merge_run<run / 2>(items);
    }

    Item* const staged = shared_memory<Item>();
#pragma unroll
    for (int i = 0; i < run; ++i) staged[threadIdx.x * run_pitch + i] = items[i];
    __syncthreads();
    const Item* const sorted = staged + (threadIdx.x - member) * run_pitch;
    for (int rank = member; rank < wanted && line < count; rank += team)
      lines.write(line, rank, sorted[rank + rank / run]);
  }

  /// Compares each item `i` of a run with item `i ^ Partner`, and puts the lesser first.
  template <int Partner>
  __device__ static void compare_all(Item (&items)[run]) {
#pragma unroll
    for (int i = 0; i < run; ++i) {
      if ((i ^ Partner) < i) continue;
      const Item low = items[i];
      const Item high = items[i ^ Partner];
      items[i] = high < low ? high : low;
      items[i ^ Partner] = high < low ? low : high;
    }
  }

  template <int Distance>
  __device__ static void merge_run(Item (&items)[run]) {
    if constexpr (Distance > 0) {
      compare_all<Distance>(items);
      merge_run<Distance / 2>(items);
    }
  }

  template <int Span>
  __device__ static void sort_run(Item (&items)[run]) {
    if constexpr (Span > 1) {
      sort_run<Span / 2>(items);
      compare_all<Span - 1>(items);
      merge_run<Span / 4>(items);
    }
  }

  /// Compares and exchanges with the run of the thread whose index differs in these `bits`: by
  /// shuffles within a warp, and otherwise through shared memory.
  template <bool IsMirrored>
  __device__ static void exchange(Item (&items)[run], int bits, bool keeps_less) {
    Item theirs[run];
    if (bits < warp_threads) {
#pragma unroll
      for (int i = 0; i < run; ++i) theirs[i] = from_lane(items[i], lane_in_warp() ^ bits);
    } else {
      Item* const staged = shared_memory<Item>();
#pragma unroll
      for (int i = 0; i < run; ++i) staged[threadIdx.x * run_pitch + i] = items[i];
      __syncthreads();
#pragma unroll
      for (int i = 0; i < run; ++i) theirs[i] = staged[(threadIdx.x ^ bits) * run_pitch + i];
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < run; ++i) {
      const Item other = theirs[IsMirrored ? run - 1 - i : i];
      if ((other < items[i]) == keeps_less) items[i] = other;
    }
  }

  Lines lines;
  std::int64_t count;
  /// A power of two that covers a line.
  int width;
  int wanted;
};

/// Sorts each of `count` lines, and writes its first `wanted` items.
template <class Lines>
void bitonic_sort(const Queue& queue, const Lines& lines, std::int64_t count, std::int64_t length,
                  std::int64_t wanted) {
  using Body = BitonicBlock<Lines>;
  const int width =
      std::max(static_cast<int>(std::bit_ceil(static_cast<unsigned>(length))), Body::run);
  queue.run_blocks(ceil_div(count * width, longest_bitonic),
                   Body{lines, count, width, static_cast<int>(wanted)},
                   {tuning::block_threads * Body::run_pitch * sizeof(typename Lines::Item)});
}

}  // namespace weft::detail::gpu
