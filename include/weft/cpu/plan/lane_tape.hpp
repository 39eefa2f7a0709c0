#pragma once

// The boundary between typed formulas and the code generator, which is the same for every
// instruction set.

#include <cstdint>

#include "weft/cpu/plan/block.hpp"

namespace weft::detail {

/// A lane op as a run-time value.
enum class LaneCode : std::uint8_t {
  /// An op that is not listed here, which spoils a trace.
  unknown,
  add,
  subtract,
  multiply,
  divide,
  fma,
  sqrt,
  floor,
  round,
  lesser,
  larger,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  equal,
  not_equal,
  /// The operands are the condition and the two alternatives.
  choose,
  /// The second operand of a shift is not a value but the number of bits.
  shift_left,
  shift_right,
  /// The second operand is not a value but the `DType` to convert to.
  convert,
};

/// Receives the lane ops of a formula. A value has a size but no type: each op says how it reads
/// its operands.
class LaneTape {
 public:
  virtual LaneId constant(DType type, std::uint64_t bits) = 0;
  /// `type` is that of the operands, apart from a condition.
  virtual LaneId apply(LaneCode code, DType type, LaneId a, LaneId b, LaneId c) = 0;

 protected:
  ~LaneTape() = default;
};

}  // namespace weft::detail
