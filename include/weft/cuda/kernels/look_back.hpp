#pragma once

// Decoupled look-back, by which a block learns the total of the blocks before it within one kernel.
// A block takes the nearest inclusive prefix that has been posted, and combines the aggregates
// after that strictly in order. So the bits are the same whichever prefix it finds.

#include <cstdint>
#include <cstring>

#include "weft/cuda/runtime/queue.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::gpu {

/// The total that a block has posted for later blocks. The memory must be zeroed before the launch.
template <class Total>
class BlockStatus {
 public:
  /// An aggregate is of the block's own elements, and an inclusive prefix of the earlier blocks'
  /// too.
  enum Kind : std::uint32_t { nothing, aggregate, inclusive_prefix };

  __device__ void post(Kind kind, Total total) {
    std::uint32_t parts[count]{};
    memcpy(parts, &total, sizeof total);
#pragma unroll
    for (int i = 0; i < count; ++i) words_[i] = std::uint64_t{kind} << part_bits | parts[i];
  }

  /// Spins until a total has been posted, and returns its kind.
  __device__ Kind read(Total& total) const {
    for (;;) {
      std::uint64_t words[count];
      std::uint32_t parts[count];
      bool is_whole = true;
#pragma unroll
      for (int i = 0; i < count; ++i) {
        words[i] = words_[i];
        parts[i] = static_cast<std::uint32_t>(words[i]);
        is_whole &= words[i] >> part_bits == words[0] >> part_bits;
      }
      memcpy(&total, parts, sizeof total);
      const auto kind = static_cast<Kind>(words[0] >> part_bits);
      if (is_whole && kind != nothing) return kind;
    }
  }

 private:
  static constexpr int part_bits = 32;
  static constexpr int count = (sizeof(Total) + sizeof(std::uint32_t) - 1) / sizeof(std::uint32_t);

  /// Each word has the kind beside a part of the total, so a torn read shows and no fence is
  /// needed.
  volatile std::uint64_t words_[count];
};

/// The total of the `earlier` blocks, whose statuses lie just before `own`. All of a block's
/// threads call it. Blocks start in order, so the ones that this block waits for are running.
template <class Op, class Total>
__device__ Total total_before(BlockStatus<Total>* own, std::int64_t earlier, Total aggregate,
                              Total identity) {
  using Status = BlockStatus<Total>;
  __shared__ Total seen[tuning::block_threads];
  __shared__ unsigned nearest;
  const Combiner<Op> combine;
  if (threadIdx.x == 0) {
    own->post(Status::aggregate, aggregate);
    nearest = tuning::block_threads;
  }
  Total total = identity;
  bool is_prefix = true;
  do {
    if (threadIdx.x < earlier)
      is_prefix = (own - 1 - threadIdx.x)->read(total) != Status::aggregate;
  } while (!__syncthreads_or(is_prefix));
  seen[threadIdx.x] = total;
  if (is_prefix) atomicMin(&nearest, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) {
    total = seen[nearest];
#pragma unroll 8
    for (unsigned i = nearest; i > 0; --i) total = combine(total, seen[i - 1]);
    own->post(Status::inclusive_prefix, combine(total, aggregate));
    seen[0] = total;
  }
  __syncthreads();
  return seen[0];
}

}  // namespace weft::detail::gpu
