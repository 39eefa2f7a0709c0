#pragma once

// The untyped part of stream compaction: keeping the elements that a mask chooses. The threads
// count their shares first, so that each knows where its part of the result starts, and then fill
// them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

#include "weft/core/slabs.hpp"
#include "weft/cpu/plan/copy.hpp"
#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/workspaces.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One row of a block, with its mask as bits.
struct MaskedRow {
  const std::uint64_t* words;
  std::int64_t cols;
  /// The row-major position of the row's first element.
  std::int64_t position;
  /// The second operand's elements, if there is one.
  const std::byte* values;
  bool repeats_value;
};

class Compaction {
  static constexpr std::int64_t most_shares = 256;
  static constexpr std::int64_t block_elements = tuning::direct_block_work / 2;

 public:
  /// Takes a mask, a row and its number of columns, and writes one bit for each column.
  using MaskWords = void (*)(const Run&, std::int64_t, std::int64_t, std::uint64_t*);
  /// Takes a row, the index of its first result and the end of this thread's part. Writes the row's
  /// results, and returns the index after them.
  using Fill = FunctionRef<std::int64_t(const MaskedRow&, std::int64_t, std::int64_t)>;

  /// Counts the chosen elements, passes the count to `allocate`, and calls `fill` on the rows. The
  /// operands are the mask, the values if there are any, and the row-major positions.
  WEFT_NOINLINE static void run(std::span<const RawOperand> operands, MaskWords mask_words,
                                std::int64_t result_size, FunctionRef<void(std::int64_t)> allocate,
                                Fill fill) {
    if (operands.back().layout->size() <= tuning::short_path_elements)
      return run_few(operands, mask_words, allocate, fill);
    Compaction plan(operands, mask_words);
    const std::int64_t work = work_of(operands.back().layout->size(), 1 + result_size);
    const std::int64_t blocks =
        plan.slab_size_ > 0 ? Slab::count(plan.shape(), plan.slab_size_) : plan.nest_.count();
    const std::int64_t share_size =
        ceil_div(blocks, std::min(threads_for(work) * tuning::pieces_per_share, most_shares));
    const std::int64_t shares = ceil_div(blocks, share_size);
    const auto blocks_of = [&](std::int64_t share) {
      return std::pair(share * share_size, std::min((share + 1) * share_size, blocks));
    };

    std::optional<Workspaces> copies;
    if (plan.slab_size_ > 0) {
      const std::int64_t sizes =
          operands[0].element_size + operands[operands.size() - 2].element_size;
      plan.copies_ = &copies.emplace(std::min<std::int64_t>(threads_for(work), shares),
                                     plan.slab_capacity() * sizes);
    }

    std::array<std::int64_t, most_shares + 1> boundaries;
    std::int64_t* const starts = boundaries.data();
    parallel_for(shares, work, [&](std::int64_t share, std::int64_t last) {
      for (; share < last; ++share) {
        starts[share + 1] = plan.for_each_row(blocks_of(share), 1, 0, 0, count_row);
      }
    });
    starts[0] = 0;
    for (std::int64_t share = 0; share < shares; ++share) starts[share + 1] += starts[share];

    allocate(starts[shares]);
    parallel_for(shares, work, [&](std::int64_t share, std::int64_t last) {
      for (; share < last; ++share) {
        if (starts[share] == starts[share + 1]) continue;
        static_cast<void>(plan.for_each_row(blocks_of(share), operands.size() - 1, starts[share],
                                            starts[share + 1], fill));
      }
    });
  }

 private:
  static constexpr auto count_row = [](const MaskedRow& row, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i * most_lanes < row.cols; ++i) count += std::popcount(row.words[i]);
    return count;
  };

  /// `run` for a few elements, which are copied to make one dense row.
  WEFT_NOINLINE static void run_few(std::span<const RawOperand> operands, MaskWords mask_words,
                                    FunctionRef<void(std::int64_t)> allocate, Fill fill) {
    constexpr std::int64_t most = tuning::short_path_elements;
    const Layout& dense = *operands.back().layout;
    const std::int64_t mask_size = operands[0].element_size;
    // A row that is shorter than a pack is read from before its start.
    std::array<std::byte, (most_lanes + most) * sizeof(double)> padded;
    std::memset(padded.data(), 0, static_cast<std::size_t>(most_lanes * mask_size));
    std::byte* const mask = padded.data() + most_lanes * mask_size;
    copy_kernel({mask, dense, mask_size}, operands[0]);
    std::array<std::uint64_t, most / most_lanes> words;
    mask_words({mask, 0, false}, 0, dense.size(), words.data());
    std::array<std::byte, most * sizeof(DoubleWord)> values;
    if (operands.size() > 2)
      copy_kernel({values.data(), dense, operands[1].element_size}, operands[1]);
    const MaskedRow row{words.data(), dense.size(), 0, values.data(), false};
    const std::int64_t count = count_row(row, 0, 0);
    allocate(count);
    if (count > 0) fill(row, 0, count);
  }

  static LoopNest<usual_operands> merged(std::span<const RawOperand> operands) {
    LoopNest<usual_operands> nest(operands.back().layout->shape(), operands);
    nest.merge();
    return nest;
  }

  Compaction(std::span<const RawOperand> operands, MaskWords mask_words)
      : operands_(operands),
        mask_words_(mask_words),
        positions_(operands.size() - 1),
        nest_(merged(operands)),
        slab_size_(needs_dense_copies() ? tuning::compacted_slab_elements : 0),
        staging_(operands.first(positions_), 0, nest_[1], nest_[0],
                 {.lanes = most_lanes,
                  .elements = block_elements,
                  .joins_rows = true,
                  .keeps_order = true}),
        rows_(staging_.cut_rows(nest_, 1)),
        cols_(staging_.cut_cols(nest_, 0)) {}

  [[nodiscard]] const Shape& shape() const { return operands_.back().layout->shape(); }

  /// Whether to work on dense copies of slabs. Blocks must come in row-major order, which is slow
  /// if they are tiny, or if an operand is denser along an outer loop than along the innermost.
  [[nodiscard]] bool needs_dense_copies() const {
    if (nest_.count() < tuning::fewest_to_shuffle) return false;
    if (nest_.depth() > LoopNest<usual_operands>::block_depth &&
        nest_[0].size * nest_[1].size < tuning::least_compacted_block)
      return true;
    for (std::size_t i = 0; i < positions_ && nest_[0].size >= most_lanes; ++i) {
      for (int level = 1; level < nest_.depth(); ++level) {
        if (nest_[0].strides[i] != 0 && nest_.distance(level, i) < nest_.distance(0, i))
          return true;
      }
    }
    return false;
  }

  using Words = std::array<std::uint64_t, 2 * block_elements / most_lanes>;

  /// The number of elements in the dense copy of a slab, with a pack to spare.
  [[nodiscard]] std::int64_t slab_capacity() const {
    const std::int64_t elements = std::min(slab_size_, operands_.back().layout->size());
    return (ceil_div(elements, most_lanes) + 1) * most_lanes;
  }

  /// `for_each_row` for operands that need dense copies, with slabs in place of blocks.
  [[nodiscard]] WEFT_NOINLINE std::int64_t for_each_copied_row(
      std::pair<std::int64_t, std::int64_t> slabs, std::size_t used, std::int64_t next,
      std::int64_t limit, Fill f) const {
    const SerialScope shares_are_threaded;
    const std::int64_t mask_size = operands_[0].element_size;
    const std::int64_t value_size = operands_[used - 1].element_size;
    const Workspaces::Lease memory(*copies_);
    // A row that is shorter than a pack is read from before its start.
    std::memset(memory.data(), 0, static_cast<std::size_t>(most_lanes * mask_size));
    std::byte* const mask = memory.data() + most_lanes * mask_size;
    std::byte* const values = memory.data() + slab_capacity() * mask_size;
    Words words;
    for (; slabs.first < slabs.second; ++slabs.first) {
      const Slab slab(shape(), slab_size_, slabs.first);
      const Layout dense(slab.shape());
      for (std::size_t i = 0; i < used; ++i) {
        const Placement place = slab.place_in(*operands_[i].layout);
        const Layout part(place.shape, place.strides);
        RawOperand from = operands_[i];
        RawOperand to = from;
        from.data += place.offset * from.element_size;
        from.layout = &part;
        to.data = i == 0 ? mask : values;
        to.layout = &dense;
        copy_kernel(to, from);
      }
      for (std::int64_t at = 0; at < dense.size(); at += block_elements) {
        const std::int64_t cols = std::min(block_elements, dense.size() - at);
        mask_words_({mask + at * mask_size, 0, false}, 0, cols, words.data());
        next = f({words.data(), cols, slab.position() + at, values + at * value_size, false}, next,
                 limit);
      }
    }
    return next;
  }

  /// Passes each row of some blocks to `f`, with the first `used` operands. Each call gets
  /// the `next` that the one before returned.
  [[nodiscard]] WEFT_NOINLINE std::int64_t for_each_row(
      std::pair<std::int64_t, std::int64_t> blocks, std::size_t used, std::int64_t next,
      std::int64_t limit, Fill f) const {
    if (slab_size_ > 0) return for_each_copied_row(blocks, used, next, limit, f);
    Staging<usual_operands>::Scratch scratch(staging_, used);
    Words words;
    for (Cursor<usual_operands> at(nest_, blocks.first); blocks.first < blocks.second;
         ++blocks.first, at.advance()) {
      const Block block = scratch.fetch(at.offsets(), {at.length(rows_), at.length(cols_)});
      const Run& values = block.runs[used - 1];
      for (std::int64_t row = 0; row < block.rows; ++row) {
        mask_words_(block.runs[0], row, block.cols, words.data());
        next = f({words.data(), block.cols, at.offsets()[positions_] + row * block.cols,
                  values.data + row * values.row_step, values.repeats},
                 next, limit);
      }
    }
    return next;
  }

  std::span<const RawOperand> operands_;
  MaskWords mask_words_;
  std::size_t positions_;
  LoopNest<usual_operands> nest_;
  /// The elements in a slab, or 0 if the operands need no dense copies.
  std::int64_t slab_size_;
  Workspaces* copies_ = nullptr;
  Staging<usual_operands> staging_;
  Cut rows_;
  Cut cols_;
};

}  // namespace weft::detail::inline WEFT_ISA
