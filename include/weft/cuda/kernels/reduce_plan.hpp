#pragma once

// How a reduction is shared out. A team of threads folds a share of the elements of one output, and
// merges its states in a tree. Where a few outputs have many elements, several teams split them,
// and a second launch merges the splits. The order depends on the shape and the strides alone.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/runtime/shares.hpp"

namespace weft::detail::gpu {

/// How a block's threads divide into teams, whose size is a power of two.
struct Teams {
  Teams() = default;
  Teams(int members, bool adjacent)
      : size(members),
        are_adjacent(adjacent),
        size_bits(std::countr_zero(static_cast<unsigned>(members))),
        count_bits(std::countr_zero(static_cast<unsigned>(tuning::block_threads / members))) {}

  [[nodiscard]] WEFT_INLINE int per_block() const { return 1 << count_bits; }
  [[nodiscard]] __device__ int team() const {
    return are_adjacent ? threadIdx.x >> size_bits : threadIdx.x & (per_block() - 1);
  }
  [[nodiscard]] __device__ int member() const {
    return are_adjacent ? threadIdx.x & (size - 1) : threadIdx.x >> count_bits;
  }

  /// Merges the states of each team, and returns the result in its first member. All the block's
  /// threads must call it.
  template <class Fold>
  __device__ typename Fold::State merge(typename Fold::State state) const {
    using State = typename Fold::State;
    __shared__ Uninitialized<State> states[tuning::block_threads];
    const int gap = are_adjacent ? 1 : per_block();
    const int own = member();
    for (int half = size / 2; half > 0; half /= 2) {
      if (own >= half && own < 2 * half) states[threadIdx.x] = state;
      __syncthreads();
      if (own < half)
        state = Fold::merge(state, static_cast<State>(states[threadIdx.x + half * gap]));
    }
    __syncthreads();
    return state;
  }

  int size;
  /// Whether the members of a team are neighbouring threads. Otherwise the teams are interleaved.
  bool are_adjacent;
  /// The base-2 logarithms of `size` and `per_block()`, since integer division is slow on a GPU.
  int size_bits;
  int count_bits;
};

/// The loops over the axes that a reduction keeps, and over the `axes` that it reduces. Both follow
/// the memory of the largest of the first `inputs` operands.
template <std::size_t MaxOperands>
struct ReductionLoops {
  ReductionLoops(const Shape& shape, AxisSet axes, std::span<const RawOperand> operands,
                 std::size_t inputs)
      : kept(shape, operands, axes.others()), reduced(shape, operands, axes) {
    const std::size_t largest = largest_of(operands.first(inputs));
    for (LoopNest<MaxOperands>* nest : {&kept, &reduced}) {
      nest->sort_by(largest);
      nest->merge();
    }
    are_rows = reduced.depth() > 0 && reduced.distance(0, largest) <= kept.distance(0, largest);
  }

  LoopNest<MaxOperands> kept;
  LoopNest<MaxOperands> reduced;
  /// Whether neighbours in memory go into the same result.
  bool are_rows;
};

/// The launch of a reduction. The grids' operands are the inputs, the output, and last the
/// positions that `arg_reduce` reports.
template <std::size_t MaxOperands>
struct ReducePlan {
  Grid<MaxOperands> kept;
  Grid<MaxOperands> reduced;
  std::int64_t outputs;
  /// Groups lie along a reduced loop if the members are adjacent, and otherwise along a kept one.
  Teams teams{};
  std::int64_t blocks_per_split = 0;
  std::int64_t split_items = 0;
  std::int64_t splits = 0;
};

template <std::size_t MaxOperands>
ReducePlan<MaxOperands> plan_reduction(const Shape& shape, std::span<const RawOperand> operands,
                                       int lanes) {
  const std::size_t inputs = operands.size() - 2;
  const Layout& out = *operands[inputs].layout;
  const auto [kept, reduced, folds_rows] =
      ReductionLoops<MaxOperands>(shape, AxisSet::collapsed_in(out.shape()), operands, inputs);
  ReducePlan<MaxOperands> plan{Grid(kept, folds_rows ? 1 : lanes),
                               Grid(reduced, folds_rows ? lanes : 1), out.size()};
  const std::int64_t items = plan.reduced.items();
  const int by_chain = threads_covering(items / tuning::shortest_chain);
  const int team =
      folds_rows
          ? std::max(by_chain, threads_covering(items, tuning::coalesced_threads))
          : std::min(by_chain, tuning::block_threads /
                                   threads_covering(plan.kept.items(), tuning::coalesced_threads));
  plan.teams = {team, folds_rows};
  plan.blocks_per_split = ceil_div(plan.kept.items(), plan.teams.per_block());
  plan.split_items = share_of_chain(ceil_div(items, team), plan.blocks_per_split) * team;
  plan.splits = ceil_div(items, plan.split_items);
  return plan;
}

}  // namespace weft::detail::gpu
