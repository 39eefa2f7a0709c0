#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "weft/backend/indexed_operand.hpp"
#include "weft/cpu/plan/tiling.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::inline WEFT_ISA {

struct StridedBlock {
  [[nodiscard]] std::byte* row(std::int64_t number) const { return data + number * steps.row; }

  std::byte* data;
  Steps steps;
};

/// A block of a gather or scatter: `indexed[index]` pairs with `listed`.
struct IndexedBlock {
  StridedBlock indexed;
  StridedBlock index;
  StridedBlock listed;
  BlockSize size;
  std::int64_t axis_size;
  std::int64_t axis_step;
};

/// Whether a gather or scatter over `shape` is a vector or a matrix that is too small to plan for.
inline bool is_one_block(const Shape& shape) {
  return shape.rank() <= 2 && element_count(shape) <= tuning::short_path_elements;
}

/// The operands of such a gather or scatter, as one block.
WEFT_HOST_INLINE IndexedBlock as_block(int axis, const Shape& shape, const RawOperand& whole,
                                       const RawOperand& index, const RawOperand& listed) {
  const int rank = shape.rank();
  const auto block_of = [rank](const RawOperand& operand) {
    const auto step = [&](int along) {
      return broadcast_stride(*operand.layout, along, rank) * operand.element_size;
    };
    return StridedBlock{operand.data, {step(rank - 2), step(rank - 1)}};
  };
  IndexedBlock block{block_of(whole),
                     block_of(index),
                     block_of(listed),
                     {rank == 2 ? shape[0] : 1, shape[-1]},
                     whole.layout->shape()[axis],
                     0};
  block.axis_step =
      std::exchange(axis == rank - 1 ? block.indexed.steps.col : block.indexed.steps.row, 0);
  return block;
}

/// Calls `f(col, position)` for a row's indices, and returns false if it had to skip one that is
/// out of range.
template <class I, class F>
WEFT_HOST_INLINE bool for_each_index(const std::byte* indices, std::int64_t step, std::int64_t cols,
                                     std::int64_t axis_size, F f) {
  const auto limit = static_cast<std::uint64_t>(axis_size);
  bool is_valid = true;
  WEFT_UNROLL_BY_FOUR
  for (std::int64_t col = 0; col < cols; ++col) {
    const I index = load_as<I>(indices + col * step);
    auto at = static_cast<std::uint64_t>(index);
    if (at >= limit) [[unlikely]] {
      at = wrap_index(index, axis_size);
      if (at >= limit) {
        is_valid = false;
        continue;
      }
    }
    f(col, static_cast<std::int64_t>(at));
  }
  return is_valid;
}

/// Whether each row of indices is dense, and indexes its own dense line: the usual case.
template <class T, class I>
bool indexes_lines(const IndexedBlock& block) {
  return block.indexed.steps.col == 0 && block.axis_step == size_of<T> &&
         block.index.steps.col == size_of<I>;
}

/// Random accesses hide a line from the hardware's prefetcher, so this asks for the next row's.
inline void prefetch_next_line(const IndexedBlock& block, std::int64_t row) {
  if (block.axis_size > block.size.cols || block.indexed.steps.row == 0) return;
  for (std::int64_t at = 0; at < block.axis_size * block.axis_step; at += platform::cache_line) {
    platform::prefetch(block.indexed.data, (row + 1) * block.indexed.steps.row + at);
  }
}

/// The loop for a block with one index for each row.
template <class I>
bool gather_rows(const IndexedBlock& given, const BlockCopy& copy, bool streams) {
  const IndexedBlock block = given;
  const auto copy_each = [&](auto copy_row) {
    return for_each_index<I>(block.index.data, block.index.steps.row, block.size.rows,
                             block.axis_size, [&](std::int64_t row, std::int64_t at) {
                               copy_row(block.listed.row(row),
                                        block.indexed.row(row) + at * block.axis_step);
                             });
  };
  const std::int64_t bytes = block.size.cols * block.listed.steps.col;
  if (block.indexed.steps.col != block.listed.steps.col) {
    return copy_each(
        [&](std::byte* to, const std::byte* from) { copy(to, from, 1, block.size.cols, streams); });
  }
  return with_run_copy(bytes, streams, copy_each);
}

/// The loop for a block that has one index.
template <class I>
bool gather_block(const IndexedBlock& block, const BlockCopy& copy, bool streams) {
  return for_each_index<I>(block.index.data, 0, 1, block.axis_size,
                           [&](std::int64_t, std::int64_t at) {
                             copy(block.listed.data, block.indexed.data + at * block.axis_step,
                                  block.size.rows, block.size.cols, streams);
                           });
}

/// The loop for any other block.
template <class Word, class I>
bool gather_elements(const IndexedBlock& given) {
  constexpr std::int64_t word = size_of<Word>;
  const IndexedBlock block = given;
  const StridedBlock& source = block.indexed;
  const StridedBlock& out = block.listed;
  const std::int64_t cols = block.size.cols;
  const bool is_usual = indexes_lines<Word, I>(block) && out.steps.col == word;
  bool is_valid = true;
  for (std::int64_t row = 0; is_valid && row < block.size.rows; ++row) {
    const auto copy_row = [&](std::int64_t index_step, Steps from, std::int64_t to_step) {
      return for_each_index<I>(
          block.index.row(row), index_step, cols, block.axis_size,
          [&, to = out.row(row), line = source.row(row)](std::int64_t col, std::int64_t at) {
            store_as(to + col * to_step, load_as<Word>(line + (at * from.row + col * from.col)));
          });
    };
    if (is_usual) prefetch_next_line(block, row);
    is_valid = is_usual ? copy_row(size_of<I>, {word, 0}, word)
                        : copy_row(block.index.steps.col, {block.axis_step, source.steps.col},
                                   out.steps.col);
  }
  return is_valid;
}

/// Each loop returns false if an index is out of range.
struct GatherKernel {
  bool (*block)(const IndexedBlock&, const BlockCopy&, bool streams);
  bool (*rows)(const IndexedBlock&, const BlockCopy&, bool streams);
  bool (*elements)(const IndexedBlock&);
};

WEFT_NOINLINE inline bool gather_planned(GatherKernel kernel, int axis, const RawOperand& out,
                                         const RawOperand& whole, const RawOperand& index) {
  if (is_one_block(out.layout->shape()))
    return kernel.elements(as_block(axis, out.layout->shape(), whole, index, out));
  const IndexedOperand source(whole, axis);
  const std::array<RawOperand, 3> operands{source.operand, index, out};
  Tiling<usual_operands> tiling(operands);
  const std::array steps{tiling.steps(0), tiling.steps(1), tiling.steps(2)};
  const std::int64_t size = out.element_size;
  const BlockSize whole_block{tiling.rows().size, tiling.cols().size};
  const bool is_dense = steps[0].col == size && steps[2].col == size;
  const bool takes_blocks = steps[1].col == 0 && steps[1].row == 0;
  const bool takes_rows =
      steps[1].col == 0 && steps[2].col == size && (is_dense || whole_block.cols >= most_lanes);
  BlockCopy copy;
  copy.plan(size, takes_blocks ? steps[2] : Steps{0, size},
            {takes_blocks ? steps[0].row : 0, steps[0].col}, whole_block.rows, whole_block.cols);
  const std::int64_t cost = takes_blocks ? 2 * size
                            : takes_rows
                                ? 2 * size + tuning::indexed_element_cost / whole_block.cols
                                : tuning::indexed_element_cost;
  const bool is_tiled =
      takes_blocks && steps[0].row != 0 && std::abs(steps[0].row) < std::abs(steps[0].col);
  tiling.cut(fit_block(whole_block, tuning::direct_block_work / cost,
                       is_tiled ? tuning::tile_side_bytes / size : 1));

  const bool streams = is_streamed(out);
  std::atomic<bool> is_valid{true};
  const std::int64_t work = work_of(out.layout->size(), cost);
  parallel_for(tiling.nest.count(), work, [&](std::int64_t first, std::int64_t last) {
    tiling.for_each_block(first, last, [&](const auto& offsets, BlockSize extent) {
      const auto part = [&](std::size_t i) {
        return StridedBlock{operands[i].data + offsets[i], steps[i]};
      };
      const IndexedBlock block{part(0), part(1), part(2), extent, source.size, source.step};
      const bool succeeded = takes_blocks ? kernel.block(block, copy, streams)
                             : takes_rows ? kernel.rows(block, copy, streams)
                                          : kernel.elements(block);
      if (!succeeded) is_valid = false;
    });
    if (streams) finish_streaming();
  });
  return is_valid;
}

template <class T, class I>
bool gather_kernel(int axis, Operand<T> out, Operand<const T> source, Operand<const I> index) {
  return gather_planned({&gather_block<Canonical<I>>, &gather_rows<Canonical<I>>,
                         &gather_elements<AsWord<T>, Canonical<I>>},
                        axis, out, source, index);
}

}  // namespace weft::detail::inline WEFT_ISA
