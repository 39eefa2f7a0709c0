#pragma once

// A formula as the library receives it: steps in the order in which they can run. Each refers to
// earlier ones by number, so a value that several steps use is computed once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "weft/cpu/plan/block.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::library {

struct Argument {
  enum class From : std::uint32_t { input, constant, step };

  friend bool operator==(const Argument&, const Argument&) = default;

  /// The number of the input or the step, or the bytes of the constant.
  std::uint64_t value;
  From from;
  /// The bytes in one element.
  std::uint32_t size;
};

struct Step {
  static constexpr std::size_t most_arguments = 4;
  static constexpr std::size_t most_state = 40;
  static constexpr int no_output = -1;

  /// It is null if the step is a `fold`.
  const MapKernel* loop;
  /// It reduces the one argument. The steps after a fold work on its totals.
  const ReduceKernel* fold;
  std::uint32_t arity;
  std::uint32_t state_size;
  /// The bytes in one element of the step's value.
  std::uint32_t size;
  /// Which of the op's results that value is. A program may have several.
  int output;
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  Argument arguments[most_arguments];
  /// The bytes of the loop's functor.
  alignas(std::uint64_t) std::byte state[most_state];
  // NOLINTEND(modernize-avoid-c-arrays)

  // The library works these out.
  std::size_t last_reader;
  std::size_t slot;
};

struct Program {
  /// Steps are left uninitialised, and few programs have more than this, so making one is free.
  static constexpr std::size_t usual_steps = 32;

  WEFT_TAGGED Program() : steps(usual_room) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  WEFT_TAGGED ~Program() = default;

  Step* steps;
  std::size_t count = 0;
  std::size_t capacity = usual_steps;
  Buffer larger_room;
  Step usual_room[usual_steps];  // NOLINT(modernize-avoid-c-arrays)
};

WEFT_UNTYPED_NOINLINE void make_room(Program& program) {
  Buffer room = allocate_block(2 * program.capacity * sizeof(Step));
  std::memcpy(room.data(), program.steps, program.count * sizeof(Step));
  program.steps = static_cast<Step*>(room.data());
  program.capacity *= 2;
  program.larger_room = std::move(room);
}

/// The number of the latest step, or of an earlier one that does the same and takes its place.
WEFT_UNTYPED_NOINLINE std::size_t share_latest(Program& program) {
  const Step& latest = program.steps[program.count - 1];
  for (std::size_t i = program.count - 1; i-- > 0 && program.steps[i].loop != nullptr;) {
    const Step& earlier = program.steps[i];
    if (earlier.loop == latest.loop &&
        std::equal(latest.arguments, latest.arguments + latest.arity, earlier.arguments) &&
        std::memcmp(latest.state, earlier.state, latest.state_size) == 0) {
      --program.count;
      return i;
    }
  }
  return program.count - 1;
}

}  // namespace weft::detail::library
