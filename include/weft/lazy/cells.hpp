#pragma once

// Cells. Where a roll, a join or a pad has cut a group's inputs into pieces, the group's loop runs
// once on each box in which every operand has one place. Any other group is a single cell.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/runtime/threads.hpp"
#include "weft/lazy/arena.hpp"
#include "weft/lazy/groups.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The positions along each axis at which the pieces of a group's inputs begin or end. The cells
/// between them each have one place for every input.
class Grid {
 public:
  Grid(const Groups& plan, Index group) : domain_(plan.groups[group].domain) {
    for (Index use = plan.groups[group].first_use; use != none;
         use = plan.uses[use].next_of_group) {
      if (!plan.uses[use].is_gone) cut_around(plan.uses[use].box);
    }
  }

  void cut_around(const Box& box) {
    for (std::size_t axis = 0; axis < domain_.rank; ++axis) {
      cut(axis, box.first[axis]);
      cut(axis, box.first[axis] + box.domain.sizes[axis]);
    }
  }

  [[nodiscard]] std::int64_t count() const {
    std::int64_t cells = 1;
    for (const std::size_t cuts : counts_) cells *= static_cast<std::int64_t>(cuts) + 1;
    return cells;
  }

  [[nodiscard]] Box operator[](std::int64_t number) const {
    Box cell{{}, domain_};
    for (std::size_t axis = domain_.rank; axis-- > 0;) {
      if (counts_[axis] == 0) continue;
      const auto parts = static_cast<std::int64_t>(counts_[axis]) + 1;
      const auto part = static_cast<std::size_t>(number % parts);
      number /= parts;
      if (part > 0) cell.first[axis] = cuts_[axis][part - 1];
      if (part < counts_[axis]) cell.domain.sizes[axis] = cuts_[axis][part];
      cell.domain.sizes[axis] -= cell.first[axis];
    }
    return cell;
  }

 private:
  void cut(std::size_t axis, std::int64_t at) {
    if (at == 0 || at == domain_.sizes[axis]) return;
    std::int64_t* const end = cuts_[axis].data() + counts_[axis];
    std::int64_t* const next = std::lower_bound(cuts_[axis].data(), end, at);
    if (next != end && *next == at) return;
    std::copy_backward(next, end, end + 1);
    *next = at;
    ++counts_[axis];
  }

  Domain domain_;
  std::array<std::size_t, most_axes> counts_{};
  /// There is room to try one more box on a group that has all the cells that it may.
  std::array<std::array<std::int64_t, most_cells + 1>, most_axes> cuts_;
};

class FusedLoop;

struct Cell {
  const FusedLoop* loop;
  Index group;
  /// The axes are merged.
  Domain domain;
  /// The operands, inputs first, and the `Use::partner` of each.
  std::span<Place> places;
  std::span<Index> partners;
  /// Whether every operand is dense or repeats along the last axis.
  bool has_dense_rows;
  /// Bit `i` is set if operand `i` has a step of 0.
  std::uint64_t repeating;
  /// The bytes that the operands move through the cache.
  std::int64_t bytes;
};

inline bool contains(const Box& outer, const Box& cell) {
  for (std::size_t axis = 0; axis < outer.domain.rank; ++axis) {
    const std::int64_t offset = cell.first[axis] - outer.first[axis];
    if (offset < 0 || offset >= outer.domain.sizes[axis]) return false;
  }
  return true;
}

/// The cells of a group, with no loop yet. `operand_of(use)` is a use's place among the `operands`.
template <class OperandOf>
std::span<Cell> cells_of(const Groups& plan, Index group, std::size_t operands,
                         OperandOf operand_of, Arena& arena) {
  const Grid grid(plan, group);
  const auto cells = arena.make<Cell>(static_cast<std::size_t>(grid.count()));
  for (Cell& cell : cells) {
    const Box box = grid[&cell - cells.data()];
    cell = {nullptr, group, box.domain, arena.make<Place>(operands), arena.make<Index>(operands),
            false,   0,     0};
    for (Index next = plan.groups[group].first_use; next != none;
         next = plan.uses[next].next_of_group) {
      const Use& use = plan.uses[next];
      if (use.is_gone || (cells.size() > 1 && !contains(use.box, box))) continue;
      const std::size_t operand = operand_of(next);
      cell.places[operand] = cells.size() > 1 ? moved(use.place, box.first) : use.place;
      cell.partners[operand] = use.partner;
    }
    merge_axes(cell.domain, cell.places);
    cell.has_dense_rows = cell.domain.rank > 0;
    for (std::size_t i = 0; i < operands; ++i) {
      const Place& place = cell.places[i];
      for (std::size_t axis = 0; axis < cell.domain.rank; ++axis) {
        if (place.steps[axis] == 0) {
          cell.repeating |= std::uint64_t{1} << i;
        } else if (axis + 1 == cell.domain.rank && place.steps[axis] != place.size) {
          cell.has_dense_rows = false;
        }
      }
      cell.bytes += place.size;
    }
    cell.bytes = work_of(count_of(cell.domain), cell.bytes);
  }
  return cells;
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
