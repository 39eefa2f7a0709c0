#pragma once

// The boundary between typed formulas and the code generators, which is the same for every
// instruction set.

#include <cstdint>

#include "weft/core/dtype.hpp"

namespace weft::detail {

/// The number of a value on a tape.
enum class LaneId : std::uint32_t {};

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
  // Only code for a GPU has the rest.
  multiply_high,
  multiply_halves,
  /// These shifts take the number of bits from a value.
  shift_left_by,
  shift_right_by,
  fmod,
  /// The C library's functions, on doubles.
  sine,
  cosine,
  tangent,
};

/// Receives the lane ops of a formula. A value has a size but no type: each op says how it reads
/// its operands.
class LaneTape {
 public:
  virtual LaneId constant(DType type, std::uint64_t bits) = 0;
  /// `type` is that of the operands, apart from a condition.
  virtual LaneId apply(LaneCode code, DType type, LaneId a, LaneId b, LaneId c) = 0;
  /// The answer to an `any_lane`, which picks the path that is traced.
  virtual bool takes_branch(LaneId truth) = 0;
  /// Whether the code is for a GPU, which has fused multiply-adds whatever the host has.
  [[nodiscard]] virtual bool is_for_gpu() const { return false; }

 protected:
  ~LaneTape() = default;
};

}  // namespace weft::detail
