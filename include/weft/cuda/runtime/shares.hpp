#pragma once

// The arithmetic of sharing a reduction among threads and blocks.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/core/shape.hpp"
#include "weft/cuda/runtime/thresholds.hpp"

namespace weft::detail::gpu {

/// The least power of two that covers `wanted`, up to `most`.
inline int threads_covering(std::int64_t wanted, int most = tuning::block_threads) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(wanted, 1, most))));
}

/// The part of a thread's `chain` of groups that it should fold, if the reduction has so many
/// `blocks`. More blocks take the other parts.
inline std::int64_t share_of_chain(std::int64_t chain, std::int64_t blocks) {
  const std::int64_t for_blocks =
      std::min(tuning::enough_blocks / blocks, chain / tuning::shortest_chain);
  return ceil_div(chain, std::min(std::max(ceil_div(chain, tuning::longest_chain), for_blocks),
                                  tuning::most_splits));
}

}  // namespace weft::detail::gpu
