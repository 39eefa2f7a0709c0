#pragma once

// Two optimisations of straight-line code: a list of steps, each of which computes one value from
// those of earlier steps. The passes over TADs are such a list, and so is a routine of the
// interpreter.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/cpu/runtime/small_vector.hpp"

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

/// Register allocation. Sets the slot of each value that needs one, and returns how many slots
/// there are. A result takes over the slot of the latest dead value, which is the likeliest to be
/// in the cache, but never that of an argument of its own step.
///
/// `for_each_step(f)` calls `f(for_each_read, for_each_result)` for each step in order. Those two
/// call their argument with the number of each value in a slot that the step reads, and writes.
template <class ForEachStep>
std::uint32_t assign_slots(std::span<std::uint32_t> slot_of, ForEachStep for_each_step) {
  constexpr std::size_t usual_values = 32;
  SmallVector<std::uint32_t, 2 * usual_values> memory;
  std::uint32_t* const last_step = memory.extend(2 * slot_of.size());
  std::uint32_t* const vacant = last_step + slot_of.size();
  std::uint32_t step = 0;
  for_each_step([&](auto for_each_read, auto for_each_result) {
    const auto note = [&](std::size_t value) { last_step[value] = step; };
    for_each_read(note);
    for_each_result(note);
    ++step;
  });

  const std::uint32_t never = std::exchange(step, 0);
  std::uint32_t slots = 0;
  std::size_t vacancies = 0;
  for_each_step([&](auto for_each_read, auto for_each_result) {
    for_each_result(
        [&](std::size_t value) { slot_of[value] = vacancies > 0 ? vacant[--vacancies] : slots++; });
    const auto vacate_if_dead = [&](std::size_t value) {
      if (last_step[value] != step) return;
      vacant[vacancies++] = slot_of[value];
      // A value that the step reads twice gives its slot away only once.
      last_step[value] = never;
    };
    for_each_read(vacate_if_dead);
    for_each_result(vacate_if_dead);
    ++step;
  });
  return slots;
}

}  // namespace weft::detail::inline WEFT_ISA
