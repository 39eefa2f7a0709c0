#pragma once

// Runs a routine's loops one after another, on pieces of a block that are small enough for the
// values between them to stay in the L1 cache.

#include <algorithm>
#include <array>
#include <bit>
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
      : inputs_(routine.inputs),
        outputs_(routine.outputs),
        list_(routine, kept),
        lanes_(list_.lanes()) {
    // The lanes and the pieces fix the order of a fold's sum, which must not depend on how calls
    // are made.
    if (kept.empty() && list_.is_one_call() && is_generated())
      lanes_ = list_.generated_call(0).lanes;
    if (!kept.empty()) fit_pieces(std::min(std::ssize(routine.instructions), slots_before_fold));
    if (fits(list_.slots(), piece_size_)) return;
    // Shorter pieces that still hold all the elements cost less than sharing slots.
    const std::int64_t enough =
        ceil_div(std::clamp(routine.most_elements, least_piece, piece_size_), most_lanes) *
        most_lanes;
    if (kept.empty() && fits(list_.slots(), enough)) {
      piece_size_ = enough;
      return;
    }
    list_.share_slots(kept);
    if (kept.empty()) fit_pieces(list_.slots());
  }

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  [[nodiscard]] std::int64_t cost() const { return list_.cost(); }
  /// Whether any of the calls is to generated code.
  [[nodiscard]] bool is_generated() const { return list_.is_generated(); }
  /// The most elements in a piece.
  [[nodiscard]] std::int64_t piece_size() const { return piece_size_; }

  /// The kernel's blocks have the inputs and then the outputs, and are at least `lanes` wide.
  [[nodiscard]] MapKernel kernel() const {
    const auto only_call = is_generated() ? &run_only_call<true> : &run_only_call<false>;
    return {.run = list_.is_one_call() ? only_call : &run_in_pieces,
            .function = this,
            .lanes = lanes_,
            .cost = cost(),
            .outputs = outputs_};
  }

  /// One thread's memory for the values between calls.
  class Scratch {
   public:
    explicit Scratch(const Interpreter& of) : slot_bytes_(of.piece_size_ * of.list_.widest()) {
      // A fold may read a pack before the first slot.
      const std::int64_t head =
          ceil_div(std::ssize(of.list_.instructions()) * size_of<Run>, widest_pack_bytes) *
          widest_pack_bytes;
      const auto bytes = static_cast<std::size_t>(head + of.list_.slots() * slot_bytes_);
      if (bytes > usual_.size()) larger_ = runtime().allocate_scratch(bytes);
      std::byte* const memory =
          bytes > usual_.size() ? static_cast<std::byte*>(larger_.data()) : usual_.data();
      runs_ = reinterpret_cast<Run*>(memory);
      slots_ = memory + head;
    }

   private:
    friend Interpreter;

    /// A routine of more instructions may have to allocate its scratch.
    static constexpr std::int64_t usual_values = 128;
    using Memory =
        std::array<std::byte, tuning::program_scratch_bytes + usual_values * size_of<Run>>;

    alignas(most_lanes) Memory usual_;
    Buffer larger_;
    std::int64_t slot_bytes_;
    /// Where each instruction's value lies, in a slot or in an output.
    Run* runs_;
    std::byte* slots_;
  };

  /// Runs all the calls on a piece that is at least `lanes` wide.
  WEFT_NOINLINE void run(const Block& block, const Piece& piece, Scratch& scratch) const {
    std::int64_t written = 0;
    list_.for_each([&](const Call& call)
                       WEFT_LAMBDA_INLINE { run_call(call, block, piece, scratch, written); });
  }

  /// Where an argument lies that is an input or a constant.
  WEFT_HOST_INLINE static Run given(const Argument& argument, const Block& block) {
    if (argument.from == Argument::From::constant) return constant_run(argument);
    const Run& run = block.runs[argument.value];
    return {run.data, run.row_step, run.repeats};
  }

  /// Where a value lies, for the piece that is being run.
  WEFT_HOST_INLINE static Run find(const Argument& argument, const Block& block, const Piece& piece,
                                   const Scratch& scratch) {
    if (argument.from == Argument::From::constant) return constant_run(argument);
    if (argument.from == Argument::From::input)
      return within(block.runs[argument.value], piece, argument.size);
    const Run& run = scratch.runs_[argument.value];
    return {run.data, run.row_step, run.repeats};
  }

 private:
  /// The slots that the pieces of a fold leave room for. Few formulas have more live values.
  static constexpr std::ptrdiff_t slots_before_fold = 4;

  WEFT_HOST_INLINE static Run within(const Run& run, const Piece& piece, std::int64_t size) {
    return {run.data + piece.row * run.row_step + (run.repeats ? 0 : piece.col * size),
            run.row_step, run.repeats};
  }

  [[nodiscard]] WEFT_HOST_INLINE Run output_of(std::size_t value, const Block& block) const {
    const auto output = static_cast<std::size_t>(list_.instructions()[value].output);
    const Run& run = block.runs[inputs_ + output];
    return {run.data, run.row_step, false};
  }

  [[nodiscard]] bool fits(std::int64_t slots, std::int64_t length) const {
    return slots * list_.widest() * length <= tuning::program_scratch_bytes;
  }

  /// Shortens the pieces until so many `slots` fit the usual scratch.
  void fit_pieces(std::int64_t slots) {
    if (fits(slots, piece_size_)) return;
    const auto fitting = static_cast<std::uint32_t>(tuning::program_scratch_bytes) /
                         static_cast<std::uint32_t>(slots * list_.widest());
    piece_size_ = std::max<std::int64_t>(fitting - fitting % most_lanes, least_piece);
  }

  /// `written` counts the results that have gone to slots.
  WEFT_HOST_INLINE void run_call(const Call& call, const Block& block, const Piece& piece,
                                 Scratch& scratch, std::int64_t& written) const {
    std::array<Run, Call::most_operands> runs;
    Run* next = runs.data();
    bool repeats = true;
    bool is_one_run = true;
    for (const Argument& argument : call.arguments) {
      const Run& run = *next++ = find(argument, block, piece, scratch);
      repeats &= run.repeats;
      is_one_run &= run.row_step == (run.repeats ? 0 : piece.cols * argument.size);
    }
    call.for_each_result([&](std::size_t value) { repeats = repeats && !list_.is_output(value); });

    Block part{runs.data(), piece.rows, piece.cols,
               block.streams && outputs_ == 1 && call.last == list_.instructions().size()};
    // A value that is the same along a row is computed for only one pack of that row.
    if (repeats) part = {runs.data(), is_one_run ? 1 : piece.rows, call.lanes};
    call.for_each_result([&](std::size_t value) WEFT_LAMBDA_INLINE {
      const std::int64_t size = list_.instructions()[value].size;
      Run run;
      if (list_.is_output(value)) {
        run = within(output_of(value, block), piece, size);
        is_one_run &= run.row_step == piece.cols * size;
      } else {
        run = {scratch.slots_ + list_.slot_of(value, written++) * scratch.slot_bytes_,
               repeats && is_one_run ? 0 : part.cols * size, repeats};
        part.streams = false;
      }
      // Copying a whole `Run` would wait for the stores of its fields.
      *next++ = {run.data, run.row_step, run.repeats};
      scratch.runs_[value] = {run.data, run.row_step, run.repeats};
    });
    if (is_one_run) part.cols *= std::exchange(part.rows, 1);
    call.run(call.state, part);
  }

  template <bool IsGenerated>
  static void run_only_call(const void* erased, const Block& block) {
    const auto& self = *static_cast<const Interpreter*>(erased);
    const Call call = IsGenerated ? self.list_.generated_call(0) : self.list_.own_call(0);
    std::array<Run, Call::most_operands> runs;
    Run* next = runs.data();
    for (const Argument& argument : call.arguments) *next++ = given(argument, block);
    call.for_each_result([&](std::size_t value) { *next++ = self.output_of(value, block); });
    call.run(call.state, {runs.data(), block.rows, block.cols,
                          block.streams && std::has_single_bit(call.results)});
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

  std::size_t inputs_;
  std::size_t outputs_;
  CallList list_;
  std::int64_t lanes_;
  std::int64_t piece_size_ = tuning::most_piece_elements;
};

}  // namespace weft::detail::inline WEFT_ISA
