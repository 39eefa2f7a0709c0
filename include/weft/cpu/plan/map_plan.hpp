#pragma once

// The untyped part of every element-wise op.

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "weft/cpu/plan/short_path.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/plan/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

inline Run as_one_run(const RawOperand& operand) {
  return {operand.data, 0, operand.layout->size() == 1};
}

/// Runs a kernel by the short path, and returns whether the operands suit that. Operands that are
/// not one run, or are shorter than the kernel's lanes, go through dense copies padded with zeros.
template <std::size_t MaxOperands>
WEFT_NOINLINE bool map_short(const MapKernel& kernel, std::span<const RawOperand> operands) {
  constexpr std::int64_t capacity =
      std::max<std::int64_t>(tuning::short_path_bytes, MaxOperands * widest_pack_bytes);
  const RawOperand& out = operands.back();
  const std::int64_t count = out.layout->size();
  const std::int64_t cols = std::max(count, kernel.lanes);
  const bool is_padded = count < cols;
  const bool has_plain_shape = ShortPath::suits(out.layout->shape(), count);
  // A costly formula may be worth threads even at this size.
  if (!is_light(work_of(count, bytes_per_element(operands) * kernel.cost)) && !is_padded)
    return false;
  alignas(most_lanes) Local<std::array<std::byte, capacity>> memory;
  std::array<Run, MaxOperands> runs;
  const ShortPath path(has_plain_shape ? out.layout->shape() : Shape());
  const std::size_t inputs = operands.size() - kernel.outputs;
  std::int64_t used = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const RawOperand& operand = operands[i];
    const bool is_run = is_one_run(*operand.layout, count);
    runs[i] = as_one_run(operand);
    if (is_run && (!is_padded || (runs[i].repeats && i < inputs))) continue;
    const std::int64_t bytes = cols * operand.element_size;
    if ((!is_run && !has_plain_shape) || used + bytes > capacity) return false;
    runs[i] = {(*memory).data() + used, 0, false};
    used += ceil_div(bytes, size_of<DoubleWord>) * size_of<DoubleWord>;
    if (i >= inputs) continue;
    if (is_padded) std::memset(runs[i].data, 0, static_cast<std::size_t>(bytes));
    if (is_run) {
      copy_run(runs[i].data, operand.data, count * operand.element_size);
    } else {
      path.gather(runs[i].data, operand);
    }
  }
  kernel.run(kernel.function, {runs.data(), 1, cols});
  for (std::size_t i = inputs; i < operands.size(); ++i) {
    if (!operands[i].layout->is_contiguous()) {
      path.scatter(operands[i], runs[i].data);
    } else if (is_padded) {
      copy_run(operands[i].data, runs[i].data, count * operands[i].element_size);
    }
  }
  return true;
}

/// Only a lone output is streamed. One that is also an input is in the cache already, so streaming
/// would gain nothing.
inline bool streams_result(const MapKernel& kernel, std::span<const RawOperand> operands) {
  const RawOperand& out = operands.back();
  bool streams = kernel.outputs == 1 && is_streamed(out);
  for (const RawOperand& input : operands.first(operands.size() - 1)) {
    streams = streams && input.data != out.data;
  }
  return streams;
}

/// A cache line that is written both around the cache and through it is very slow.
inline bool may_stream_rows(std::int64_t row_step, std::int64_t row_bytes) {
  return row_step % platform::cache_line == 0 || row_bytes >= tuning::least_ragged_streamed_bytes;
}

/// Runs a kernel on a matrix that is one thread's work, if it can take every operand as it lies.
template <std::size_t MaxOperands>
WEFT_NOINLINE bool map_matrix(const MapKernel& kernel, std::span<const RawOperand> operands) {
  const RawOperand& out = operands.back();
  if (out.layout->rank() != 2) return false;
  const std::int64_t rows = out.layout->shape().begin()[0];
  const std::int64_t cols = out.layout->shape().begin()[1];
  if (cols < std::max(kernel.lanes, tuning::shortest_row)) return false;
  std::array<Run, MaxOperands> runs;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!as_rows(operands[i], runs[i])) return false;
  }
  if (threads_for(work_of(rows * cols, bytes_per_element(operands) * kernel.cost)) > 1)
    return false;
  const bool streams = streams_result(kernel, operands) &&
                       may_stream_rows(runs[operands.size() - 1].row_step, cols * out.element_size);
  kernel.run(kernel.function, {runs.data(), rows, cols, streams, out.traffic.ahead});
  if (streams) finish_streaming();
  return true;
}

template <std::size_t MaxOperands>
WEFT_NOINLINE void map_planned(const MapKernel& kernel, std::span<const RawOperand> operands) {
  const std::int64_t element_work = bytes_per_element(operands) * kernel.cost;
  const RawOperand& out = operands.back();
  const std::int64_t work = work_of(out.layout->size(), element_work);
  const std::int64_t block_work = is_streamed(out) ? tuning::most_block_work : block_work_for(work);
  Tiling<MaxOperands> tiling(operands);
  const Staging<MaxOperands> staging(
      operands, kernel.outputs, tiling.rows(), tiling.cols(),
      {.lanes = kernel.lanes,
       .elements = std::max<std::int64_t>(block_work / element_work, most_lanes),
       .joins_rows = true});

  const bool streams = streams_result(kernel, operands);
  const bool streams_rows =
      streams && !staging.stages(operands.size() - 1) &&
      (staging.joins_rows() || may_stream_rows(tiling.steps(operands.size() - 1).row,
                                               staging.block().cols * out.element_size));
  tiling.row_cut = staging.cut_rows(tiling.nest, tiling.row_level);
  tiling.col_cut = staging.cut_cols(tiling.nest, tiling.col_level);
  const Buffer reserved = is_light(work) ? Buffer() : staging.reserve();
  parallel_for(tiling.nest.count(), work, [&](std::int64_t first, std::int64_t last) {
    typename Staging<MaxOperands>::Scratch scratch(staging);
    tiling.for_each_block(first, last, [&](const Offsets<MaxOperands>& offsets, BlockSize size) {
      Block block = scratch.fetch(offsets, size);
      block.cols = std::max(block.cols, kernel.lanes);
      block.streams = streams_rows;
      kernel.run(kernel.function, block);
      scratch.deliver(offsets, size, streams);
    });
    if (streams) finish_streaming();
  });
}

/// Whether the operands are too small for threads and each is one run, so that they need no plan.
WEFT_HOST_INLINE bool needs_no_plan(const MapKernel& kernel, std::span<const RawOperand> operands) {
  const std::int64_t count = operands.back().layout->size();
  for (const RawOperand& operand : operands) {
    if (!is_one_run(*operand.layout, count)) return false;
  }
  return !operands.back().traffic.streams &&
         is_light(work_of(count, bytes_per_element(operands) * kernel.cost));
}

/// Writes the kernel's results to the last `kernel.outputs` operands, which have one shape.
template <std::size_t MaxOperands, std::size_t Count>
void run_map(const MapKernel& kernel, std::span<const RawOperand, Count> operands) {
  const std::int64_t count = operands.back().layout->size();
  if (count < kernel.lanes || !needs_no_plan(kernel, operands)) {
    if (!map_matrix<MaxOperands>(kernel, operands) &&
        !(count <= tuning::short_path_elements && map_short<MaxOperands>(kernel, operands)))
      map_planned<MaxOperands>(kernel, operands);
    return;
  }
  std::array<Run, MaxOperands> runs;
  for (std::size_t i = 0; i < operands.size(); ++i) runs[i] = as_one_run(operands[i]);
  kernel.run(kernel.function, {runs.data(), 1, count});
}

}  // namespace weft::detail::inline WEFT_ISA
