#pragma once

// A group as a routine for the interpreter, and the ways to run it on some of its domain.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "weft/cpu/interpreter/reduction.hpp"
#include "weft/lazy/planners.hpp"
#include "weft/lazy/routine.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// A part of a group's domain in which each operand has one place. Its axes are merged.
struct Cell {
  Domain domain;
  /// The operands, inputs first, and the `Use::partner` of each.
  std::span<Place> places;
  const Index* partners;
  /// Whether every operand is dense or repeats along the last axis.
  bool has_dense_rows;
};

class FusedLoop {
 public:
  FusedLoop(const Tape& tape, Groups& plan, Index number)
      : group(number), tape_(tape), routine_(tape, plan, number) {
    const std::uint64_t may_repeat = find_cells(plan);
    const Routine elements = routine_.elements(may_repeat);
    if (const ReduceKernel* const fold = routine_.fold()) {
      reduction_.emplace(elements, *fold, routine_.fold_arguments(), routine_.finish());
      cost_ = reduction_->kernel().cost;
    } else {
      kernel_ = interpreter_.emplace(elements).kernel();
      cost_ = kernel_.cost;
    }
  }

  [[nodiscard]] std::span<const Cell> cells() const { return {cells_.begin(), cells_.size()}; }
  [[nodiscard]] std::size_t inputs() const { return routine_.loads().size(); }
  [[nodiscard]] bool reduces() const { return reduction_.has_value(); }

  /// The bytes that a cell's operands move through the cache.
  [[nodiscard]] std::int64_t bytes_of(const Cell& cell) const {
    return work_of(count_of(cell.domain), element_bytes_);
  }
  [[nodiscard]] std::int64_t work(const Cell& cell) const { return bytes_of(cell) * cost_; }

  [[nodiscard]] std::byte* address_of(const Place& place) const {
    // The foreign buffer starts at null, which no offset may be added to.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<std::byte*>(
        reinterpret_cast<std::intptr_t>(tape_.buffers[place.buffer].start) + place.offset);
  }

  using Addresses = std::array<std::byte*, most_operands>;

  /// Runs a whole cell, across threads if that is worth it.
  void run(const Cell& cell) const {
    Addresses data;
    for (std::size_t i = 0; i < cell.places.size(); ++i) data[i] = address_of(cell.places[i]);
    if (is_light(work(cell))) return run(cell, cell.domain, data, /*streams=*/false);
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

  const Index group;

 private:
  /// Lists the cells, and returns which inputs repeat an element in any of them.
  std::uint64_t find_cells(const Groups& plan) {
    const Cells grid(plan, group);
    const std::size_t operands = routine_.loads().size() + routine_.stores().size();
    const auto count = static_cast<std::size_t>(grid.count());
    Place* places = places_.extend(count * operands);
    Index* partners = partners_.extend(count * operands);
    std::uint64_t may_repeat = 0;
    for (std::size_t number = 0; number < count; ++number) {
      const Box box = grid[static_cast<std::int64_t>(number)];
      Cell& cell = *cells_.extend() = {box.domain, {places, operands}, partners, false};
      for (Index next = plan.groups[group].first_use; next != none;) {
        const Use& use = plan.uses[next];
        if (!use.is_gone && (count == 1 || contains(use.box, box))) {
          const std::size_t operand = routine_.operand_of(next, use);
          places[operand] = moved(use.place, box.first);
          partners[operand] = use.partner;
        }
        next = use.next_of_group;
      }
      merge_axes(cell.domain, cell.places);
      cell.has_dense_rows = cell.domain.rank > 0;
      for (std::size_t i = 0; i < operands && cell.domain.rank > 0; ++i) {
        const auto steps = std::span(places[i].steps).first(cell.domain.rank);
        cell.has_dense_rows &= steps.back() == 0 || steps.back() == places[i].size;
        if (std::ranges::find(steps, 0) != steps.end()) may_repeat |= std::uint64_t{1} << i;
      }
      places += operands;
      partners += operands;
    }
    for (const Place& place : cells_[0].places) element_bytes_ += place.size;
    return may_repeat;
  }

  static bool contains(const Box& outer, const Box& inner) {
    for (std::size_t axis = 0; axis < outer.domain.rank; ++axis) {
      const std::int64_t offset = inner.first[axis] - outer.first[axis];
      if (offset < 0 || offset >= outer.domain.sizes[axis]) return false;
    }
    return true;
  }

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
    SmallVector<Layout, most_operands / 2> layouts;
    layouts.extend(cell.places.size());
    std::array<RawOperand, most_operands> raw;
    for (std::size_t i = 0; i < cell.places.size(); ++i) {
      const Place& place = cell.places[i];
      Shape shape;
      Strides strides;
      for (std::size_t axis = 0; axis < part.rank; ++axis) {
        shape.push_back(place.steps[axis] == 0 ? 1 : part.sizes[axis]);
        strides.push_back(place.steps[axis] >> std::countr_zero(place.size));
      }
      raw[i] = {data[i], *new (&layouts[i]) Layout(shape, strides), place.size};
    }
    const auto operands = std::span(raw).first(cell.places.size());
    operands.back().traffic.streams = streams;
    if (reduces()) {
      Shape shape;
      for (std::size_t axis = 0; axis < part.rank; ++axis) shape.push_back(part.sizes[axis]);
      plan_reduction(reduction_->kernel(), shape, operands);
    } else if (routine_.is_copy()) {
      plan_copy(operands[1], operands[0]);
    } else {
      plan_map(kernel_, operands);
    }
  }

  static constexpr std::size_t usual_operands = 12;

  const Tape& tape_;
  GroupRoutine routine_;
  SmallVector<Cell, 1> cells_;
  SmallVector<Place, usual_operands> places_;
  SmallVector<Index, usual_operands> partners_;
  std::optional<Interpreter> interpreter_;
  std::optional<ProgramReduction> reduction_;
  MapKernel kernel_{};
  std::int64_t element_bytes_ = 0;
  std::int64_t cost_ = 1;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
