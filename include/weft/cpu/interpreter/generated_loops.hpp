#pragma once

// The generated loops that stand in for runs of a routine's instructions. No type here depends on
// an instruction set.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/buffer.hpp"
#include "weft/cpu/interpreter/instruction.hpp"

namespace weft::detail {

struct GeneratedLoop {
  /// The most arguments and results together: the inputs and outputs of the largest trace.
  static constexpr std::size_t most_operands = 56;

  /// One count of the owners of the code, whose `data` is a `MapKernel::run` on the `constants`.
  BufferHeader* code;
  const std::uint64_t* constants;
  /// The loop replaces the instructions from `first` up to `last`.
  std::uint32_t first;
  std::uint32_t last;
  /// Bit `i` is set if the value of instruction `first + i` is a result.
  std::uint32_t results;
  /// Bit `i` is set if the code takes argument `i` to be dense.
  std::uint32_t dense;
  const Argument* arguments;
  std::uint32_t arity;
  /// The bytes in an element of each operand, and then 0.
  std::array<std::uint8_t, most_operands + 1> sizes;
};

/// The room is fixed, so that finding loops allocates nothing. Once it is full, the rest of a
/// routine keeps its own loops.
struct GeneratedLoops {
  static constexpr std::size_t most_loops = 16;
  /// The room for the arguments and constants of all the loops, which holds those of four of the
  /// largest traces.
  static constexpr std::size_t most_arguments = 96;
  static constexpr std::size_t most_constants = 192;

  WEFT_TAGGED GeneratedLoops() {}  // NOLINT(modernize-use-equals-default): that would zero arrays
  GeneratedLoops(const GeneratedLoops&) = delete;
  GeneratedLoops& operator=(const GeneratedLoops&) = delete;
  WEFT_TAGGED ~GeneratedLoops() {
    for (std::size_t i = 0; i < count; ++i) loops[i].code->drop_owner();
  }

  std::size_t count = 0;
  std::array<GeneratedLoop, most_loops> loops;
  std::array<Argument, most_arguments> arguments;
  std::array<std::uint64_t, most_constants> constants;
};

#if defined(WEFT_COMPILED)
namespace library {
/// `LoopTracer::run`, of which the library has one copy for all instruction sets.
WEFT_EXPORTED void generate_loops(const Routine& routine, std::span<const Argument> kept,
                                  GeneratedLoops& into);
}  // namespace library
#endif

inline namespace WEFT_ISA {

/// The `MapKernel::run` of a `GeneratedLoop`. A planner may call an operand of a tiny block
/// repeating though no stride of it is 0. Such a block is run a column at a time, where both forms
/// agree.
inline void run_generated(const void* erased, const Block& block) {
  const auto& loop = *static_cast<const GeneratedLoop*>(erased);
  const auto run = reinterpret_cast<decltype(MapKernel::run)>(loop.code->data);
  std::uint32_t repeating = 0;
  for (std::uint32_t i = 0; i < loop.arity; ++i) repeating |= block.runs[i].repeats ? 1U << i : 0;
  if ((repeating & loop.dense) == 0) return run(loop.constants, block);
  std::array<Run, GeneratedLoop::most_operands> column;
  for (std::int64_t col = 0; col < block.cols; ++col) {
    for (std::size_t i = 0; loop.sizes[i] != 0; ++i) {
      const Run& whole = block.runs[i];
      const std::int64_t offset = i < loop.arity && whole.repeats ? 0 : col * loop.sizes[i];
      column[i] = {whole.data + offset, whole.row_step, false};
    }
    run(loop.constants, {column.data(), block.rows, 1});
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
