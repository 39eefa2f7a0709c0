#pragma once

// The untyped part of every reduction: which blocks to fold, and on which threads.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>

#include "weft/cpu/plan/partials.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/plan/tiling.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs a reduction of any layout. The kept loops are cut into tiles of outputs, and the reduced
/// loops into leaves of a pairwise tree. Vectors run along one loop of either kind: along a reduced
/// loop each row folds to a value, and along a kept loop each column does.
template <std::size_t MaxOperands>
class ReducePlan {
 public:
  /// The operands are the `inputs`, the output with its reduced axes kept, and any positions.
  ReducePlan(const ReduceKernel& kernel, const Shape& shape, AxisSet axes,
             std::span<const RawOperand> operands, std::size_t inputs)
      : kernel_(kernel),
        operands_(operands),
        inputs_(inputs),
        kept_(shape, operands, axes.others()),
        reduced_(shape, operands, axes),
        work_(work_of(kept_.count() * reduced_.count(),
                      bytes_per_element(operands.first(inputs)) * kernel.cost)),
        folds_rows_(choose_loops()),
        staging_(operands.first(inputs), 0, folds_rows_ ? kept() : reduced(),
                 folds_rows_ ? reduced() : kept(), needs()),
        out_step_(kept().strides[inputs]),
        position_step_(reduced().strides[operands.size() - 1]),
        tile_(folds_rows_ ? staging_.cut_rows(kept_, kept_level_)
                          : staging_.cut_cols(kept_, kept_level_)),
        leaf_(folds_rows_ ? staging_.cut_cols(reduced_, reduced_level_)
                          : staging_.cut_rows(reduced_, reduced_level_)),
        capacity_(ceil_div(tile_.longest(), most_lanes) * most_lanes) {}

  void run() {
    const std::int64_t tiles = kept_.count();
    const std::int64_t leaves = reduced_.count();
    const int threads = threads_for(work_);
    const std::int64_t wanted_tasks = threads * tuning::pieces_per_share;
    if (threads > 1 && tiles < wanted_tasks && leaves > 1) {
      if (kernel_.is_decided != nullptr && is_decided_at_once()) return;
      const auto even = static_cast<std::uint64_t>(ceil_div(leaves * tiles, wanted_tasks));
      return run_in_groups(static_cast<std::int64_t>(std::bit_floor(even)));
    }
    parallel_for(tiles, work_, [&](std::int64_t first, std::int64_t last) {
      Worker worker(*this);
      for (Cursor<MaxOperands> tile(kept_, first, origins_); first < last;
           ++first, tile.advance()) {
        fold(worker, tile, 0, leaves);
        finish(worker.stack, tile);
      }
    });
  }

 private:
  struct Worker {
    explicit Worker(const ReducePlan& plan)
        : scratch(plan.staging_), stack(plan.kernel_, plan.capacity_, plan.slot_bytes()) {}

    typename Staging<MaxOperands>::Scratch scratch;
    PairwiseStack stack;
  };

  [[nodiscard]] const Loop<MaxOperands>& kept() const { return kept_[kept_level_]; }
  [[nodiscard]] const Loop<MaxOperands>& reduced() const { return reduced_[reduced_level_]; }
  [[nodiscard]] const RawOperand& out() const { return operands_[inputs_]; }
  [[nodiscard]] std::int64_t slot_size() const {
    return std::max(kernel_.partial_size, out().element_size);
  }
  [[nodiscard]] std::int64_t slot_bytes() const { return capacity_ * slot_size(); }

  /// Picks the kept loop and the reduced loop that blocks cover, and returns whether vectors run
  /// along the reduced one.
  bool choose_loops() {
    const std::size_t largest = largest_of(operands_.first(inputs_));
    // Positions must rise within a leaf. Without them, a reversed axis can be read forward.
    if (operands_.size() == inputs_ + 1) reduced_.run_forward(largest, origins_);
    for (LoopNest<MaxOperands>* nest : {&kept_, &reduced_}) {
      nest->sort_by(largest);
      nest->merge();
    }
    const std::int64_t enough = std::max(kernel_.lanes, tuning::shortest_row);
    if (kept().size < enough && reduced().size < enough) {
      const bool kept_is_longer = kept_[kept_.longest()].size > reduced_[reduced_.longest()].size;
      (kept_is_longer ? kept_level_ : reduced_level_) =
          (kept_is_longer ? kept_ : reduced_).longest();
      return !kept_is_longer;
    }
    // An outer kept loop may be the best one. In the column sums of an image, the channels are too
    // few to fill a vector, and the rows lie far apart.
    if (const int longest = kept_.longest();
        kept().size < enough && kept_[longest].size >= enough &&
        kept_.distance(longest, largest) < reduced_.distance(0, largest)) {
      kept_level_ = longest;
      return false;
    }
    return kept().size < enough || (reduced().size >= enough &&
                                    reduced_.distance(0, largest) <= kept_.distance(0, largest));
  }

  [[nodiscard]] BlockNeeds needs() const {
    const auto levels =
        static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(reduced_.count())) + 1);
    const std::int64_t fitting = PairwiseStack::bytes / levels / slot_size() - most_lanes;
    const std::int64_t tile = std::min(fitting, tuning::partials_bytes / slot_size());
    BlockNeeds result{.lanes = kernel_.lanes,
                      .elements = tuning::leaf_bytes / bytes_per_element(operands_.first(inputs_))};
    (folds_rows_ ? result.largest.rows : result.largest.cols) = tile - tile % most_lanes;
    if (!folds_rows_) {
      result.wanted_rows = tuning::fewest_leaf_rows;
      result.largest.rows = tuning::most_leaf_rows;
    }
    return result;
  }

  /// Folds a tile's leaves from `first` up to `last` onto the worker's stack, or fewer if that
  /// decides the results.
  WEFT_NOINLINE void fold(Worker& worker, const Cursor<MaxOperands>& tile, std::int64_t first,
                          std::int64_t last) {
    const std::int64_t outputs = tile.length(tile_);
    worker.stack.restart(outputs);
    for (Cursor<MaxOperands> at(reduced_, first, tile.offsets()); first < last;
         ++first, at.advance()) {
      const std::int64_t length = at.length(leaf_);
      const BlockSize size = folds_rows_ ? BlockSize{outputs, length} : BlockSize{length, outputs};
      const Leaf leaf{worker.scratch.fetch(at.offsets(), size), at.offsets()[operands_.size() - 1],
                      position_step_};
      (folds_rows_ ? kernel_.fold_rows : kernel_.fold_columns)(kernel_.reduction, leaf,
                                                               worker.stack.next());
      worker.stack.push();
      if (kernel_.is_decided == nullptr || first + 1 == last) continue;
      if (is_all_decided_.load(std::memory_order_relaxed)) return;
      if (kernel_.is_decided(worker.stack.top())) {
        if (kept_.count() == 1) is_all_decided_.store(true, std::memory_order_relaxed);
        return;
      }
    }
  }

  WEFT_NOINLINE void finish(PairwiseStack& stack, const Cursor<MaxOperands>& tile) const {
    const Partials partials = stack.collapse();
    const std::int64_t size = out().element_size;
    std::byte* const to = out().data + tile.offsets()[inputs_];
    if (out_step_ == size && partials.count >= most_lanes) {
      return kernel_.finish(kernel_.reduction, partials, to);
    }
    kernel_.finish(kernel_.reduction, partials, stack.spare());
    copy_strided(size, to, out_step_, stack.spare(), size, partials.count);
  }

  /// Finishes the tiles and returns true if the first leaf of each decides it, which is quicker
  /// than waking threads.
  WEFT_NOINLINE bool is_decided_at_once() {
    Worker worker(*this);
    Cursor<MaxOperands> tile(kept_, 0, origins_);
    for (std::int64_t left = kept_.count(); left > 0; --left, tile.advance()) {
      fold(worker, tile, 0, 1);
      if (!kernel_.is_decided(worker.stack.top())) return false;
      finish(worker.stack, tile);
    }
    return true;
  }

  /// Shares the leaves of a few tiles among threads. `group_size` is a power of two, so each group
  /// is a subtree of the pairwise sum, and the bits are those of one thread.
  void run_in_groups(std::int64_t group_size) {
    const std::int64_t tiles = kept_.count();
    const std::int64_t leaves = reduced_.count();
    const std::int64_t tasks = tiles * ceil_div(leaves, group_size);
    const auto bytes = static_cast<std::size_t>(slot_bytes());
    const Buffer results = allocate_block(static_cast<std::size_t>(tasks) * bytes);
    parallel_for(tasks, work_, [&](std::int64_t task, std::int64_t last) {
      for (Worker worker(*this); task < last; ++task) {
        const std::int64_t first = task / tiles * group_size;
        fold(worker, Cursor<MaxOperands>(kept_, task % tiles, origins_), first,
             std::min(first + group_size, leaves));
        std::memcpy(static_cast<std::byte*>(results.data()) + task * slot_bytes(),
                    worker.stack.collapse().data, bytes);
      }
    });
    merge_groups(static_cast<const std::byte*>(results.data()), tasks);
  }

  WEFT_NOINLINE void merge_groups(const std::byte* results, std::int64_t tasks) const {
    const std::int64_t tiles = kept_.count();
    PairwiseStack stack(kernel_, capacity_, slot_bytes());
    Cursor<MaxOperands> tile(kept_, 0);
    for (std::int64_t first = 0; first < tiles; ++first, tile.advance()) {
      stack.restart(tile.length(tile_));
      for (std::int64_t task = first; task < tasks; task += tiles) {
        copy_run(stack.next().data, results + task * slot_bytes(), slot_bytes());
        stack.push();
      }
      finish(stack, tile);
    }
  }

  const ReduceKernel& kernel_;
  std::span<const RawOperand> operands_;
  std::size_t inputs_;
  LoopNest<MaxOperands> kept_;
  LoopNest<MaxOperands> reduced_;
  Offsets<MaxOperands> origins_{};
  int kept_level_ = 0;
  int reduced_level_ = 0;
  std::int64_t work_;
  bool folds_rows_;
  Staging<MaxOperands> staging_;
  std::int64_t out_step_;
  std::int64_t position_step_;
  Cut tile_;
  Cut leaf_;
  std::int64_t capacity_;
  std::atomic<bool> is_all_decided_{false};
};

/// Reduces over the axes where the output has size 1. The operands are those of `ReducePlan`.
template <std::size_t MaxOperands>
WEFT_NOINLINE void reduce_planned(const ReduceKernel& kernel, const Shape& shape,
                                  std::span<const RawOperand> operands, std::size_t inputs) {
  const AxisSet axes = AxisSet::collapsed_in(operands[inputs].layout->shape());
  ReducePlan<MaxOperands>(kernel, shape, axes, operands, inputs).run();
}

}  // namespace weft::detail::inline WEFT_ISA
