#pragma once

// A formula as the library receives it: steps in the order in which they can run. Each refers to
// earlier ones by number, so a value that several steps use is computed once.

#include <cstddef>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/cpu/plan/block.hpp"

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
  static constexpr std::size_t most_state = 48;
  static constexpr int no_output = -1;

  /// It is null if the step is a `fold`.
  const MapKernel* loop;
  /// It reduces its argument, or an op of its arguments. The steps after a fold work on its totals.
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

/// Doubles the capacity.
WEFT_EXPORTED void make_room(Program& program);

/// The number of the latest step, or of an earlier one that does the same and takes its place.
WEFT_EXPORTED std::size_t share_latest(Program& program);

/// Adds a step that copies a value.
WEFT_EXPORTED void append_copy(Program& program, Argument value);

}  // namespace weft::detail::library
