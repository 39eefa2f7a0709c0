#pragma once

// A kernel sees its domain as rows. A row is all the positions that a reduction folds into one
// result, whether or not they are neighbours in memory.

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "weft/lazy/gpu/settings.hpp"
#include "weft/lazy/region.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

using AxisMask = std::bitset<most_axes>;

inline AxisMask axes_moved_along(const Region& region) {
  AxisMask axes;
  for (std::size_t axis = 0; axis < region.domain.rank; ++axis)
    axes[axis] = region.moves_along(axis);
  return axes;
}

/// The axes along which a region repeats its elements.
inline AxisMask axes_repeated_along(const Region& region) {
  AxisMask axes;
  for (std::size_t axis = 0; axis < region.domain.rank; ++axis)
    axes[axis] = region.domain.sizes[axis] > 1 && !region.moves_along(axis);
  return axes;
}

struct Rows {
  /// Makes an operand the `lead` if it is the largest so far that moves along a row.
  void consider(const Piece& operand) {
    const Region region = operand.region();
    if (reduced.any() && (axes_moved_along(region) & reduced).none()) return;
    if (region.distinct() * operand.place.size <= lead_bytes) return;
    lead = operand.place.steps;
    lead_bytes = region.distinct() * operand.place.size;
  }

  [[nodiscard]] Domain kept() const {
    Domain result{};
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      if (!reduced[axis]) result.sizes[result.rank++] = domain.sizes[axis];
    }
    return result;
  }

  /// Whether the lead's neighbouring elements are in different rows, as in a sum down columns.
  [[nodiscard]] bool lie_across() const {
    std::size_t finest = most_axes;
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      if (lead[axis] != 0 && (finest == most_axes || std::abs(lead[axis]) < std::abs(lead[finest])))
        finest = axis;
    }
    return finest < most_axes && !reduced[finest];
  }

  /// Whether one team should have a whole row, and so may sweep it again once it has the totals.
  [[nodiscard]] bool suit_several_sweeps() const {
    const std::int64_t rows = count_of(kept());
    const std::int64_t length = count_of(domain) / rows;
    if (lie_across()) {
      constexpr int team = gpu_tuning::block_threads / gpu_tuning::coalesced_threads;
      return length <=
             (rows >= enough_swept_columns ? team * gpu_tuning::longest_chain : short_column);
    }
    return length <= (rows >= enough_swept_rows ? largest_team * gpu_tuning::longest_chain
                                                : gpu_tuning::most_held_elements);
  }

  Domain domain;
  /// The axes along a row. There are none in a kernel that only maps.
  AxisMask reduced;
  /// The steps of the operand whose memory the threads should follow.
  PerAxis lead{};
  std::int64_t lead_bytes = 0;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
