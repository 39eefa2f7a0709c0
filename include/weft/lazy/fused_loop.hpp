#pragma once

// A group as a routine for the interpreter, and the ways to run it on some of its domain.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "weft/cpu/interpreter/reduction.hpp"
#include "weft/lazy/cells.hpp"
#include "weft/lazy/planners.hpp"
#include "weft/lazy/raw_operands.hpp"
#include "weft/lazy/routine.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class FusedLoop {
 public:
  FusedLoop() {}  // NOLINT(modernize-use-equals-default): that would zero several KiB.

  /// Readies the loop to run, once its `routine` is built.
  void prepare() {
    if (const ReduceKernel* const fold = routine.fold()) {
      reduction_.emplace(routine.elements(), *fold, routine.fold_arguments(), routine.finish());
      kernel_.cost = reduction_->kernel().cost;
    } else {
      kernel_ = interpreter_.emplace(routine.elements()).kernel();
    }
  }

  [[nodiscard]] std::size_t inputs() const { return routine.loads().size(); }
  [[nodiscard]] bool reduces() const { return reduction_.has_value(); }
  [[nodiscard]] std::int64_t cost() const { return kernel_.cost; }

  using Addresses = std::array<std::byte*, most_operands>;

  /// Runs a whole cell, across threads if that is worth it.
  void run(const Cell& cell, Starts starts) const {
    Addresses data;
    for (std::size_t i = 0; i < cell.places.size(); ++i)
      data[i] = address_in(starts, cell.places[i].buffer, cell.places[i].offset);
    if (is_light(cell.bytes * cost())) return run(cell, cell.domain, data, /*streams=*/false);
    run_planned(cell, cell.domain, data, /*streams=*/false);
  }

  /// Runs a `part` of a cell that starts at the given addresses.
  void run(const Cell& cell, const Domain& part, const Addresses& data, bool streams) const {
    if (!reduces()) {
      const std::int64_t cols = part.rank > 0 ? part.sizes[part.rank - 1] : 1;
      const std::int64_t shortest = part.rank > 1 ? shortest_direct_row : 1;
      if (cell.has_dense_rows && cols >= std::max(kernel_.lanes, shortest))
        return run_blocks(cell, part, data, part.rank - 1, streams);
      if (kernel_.lanes == 1 && count_of(part) <= most_unstaged_elements)
        return run_blocks(cell, part, data, part.rank, /*streams=*/false);
    }
    run_planned(cell, part, data, streams);
  }

  GroupRoutine routine;

 private:
  /// Calls the kernel on the operands as they lie. A block's columns are `col_axis`, and there is
  /// one if that is past the last axis.
  void run_blocks(const Cell& cell, const Domain& part, const Addresses& data, std::size_t col_axis,
                  bool streams) const {
    const bool has_cols = col_axis < part.rank;
    const std::size_t row_axis = std::max<std::size_t>(col_axis, 1) - 1;
    std::array<Run, most_operands> runs;
    for (std::size_t i = 0; i < cell.places.size(); ++i) {
      const PerAxis& steps = cell.places[i].steps;
      runs[i] = {data[i], col_axis > 0 ? steps[row_axis] : 0, has_cols && steps[col_axis] == 0};
    }
    const Block block{runs.data(), col_axis > 0 ? part.sizes[row_axis] : 1,
                      has_cols ? part.sizes[col_axis] : 1, streams};
    for (PerAxis position{};;) {
      kernel_.run(kernel_.function, block);
      std::size_t axis = row_axis;
      for (bool wraps = true; wraps;) {
        if (axis-- == 0) return;
        wraps = ++position[axis] == part.sizes[axis];
        const std::int64_t trips = wraps ? 1 - std::exchange(position[axis], 0) : 1;
        for (std::size_t i = 0; i < cell.places.size(); ++i)
          runs[i].data += trips * cell.places[i].steps[axis];
      }
    }
  }

  /// Hands the operands to the planners of eager ops, which stage what is strided.
  WEFT_NOINLINE void run_planned(const Cell& cell, const Domain& part, const Addresses& data,
                                 bool streams) const {
    RawOperands raw;
    for (std::size_t i = 0; i < cell.places.size(); ++i) raw.add(data[i], cell.places[i], part);
    const auto operands = raw.all();
    operands.back().traffic.streams = streams;
    if (reduces()) {
      plan_reduction(reduction_->kernel(), shape_of(part), operands);
    } else if (routine.is_copy()) {
      plan_copy(operands[1], operands[0]);
    } else {
      plan_map(kernel_, operands);
    }
  }

  std::optional<Interpreter> interpreter_;
  std::optional<ProgramReduction> reduction_;
  MapKernel kernel_{};
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
