#pragma once

// A routine as the calls that run it, and the slots of scratch memory for the values between them.

#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/interpreter/instruction.hpp"
#include "weft/cpu/runtime/small_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One call of a loop, whose block has the arguments and then the results. The results are the
/// values of some instructions.
struct Call {
  /// The most arguments and results together.
  static constexpr std::size_t most_operands = 64;

  [[nodiscard]] std::span<const Argument> arguments() const { return {first_argument, arity}; }

  void (*run)(const void* state, const Block& block);
  const void* state;
  std::int64_t lanes;
  const Argument* first_argument;
  std::uint32_t arity;
  /// Where the call's results start in the list of all results.
  std::uint32_t first_result;
  std::uint32_t result_count;
};

class CallList {
 public:
  static constexpr std::size_t usual_calls = 32;

  /// Makes a call of each instruction, and gives each value that is no output a slot of its own.
  WEFT_HOST_INLINE explicit CallList(std::span<const Instruction> instructions)
      : instructions_(instructions) {
    Call* const calls = calls_.extend(instructions.size());
    std::uint32_t* const results = results_.extend(instructions.size());
    std::uint32_t* const slot_of = slot_of_.extend(instructions.size());
    for (std::uint32_t i = 0; i < instructions.size(); ++i) {
      const Instruction& instruction = instructions[i];
      calls[i] = {.run = instruction.loop->run,
                  .state = instruction.state,
                  .lanes = instruction.loop->lanes,
                  .first_argument = instruction.arguments.data(),
                  .arity = static_cast<std::uint32_t>(instruction.arguments.size()),
                  .first_result = i,
                  .result_count = 1};
      results[i] = i;
      slot_of[i] = needs_slot(i) ? slots_++ : 0;
    }
  }

  [[nodiscard]] std::span<const Call> calls() const { return {calls_.begin(), calls_.size()}; }
  /// The numbers of the instructions whose values a call writes.
  [[nodiscard]] std::span<const std::uint32_t> results(const Call& call) const {
    return {results_.begin() + call.first_result, call.result_count};
  }
  [[nodiscard]] std::int64_t slots() const { return slots_; }
  [[nodiscard]] std::int64_t slot_of(std::size_t value) const { return slot_of_[value]; }

  /// Gives each result the slot of the latest dead value, which is the likeliest to be in the
  /// cache. The arguments of a call live until it returns, and the `kept` values for ever.
  WEFT_NOINLINE void share_slots(std::span<const Argument> kept) {
    const std::size_t never = calls_.size();
    SmallVector<std::size_t, usual_calls> last_use;
    last_use.extend(instructions_.size());
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      for_each_in_slot(calls_[i], [&](std::size_t value) { last_use[value] = i; });
    }
    for (const Argument& argument : kept) {
      if (argument.from == Argument::From::step) last_use[argument.value] = never;
    }

    SmallVector<std::uint32_t, usual_calls> vacant;
    slots_ = 0;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      for (const std::uint32_t value : results(calls_[i])) {
        if (!needs_slot(value)) continue;
        if (vacant.size() == 0) *vacant.extend() = slots_++;
        slot_of_[value] = vacant.end()[-1];
        vacant.truncate(vacant.size() - 1);
      }
      for_each_in_slot(calls_[i], [&](std::size_t value) {
        if (last_use[value] != i) return;
        *vacant.extend() = slot_of_[value];
        // A value that the call reads twice gives its slot away only once.
        last_use[value] = never;
      });
    }
  }

 private:
  [[nodiscard]] bool needs_slot(std::size_t value) const {
    return instructions_[value].output == Instruction::no_output;
  }

  /// Calls `f` with the number of each value in a slot that a call reads or writes.
  template <class F>
  void for_each_in_slot(const Call& call, F f) const {
    for (const Argument& argument : call.arguments()) {
      if (argument.from == Argument::From::step && needs_slot(argument.value)) f(argument.value);
    }
    for (const std::uint32_t value : results(call)) {
      if (needs_slot(value)) f(value);
    }
  }

  std::span<const Instruction> instructions_;
  SmallVector<Call, usual_calls> calls_;
  SmallVector<std::uint32_t, usual_calls> results_;
  SmallVector<std::uint32_t, usual_calls> slot_of_;
  std::uint32_t slots_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA
