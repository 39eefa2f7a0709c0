#pragma once

// A group as a stage of a kernel. A stage is over the kernel's domain, or has one position for each
// of its rows. It may also have a last, short axis of components, such as x, y and z, which a
// thread takes all of, as straight-line code.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "weft/lazy/gpu/rows.hpp"
#include "weft/lazy/groups.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The axes of its own domain that a group reduces.
inline AxisMask axes_reduced_by(const Groups& plan, Index group) {
  if (!plan.groups[group].reduces) return {};
  Index use = plan.groups[group].first_use;
  while (plan.uses[use].port != none) use = plan.uses[use].next_of_group;
  return axes_repeated_along(plan.uses[use].region);
}

class KernelStage {
 public:
  /// The stage of a group in a kernel over some rows, if its domain fits.
  static std::optional<KernelStage> of(const Groups& plan, Index group, const Rows& rows,
                                       int components) {
    for (const bool is_per_row : {false, true}) {
      KernelStage stage(group, is_per_row);
      if (!stage.pair_axes(plan.groups[group].domain, rows, components)) continue;
      const AxisMask own = axes_reduced_by(plan, group);
      for (std::size_t axis = 0; axis < rows.domain.rank; ++axis)
        stage.reduced[axis] = stage.own_axes_[axis] != absent && own[stage.own_axes_[axis]];
      stage.folds_components = stage.components > 1 && own[stage.component_axis_];
      if (stage.reduced.none() || rows.reduced.none() || stage.reduced == rows.reduced)
        return stage;
    }
    return std::nullopt;
  }

  /// One component of a use, over the kernel's `domain`. Nothing if the use holds for other ones.
  [[nodiscard]] std::optional<Piece> piece_of(const Use& use, int component,
                                              const Domain& domain) const {
    Piece piece{{use.place.buffer, use.place.size, use.place.offset, {}}, {{}, domain}};
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      const std::size_t own = own_axes_[axis];
      if (own == absent) continue;
      piece.place.steps[axis] = use.place.steps[own];
      piece.box.first[axis] = use.box.first[own];
      piece.box.domain.sizes[axis] = use.box.domain.sizes[own];
    }
    if (components == 1) return piece;
    const std::int64_t in_box = component - use.box.first[component_axis_];
    if (in_box < 0 || in_box >= use.box.domain.sizes[component_axis_]) return std::nullopt;
    piece.place.offset += component * use.place.steps[component_axis_];
    return piece;
  }

  /// Whether the stage's results are complete once a component has been computed.
  [[nodiscard]] bool stores_at(int component) const {
    return !folds_components || component + 1 == components;
  }

  Index group;
  bool is_per_row;
  /// The kernel's axes that the stage reduces.
  AxisMask reduced;
  int components = 1;
  bool folds_components = false;

 private:
  static constexpr std::size_t absent = most_axes;

  KernelStage(Index of, bool per_row) : group(of), is_per_row(per_row) { own_axes_.fill(absent); }

  /// Pairs the axes that have more than one position, and returns whether their sizes agree.
  bool pair_axes(const Domain& given, const Rows& rows, int allowed_components) {
    std::size_t own = 0;
    const auto has_more = [&] {
      while (own < given.rank && given.sizes[own] == 1) ++own;
      return own < given.rank;
    };
    for (std::size_t axis = 0; axis < rows.domain.rank; ++axis) {
      if (rows.domain.sizes[axis] == 1 || (is_per_row && rows.reduced[axis])) continue;
      if (!has_more() || given.sizes[own] != rows.domain.sizes[axis]) return false;
      own_axes_[axis] = own++;
    }
    if (has_more() && given.sizes[own] == allowed_components) {
      components = allowed_components;
      component_axis_ = own++;
    }
    return !has_more();
  }

  /// The group's axis for each of the kernel's.
  std::array<std::size_t, most_axes> own_axes_;
  std::size_t component_axis_ = absent;
};

/// An upper bound on the arguments of a kernel.
class ArgumentCount {
 public:
  void add(const Groups& plan, Index group, int times = 1) {
    scalars_ += times * plan.groups[group].weight * effort_per_member * scalars_per_effort;
    for (Index use = plan.groups[group].first_use; use != none;
         use = plan.uses[use].next_of_group) {
      if (!plan.uses[use].is_gone) add_pieces(times, plan.groups[group].domain);
    }
  }

  void add_pieces(int count, const Domain& domain) {
    constexpr std::int64_t per_axis = 3;  // A step, and the two ends of the piece.
    for_each_sweep_ += count * (1 + per_axis * static_cast<std::int64_t>(domain.rank));
  }

  /// A sweep may load each piece on two paths.
  [[nodiscard]] bool fits(int sweeps) const {
    return scalars_ + 2 * for_each_sweep_ * sweeps <= most_kernel_arguments;
  }

 private:
  std::int64_t scalars_ = 0;
  std::int64_t for_each_sweep_ = 0;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
