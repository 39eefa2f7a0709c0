#pragma once

// Two optimisations of straight-line code: a list of steps, each of which computes one value from
// those of earlier steps. The passes over TADs are such a list, and so is a program of the library.

#include <cstddef>

#include "weft/core/config.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Common-subexpression elimination. Drops the last step if one from `first` on is equal to it, by
/// `are_equal(earlier, last)`. Returns the number of the step that has the value.
template <class Steps, class Equal>
std::size_t share_last_step(Steps& steps, std::size_t first, Equal are_equal) {
  const std::size_t last = steps.size() - 1;
  for (std::size_t i = first; i < last; ++i) {
    if (are_equal(steps[i], steps[last])) {
      steps.truncate(last);
      return i;
    }
  }
  return last;
}

/// Register allocation. Sets the `slot` of each step that `needs_slot`, and returns how many slots
/// there are. A step takes over the slot of the latest dead value, which is the likeliest to be in
/// the cache. `for_each_read(step, f)` calls `f` with the number of each step that `step` reads.
template <class Steps, class NeedsSlot, class ForEachRead>
std::size_t assign_slots(Steps& steps, NeedsSlot needs_slot, ForEachRead for_each_read) {
  const std::size_t count = steps.size();
  for (std::size_t i = 0; i < count; ++i) {
    steps[i].last_reader = i;
    for_each_read(steps[i], [&](std::size_t read) { steps[read].last_reader = i; });
  }
  std::size_t slots = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!needs_slot(steps[i])) continue;
    std::size_t donor = i;
    for (std::size_t j = 0; j < i; ++j) {
      if (steps[j].last_reader < i && needs_slot(steps[j])) donor = j;
    }
    steps[i].slot = donor < i ? steps[donor].slot : slots++;
    // A value gives its slot away only once.
    if (donor < i) steps[donor].last_reader = count;
  }
  return slots;
}

}  // namespace weft::detail::inline WEFT_ISA
