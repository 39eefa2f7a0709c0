#pragma once

// The boundary between the planners and the typed kernels: plain data and function pointers, which
// are the same for every instruction set.

#include <cstddef>
#include <cstdint>

#include "weft/formula/lane_tape.hpp"

namespace weft::detail {

/// One operand of a block. Each row is dense, or else `repeats` one element.
struct Run {
  std::byte* data;
  std::int64_t row_step;
  bool repeats;
};

/// Rows and columns of some operands: the inputs in order, then any outputs.
struct Block {
  const Run* runs;
  std::int64_t rows;
  std::int64_t cols;
  /// Whether the output should get non-temporal stores.
  bool streams = false;
  /// The distance in bytes from the first input to the memory to prefetch, or 0 for none.
  std::int32_t ahead = 0;
};

/// The facts about a loop whose results depend only on its operands and on the bytes of its
/// function. Such a loop can be run later, from a copy of those bytes.
struct PureLoop {
  std::size_t function_bytes;
  /// Writes the function's lane ops to a tape, and returns their result. Null for a loop that
  /// generated code does not replace.
  LaneId (*trace)(const void* function, LaneTape& tape, const LaneId* inputs);
  /// Compares two functions whose padding may differ. Null if their bytes can be compared.
  bool (*have_same_constants)(const void* function, const void* other) = nullptr;
  /// A loop that is one lane op on its operands may name the op here instead of having a `trace`.
  LaneCode lane_op{};
  DType type{};
};

/// An element-wise loop with its types erased. `run` may touch `lanes` columns even of a shorter
/// row.
struct MapKernel {
  void (*run)(const void* function, const Block& block);
  const void* function;
  std::int64_t lanes;
  /// How many times longer than its bytes alone an element takes.
  std::int64_t cost;
  /// Null for a user's callable, and for a formula that reads memory of its own.
  const PureLoop* pure = nullptr;
  /// How many of the last operands are written.
  std::size_t outputs = 1;
};

/// The unfinished results of a tile of `count` outputs. `capacity` is rounded up to whole packs.
struct Partials {
  Partials(std::byte* start, std::int64_t outputs, std::int64_t slots)
      : data(start), count(static_cast<int>(outputs)), capacity(static_cast<int>(slots)) {}

  std::byte* data;
  // With `int`s, the struct is passed in two registers. Going through memory slows a small sum.
  int count;
  int capacity;
};

/// A block to fold, and where its elements come in the row-major order of the reduced axes.
struct Leaf : Block {
  std::int64_t first_position;
  std::int64_t position_step;
};

/// A reduction's typed loops, with their types erased.
struct ReduceKernel {
  using Fold = void (*)(const void* reduction, const Leaf& leaf, Partials into);

  const void* reduction = nullptr;
  std::int64_t lanes;
  std::int64_t partial_size;
  Fold fold_rows;
  Fold fold_columns;
  void (*merge)(Partials into, const std::byte* later);
  /// Writes the results densely, and may write a whole pack even if there are fewer.
  void (*finish)(const void* reduction, Partials from, std::byte* to);
  /// Whether no further element can change any of the partials, as once `any` has met a true. Null
  /// for a reduction that never ends early.
  bool (*is_decided)(Partials partials) = nullptr;
  /// Whether `finish` only copies.
  bool totals_are_results = false;
  /// How many times longer than its bytes alone an element takes.
  std::int64_t cost = 1;
  /// The size of what `reduction` points to, or 0 if it reads memory of its own.
  std::size_t reduction_bytes = 0;
  /// Whether two such reductions give the same results. False may also mean that it is not known.
  bool (*have_same_constants)(const void* reduction, const void* other) = nullptr;
};

}  // namespace weft::detail
