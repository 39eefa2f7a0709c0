#pragma once

#include <array>
#include <cstring>
#include <span>

#include "weft/cpu/plan/block.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/plan/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A typed loop with its types erased. Its rows have at least `lanes` columns.
struct MapKernel {
  void (*run)(const void* function, const Block& block);
  const void* function;
  std::int64_t lanes;
  /// How many times longer than its bytes alone an element takes.
  std::int64_t cost;
};

/// With narrow registers, a step takes several, to spread the cost of its branches.
template <class Node, class R, class... Ts>
inline constexpr int map_lanes =
    std::max(lanes_for<Node::narrowest, sizeof(R), sizeof(Ts)...>,
             tuning::step_bytes / static_cast<int>(std::max({sizeof(R), sizeof(Ts)...})));

/// The vector loop of every element-wise op.
///
/// A row's last pack overlaps the one before, so a tail runs through the same code. Each pack is
/// stored only after the next has been read, so the output may also be an input.
template <class Node, class R, class... Ts>
void map_block(const void* function, const Block& block) {
  constexpr int lanes = map_lanes<Node, R, Ts...>;
  const Formula<Node> formula = *static_cast<const Formula<Node>*>(function);
  const Run out = block.runs[sizeof...(Ts)];
  const std::int64_t last = block.cols - lanes;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const InputRow<Ts...> inputs(block.runs, row);
    std::byte* const to = out.data + row * out.row_step;
    const bool streams = block.streams && misalignment(to) == 0;
    Pack<R, lanes> pending(R{});
    for (std::int64_t col = 0;; col += lanes) {
      const Pack<R, lanes> values =
          storable(inputs.template evaluate<lanes>(formula, std::min(col, last)));
      if (col > 0) pending.store(to + (col - lanes) * size_of<R>, streams);
      pending = values;
      if (col >= last) break;
    }
    pending.store(to + last * size_of<R>, streams && last % lanes == 0);
  }
}

/// The loop for a plain callable, which sees each element exactly once.
template <class F, class R, class... Ts>
void map_block_plainly(const void* function, const Block& block) {
  const F& f = *static_cast<const F*>(function);
  const Run out = block.runs[sizeof...(Ts)];
  const std::int64_t cols = block.cols;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const InputRow<Ts...> inputs(block.runs, row);
    R* const to = reinterpret_cast<R*>(out.data + row * out.row_step);
    for (std::int64_t col = 0; col < cols; ++col) to[col] = inputs.invoke(f, col);
  }
}

template <class R, class... Ts, class Node>
WEFT_HOST_INLINE MapKernel make_map_kernel(const Formula<Node>& formula) {
  return {&map_block<Node, Canonical<R>, Canonical<Ts>...>, &formula, map_lanes<Node, R, Ts...>,
          Node::cost};
}

template <class R, class... Ts, class F>
WEFT_HOST_INLINE MapKernel make_map_kernel(const F& f) {
  return {&map_block_plainly<F, R, Ts...>, &f, 1, tuning::plain_callable_cost};
}

/// Runs a kernel on dense operands of fewer elements than it has lanes, padded with zeros.
template <std::size_t Room>
WEFT_NOINLINE void map_padded(const MapKernel& kernel, std::span<const RawOperand> operands) {
  alignas(most_lanes) std::array<std::array<std::byte, widest_pack_bytes>, Room> padded;
  std::array<Run, Room> runs;
  const std::int64_t count = operands.back().layout->size();
  const std::size_t out = operands.size() - 1;
  for (std::size_t i = 0; i < out; ++i) {
    const std::int64_t size = operands[i].element_size;
    runs[i] = {operands[i].data, 0, operands[i].layout->size() == 1};
    if (runs[i].repeats) continue;
    runs[i].data = padded[i].data();
    std::memset(runs[i].data, 0, static_cast<std::size_t>(kernel.lanes * size));
    copy_run(runs[i].data, operands[i].data, count * size);
  }
  runs[out] = {padded[out].data(), 0, false};
  kernel.run(kernel.function, {runs.data(), 1, kernel.lanes});
  copy_run(operands[out].data, runs[out].data, count * operands[out].element_size);
}

template <std::size_t Room>
WEFT_NOINLINE void map_planned(const MapKernel& kernel, std::span<const RawOperand> operands) {
  const std::int64_t element_work = bytes_per_element(operands) * kernel.cost;
  const RawOperand& out = operands.back();
  const std::int64_t block_work =
      is_streamed(out) ? tuning::streamed_block_work : tuning::direct_block_work;
  Tiling<Room> tiling(operands);
  const Staging<Room> staging(
      operands, true, tiling.rows(), tiling.cols(),
      {.lanes = kernel.lanes,
       .elements = std::max<std::int64_t>(block_work / element_work, most_lanes),
       .joins_rows = true});
  tiling.row_cut = staging.cut_rows(tiling.nest, tiling.row_level);
  tiling.col_cut = staging.cut_cols(tiling.nest, tiling.col_level);

  // An output that is also an input is in the cache already, so streaming would gain nothing.
  bool streams = is_streamed(out);
  for (const RawOperand& input : operands.first(operands.size() - 1)) {
    streams = streams && input.data != out.data;
  }

  const std::int64_t work = work_of(out.layout->size(), element_work);
  parallel_for(tiling.nest.count(), work, [&](std::int64_t first, std::int64_t last) {
    typename Staging<Room>::Scratch scratch(staging);
    tiling.for_each_block(first, last, [&](const Offsets<Room>& offsets, BlockSize size) {
      Block block = scratch.fetch(offsets, size);
      block.cols = std::max(block.cols, kernel.lanes);
      block.streams = streams && !staging.stages(operands.size() - 1);
      kernel.run(kernel.function, block);
      scratch.deliver(offsets, size, streams);
    });
    if (streams) finish_streaming();
  });
}

/// Whether an operand is one run for an op of `count` elements.
inline bool is_one_run(const Layout& layout, std::int64_t count) {
  return layout.size() == 1 || (layout.is_contiguous() && layout.size() == count);
}

/// Writes the kernel's results to the last operand. Small dense ones need no plan.
template <std::size_t Count>
void map_kernel(const MapKernel& kernel, const std::array<RawOperand, Count>& operands) {
  const std::int64_t count = operands.back().layout->size();
  bool is_simple = is_light(work_of(count, bytes_per_element(operands) * kernel.cost));
  std::array<Run, Count> runs;
  for (std::size_t i = 0; i < Count; ++i) {
    is_simple = is_simple && is_one_run(*operands[i].layout, count);
    runs[i] = {operands[i].data, 0, operands[i].layout->size() == 1};
  }
  if (!is_simple) return map_planned<operand_room(Count)>(kernel, operands);
  if (count < kernel.lanes) return map_padded<operand_room(Count)>(kernel, operands);
  kernel.run(kernel.function, {runs.data(), 1, count});
}

}  // namespace weft::detail::inline WEFT_ISA
