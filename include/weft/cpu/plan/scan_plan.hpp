#pragma once

// The untyped part of a scan. Vectors run across lines, so each line is combined in order. Where
// there are only a few long lines, their pieces are treated as lines.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/plan/tiling.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::inline WEFT_ISA {

struct ScanLine {
  const std::byte* in;
  std::byte* out;
  std::int64_t in_step;
  std::int64_t out_step;
  std::int64_t length;
};

/// A scan's loops, with their types erased. Each advances the running `totals` and writes them out,
/// combined with their `bases` unless those are null.
struct ScanKernel {
  std::int64_t lanes;
  const std::byte* identity;
  std::int64_t total_size;
  /// Whether a long line may be cut into pieces, which changes the order of combining.
  bool may_regroup;
  void (*scan_columns)(const Block& block, std::byte* totals, const std::byte* bases);
  void (*scan_line)(ScanLine line, std::byte* total, const std::byte* base);
  /// Combines into each total, in order, the one that is `lag` before it.
  void (*carry)(std::byte* totals, std::int64_t count, std::int64_t lag);
};

/// Runs a scan of any layout. The class is a template only so that a file without scans does not
/// compile it.
template <std::size_t MaxOperands>
class ScanPlan {
 public:
  WEFT_NOINLINE static void run(const ScanKernel& kernel, int axis, const RawOperand& out,
                                const RawOperand& in) {
    const std::int64_t length = out.layout->shape()[axis];
    const std::int64_t lines = out.layout->size() / length;
    const ScanPlan plan(kernel, axis, out, in);
    const std::int64_t pieces = length / tuning::scan_piece;
    if (!kernel.may_regroup || lines >= tuning::enough_scan_lines ||
        pieces < tuning::fewest_scan_pieces) {
      return plan.pass(Pass::whole, {0, 1, length}, nullptr);
    }
    // Row `i` of `totals` ends up as the totals of all the pieces before piece `i`.
    const std::int64_t count = (pieces + 1) * lines;
    const Buffer memory = allocate_block(static_cast<std::size_t>(count * kernel.total_size));
    auto* const totals = static_cast<std::byte*>(memory.data());
    plan.fill_with_identity(totals, lines);
    plan.pass(Pass::totals, {0, pieces, tuning::scan_piece}, totals + lines * kernel.total_size);
    kernel.carry(totals, count, lines);
    plan.pass(Pass::from_bases, {0, pieces, tuning::scan_piece}, totals);
    if (const std::int64_t rest = length % tuning::scan_piece; rest > 0) {
      plan.pass(Pass::from_bases, {length - rest, 1, rest},
                totals + pieces * lines * kernel.total_size);
    }
  }

 private:
  /// A pass scans whole lines, or finds the total of each piece, or scans each piece on top of the
  /// total of those before it.
  enum class Pass { whole, totals, from_bases };

  /// Equal pieces of the axis, one after another.
  struct Pieces {
    std::int64_t start;
    std::int64_t count;
    std::int64_t length;
  };

  ScanPlan(const ScanKernel& kernel, int axis, const RawOperand& out, const RawOperand& in)
      : kernel_(kernel), axis_(axis), operands_{in, out} {}

  void fill_with_identity(std::byte* totals, std::int64_t count) const {
    with_word(kernel_.total_size, [&]<class Word>(Word) {
      const auto identity = load_as<Word>(kernel_.identity);
      for (std::int64_t i = 0; i < count; ++i) store_as(totals + i * size_of<Word>, identity);
    });
  }

  [[nodiscard]] std::int64_t step_of(std::size_t operand) const {
    return operands_[operand].layout->strides()[axis_] * operands_[operand].element_size;
  }

  /// The loops over the starts of the pieces, in the input, the output and the table of totals.
  [[nodiscard]] LoopNest<MaxOperands> starts_of(Pieces pieces) const {
    Shape shape = operands_[1].layout->shape();
    shape[axis_] = 1;
    const Layout lines(shape);
    shape[axis_] = pieces.count;
    const auto with_stride = [&](const Layout& layout, std::int64_t factor, std::int64_t stride) {
      Strides strides = layout.strides();
      strides[axis_] = factor * stride;
      return Layout(shape, strides);
    };
    const auto of_pieces = [&](const Layout& layout) {
      return with_stride(layout, pieces.length, layout.strides()[axis_]);
    };
    const std::array layouts{of_pieces(*operands_[0].layout), of_pieces(*operands_[1].layout),
                             with_stride(lines, 1, lines.size())};
    std::array<RawOperand, 3> starts{operands_[0], operands_[1], operands_[1]};
    starts[2].element_size = kernel_.total_size;
    for (std::size_t i = 0; i < starts.size(); ++i) starts[i].layout = &layouts[i];
    LoopNest<MaxOperands> nest(shape, starts);
    nest.merge();
    return nest;
  }

  WEFT_NOINLINE void pass(Pass kind, Pieces pieces, std::byte* table) const {
    LoopNest<MaxOperands> nest = starts_of(pieces);
    const Loop<MaxOperands> along{pieces.length, {step_of(0), step_of(1)}};
    const Offsets<MaxOperands> origins{pieces.start * step_of(0), pieces.start * step_of(1)};
    const std::int64_t work = work_of(nest.count() * along.size, tuning::scanned_element_cost);
    const int level = nest[0].size >= tuning::shortest_row ? 0 : nest.longest();
    if (nest[level].size < tuning::shortest_row) {
      return parallel_for(nest.count(), work, [&](std::int64_t first, std::int64_t last) {
        for (Cursor<MaxOperands> at(nest, first, origins); first < last; ++first, at.advance()) {
          scan_line(kind, along, at.offsets(), table);
        }
      });
    }
    const std::int64_t table_step = nest[level].strides[2];
    BlockNeeds needs{.lanes = kernel_.lanes,
                     .elements = tuning::direct_block_work / bytes_per_element(operands_),
                     .wanted_rows = tuning::fewest_leaf_rows};
    needs.largest.cols = std::clamp<std::int64_t>(
        ceil_div(nest[level].size, threads_for(work) * most_lanes) * most_lanes, most_lanes,
        tuning::partials_bytes / std::max(kernel_.total_size, size_of<double>));
    const Staging<MaxOperands> staging(operands_, 1, along, nest[level], needs);
    const Cut tile = staging.cut_cols(nest, level);
    parallel_for(nest.count(), work, [&](std::int64_t first, std::int64_t last) {
      typename Staging<MaxOperands>::Scratch scratch(staging);
      for (Cursor<MaxOperands> at(nest, first, origins); first < last; ++first, at.advance()) {
        const Tile columns{at.offsets(), at.length(tile), staging.block().rows, table_step};
        scan_tile(kind, along, columns, scratch, table);
      }
    });
  }

  void scan_line(Pass kind, const Loop<MaxOperands>& along, const Offsets<MaxOperands>& offsets,
                 std::byte* table) const {
    std::array<std::byte, sizeof(DoubleWord)> total;
    std::byte* const entry = kind == Pass::whole ? nullptr : table + offsets[2];
    std::byte* const running = kind == Pass::totals ? entry : total.data();
    fill_with_identity(running, 1);
    kernel_.scan_line({operands_[0].data + offsets[0], operands_[1].data + offsets[1],
                       along.strides[0], along.strides[1], along.size},
                      running, kind == Pass::from_bases ? entry : nullptr);
  }

  /// Neighbouring lines, which are scanned together, `rows_at_once` elements of each at a time.
  struct Tile {
    Offsets<MaxOperands> offsets;
    std::int64_t cols;
    std::int64_t rows_at_once;
    std::int64_t table_step;
  };

  void scan_tile(Pass kind, const Loop<MaxOperands>& along, Tile tile,
                 typename Staging<MaxOperands>::Scratch& scratch, std::byte* table) const {
    using Totals = std::array<std::byte, tuning::partials_bytes + widest_pack_bytes>;
    Local<std::array<Totals, 2>> memory;
    auto& [totals, bases] = *memory;
    const std::int64_t size = kernel_.total_size;
    fill_with_identity(totals.data(), std::max(tile.cols, kernel_.lanes));
    if (kind == Pass::from_bases) {
      fill_with_identity(bases.data(), kernel_.lanes);
      copy_strided(size, bases.data(), size, table + tile.offsets[2], tile.table_step, tile.cols);
    }
    for (std::int64_t row = 0; row < along.size; row += tile.rows_at_once) {
      const BlockSize block{std::min(tile.rows_at_once, along.size - row), tile.cols};
      const Offsets<MaxOperands> offsets{tile.offsets[0] + row * along.strides[0],
                                         tile.offsets[1] + row * along.strides[1]};
      kernel_.scan_columns(scratch.fetch(offsets, block), totals.data(),
                           kind == Pass::from_bases ? bases.data() : nullptr);
      if (kind != Pass::totals) scratch.deliver(offsets, block, false);
    }
    if (kind == Pass::totals) {
      copy_strided(size, table + tile.offsets[2], tile.table_step, totals.data(), size, tile.cols);
    }
  }

  const ScanKernel& kernel_;
  int axis_;
  std::array<RawOperand, 2> operands_;
};

}  // namespace weft::detail::inline WEFT_ISA
