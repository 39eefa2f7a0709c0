#pragma once

// What the interpreter runs: element-wise loops in a straight line. No type here depends on an
// instruction set.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "weft/cpu/plan/block.hpp"

namespace weft::detail {

struct Argument {
  enum class From : std::uint32_t { input, constant, step };

  friend bool operator==(const Argument&, const Argument&) = default;

  /// The number of the input or the step, or the bytes of the constant.
  std::uint64_t value;
  From from;
  /// The bytes in one element.
  std::uint32_t size;
};

/// One call of a loop. An argument that is from a `step` is the value of an earlier instruction.
struct Instruction {
  static constexpr int no_output = -1;

  const MapKernel* loop;
  /// The loop's functor.
  const void* state;
  std::span<const Argument> arguments;
  /// The bytes in one element of the instruction's value.
  std::uint32_t size;
  /// Which of the routine's outputs the value is, or `no_output`.
  int output;
};

/// An output may be the same memory as an input, element for element, if no instruction after the
/// one that writes the output reads that input.
struct Routine {
  /// The inputs that `may_repeat` has a bit for. Any later one is taken to repeat.
  static constexpr std::size_t hinted_inputs = std::numeric_limits<std::uint64_t>::digits;

  std::span<const Instruction> instructions;
  std::size_t inputs;
  std::size_t outputs;
  /// A hint for generated code: bit `i` is set if input `i` has a zero stride or one element.
  std::uint64_t may_repeat;
  bool is_worth_generating;
  /// A hint for the length of pieces: the most elements that the routine runs on.
  std::int64_t most_elements = std::numeric_limits<std::int64_t>::max();
};

}  // namespace weft::detail
