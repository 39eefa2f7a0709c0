#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/plan/block.hpp"
#include "weft/cpu/plan/block_copy.hpp"
#include "weft/cpu/runtime/scratch.hpp"

namespace weft::detail::inline WEFT_ISA {

struct BlockSize {
  std::int64_t rows;
  std::int64_t cols;
};

/// The size of a block of about `elements` cut from a `whole`: as wide as it can be with
/// `wanted_rows` rows.
inline BlockSize fit_block(BlockSize whole, std::int64_t elements, std::int64_t wanted_rows) {
  if (whole.rows * whole.cols <= elements) return whole;
  const std::int64_t width = elements / std::min(wanted_rows, whole.rows);
  std::int64_t cols = std::max<std::int64_t>(width - width % most_lanes, most_lanes);
  if (whole.cols < cols + most_lanes) cols = whole.cols;
  std::int64_t rows = std::max<std::int64_t>(elements / cols, 1);
  // Whole packs of rows keep the next block aligned.
  if (rows > most_lanes) rows -= rows % most_lanes;
  return {std::min(rows, whole.rows), cols};
}

/// What a kernel asks of its blocks.
struct BlockNeeds {
  /// The kernel may touch this many columns of a shorter row, before its start or after its end.
  std::int64_t lanes;
  /// The size of a block when no operand is staged.
  std::int64_t elements;
  /// Whether short rows should reach the kernel joined into one.
  bool joins_rows = false;
  /// Whether blocks must come in row-major order, which rules out tiles.
  bool keeps_order = false;
  std::int64_t wanted_rows = 1;
  BlockSize largest{Limits<std::int32_t>::max(), Limits<std::int32_t>::max()};
};

/// Presents any two loops to a kernel as dense or repeating rows, so that each op needs only one
/// vector loop. An operand that is neither is staged: copied through scratch memory, block by
/// block.
template <std::size_t MaxOperands>
class Staging {
  /// The last piece of a cut loop can be nearly twice as long as the others.
  static constexpr std::int64_t slot_bytes = 2 * tuning::staged_block_bytes + 2 * widest_pack_bytes;
  using Slots = std::array<std::byte, slot_bytes * MaxOperands>;

 public:
  /// The last `outputs` operands are written instead of read.
  WEFT_NOINLINE Staging(std::span<const RawOperand> operands, std::size_t outputs,
                        const Loop<MaxOperands>& rows, const Loop<MaxOperands>& cols,
                        const BlockNeeds& needs)
      : operands_(operands),
        inputs_(operands.size() - outputs),
        lanes_(needs.lanes),
        joins_rows_(needs.joins_rows && rows.size > 1 &&
                    cols.size < std::max(needs.lanes, tuning::shortest_row)),
        is_padded_((joins_rows_ ? rows.size : 1) * cols.size < needs.lanes) {
    std::int64_t elements = needs.elements;
    std::int64_t fitting = Limits<std::int64_t>::max();
    std::int64_t wanted_rows = needs.wanted_rows;
    std::uint8_t slots = 0;
    bool is_tiled = false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const std::int64_t size = operands[i].element_size;
      const Steps steps = steps_[i] = {rows.strides[i], cols.strides[i]};
      const bool repeats = i < inputs_ && steps.col == 0 && (!joins_rows_ || steps.row == 0);
      const bool is_dense = steps.col == size && (!joins_rows_ || steps.row == cols.size * size);
      is_staged_[i] = !repeats && (!is_dense || is_padded_);
      if (!is_staged_[i]) continue;
      slot_of_[i] = slots++;
      fitting = std::min(fitting, tuning::staged_block_bytes / size);
      if (!needs.keeps_order && steps.row != 0 && std::abs(steps.row) < std::abs(steps.col)) {
        is_tiled = true;
        wanted_rows = std::max(wanted_rows, tuning::tile_side_bytes / size);
        // Bytes are transposed in registers only if both sides of the tile fill one.
        elements = std::max(elements, std::int64_t{most_lanes} * most_lanes);
      }
    }
    // A tile's rows are runs of memory, which must be long for the prefetcher to follow, so a tile
    // also takes the slots that the unstaged operands leave.
    if (is_tiled && outputs > 0 && cols.size * wanted_rows > fitting) {
      slots_each_ = std::min(MaxOperands / slots, usual_operands);
      fitting *= static_cast<std::int64_t>(slots_each_);
      elements = fitting;
    }
    const BlockSize allowed{std::min(rows.size, needs.largest.rows),
                            std::min(cols.size, needs.largest.cols)};
    block_ = fit_block(allowed, std::min(elements, fitting), wanted_rows);
    // A last piece that takes in the remainder is longer than the others.
    pitch_ = cols.size < block_.cols + most_lanes ? cols.size : block_.cols + most_lanes;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!is_staged_[i]) continue;
      const std::int64_t size = operands[i].element_size;
      const Steps staged{pitch_ * size, size};
      (*copies_)[i].plan(size, i < inputs_ ? staged : steps_[i], i < inputs_ ? steps_[i] : staged,
                         rows.size, cols.size);
    }
  }

  /// `cut_rows` and `cut_cols` cut the constructor's two loops into the pieces that blocks cover.
  [[nodiscard]] Cut cut_rows(LoopNest<MaxOperands>& nest, int level) const {
    return {nest, level, block_.rows, joins_rows_ ? ceil_div(lanes_, block_.cols) : 1};
  }
  [[nodiscard]] Cut cut_cols(LoopNest<MaxOperands>& nest, int level) const {
    return {nest, level, block_.cols, most_lanes};
  }

  /// One thread's scratch memory.
  class Scratch {
   public:
    /// Scratch memory for the first `used` operands. Padding is zeroed, since kernels compute with
    /// it.
    WEFT_NOINLINE explicit Scratch(const Staging& staging, std::size_t used = MaxOperands)
        : plan_(staging), used_(std::min(used, staging.operands_.size())) {
      for (Contents& held : contents_) held.data = nullptr;
      for (std::size_t i = 0; plan_.is_padded_ && i < used_; ++i) {
        if (!plan_.is_staged_[i]) continue;
        const std::int64_t size = plan_.operands_[i].element_size;
        const std::int64_t span = plan_.block_.rows * plan_.pitch_ + 2 * plan_.lanes_;
        std::memset(slot(i) - plan_.lanes_ * size, 0, static_cast<std::size_t>(span * size));
      }
    }

    /// The block of the given size whose first elements are at `offsets`.
    WEFT_NOINLINE Block fetch(const Offsets<MaxOperands>& offsets, BlockSize size) {
      for (std::size_t i = 0; i < used_; ++i) {
        std::byte* const data = plan_.operands_[i].data + offsets[i];
        if (!plan_.is_staged_[i]) {
          runs_[i] = {data, plan_.steps_[i].row, plan_.steps_[i].col == 0};
          continue;
        }
        runs_[i] = {slot(i), plan_.pitch_ * plan_.operands_[i].element_size, false};
        // A broadcast operand often has the same elements as in the block before.
        Contents& held = contents_[i];
        if (i < plan_.inputs_ &&
            (held.data != data || held.size.rows < size.rows || held.size.cols < size.cols)) {
          (*plan_.copies_)[i](slot(i), data, size.rows, size.cols);
          held = {data, size};
        }
      }
      if (plan_.joins_rows_) return {runs_.data(), 1, size.rows * size.cols};
      return {runs_.data(), size.rows, size.cols};
    }

    /// Moves the staged outputs of the block last fetched to their places.
    void deliver(const Offsets<MaxOperands>& offsets, BlockSize size, bool streams) {
      for (std::size_t out = plan_.inputs_; out < plan_.operands_.size(); ++out) {
        if (!plan_.is_staged_[out]) continue;
        (*plan_.copies_)[out](plan_.operands_[out].data + offsets[out], slot(out), size.rows,
                              size.cols, streams);
      }
    }

   private:
    /// The block that an input's slot holds a copy of.
    struct Contents {
      const std::byte* data;
      BlockSize size;
    };

    std::byte* slot(std::size_t operand) {
      return (*slots_).data() + plan_.slot_of_[operand] * plan_.slots_each_ * slot_bytes +
             widest_pack_bytes;
    }

    Local<Slots> slots_;
    const Staging& plan_;
    std::size_t used_;
    std::array<Run, MaxOperands> runs_;
    std::array<Contents, MaxOperands> contents_;
  };

  /// Allocates this thread's scratch memory now, before any output is written, so that a failure
  /// does no harm. The thread keeps the memory for as long as the returned buffer lives.
  [[nodiscard]] Buffer reserve() const {
    Local<Slots> slots;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (!is_staged_[i]) continue;
      static_cast<void>(*slots);
      return hold_scratch();
    }
    return {};
  }

  [[nodiscard]] BlockSize block() const { return block_; }
  [[nodiscard]] bool joins_rows() const { return joins_rows_; }
  [[nodiscard]] bool stages(std::size_t operand) const { return is_staged_[operand]; }

 private:
  std::span<const RawOperand> operands_;
  std::size_t inputs_;
  std::int64_t lanes_;
  bool joins_rows_;
  bool is_padded_;
  BlockSize block_;
  std::int64_t pitch_;
  std::array<bool, MaxOperands> is_staged_;
  std::array<std::uint8_t, MaxOperands> slot_of_;
  std::size_t slots_each_ = 1;
  std::array<Steps, MaxOperands> steps_;
  Local<std::array<BlockCopy, MaxOperands>> copies_;
};

}  // namespace weft::detail::inline WEFT_ISA
