#pragma once

// Runs a program's loops one after another, on pieces of a block that are small enough for the
// values between them to stay in the L1 cache.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/compiled/families.hpp"
#include "weft/cpu/plan/staging.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::inline WEFT_ISA {

using library::Argument;
using library::Program;
using library::Step;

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

/// Runs the steps of a program from `first` up to `last`, none of which is a fold.
class Interpreter {
 public:
  /// Each block has `inputs` operands before its outputs. A step before `first` is a fold, whose
  /// totals are the block's first input.
  WEFT_HOST_INLINE Interpreter(Program& program, std::size_t first, std::size_t last,
                               std::size_t inputs)
      : steps_(program.steps.begin()), first_(first), last_(last), inputs_(inputs) {
    for (Step& step : steps()) {
      lanes_ = std::max(lanes_, step.loop->lanes);
      cost_ = std::max(cost_, step.loop->cost);
      if (step.output != Step::no_output) continue;
      step.slot = slots_++;
      widest_ = std::max<std::int64_t>(widest_, step.size);
    }
    if (static_cast<std::int64_t>(slots_) * widest_ * piece_size_ > tuning::program_scratch_bytes)
      share_slots(program);
  }

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  [[nodiscard]] std::int64_t cost() const { return cost_; }
  /// The most elements in a piece.
  [[nodiscard]] std::int64_t piece_size() const { return piece_size_; }

  [[nodiscard]] MapKernel kernel() const {
    return {last_ == first_ + 1 ? &run_only_step : &run_in_pieces, this, lanes_, cost_};
  }

  /// One thread's memory for the values between steps.
  class Scratch {
   public:
    explicit Scratch(const Interpreter& of) : slot_bytes_(of.piece_size_ * of.widest_) {
      const auto slots = static_cast<std::int64_t>(of.slots_);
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

  /// Runs all the steps on a piece that is at least `lanes` wide.
  WEFT_HOST_INLINE void run(const Block& block, Piece piece, Scratch& scratch) const {
    for (const Step& step : steps()) {
      std::array<Run, Step::most_arguments + 1> runs;
      bool repeats = true;
      bool is_one_run = true;
      for (std::size_t i = 0; i < step.arity; ++i) {
        const Run& run = runs[i] = find(step.arguments[i], block, piece, scratch);
        repeats &= run.repeats;
        is_one_run &= run.row_step == (run.repeats ? 0 : piece.cols * step.arguments[i].size);
      }
      Run& out = runs[step.arity];
      Block part{runs.data(), piece.rows, piece.cols};
      if (step.output != Step::no_output) {
        out = output_of(step, block, piece);
        part.streams = block.streams;
      } else {
        // A value that is the same along a row is computed for only one pack of that row.
        if (repeats) part = {runs.data(), is_one_run ? 1 : piece.rows, step.loop->lanes};
        out = {scratch.slots_ + static_cast<std::int64_t>(step.slot) * scratch.slot_bytes_,
               repeats && is_one_run ? 0 : part.cols * step.size, repeats};
        scratch.runs_[step.slot] = {out.data, out.row_step, repeats};
      }
      if (is_one_run && out.row_step == part.cols * step.size) {
        part.cols *= std::exchange(part.rows, 1);
      }
      step.loop->run(step.state, part);
    }
  }

  /// Where an argument lies that is an input or a constant.
  WEFT_HOST_INLINE static Run given(const Argument& argument, const Block& block) {
    if (argument.from == Argument::From::constant) return constant_run(argument);
    const Run& run = block.runs[argument.from == Argument::From::input ? argument.value : 0];
    return {run.data, run.row_step, run.repeats};
  }

  /// Where a value lies, for the piece that is being run.
  [[nodiscard]] WEFT_HOST_INLINE Run find(const Argument& argument, const Block& block, Piece piece,
                                          const Scratch& scratch) const {
    if (argument.from != Argument::From::step || argument.value < first_) {
      return within(given(argument, block), piece, argument.size);
    }
    const Step& step = steps_[argument.value];
    return step.output == Step::no_output ? scratch.runs_[step.slot]
                                          : output_of(step, block, piece);
  }

 private:
  [[nodiscard]] std::span<Step> steps() const { return {steps_ + first_, steps_ + last_}; }

  WEFT_HOST_INLINE static Run within(const Run& run, Piece piece, std::int64_t size) {
    return {run.data + piece.row * run.row_step + (run.repeats ? 0 : piece.col * size),
            run.row_step, run.repeats};
  }

  [[nodiscard]] WEFT_HOST_INLINE Run output_of(const Step& step, const Block& block,
                                               Piece piece) const {
    return within(block.runs[inputs_ + static_cast<std::size_t>(step.output)], piece, step.size);
  }

  /// Reuses the slots of dead values, and shortens the pieces until all the slots fit the scratch.
  /// The steps of the whole program count as readers, since a fold that follows reads values too.
  WEFT_NOINLINE void share_slots(Program& program) {
    const auto needs_slot = [&](const Step& step) {
      return &step >= steps_ + first_ && &step < steps_ + last_ && step.output == Step::no_output;
    };
    slots_ = assign_slots(program.steps, needs_slot, [](const Step& step, auto note) {
      for (const Argument& argument : std::span(step.arguments, step.arity)) {
        if (argument.from == Argument::From::step) note(static_cast<std::size_t>(argument.value));
      }
    });
    const auto fitting = static_cast<std::uint32_t>(tuning::program_scratch_bytes) /
                         static_cast<std::uint32_t>(static_cast<std::int64_t>(slots_) * widest_);
    piece_size_ = std::clamp<std::int64_t>(fitting - fitting % most_lanes, least_piece,
                                           tuning::most_piece_elements);
  }

  static void run_only_step(const void* erased, const Block& block) {
    const auto& self = *static_cast<const Interpreter*>(erased);
    const Step& step = self.steps_[self.first_];
    std::array<Run, Step::most_arguments + 1> runs;
    for (std::size_t i = 0; i < step.arity; ++i) runs[i] = given(step.arguments[i], block);
    const Run& out = block.runs[self.inputs_];
    runs[step.arity] = {out.data, out.row_step, false};
    step.loop->run(step.state, {runs.data(), block.rows, block.cols, block.streams});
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

  Step* steps_;
  std::size_t first_;
  std::size_t last_;
  std::size_t inputs_;
  std::int64_t lanes_ = 1;
  std::int64_t cost_ = 1;
  std::size_t slots_ = 0;
  std::int64_t widest_ = 1;
  std::int64_t piece_size_ = tuning::most_piece_elements;
};

/// Calls `f` with the `MaxOperands` of the library's smallest planner that holds so many
/// `operands`.
template <std::size_t MaxOperands = usual_operands, class F>
WEFT_HOST_INLINE void with_max_operands(std::size_t operands, F f) {
  if constexpr (MaxOperands < library::most_operands) {
    if (operands > MaxOperands) return with_max_operands<2 * MaxOperands>(operands, f);
  }
  f(std::integral_constant<std::size_t, MaxOperands>{});
}

}  // namespace weft::detail::inline WEFT_ISA
