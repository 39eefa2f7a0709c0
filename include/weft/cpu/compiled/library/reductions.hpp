#pragma once

// Reductions of programs: the steps before the fold give its elements, and those after it finish.

#include <algorithm>
#include <array>
#include <cstring>

#include "weft/cpu/compiled/library/interpreter.hpp"
#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/plan/reduce_plan.hpp"
#include "weft/cpu/plan/reduce_small.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Makes a program with a fold look like one `ReduceKernel` to the planner.
class ProgramReduction {
 public:
  ProgramReduction(Program& program, std::size_t fold, std::size_t inputs)
      : fold_(*program.steps[fold].fold),
        arguments_(program.steps[fold].arguments, program.steps[fold].arity),
        result_size_(program.steps[program.steps.size() - 1].size),
        elements_(program, 0, fold, inputs),
        results_(program, fold + 1, program.steps.size(), 1),
        has_steps_(fold > 0),
        has_finish_(fold + 1 < program.steps.size()) {}

  [[nodiscard]] ReduceKernel kernel() const {
    ReduceKernel kernel = fold_;
    kernel.reduction = this;
    kernel.lanes = lanes();
    kernel.fold_rows = &fold<true>;
    kernel.fold_columns = &fold<false>;
    kernel.finish = &finish;
    kernel.totals_are_results = !has_finish_;
    kernel.cost = std::max(fold_.cost, elements_.cost());
    return kernel;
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
    std::array<Run, Step::most_arguments> runs;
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
                                 return elements_.find(argument, leaf, piece, scratch);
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
    if (!self.has_finish_) return copy_run(to, from.data, from.count * size);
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
  std::int64_t result_size_;
  Interpreter elements_;
  Interpreter results_;
  bool has_steps_;
  bool has_finish_;
};

template <>
struct Build<library::Reductions> {
  WEFT_HOST_INLINE static void run_kernel(const ReduceKernel& kernel, const Shape& shape,
                                          library::Operands operands) {
    const std::size_t inputs = operands.size() - 1;
    const bool is_done = (inputs == 1 && reduce_unplanned<1>(kernel, shape, operands.data())) ||
                         (inputs == 2 && reduce_unplanned<2>(kernel, shape, operands.data())) ||
                         (inputs == 3 && reduce_unplanned<3>(kernel, shape, operands.data()));
    if (is_done) return;
    with_max_operands(operands.size(),
                      [&](auto most) { reduce_planned<most>(kernel, shape, operands, inputs); });
  }

  static void run_program(Program& program, const Shape& shape, library::Operands operands) {
    const Step& first = program.steps[0];
    if (program.steps.size() == 1 && first.arity == 1 && operands.size() == 2 &&
        first.arguments[0].from == Argument::From::input) {
      return run_kernel(*first.fold, shape, operands);
    }
    const std::size_t fold = program.after_fold - 1;
    run_kernel(ProgramReduction(program, fold, operands.size() - 1).kernel(), shape, operands);
  }

  static constexpr library::Reductions table{&run_program};
};

}  // namespace weft::detail::inline WEFT_ISA
