#pragma once

// The boundary between the planners and the typed kernels: plain data and function pointers, which
// are the same for every instruction set.

#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// One operand of a block. Each row is dense, or else `repeats` one element.
struct Run {
  std::byte* data;
  std::int64_t row_step;
  bool repeats;
};

/// Rows and columns of some operands: the inputs in order, then the output if there is one.
struct Block {
  const Run* runs;
  std::int64_t rows;
  std::int64_t cols;
  bool streams = false;
  /// What lies this many bytes on from the first input is needed soon.
  std::int32_t ahead = 0;
};

/// A typed loop with its types erased. Its rows have at least `lanes` columns.
struct MapKernel {
  void (*run)(const void* function, const Block& block);
  const void* function;
  std::int64_t lanes;
  /// How many times longer than its bytes alone an element takes.
  std::int64_t cost;
};

/// The unfinished results of a tile of outputs. There is room for whole packs of them.
struct Partials {
  Partials(std::byte* start, std::int64_t outputs, std::int64_t room)
      : data(start), count(static_cast<int>(outputs)), capacity(static_cast<int>(room)) {}

  std::byte* data;
  // As `int`s, the whole is passed in two registers. Going through memory slows a small sum.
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
  /// Writes dense results, and may fill a whole pack if there are fewer.
  void (*finish)(const void* reduction, Partials from, std::byte* to);
  /// Whether no further element can change any of these. It is null if that never happens.
  bool (*is_decided)(Partials partials) = nullptr;
  /// Whether `finish` only copies.
  bool totals_are_results = false;
  /// How many times longer than its bytes alone an element takes.
  std::int64_t cost = 1;
};

}  // namespace weft::detail
