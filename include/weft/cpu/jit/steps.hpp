#pragma once

// A loop's body as steps of one or two machine instructions, and the registers of their values.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "weft/cpu/jit/trace.hpp"

namespace weft::detail::jit::inline WEFT_ISA {

/// The position of a step in its body, which also names the step's value.
using StepId = std::size_t;
inline constexpr StepId no_step = ~StepId{0};

/// Where a value lies: in a vector register, or else in a vector of the stack frame.
struct Place {
  bool is_register = false;
  int number = 0;
};

struct Step {
  enum class Kind : std::uint8_t {
    /// The entry `immediate` of the table of constants, in every lane.
    constant,
    /// The same for an entry that is 0 or 1, as a mask.
    constant_mask,
    /// The bits `immediate` in every lane.
    literal,
    /// Reads the operand `immediate` of the block.
    load,
    /// Writes the operand `immediate` of the block.
    store,
    /// The op `code`. A comparison gives a mask: all the bits of a lane are set, or none.
    lane_op,
    /// Extends integers, with their sign if `type` has one.
    widen,
    /// Truncates integers. AVX2 can only halve the width, and only of values that then fit.
    narrow,
    /// AVX-512 only: the comparison `code` into a mask register, for the `blend` that follows.
    test,
    blend,
  };

  [[nodiscard]] bool is_invariant() const { return kind <= Kind::literal; }
  [[nodiscard]] bool has_value() const { return kind != Kind::store && kind != Kind::test; }

  Kind kind;
  LaneCode code{};
  /// The type of the operands, and that of the value.
  DType type;
  DType result;
  std::array<StepId, 3> operands{no_step, no_step, no_step};
  std::uint64_t immediate = 0;

  bool is_live = false;
  StepId last_use = 0;
  Place place{};
};

/// Marks the steps that a store depends on, and finds the last use of each.
inline void find_live_steps(std::span<Step> steps) {
  for (StepId id = steps.size(); id-- > 0;) {
    Step& step = steps[id];
    step.is_live |= step.kind == Step::Kind::store;
    if (!step.is_live) continue;
    if (step.kind == Step::Kind::blend) steps[id - 1].is_live = true;
    for (const StepId operand : step.operands) {
      if (operand == no_step || steps[operand].is_live) continue;
      steps[operand].is_live = true;
      steps[operand].last_use = id;
    }
  }
}

/// Gives a value one of the first `registers` if any is free where it is defined, and otherwise a
/// vector of the frame. Invariants get what is left. Returns the number of vectors in the frame.
inline int allocate_registers(std::span<Step> steps, int registers) {
  // The places are numbered through the registers and on into the frame. A trace is too short to
  // have more values alive at once than there are here.
  struct Tenancy {
    StepId until = 0;
  };
  std::array<Tenancy, 2 * Trace::most_nodes> places{};
  int used = 0;
  const auto place_of = [&](int number) {
    return number < registers ? Place{true, number} : Place{false, number - registers};
  };
  for (StepId id = 0; id < steps.size(); ++id) {
    Step& step = steps[id];
    if (!step.is_live || !step.has_value() || step.is_invariant()) continue;
    auto* const vacant = std::ranges::find_if(places, [&](Tenancy by) { return by.until <= id; });
    vacant->until = step.last_use;
    const auto number = static_cast<int>(vacant - places.data());
    step.place = place_of(number);
    used = std::max(used, number + 1);
  }
  for (Step& step : steps) {
    if (step.is_live && step.is_invariant()) step.place = place_of(used++);
  }
  return std::max(used - registers, 0);
}

}  // namespace weft::detail::jit::inline WEFT_ISA
