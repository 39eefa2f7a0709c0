#pragma once

// Interpreted reductions: one routine gives a fold its elements, and another finishes the totals.

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

#include "weft/cpu/interpreter/interpreter.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Makes a fold and the routines around it look like one `ReduceKernel` to the planner.
class ProgramReduction {
 public:
  /// The `fold_arguments` are values of `elements`. Input 0 of `finish` is the totals, and a
  /// `finish` without instructions stands for the fold's own.
  WEFT_HOST_INLINE ProgramReduction(const Routine& elements, const ReduceKernel& fold,
                                    std::span<const Argument> fold_arguments, const Routine& finish)
      : fold_(fold),
        arguments_(fold_arguments.data(), fold_arguments.size()),
        elements_(elements, fold_arguments),
        results_(finish),
        has_steps_(!elements.instructions.empty()),
        has_finish_(!finish.instructions.empty()) {
    for (const Instruction& instruction : finish.instructions) {
      if (instruction.output != Instruction::no_output) result_size_ = instruction.size;
    }
  }

  [[nodiscard]] ReduceKernel kernel() const {
    return {.reduction = this,
            .lanes = lanes(),
            .partial_size = fold_.partial_size,
            .fold_rows = &fold<true>,
            .fold_columns = &fold<false>,
            .merge = fold_.merge,
            .finish = &finish,
            .is_decided = fold_.is_decided,
            .totals_are_results = !has_finish_ && fold_.totals_are_results,
            .cost = std::max(fold_.cost, elements_.cost())};
  }

 private:
  static constexpr std::int64_t totals_bytes = 2 * tuning::kib;
  using Totals = std::array<std::byte, totals_bytes + widest_pack_bytes>;

  /// The most results in one piece.
  [[nodiscard]] std::int64_t most_totals() const {
    return fold_.partial_size > size_of<double> ? totals_bytes / size_of<DoubleWord>
                                                : totals_bytes / size_of<double>;
  }

  [[nodiscard]] std::int64_t lanes() const { return std::max(fold_.lanes, elements_.lanes()); }

  template <bool AlongRows>
  static void fold(const void* erased, const Leaf& leaf, Partials into) {
    const auto& self = *static_cast<const ProgramReduction*>(erased);
    if (self.has_steps_) return self.fold_pieces<AlongRows>(leaf, into);
    self.fold_values<AlongRows>({leaf.rows, leaf.cols}, into, [&](const Argument& argument) {
      return Interpreter::given(argument, leaf);
    });
  }

  /// Runs the fold's own kernel on its arguments, for each of which `find` says where it lies.
  template <bool AlongRows, class Find>
  WEFT_HOST_INLINE void fold_values(BlockSize size, Partials into, Find find) const {
    std::array<Run, Call::most_operands> runs;
    for (std::size_t i = 0; i < arguments_.size(); ++i) runs[i] = find(arguments_[i]);
    const Leaf values{{runs.data(), size.rows, size.cols}, 0, 1};
    (AlongRows ? fold_.fold_rows : fold_.fold_columns)(fold_.reduction, values, into);
  }

  template <bool AlongRows>
  [[nodiscard]] BlockSize piece_of(BlockSize whole) const {
    std::int64_t cols = elements_.piece_size();
    if (!AlongRows) {
      cols = std::clamp<std::int64_t>(cols / tuning::fewest_leaf_rows / most_lanes * most_lanes,
                                      least_piece, most_totals());
    }
    cols = std::min(cols, whole.cols);
    return {std::min(elements_.piece_size() / cols, most_totals()), cols};
  }

  /// Folds each piece of a leaf as soon as it is computed, and merges its totals into the earlier
  /// ones.
  template <bool AlongRows>
  WEFT_NOINLINE void fold_pieces(const Leaf& leaf, Partials into) const {
    Interpreter::Scratch scratch(elements_);
    alignas(most_lanes) Totals totals;
    alignas(most_lanes) Totals later;
    // A row that is shorter than a pack has been given room for one.
    const BlockSize whole{leaf.rows, std::max(leaf.cols, lanes())};
    const BlockSize most = piece_of<AlongRows>(whole);
    const auto piece_at = [&](std::int64_t kept, std::int64_t reduced) {
      const auto [row, col] = AlongRows ? std::pair(kept, reduced) : std::pair(reduced, kept);
      return Piece{row, col, std::min(most.rows, whole.rows - row),
                   next_part(whole.cols - col, most.cols)};
    };
    // The kept length and the reduced length of a leaf, or of a piece of one.
    const auto kept_of = [](const auto& part) { return AlongRows ? part.rows : part.cols; };
    const auto reduced_of = [](const auto& part) { return AlongRows ? part.cols : part.rows; };
    const std::int64_t size = fold_.partial_size;

    for (std::int64_t kept = 0, count = 0; kept < kept_of(leaf); kept += count) {
      count = std::min(kept_of(piece_at(kept, 0)), kept_of(leaf));
      const Partials partials{totals.data(), count, most_totals()};
      // Whole registers are merged, so the lanes past the last total are given values.
      std::memset(totals.data() + count * size, 0, register_bytes);
      std::memset(later.data() + count * size, 0, register_bytes);
      for (std::int64_t done = 0; done < reduced_of(whole);) {
        const Piece piece = piece_at(kept, done);
        elements_.run(leaf, piece, scratch);
        fold_values<AlongRows>({piece.rows, std::min(piece.cols, leaf.cols)},
                               {done == 0 ? totals.data() : later.data(), count, most_totals()},
                               [&](const Argument& argument) {
                                 return Interpreter::find(argument, leaf, piece, scratch);
                               });
        if (done > 0) fold_.merge(partials, later.data());
        if (fold_.is_decided != nullptr && fold_.is_decided(partials)) break;
        done += reduced_of(piece);
      }
      copy_run(into.data + kept * size, totals.data(), count * size);
    }
  }

  static void finish(const void* erased, Partials from, std::byte* to) {
    const auto& self = *static_cast<const ProgramReduction*>(erased);
    const std::int64_t size = self.fold_.partial_size;
    if (!self.has_finish_) return self.fold_.finish(self.fold_.reduction, from, to);
    const MapKernel kernel = self.results_.kernel();
    const auto run = [&](std::byte* totals, std::byte* results, std::int64_t count) {
      const std::array runs{Run{totals, 0, false}, Run{results, 0, false}};
      kernel.run(kernel.function, {runs.data(), 1, count});
    };
    if (from.count >= kernel.lanes) return run(from.data, to, from.count);
    alignas(most_lanes) std::array<std::byte, widest_pack_bytes> totals;
    alignas(most_lanes) std::array<std::byte, widest_pack_bytes> results;
    std::memset(totals.data(), 0, static_cast<std::size_t>(kernel.lanes * size));
    copy_run(totals.data(), from.data, from.count * size);
    run(totals.data(), results.data(), kernel.lanes);
    copy_run(to, results.data(), from.count * self.result_size_);
  }

  const ReduceKernel& fold_;
  std::span<const Argument> arguments_;
  std::int64_t result_size_ = 0;
  Interpreter elements_;
  Interpreter results_;
  bool has_steps_;
  bool has_finish_;
};

}  // namespace weft::detail::inline WEFT_ISA
