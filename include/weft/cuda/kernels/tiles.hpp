#pragma once

// The order of an element-wise op's threads. They follow the output, so along a transposed input
// each would use a sliver of a cache line. In tiles, a block uses up the lines that it reads.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

#include "weft/core/function_ref.hpp"
#include "weft/cuda/kernels/grid.hpp"

namespace weft::detail::gpu {

/// A loop that is dense for an input that the innermost loop strides over.
template <std::size_t MaxOperands>
std::optional<int> turned_level(const LoopNest<MaxOperands>& nest,
                                std::span<const RawOperand> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (std::abs(nest[0].strides[i]) < tuning::sector_bytes) continue;
    for (int level = 1; level < nest.depth(); ++level) {
      if (std::abs(nest[level].strides[i]) == inputs[i].element_size) return level;
    }
  }
  return std::nullopt;
}

/// Calls `launch` with nests that cover `nest` between them, and the operands' offsets at their
/// starts: the whole tiles, and the edges that those leave.
template <std::size_t MaxOperands>
void for_each_piece(
    LoopNest<MaxOperands> nest, std::span<const RawOperand> inputs, int lanes,
    FunctionRef<void(const LoopNest<MaxOperands>&, const Offsets<MaxOperands>&)> launch) {
  const std::int64_t width = std::int64_t{tuning::map_tile_groups} * lanes;
  const bool may_tile = nest.count() >= tuning::fewest_tiled_elements && nest[0].size > width &&
                        nest.depth() + 2 <= max_rank;
  const auto level = may_tile ? turned_level(nest, inputs) : std::nullopt;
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

}  // namespace weft::detail::gpu
