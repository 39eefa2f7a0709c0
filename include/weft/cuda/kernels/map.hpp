#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

#include "weft/core/function_ref.hpp"
#include "weft/cuda/kernels/group.hpp"

namespace weft::detail::gpu {

// Threads follow the output, so each would use only a sliver of a cache line of a transposed input.
// If the loops are tiled, a block uses the whole of the lines that it reads.

/// The first outer loop along which an operand is dense, if the innermost loop moves it by at least
/// `least_stride` bytes. A loop that runs through it backward counts only if `allows_reversed`.
template <std::size_t MaxOperands>
std::optional<int> transposed_level(const LoopNest<MaxOperands>& nest, std::size_t operand,
                                    std::int64_t element_size, std::int64_t least_stride,
                                    bool allows_reversed) {
  if (std::abs(nest[0].strides[operand]) < least_stride) return std::nullopt;
  for (int level = 1; level < nest.depth(); ++level) {
    const std::int64_t stride = nest[level].strides[operand];
    if ((allows_reversed ? std::abs(stride) : stride) == element_size) return level;
  }
  return std::nullopt;
}

/// Calls `launch` with nests that cover `nest` between them, and the operands' offsets at their
/// starts. For a large op on a transposed input, these are the ragged edges and then the whole
/// tiles. Otherwise there is just `nest`.
template <std::size_t MaxOperands>
void for_each_piece(
    LoopNest<MaxOperands> nest, std::span<const RawOperand> inputs, int lanes,
    FunctionRef<void(const LoopNest<MaxOperands>&, const Offsets<MaxOperands>&)> launch) {
  const std::int64_t width = std::int64_t{tuning::map_tile_groups} * lanes;
  const bool may_tile = nest.count() >= tuning::fewest_tiled_elements && nest[0].size > width &&
                        nest.depth() + 2 <= max_rank;
  std::optional<int> level;
  for (std::size_t i = 0; may_tile && !level && i < inputs.size(); ++i) {
    level = transposed_level(nest, i, inputs[i].element_size, tuning::sector_bytes,
                             /*allows_reversed=*/true);
  }
  if (!level) return launch(nest, {});

  std::swap(nest[1], nest[*level]);
  constexpr std::int64_t most_rows = tuning::block_threads / tuning::map_tile_groups;
  const std::int64_t sides[] = {width, nest[1].size / ceil_div(nest[1].size, most_rows)};
  for (const int side : {0, 1}) {
    LoopNest<MaxOperands> edge = nest;
    edge[side].size %= sides[side];
    if (edge[side].size == 0) continue;
    nest[side].size -= edge[side].size;
    Offsets<MaxOperands> start = nest[side].strides;
    for (std::int64_t& bytes : start) bytes *= nest[side].size;
    launch(edge, start);
  }
  for (const std::int64_t side : sides) {
    nest.strip_innermost(side);
    std::swap(nest[0], nest[1]);
  }
  // Neighbouring tiles share cache lines, so they come before any other loop.
  Loop<MaxOperands>* const end = &nest[0] + nest.depth();
  std::rotate(&nest[2], end - 2, end);
  launch(nest, {});
}

/// The kernel of every element-wise op. A thread reads its group before it writes it, so `out` may
/// be an input.
template <class F, class R, class... Ts>
struct MapItem {
  static constexpr int lanes = group_lanes<R, Ts...>;
  static constexpr std::size_t output = sizeof...(Ts);
  static constexpr std::size_t max_operands = max_operands_for(output + 1);

  __device__ void operator()(std::int64_t item) const {
    const auto place = grid[item];
    const auto values = inputs.template load<lanes>(grid, place);
    Group<R, lanes> results{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) results.put(lane, values.apply(f, lane));
    results.store(moved_by(out, place.offsets[output]), grid.step(output), place.count);
  }

  F f;
  Inputs<Ts...> inputs;
  R* out;
  Grid<max_operands> grid;
};

template <class F, class R, class... Ts>
void map_kernel(const Queue& queue, const F& f, Operand<R> out, Operand<const Ts>... inputs) {
  using Item = MapItem<F, R, Ts...>;
  const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};
  const auto launch = [&](const LoopNest<Item::max_operands>& piece,
                          const Offsets<Item::max_operands>& start) {
    const Item item{f, Inputs<Ts...>(inputs...).moved_to(start),
                    moved_by(out.data, start[Item::output]), Grid(piece, Item::lanes)};
    queue.run_items(item.grid.items(), item);
  };
  for_each_piece<Item::max_operands>(nest_by_output(operands), {operands.data(), sizeof...(Ts)},
                                     Item::lanes, launch);
}

/// Writes `f(W(i))` at each position `i` of a dense output.
template <class W, class F, class R>
struct EnumerateItem {
  static constexpr int lanes = group_lanes<R, float>;

  __device__ void operator()(std::int64_t item) const {
    const std::int64_t first = item * lanes;
    Group<R, lanes> results{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) results.put(lane, f(static_cast<W>(first + lane)));
    results.store(out + first, sizeof(R), at_most(count - first, lanes));
  }

  F f;
  R* out;
  std::int64_t count;
};

template <class W, class F, class R>
void enumerate_kernel(const Queue& queue, const F& f, R* out, std::int64_t count) {
  using Item = EnumerateItem<W, F, R>;
  queue.run_items(ceil_div(count, Item::lanes), Item{f, out, count});
}

}  // namespace weft::detail::gpu
