#pragma once

// Finds the least few keys of a short line, one after another, with a warp for each line. Lane `i`
// knows the least key that is left in its column, the positions that are `i` modulo the warp's
// size. So only the winner's column is searched again.

#include <cstddef>
#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/cuda/kernels/bitonic.hpp"

namespace weft::detail::gpu {

template <class K>
struct ExtractBlock {
  using Item = Ranked<K>;

  /// A position's index in shared memory. The padding puts a column's keys in different banks.
  WEFT_INLINE static int place_of(int position) { return position + position / warp_threads; }

  __device__ void operator()(std::int64_t block) const {
    const int lane = lane_in_warp();
    const std::int64_t line = block * block_warps + threadIdx.x / warp_threads;
    if (line >= count) return;
    K* const held = shared_memory<K>() + threadIdx.x / warp_threads * place_of(length);
    Item own = hold(held, keys + line * length);
    __syncwarp();
    for (int rank = 0; rank < wanted; ++rank) {
      const Item best = least_in_warp(own);
      const int column = static_cast<int>(best.position % warp_threads);
      Item next = none();
      for (int i = column + lane * warp_threads; i < length; i += warp_threads * warp_threads) {
        const Item item{held[place_of(i)], static_cast<std::uint32_t>(i)};
        if (best < item && item < next) next = item;
      }
      next = least_in_warp(next);
      if (lane != column) continue;
      out[line * wanted + rank] = best.position;
      own = next;
    }
  }

  /// Copies this lane's column to shared memory, and returns its least item.
  __device__ Item hold(K* held, const K* line) const {
    constexpr int in_flight = 8;
    Item least = none();
    for (int first = lane_in_warp(); first < length; first += in_flight * warp_threads) {
      K some[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i)
        some[i] = line[std::min(first + i * warp_threads, length - 1)];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const int position = first + i * warp_threads;
        if (position >= length) break;
        held[place_of(position)] = some[i];
        const Item item{some[i], static_cast<std::uint32_t>(position)};
        if (item < least) least = item;
      }
    }
    return least;
  }

  __device__ static Item none() {
    return {Limits<K>::max(), Limits<std::uint32_t>::max()};
  }

  __device__ static Item least_in_warp(Item item) {
#pragma unroll
    for (int bit = 1; bit < warp_threads; bit *= 2) {
      const Item other = from_lane(item, lane_in_warp() ^ bit);
      if (other < item) item = other;
    }
    return item;
  }

  const K* keys;
  std::int64_t* out;
  std::int64_t count;
  int length;
  int wanted;
};

/// The `argsort` entry for lines of up to `longest_bitonic` keys. Returns false, having queued
/// nothing, if a sort is quicker or the lines do not fit shared memory.
template <class K>
bool extract_leading(const Queue& queue, Operand<std::int64_t> out, Operand<K> keys) {
  const auto length = static_cast<int>(keys.layout.shape()[-1]);
  const auto wanted = static_cast<int>(out.layout.shape()[-1]);
  const std::size_t bytes = block_warps * sizeof(K) * ExtractBlock<K>::place_of(length);
  if (wanted > std::min(length / tuning::keys_per_extraction, tuning::most_extractions) ||
      bytes > queue.most_shared_bytes()) {
    return false;
  }
  const std::int64_t count = keys.layout.size() / length;
  queue.run_blocks(ceil_div(count, block_warps),
                   ExtractBlock<K>{keys.data, out.data, count, length, wanted}, {bytes});
  return true;
}

}  // namespace weft::detail::gpu
