#pragma once

// Runs a routine's loops one after another, on pieces of a block that are small enough for the
// values between them to stay in the L1 cache.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/cpu/interpreter/calls.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Some rows and columns of a block.
struct Piece {
  std::int64_t row;
  std::int64_t col;
  std::int64_t rows;
  std::int64_t cols;
};

/// The least length of a piece: `next_part` may move a pack to the next piece, and one must be
/// left.
inline constexpr std::int64_t least_piece = std::int64_t{2} * most_lanes;

/// The length of the next part of a row, when `left` columns remain. No part is longer than
/// `longest`, and none is cut shorter than a pack.
inline std::int64_t next_part(std::int64_t left, std::int64_t longest) {
  if (left <= longest) return left;
  return left - longest < most_lanes ? longest - most_lanes : longest;
}

inline Run constant_run(const Argument& constant) {
  return {reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&constant.value)), 0, true};
}

/// Runs a routine, on any number of threads at once. The instructions must outlive the interpreter.
class Interpreter {
 public:
  /// The `kept` values are those that a fold reads after each piece.
  WEFT_HOST_INLINE explicit Interpreter(const Routine& routine, std::span<const Argument> kept = {})
      : routine_(routine), list_(routine, kept) {
    for (const Instruction& instruction : routine.instructions) {
      lanes_ = std::max(lanes_, instruction.loop->lanes);
      cost_ = std::max(cost_, instruction.loop->cost);
      if (instruction.output == Instruction::no_output)
        widest_ = std::max<std::int64_t>(widest_, instruction.size);
    }
    // The lanes and the pieces fix the order of a fold's sum, which must not depend on how calls
    // are made.
    if (kept.empty() && is_one_call()) lanes_ = list_.calls().front().lanes;
    if (!kept.empty()) fit_pieces(std::min(std::ssize(routine.instructions), slots_before_fold));
    if (list_.slots() * widest_ * piece_size_ <= tuning::program_scratch_bytes) return;
    list_.share_slots(kept);
    if (kept.empty()) fit_pieces(list_.slots());
  }

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  [[nodiscard]] std::int64_t cost() const { return cost_; }
  /// Whether any of the calls is to generated code.
  [[nodiscard]] bool is_generated() const { return list_.is_generated(); }
  /// The most elements in a piece.
  [[nodiscard]] std::int64_t piece_size() const { return piece_size_; }

  /// The kernel's blocks have the inputs and then the outputs, and are at least `lanes` wide.
  [[nodiscard]] MapKernel kernel() const {
    return {.run = is_one_call() ? &run_only_call : &run_in_pieces,
            .function = this,
            .lanes = lanes_,
            .cost = cost_,
            .outputs = routine_.outputs};
  }

  /// One thread's memory for the values between calls.
  class Scratch {
   public:
    explicit Scratch(const Interpreter& of) : slot_bytes_(of.piece_size_ * of.widest_) {
      const std::int64_t slots = of.list_.slots();
      // A fold may read a pack before the first slot.
      const std::int64_t head =
          ceil_div(slots * size_of<Run>, widest_pack_bytes) * widest_pack_bytes;
      const auto bytes = static_cast<std::size_t>(head + slots * slot_bytes_);
      if (bytes > usual_.size()) larger_ = runtime().allocate_scratch(bytes);
      std::byte* const memory =
          bytes > usual_.size() ? static_cast<std::byte*>(larger_.data()) : usual_.data();
      runs_ = reinterpret_cast<Run*>(memory);
      slots_ = memory + head;
    }

   private:
    friend Interpreter;

    using Memory = std::array<std::byte, tuning::program_scratch_bytes + widest_pack_bytes>;

    alignas(most_lanes) Memory usual_;
    Buffer larger_;
    std::int64_t slot_bytes_;
    /// How the value that is now in each slot lies there.
    Run* runs_;
    std::byte* slots_;
  };

  /// Runs all the calls on a piece that is at least `lanes` wide.
  WEFT_HOST_INLINE void run(const Block& block, Piece piece, Scratch& scratch) const {
    const std::span<const Call> calls = list_.calls();
    const bool streams = block.streams && routine_.outputs == 1;
    for (const Call& call : calls) {
      run_call(call, block, piece, scratch, streams && &call == &calls.back());
    }
  }

  /// Where an argument lies that is an input or a constant.
  WEFT_HOST_INLINE static Run given(const Argument& argument, const Block& block) {
    if (argument.from == Argument::From::constant) return constant_run(argument);
    const Run& run = block.runs[argument.value];
    return {run.data, run.row_step, run.repeats};
  }

  /// Where a value lies, for the piece that is being run.
  [[nodiscard]] WEFT_HOST_INLINE Run find(const Argument& argument, const Block& block, Piece piece,
                                          const Scratch& scratch) const {
    if (argument.from != Argument::From::step) {
      return within(given(argument, block), piece, argument.size);
    }
    return is_output(argument.value)
               ? within(output_of(argument.value, block), piece, argument.size)
               : scratch.runs_[list_.slot_of(argument.value)];
  }

 private:
  /// The slots that the pieces of a fold leave room for. Few formulas have more live values.
  static constexpr std::ptrdiff_t slots_before_fold = 4;

  WEFT_HOST_INLINE static Run within(const Run& run, Piece piece, std::int64_t size) {
    return {run.data + piece.row * run.row_step + (run.repeats ? 0 : piece.col * size),
            run.row_step, run.repeats};
  }

  [[nodiscard]] bool is_one_call() const { return list_.calls().size() == 1 && list_.slots() == 0; }

  [[nodiscard]] bool is_output(std::size_t value) const {
    return routine_.instructions[value].output != Instruction::no_output;
  }

  [[nodiscard]] WEFT_HOST_INLINE Run output_of(std::size_t value, const Block& block) const {
    const auto output = static_cast<std::size_t>(routine_.instructions[value].output);
    const Run& run = block.runs[routine_.inputs + output];
    return {run.data, run.row_step, false};
  }

  /// Shortens the pieces until so many `slots` fit the usual scratch.
  void fit_pieces(std::int64_t slots) {
    if (slots * widest_ * piece_size_ <= tuning::program_scratch_bytes) return;
    const auto fitting = static_cast<std::uint32_t>(tuning::program_scratch_bytes) /
                         static_cast<std::uint32_t>(slots * widest_);
    piece_size_ = std::max<std::int64_t>(fitting - fitting % most_lanes, least_piece);
  }

  WEFT_HOST_INLINE void run_call(const Call& call, const Block& block, Piece piece,
                                 Scratch& scratch, bool streams) const {
    std::array<Run, Call::most_operands> runs;
    Run* next = runs.data();
    bool repeats = true;
    bool is_one_run = true;
    for (const Argument& argument : call.arguments()) {
      const Run& run = *next++ = find(argument, block, piece, scratch);
      repeats &= run.repeats;
      is_one_run &= run.row_step == (run.repeats ? 0 : piece.cols * argument.size);
    }
    for (const std::uint32_t value : list_.results(call)) repeats = repeats && !is_output(value);

    Block part{runs.data(), piece.rows, piece.cols, streams};
    // A value that is the same along a row is computed for only one pack of that row.
    if (repeats) part = {runs.data(), is_one_run ? 1 : piece.rows, call.lanes};
    for (const std::uint32_t value : list_.results(call)) {
      const std::int64_t size = routine_.instructions[value].size;
      if (is_output(value)) {
        const Run& run = *next++ = within(output_of(value, block), piece, size);
        is_one_run &= run.row_step == piece.cols * size;
        continue;
      }
      const std::int64_t slot = list_.slot_of(value);
      std::byte* const data = scratch.slots_ + slot * scratch.slot_bytes_;
      const std::int64_t row_step = repeats && is_one_run ? 0 : part.cols * size;
      *next++ = {data, row_step, repeats};
      scratch.runs_[slot] = {data, row_step, repeats};
      part.streams = false;
    }
    if (is_one_run) part.cols *= std::exchange(part.rows, 1);
    call.run(call.state, part);
  }

  static void run_only_call(const void* erased, const Block& block) {
    const auto& self = *static_cast<const Interpreter*>(erased);
    const Call& call = self.list_.calls().front();
    std::array<Run, Call::most_operands> runs;
    Run* next = runs.data();
    for (const Argument& argument : call.arguments()) *next++ = given(argument, block);
    for (const std::uint32_t value : self.list_.results(call))
      *next++ = self.output_of(value, block);
    call.run(call.state,
             {runs.data(), block.rows, block.cols, block.streams && call.result_count == 1});
  }

  static void run_in_pieces(const void* erased, const Block& block) {
    const auto& self = *static_cast<const Interpreter*>(erased);
    Scratch scratch(self);
    const std::int64_t rows =
        block.rows > 1 ? std::max<std::int64_t>(self.piece_size_ / block.cols, 1) : 1;
    for (Piece piece{}; piece.row < block.rows; piece.row += rows) {
      piece.rows = std::min(rows, block.rows - piece.row);
      for (piece.col = 0; piece.col < block.cols; piece.col += piece.cols) {
        piece.cols = next_part(block.cols - piece.col, self.piece_size_);
        self.run(block, piece, scratch);
      }
    }
  }

  Routine routine_;
  CallList list_;
  std::int64_t lanes_ = 1;
  std::int64_t cost_ = 1;
  std::int64_t widest_ = 1;
  std::int64_t piece_size_ = tuning::most_piece_elements;
};

}  // namespace weft::detail::inline WEFT_ISA
