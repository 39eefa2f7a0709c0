#pragma once

// Reductions among the threads that share a TAD (tensor along dimensions: a sub-tensor that spans
// some axes, such as one row of a matrix).

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/cuda/kernels/reduce_plan.hpp"
#include "weft/cuda/kernels/warp.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::gpu {

/// `Combiner`, but with a single instruction for the minimum or maximum of floats. That is allowed
/// since a reduction may keep either of 0.0 and -0.0.
template <class Combine>
struct TeamCombiner {
  template <class T>
  __device__ T operator()(T a, T b) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, float> && std::is_same_v<Combine, Minimum>) {
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    } else if constexpr (std::is_same_v<T, float> && std::is_same_v<Combine, Maximum>) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    } else
#endif
      return Combiner<Combine>{}(a, b);
  }
};

/// A thread as a member of a team. All of a cluster's threads must make the same calls.
class TadTeam {
 public:
  __device__ TadTeam(Teams teams, int cluster)
      : gap_(teams.are_adjacent ? 1 : teams.per_block()),
        end_(gap_ * teams.size),
        cluster_(cluster) {}

  /// The total of the whole team, with the same bits in each member. It is reduced within warps,
  /// then the block, then the cluster.
  template <class Combine, class T>
  __device__ T merged(T total) {
    const TeamCombiner<Combine> combine;
    if (gap_ == end_ && cluster_ == 1) return total;
#pragma unroll 1
    for (int bit = gap_; bit < std::min(end_, int{warp_threads}); bit *= 2) {
      const T other = from_lane(total, lane_in_warp() ^ bit);
      const bool is_later = (lane_in_warp() & bit) != 0;
      total = combine(is_later ? other : total, is_later ? total : other);
    }
    if (end_ > warp_threads && gap_ < end_) {
      const int step = std::max(gap_, int{warp_threads});
      const T* const first = post(total) + (threadIdx.x & ~(end_ - step));
      __syncthreads();
      total = first[0];
      for (int i = step; i < end_; i += step) total = combine(total, first[i]);
    }
#if __CUDA_ARCH__ >= 900
    if (cluster_ > 1) {
      const T* const own = post(total) + (threadIdx.x & ~(end_ - gap_));
      wait_for_cluster();
      const auto of_block = [own](int rank) {
        return *static_cast<const T*>(__cluster_map_shared_rank(own, rank));
      };
      total = of_block(0);
#pragma unroll 1
      for (int rank = 1; rank < cluster_; ++rank) total = combine(total, of_block(rank));
    }
#endif
    return total;
  }

  /// Whether a condition holds in any thread of the warp, or of the block if teams are wider than a
  /// warp. Those threads must take the same branch.
  [[nodiscard]] __device__ bool anywhere(bool holds) const {
    return end_ <= warp_threads && cluster_ == 1 ? __any_sync(whole_warp, holds)
                                                 : __syncthreads_or(holds);
  }

  /// A barrier for the cluster. A kernel ends with one, since a block's shared memory must last
  /// until the others have read it.
  __device__ void wait_for_cluster() const {
#if __CUDA_ARCH__ >= 900
    if (cluster_ == 1) return;
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
#endif
  }

 private:
  /// Writes this thread's total to a buffer in shared memory, and returns the buffer. The buffers
  /// take turns, so that none is written while a slow thread still reads it.
  template <class T>
  __device__ const T* post(T total) {
    auto* const board = reinterpret_cast<T*>(board_for(turn_++));
    board[threadIdx.x] = total;
    return board;
  }

  __device__ static std::uint64_t* board_for(unsigned turn) {
    constexpr unsigned count = 3;
    __shared__ std::uint64_t boards[count][tuning::block_threads];
    return boards[turn % count];
  }

  /// The `threadIdx.x` of a team's members differ in the bits from `gap_` up to `end_`.
  int gap_;
  int end_;
  int cluster_;
  unsigned turn_ = 0;
};

}  // namespace weft::detail::gpu
