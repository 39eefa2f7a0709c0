#pragma once

// A routine as the calls that run it, and the slots of scratch memory for the values between them.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/interpreter/generated_loops.hpp"
#include "weft/cpu/jit/settings.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/primitives/straight_line.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/interpreter/loop_tracer.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// One call of a loop, whose block has the arguments and then the results. The results are the
/// values of some instructions.
struct Call {
  /// The most arguments and results together.
  static constexpr std::size_t most_operands = 64;
  static_assert(GeneratedLoop::most_operands <= most_operands);

  /// Calls `f` with the number of each instruction whose value is a result.
  template <class F>
  WEFT_HOST_INLINE void for_each_result(F f) const {
    for (std::uint32_t rest = results; rest != 0; rest &= rest - 1)
      f(first + static_cast<std::size_t>(std::countr_zero(rest)));
  }

  void (*run)(const void* state, const Block& block);
  const void* state;
  std::int64_t lanes;
  std::span<const Argument> arguments;
  /// The call runs the instructions from `first` up to `last`.
  std::size_t first;
  std::size_t last;
  /// Bit `i` is set if the value of instruction `first + i` is a result.
  std::uint32_t results;
};

/// The calls are read off the instructions and the generated loops as they are needed, since
/// storing them would take a fifth of the time of a small routine.
class CallList {
 public:
  /// Each result that is no output starts with a slot of its own.
  WEFT_HOST_INLINE CallList(const Routine& routine, std::span<const Argument> kept)
      : instructions_(routine.instructions.data(), routine.instructions.size()) {
    // Members could alias the instructions, and would be stored at every turn of the loop.
    std::int64_t lanes = 1;
    std::int64_t cost = 1;
    std::uint32_t widest = 1;
    std::uint32_t slots = 0;
    for (const Instruction& instruction : instructions_) {
      lanes = std::max(lanes, instruction.loop->lanes);
      cost = std::max(cost, instruction.loop->cost);
      if (instruction.output != Instruction::no_output) continue;
      widest = std::max(widest, instruction.size);
      ++slots;
    }
    lanes_ = lanes;
    cost_ = cost;
    widest_ = widest;
    slots_ = slots;
    if (routine.is_worth_generating && instructions_.size() > 1) generate(routine, kept);
  }

  /// Calls `f` with the call of each generated loop and of each other instruction, in order.
  template <class F>
  WEFT_HOST_INLINE void for_each(F f) const {
    std::size_t next = 0;
    for (std::size_t i = 0;; ++i) {
      const std::size_t end =
          i < generated_.count ? generated_.loops[i].first : instructions_.size();
      for (; next < end; ++next) f(own_call(next));
      if (i == generated_.count) return;
      f(generated_call(i));
      next = generated_.loops[i].last;
    }
  }

  [[nodiscard]] WEFT_HOST_INLINE Call own_call(std::size_t number) const {
    const Instruction& instruction = instructions_[number];
    return {instruction.loop->run,
            instruction.state,
            instruction.loop->lanes,
            instruction.arguments,
            number,
            number + 1,
            1};
  }

  [[nodiscard]] WEFT_HOST_INLINE Call generated_call(std::size_t number) const {
    const GeneratedLoop& loop = generated_.loops[number];
    return {&run_generated, &loop,     1,           {loop.arguments, loop.arity},
            loop.first,     loop.last, loop.results};
  }

  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  [[nodiscard]] bool is_generated() const { return generated_.count > 0; }
  /// The most lanes, and the highest cost, of any instruction's own loop.
  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  [[nodiscard]] std::int64_t cost() const { return cost_; }
  /// The most bytes in an element of a value that is no output.
  [[nodiscard]] std::int64_t widest() const { return widest_; }
  /// Whether one call runs the whole routine, and writes only outputs.
  [[nodiscard]] bool is_one_call() const {
    if (slots_ > 0) return false;
    if (!is_generated()) return instructions_.size() == 1;
    return generated_.loops[0].last - generated_.loops[0].first == instructions_.size();
  }
  [[nodiscard]] bool is_output(std::size_t value) const {
    return instructions_[value].output != Instruction::no_output;
  }
  [[nodiscard]] std::int64_t slots() const { return slots_; }
  /// The slot of a value that comes after so many `earlier` results in slots.
  [[nodiscard]] std::int64_t slot_of(std::size_t value, std::int64_t earlier) const {
    return shared_slots_.size() > 0 ? shared_slots_[value] : earlier;
  }

  /// Lets the results reuse the slots of dead values. The `kept` values are read after the last
  /// call.
  WEFT_NOINLINE void share_slots(std::span<const Argument> kept) {
    const auto reads_of = [&](std::span<const Argument> arguments) {
      return [this, arguments](auto note) {
        for (const Argument& argument : arguments) {
          if (argument.from == Argument::From::step && !is_output(argument.value))
            note(argument.value);
        }
      };
    };
    const std::span slot_of(shared_slots_.extend(instructions_.size()), instructions_.size());
    slots_ = assign_slots(slot_of, [&](auto step) {
      for_each([&](const Call& call) {
        step(reads_of(call.arguments), [&](auto note) {
          call.for_each_result([&](std::size_t value) {
            if (!is_output(value)) note(value);
          });
        });
      });
      step(reads_of(kept), [](auto /*note*/) {});
    });
  }

 private:
  static constexpr std::size_t usual_instructions = 32;

  WEFT_NOINLINE void generate(const Routine& routine, std::span<const Argument> kept) {
#if defined(WEFT_COMPILED)
    library::generate_loops(routine, kept, generated_);
#else
    LoopTracer::run(routine, kept, generated_);
#endif
    slots_ = 0;
    for_each([&](const Call& call) {
      call.for_each_result([&](std::size_t value) { slots_ += is_output(value) ? 0U : 1U; });
    });
  }

  std::span<const Instruction> instructions_;
  std::int64_t lanes_;
  std::int64_t cost_;
  std::uint32_t widest_;
  std::uint32_t slots_;
  /// The slot of each instruction's value, or empty while no slots are shared.
  SmallVector<std::uint32_t, usual_instructions> shared_slots_;
  GeneratedLoops generated_;
};

}  // namespace weft::detail::inline WEFT_ISA
