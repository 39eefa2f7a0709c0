#pragma once

// Radix select, which finds a rank of a long line without sorting it. Each round makes a histogram
// of one more digit among the keys that agree so far. Ties are then broken by the digits of their
// positions.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <cub/block/block_scan.cuh>

#include "weft/cuda/kernels/bitonic.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// A signed key as an unsigned one in the same order, and back.
template <class To, class From>
__device__ To with_sign_flipped(From key) {
  using Bits = Unsigned<sizeof(From)>;
  return static_cast<To>(static_cast<Bits>(key) ^ (Bits{1} << (bit_width_of<From> - 1)));
}

/// The state of the search for one rank of one line. The memory must be zeroed before the first
/// round.
template <class K>
struct Search {
  using Item = Ranked<Unsigned<sizeof(K)>>;
  static constexpr int bins = 1 << tuning::select_digit_bits;

  /// The largest item that may have the rank.
  [[nodiscard]] __device__ Item limit() const { return {~flipped.key, ~flipped.position}; }

  /// The complement of `limit()`, so that zeroed memory means no limit.
  Item flipped;
  /// The number of items that are known to come before the rank.
  std::uint32_t before;
  std::uint32_t finished_blocks;
  std::uint32_t collected;
  bool is_done;
  std::uint32_t counts[bins];
};

/// The lines, each of which has some `ranks` to be found. Each search is shared by `parts` blocks.
template <class K>
struct SearchedLines {
  using Item = typename Search<K>::Item;

  [[nodiscard]] __device__ unsigned search_of(std::int64_t block) const {
    return static_cast<unsigned>(block) / parts;
  }

  template <class Visit>
  __device__ void for_each(std::int64_t block, Visit visit) const {
    constexpr int in_flight = 8;
    constexpr int hop = tuning::block_threads;
    const K* const line = keys + search_of(block) / ranks * length;
    const std::int64_t part = static_cast<unsigned>(block) % parts;
    for (std::int64_t first = part * in_flight * hop + threadIdx.x; first < length;
         first += parts * in_flight * hop) {
      K some[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) some[i] = line[std::min(first + i * hop, length - 1)];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * hop >= length) break;
        visit(Item{with_sign_flipped<decltype(Item::key)>(some[i]),
                   static_cast<std::uint32_t>(first + i * hop)});
      }
    }
  }

  const K* keys;
  Search<K>* searches;
  std::int64_t length;
  unsigned parts;
  unsigned ranks;
};

/// One round. Each block adds its part to the search's histogram, and the last to finish picks the
/// digit.
template <class K>
struct SearchRound {
  using Item = typename Search<K>::Item;
  static constexpr int bins = Search<K>::bins;

  __device__ void operator()(std::int64_t block) const {
    __shared__ std::uint32_t counts[bins];
    Search<K>& search = lines.searches[lines.search_of(block)];
    if (search.is_done) return;
    for (int i = threadIdx.x; i < bins; i += tuning::block_threads) counts[i] = 0;
    __syncthreads();
    const Item limit = search.limit();
    lines.for_each(block, [&](Item item) {
      if (((item.key ^ limit.key) & known.key) != 0 ||
          ((item.position ^ limit.position) & known.position) != 0) {
        return;
      }
      atomicAdd(&counts[((is_of_keys ? item.key : item.position) >> shift) & largest_digit], 1U);
    });
    __syncthreads();
    for (int i = threadIdx.x; i < bins; i += tuning::block_threads) {
      if (counts[i] != 0) atomicAdd(&search.counts[i], counts[i]);
    }
    __threadfence();
    __syncthreads();
    const bool is_last =
        threadIdx.x == 0 && atomicInc(&search.finished_blocks, lines.parts - 1) == lines.parts - 1;
    if (__syncthreads_or(is_last))
      pick_digit(search, first_rank + lines.search_of(block) % lines.ranks);
  }

  __device__ void pick_digit(Search<K>& search, std::uint32_t rank) const {
    constexpr int own = bins / tuning::block_threads;
    using Scan = cub::BlockScan<std::uint32_t, tuning::block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage scratch;
    __threadfence();
    const std::uint32_t earlier = search.before;
    std::uint32_t counts[own];
    std::uint32_t starts[own];
#pragma unroll
    for (int i = 0; i < own; ++i) counts[i] = atomicExch(&search.counts[threadIdx.x * own + i], 0U);
    Scan(scratch).ExclusiveSum(counts, starts);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < own; ++i) {
      const std::uint32_t before = earlier + starts[i];
      if (rank < before || rank - before >= counts[i]) continue;
      const decltype(Item::key) below = largest_digit - (threadIdx.x * own + i);
      if (is_of_keys) {
        search.flipped.key |= below << shift;
      } else {
        search.flipped.position |= static_cast<std::uint32_t>(below << shift);
      }
      search.before = before;
      search.is_done = before + counts[i] <= few_enough;
    }
  }

  SearchedLines<K> lines;
  std::uint32_t first_rank;
  /// A search ends once no more items than this are up to its limit.
  std::uint32_t few_enough;
  /// A mask of the bits that earlier rounds have found.
  Item known{};
  bool is_of_keys = true;
  int shift = 0;
  std::uint32_t largest_digit = 0;
};

/// The searches for some neighbouring `ranks` of each line.
template <class K>
class Selection {
 public:
  Selection(const Queue& queue, Operand<K> keys, std::int64_t first_rank, std::int64_t ranks,
            std::int64_t few_enough)
      : queue_(queue),
        count_(keys.layout.size() / keys.layout.shape()[-1] * ranks),
        memory_(queue, count_),
        round_{
            {keys.data, memory_.data(), keys.layout.shape()[-1], 1, static_cast<unsigned>(ranks)},
            static_cast<std::uint32_t>(first_rank),
            static_cast<std::uint32_t>(few_enough)} {
    round_.lines.parts = static_cast<unsigned>(std::clamp<std::int64_t>(
        tuning::enough_blocks / count_, 1, ceil_div(lines().length, longest_bitonic)));
    require_success(
        cudaMemsetAsync(memory_.data(), 0, static_cast<std::size_t>(count_) * sizeof(Search<K>),
                        queue.stream()),
        "selecting");
    find_digits(round_.known.key, bit_width_of<K>);
  }

  /// Continues the searches among equal keys, by position.
  void break_ties() {
    round_.is_of_keys = false;
    find_digits(round_.known.position, bit_width_of<std::uint32_t>);
  }

  [[nodiscard]] const SearchedLines<K>& lines() const { return round_.lines; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t blocks() const { return count_ * lines().parts; }

 private:
  template <class Bits>
  void find_digits(Bits& known, int bits) {
    while (bits > 0) {
      const int width = std::min(bits, tuning::select_digit_bits);
      round_.shift = bits -= width;
      round_.largest_digit = (1U << width) - 1;
      queue_.run_blocks(blocks(), round_);
      known |= Bits{round_.largest_digit} << bits;
    }
  }

  const Queue& queue_;
  std::int64_t count_;
  Temporary<Search<K>> memory_;
  SearchRound<K> round_;
};

template <class K>
struct PlaceRank {
  __device__ void operator()(std::int64_t i) const {
    first[i / lines.ranks * lines.length + i % lines.ranks] =
        with_sign_flipped<K>(lines.searches[i].limit().key);
  }

  SearchedLines<K> lines;
  K* first;
};

/// Writes the keys of the ranks from `first` up to `last` to those positions in each line, over the
/// keys that were there.
template <class K>
void select_ranks(const Queue& queue, Operand<K> keys, std::int64_t first, std::int64_t last) {
  const Selection<K> selection(queue, keys, first, last - first, 0);
  queue.run_items(selection.count(), PlaceRank<K>{selection.lines(), keys.data + first});
}

/// The items of each line that are up to its search's limit. This is both the kernel that collects
/// them and the `Lines` that `bitonic_sort` then takes.
template <class K>
struct Candidates {
  using Item = typename Search<K>::Item;

  __device__ void operator()(std::int64_t block) const {
    const std::int64_t line = lines.search_of(block);
    Search<K>& search = lines.searches[line];
    const Item limit = search.limit();
    lines.for_each(block, [&](Item item) {
      if (!(limit < item)) items[line * capacity + atomicAdd(&search.collected, 1U)] = item;
    });
  }

  [[nodiscard]] __device__ Item read(std::int64_t line, unsigned i) const {
    if (i < lines.searches[line].collected) return items[line * capacity + i];
    return {Limits<decltype(Item::key)>::max(), Limits<std::uint32_t>::max()};
  }

  __device__ void write(std::int64_t line, int rank, Item item) const {
    out[line * wanted + rank] = item.position;
  }

  SearchedLines<K> lines;
  Item* items;
  std::int64_t capacity;
  std::int64_t* out;
  std::int64_t wanted;
};

/// Writes the positions of each line's least keys in order, as many as a line of `out` holds, which
/// is at most `longest_bitonic`.
template <class K>
void select_leading(const Queue& queue, Operand<std::int64_t> out, Operand<K> keys) {
  const std::int64_t wanted = out.layout.shape()[-1];
  const auto capacity =
      std::clamp<std::int64_t>(2 * wanted, tuning::fewest_candidates, longest_bitonic);
  Selection<K> selection(queue, keys, wanted - 1, 1, capacity);
  selection.break_ties();
  const Temporary<typename Search<K>::Item> items(queue, selection.count() * capacity);
  const Candidates<K> candidates{selection.lines(), items.data(), capacity, out.data, wanted};
  queue.run_blocks(selection.blocks(), candidates);
  bitonic_sort(queue, candidates, selection.count(), capacity, wanted);
}

}  // namespace weft::detail::gpu
