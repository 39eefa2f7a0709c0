#pragma once

// Shuffles and reductions within a warp. All the warp's threads must take part.

#include <cstring>

#include "weft/cuda/runtime/queue.hpp"

namespace weft::detail::gpu {

inline constexpr int warp_threads = 32;
inline constexpr int block_warps = tuning::block_threads / warp_threads;
inline constexpr unsigned whole_warp = ~0U;

__device__ inline int lane_in_warp() {
  return static_cast<int>(threadIdx.x % warp_threads);
}

/// The `value` that another lane has: `__shfl_sync` for a type of any size.
template <class T>
__device__ T from_lane(T value, int lane) {
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)]{};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(whole_warp, word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

/// The bitwise OR over all the lanes.
__device__ inline unsigned union_in_warp(unsigned bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(whole_warp, bits);
#else
  for (int step = 1; step < warp_threads; step *= 2) bits |= from_lane(bits, lane_in_warp() ^ step);
  return bits;
#endif
}

}  // namespace weft::detail::gpu
