#pragma once

// What `lazily` records: the kernels that eager code would have run, in order, with the very
// addresses that they would have had. These types are plain data, since the library evaluates them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/accelerator.hpp"
#include "weft/backend/buffer.hpp"
#include "weft/cpu/interpreter/instruction.hpp"
#include "weft/cpu/plan/block.hpp"
#include "weft/lazy/settings.hpp"

namespace weft::detail {
struct Profiler;
}

namespace weft::detail::lazy {

/// A number for each axis, outermost first, and zeros after those.
using PerAxis = std::array<std::int64_t, most_axes>;

/// The positions that a loop visits.
struct Domain {
  std::size_t rank;
  PerAxis sizes;
};

/// An operand of a loop: where its element lies at each position, in bytes from a buffer's start.
struct Place {
  std::uint32_t buffer;
  /// The bytes in one element.
  std::uint32_t size;
  std::int64_t offset;
  PerAxis steps;
};

/// Two buffers are no tensor's. The first starts at address 0 and stands for all memory that weft
/// does not own, and the second holds the values of fills.
inline constexpr std::uint32_t foreign_buffer = 0;
inline constexpr std::uint32_t constants_buffer = 1;
inline constexpr std::size_t buffer_numbers = constants_buffer + 1 + most_buffers;

/// The unit, and so the alignment, of the memory that the loops' functions are copied to.
enum class Word : std::uint64_t {};

/// One typed loop of a kernel. Its arguments are the kernel's inputs, constants and earlier steps.
struct Step {
  /// Unset in the step that stands for a reduction's fold.
  MapKernel loop;
  /// Where the copy of the loop's function, or of the fold's reduction, lies.
  std::size_t state;
  std::size_t state_words;
  std::size_t first_argument;
  std::uint32_t arity;
  std::uint32_t size;
};

/// The typed loops of a reduction.
struct Fold {
  ReduceKernel kernel;
  /// Which of the statement's steps it is. The later ones finish the totals.
  std::size_t step;
};

/// One recorded kernel. A copy has no steps, and a fill is a copy from the constants.
struct Statement {
  static constexpr std::size_t no_fold = ~std::size_t{0};

  const char* op;
  /// No axis has size 1. The output of a reduction has a step of 0 along those that it reduces.
  Domain domain;
  /// The statement's places are its inputs and then its output.
  std::size_t first_place;
  std::size_t inputs;
  std::size_t first_step;
  std::size_t steps;
  std::size_t fold;
  /// The `cost` of the slowest step.
  std::int64_t cost;
  /// Whether nothing that the output's buffer held before can be read afterwards.
  bool clears_buffer;
  /// Whether the statement belongs to the op that allocated its output, as the parts of a roll do.
  bool builds_result;
  /// Set on a GPU, where the one step of a statement only holds the kernel's work.
  const QueuedKernel* queued = nullptr;
};

struct BufferState {
  std::byte* start;
  /// Whether anything may read the buffer after the statements.
  bool is_needed;
};

/// Some statements to evaluate, and all that they refer to by number.
struct Tape {
  std::span<const Statement> statements;
  std::span<const Place> places;
  std::span<const Step> steps;
  std::span<const Fold> folds;
  std::span<const Argument> arguments;
  std::span<const Word> states;
  std::span<const BufferState> buffers;
  const Profiler* profiler;
};

}  // namespace weft::detail::lazy

namespace weft::detail::library {
WEFT_EXPORTED void evaluate(const lazy::Tape& tape, Buffer& cache);
}
