#pragma once

// A formula as the library receives it: steps in the order in which they can run. Each refers to
// earlier ones by number, so a value that several steps use is computed once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/cpu/interpreter/instruction.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/primitives/straight_line.hpp"

namespace weft::detail::library {

using detail::Argument;

/// One call of an element-wise `loop`, or else of a `fold`. A step has no initialisers, so that
/// making an empty program costs nothing.
struct Step {
  static constexpr std::size_t most_arguments = 4;
  static constexpr std::size_t most_state = 48;
  static constexpr int no_output = Instruction::no_output;

  /// Null if the step is a fold.
  const MapKernel* loop;
  /// The reduction of the argument, or of an op of the arguments. Later steps work on its totals.
  const ReduceKernel* fold;
  std::uint32_t arity;
  std::uint32_t state_size;
  /// The bytes in one element of the step's value.
  std::uint32_t size;
  /// Which of the op's results the value is, or `no_output`.
  int output;
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  Argument arguments[most_arguments];
  /// The bytes of the loop's functor.
  alignas(std::uint64_t) std::byte state[most_state];
  // NOLINTEND(modernize-avoid-c-arrays)
};

struct Program {
  static constexpr std::size_t usual_steps = 32;

  // With a defaulted constructor, a vector of programs would fill all their steps with zeros.
  WEFT_TAGGED Program() {}  // NOLINT(modernize-use-equals-default)

  SmallVector<Step, usual_steps> steps;
  /// The number of the step after the fold, or 0 if there is no fold.
  std::size_t after_fold = 0;
};

/// The number of the last step, or of an earlier one that does the same and takes its place.
WEFT_UNTYPED_NOINLINE std::size_t share_last_loop(Program& program) {
  return share_last_step(program.steps, program.after_fold, [](const Step& a, const Step& b) {
    return a.loop == b.loop && std::equal(a.arguments, a.arguments + a.arity, b.arguments) &&
           std::memcmp(a.state, b.state, a.state_size) == 0;
  });
}

}  // namespace weft::detail::library
