#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

inline std::int64_t bytes_per_element(std::span<const RawOperand> operands) {
  std::int64_t bytes = 0;
  for (const RawOperand& operand : operands) bytes += operand.element_size;
  return bytes;
}

/// Whether an output is too large for the cache, and so should get non-temporal stores.
inline bool is_streamed(const RawOperand& out) {
  return out.traffic.streams ||
         out.layout->size() * out.element_size >= tuning::streamed_result_bytes;
}

/// Describes an operand in `run`, and returns whether it has at most two axes and rows that are
/// dense or repeat.
WEFT_HOST_INLINE bool as_rows(const RawOperand& operand, Run& run) {
  const Layout& layout = *operand.layout;
  if (layout.rank() > 2) return false;
  const std::int64_t col_stride = broadcast_stride(layout, 1, 2);
  run = {operand.data, broadcast_stride(layout, 0, 2) * operand.element_size, col_stride == 0};
  return col_stride == 0 || col_stride == 1;
}

/// The work in one block of an op: the most that still lets each thread's share be cut in pieces.
inline std::int64_t block_work_for(std::int64_t work) {
  if (is_light(work)) return tuning::most_block_work;
  const std::int64_t blocks =
      threads_for(work) * tuning::pieces_per_share * tuning::blocks_per_piece;
  return std::clamp(work / blocks, tuning::direct_block_work, tuning::most_block_work);
}

/// The loops of an op that may visit its elements in any order, and the two that blocks cover.
template <std::size_t MaxOperands>
struct Tiling {
  /// Orders and merges the loops of the `operands`, of which the last is the output.
  WEFT_NOINLINE explicit Tiling(std::span<const RawOperand> operands)
      : nest(operands.back().layout->shape(), operands) {
    const std::size_t out = operands.size() - 1;
    if (!operands.back().layout->is_contiguous()) {
      nest.run_forward(out, origins);
      nest.sort_by(out);
    }
    nest.merge();
    if (nest.depth() > nest.block_depth) consider_outer_loops(operands);

    // Where most of the bytes are dense along the other loop, the output is the one to transpose.
    std::int64_t lead = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const std::int64_t size = operands[i].element_size;
      if (rows().strides[i] == size && cols().strides[i] != 0) lead -= size;
      if (cols().strides[i] == size) lead += size;
    }
    if (lead < 0 && rows().size >= most_lanes) std::swap(row_level, col_level);
  }

  /// Lets blocks cover an outer loop, if an input is denser along it or the inner two are tiny.
  void consider_outer_loops(std::span<const RawOperand> operands) {
    // A block's rows follow the loop along which a transposed input is dense.
    for (std::size_t i = 0; i + 1 < operands.size() && nest[0].size >= tuning::shortest_row; ++i) {
      if (std::abs(nest[0].strides[i]) <= operands[i].element_size) continue;
      for (int level = nest.block_depth; level < nest.depth(); ++level) {
        if (nest.distance(level, i) < std::min(nest.distance(row_level, i), nest.distance(0, i))) {
          row_level = level;
        }
      }
    }
    const std::int64_t covered = cols().size * rows().size;
    if (covered < tuning::smallest_block && nest[nest.longest()].size > covered) {
      col_level = nest.longest();
      row_level = 0;
    }
  }

  [[nodiscard]] const Loop<MaxOperands>& rows() const { return nest[row_level]; }
  [[nodiscard]] const Loop<MaxOperands>& cols() const { return nest[col_level]; }
  [[nodiscard]] Steps steps(std::size_t i) const { return {rows().strides[i], cols().strides[i]}; }

  void cut(BlockSize block) {
    row_cut = Cut(nest, row_level, block.rows);
    col_cut = Cut(nest, col_level, block.cols, most_lanes);
  }

  /// Calls `f(offsets, size)` for each block from `first` up to `last`.
  template <class F>
  void for_each_block(std::int64_t first, std::int64_t last, F f) const {
    for (Cursor<MaxOperands> at(nest, first, origins); first < last; ++first, at.advance()) {
      f(at.offsets(), BlockSize{at.length(row_cut), at.length(col_cut)});
    }
  }

  LoopNest<MaxOperands> nest;
  Offsets<MaxOperands> origins{};
  int row_level = 1;
  int col_level = 0;
  Cut row_cut;
  Cut col_cut;
};

}  // namespace weft::detail::inline WEFT_ISA
