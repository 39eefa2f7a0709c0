#pragma once

// A histogram in one pass, in which each thread finds the bins of its elements and counts them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "weft/cuda/kernels/group.hpp"

namespace weft::detail::gpu {

/// The kernel. Elements are compared with the edges as `Knot`s. With `IsPrivate`, a block keeps
/// the edges and its own counts in shared memory.
template <class T, class Knot, bool IsPrivate>
struct BinCountingBlock {
  static constexpr int lanes = group_lanes<T, float>;

  __device__ void operator()(std::int64_t block) const {
    Knot* const copy = shared_memory<Knot>();
    auto* const own = reinterpret_cast<unsigned*>(copy + bins + 1);
    if constexpr (IsPrivate) {
      for (int i = threadIdx.x; i <= bins; i += tuning::block_threads) {
        copy[i] = edges[i];
        own[i] = 0;
      }
      __syncthreads();
    }
    const Knot* const knots = IsPrivate ? copy : edges;
    const Knot first = knots[0];
    const Knot last = knots[bins];
    const Knot density = static_cast<Knot>(bins) / (last - first);
    for (std::int64_t item = block * tuning::block_threads + threadIdx.x; item < grid.items();
         item += blocks * tuning::block_threads) {
      const auto place = grid[item];
      const auto group =
          Group<T, lanes>::load(moved_by(values, place.offsets[0]), grid.step(0), place.count);
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        const Knot x = convert<Knot>(Lane(group[lane])).value;
        if (lane >= place.count || !(x >= first && x <= last)) continue;
        const int bin = bin_of(knots, x, (x - first) * density);
        if constexpr (IsPrivate) {
          atomicAdd(own + bin, 1U);
        } else {
          atomicAdd(counts + bin, 1ULL);
        }
      }
    }
    if constexpr (IsPrivate) {
      __syncthreads();
      for (int bin = threadIdx.x; bin < bins; bin += tuning::block_threads) {
        if (own[bin] != 0) atomicAdd(counts + bin, own[bin]);
      }
    }
  }

  /// The last bin whose left edge is at most `x`. Between even edges the `guess`, which may be NaN,
  /// is nearly always right, and spares the binary search.
  __device__ int bin_of(const Knot* knots, Knot x, Knot guess) const {
    int bin = std::min(static_cast<int>(std::fmin(guess, static_cast<Knot>(bins))), bins - 1);
    if ((knots[bin] <= x) & (x < knots[bin + 1])) return bin;
    bin = 0;
#pragma unroll 1
    for (int left = bins; left > 1; left -= left / 2)
      bin += knots[bin + left / 2] <= x ? left / 2 : 0;
    return bin;
  }

  const T* values;
  const Knot* edges;
  unsigned long long* counts;
  int bins;
  std::int64_t blocks;
  Grid<usual_operands> grid;
};

/// Adds to `counts` the elements in each of one or more bins, whose dense `edges` ascend.
template <class T, class Knot>
void histogram_kernel(const Queue& queue, std::int64_t* counts, Operand<const T> values,
                      const Knot* edges, std::int64_t bin_count) {
  if (bin_count > Limits<int>::max())
    fail<DeviceError>("histogram: {} bins are too many for a GPU", bin_count);
  const auto bins = static_cast<int>(bin_count);
  using Private = BinCountingBlock<T, Knot, true>;
  const Grid grid(nest_by_output(std::array<RawOperand, 1>{values}), Private::lanes);
  auto* const totals = reinterpret_cast<unsigned long long*>(counts);
  const std::int64_t most_blocks = ceil_div(grid.items(), tuning::block_threads);
  const auto bytes = static_cast<std::size_t>(bin_count + 1) * (sizeof(Knot) + sizeof(unsigned));
  // Each block must count as many items as it has bins to repay them, and too few to overflow one.
  const std::int64_t blocks = std::min({most_blocks, grid.items() / bins, tuning::counting_blocks});
  if (blocks >= std::min(most_blocks, tuning::fewest_histograms) &&
      values.layout.size() / blocks < Limits<int>::max() &&
      bytes <= std::min(tuning::most_histogram_bytes, queue.most_shared_bytes())) {
    return queue.run_blocks(blocks, Private{values.data, edges, totals, bins, blocks, grid},
                            {bytes});
  }
  queue.run_blocks(most_blocks, BinCountingBlock<T, Knot, false>{values.data, edges, totals, bins,
                                                                 most_blocks, grid});
}

}  // namespace weft::detail::gpu
