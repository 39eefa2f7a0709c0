#pragma once

#include <array>
#include <cstdlib>

#include "weft/cpu/plan/block_copy.hpp"
#include "weft/cpu/plan/short_path.hpp"
#include "weft/cpu/plan/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Copies `in`, broadcast, to `out`.
WEFT_NOINLINE inline void copy_kernel(const RawOperand& out, const RawOperand& in) {
  const std::int64_t size = out.element_size;
  const std::int64_t count = out.layout->size();
  const std::int64_t work = work_of(count, 2 * size);
  if (is_light(work) && out.layout->is_contiguous() && in.layout->is_contiguous() &&
      in.layout->size() == count) {
    return copy_run(out.data, in.data, count * size);
  }

  if (ShortPath::suits(out.layout->shape(), count))
    return ShortPath(out.layout->shape()).copy(out, in);

  // If this type is first met by deduction, nvcc misspells it wherever it comes later.
  const std::array<RawOperand, 2> operands{in, out};
  Tiling<usual_operands> tiling(operands);
  const BlockSize whole{tiling.rows().size, tiling.cols().size};
  const Steps from = tiling.steps(0);
  BlockCopy copy;
  copy.plan(size, tiling.steps(1), from, whole.rows, whole.cols);
  const bool is_tiled = from.row != 0 && std::abs(from.row) < std::abs(from.col);
  tiling.cut(fit_block(whole, tuning::direct_block_work / (2 * size),
                       is_tiled ? tuning::tile_side_bytes / size : 1));

  const bool streams = is_streamed(out);
  parallel_for(tiling.nest.count(), work, [&](std::int64_t first, std::int64_t last) {
    tiling.for_each_block(first, last, [&](const auto& offsets, BlockSize block) {
      copy(out.data + offsets[1], in.data + offsets[0], block.rows, block.cols, streams);
    });
    if (streams) finish_streaming();
  });
}

}  // namespace weft::detail::inline WEFT_ISA
