#pragma once

// A routine as the calls that run it, and the slots of scratch memory for the values between them.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/interpreter/generated_loops.hpp"
#include "weft/cpu/jit/settings.hpp"
#include "weft/cpu/runtime/small_vector.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/interpreter/fusion.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// One call of a loop, whose block has the arguments and then the results. The results are the
/// values of some instructions.
struct Call {
  /// The most arguments and results together.
  static constexpr std::size_t most_operands = 64;
  static_assert(GeneratedLoop::most_operands <= most_operands);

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

  /// Makes a call of each generated loop and of each other instruction, and gives each result that
  /// is no output a slot of its own.
  WEFT_HOST_INLINE CallList(const Routine& routine, std::span<const Argument> kept)
      : instructions_(routine.instructions) {
    if (routine.is_worth_generating && instructions_.size() > 1) {
#if defined(WEFT_COMPILED)
      library::generate_loops(routine, kept, generated_);
#else
      Fusion::run(routine, kept, generated_);
#endif
    }
    slot_of_.extend(instructions_.size());
    std::uint32_t next = 0;
    for (const GeneratedLoop& loop : std::span(generated_.loops.data(), generated_.count)) {
      while (next < loop.first) add_own_call(next++);
      add_generated_call(loop);
      next = loop.last;
    }
    while (next < instructions_.size()) add_own_call(next++);
  }

  [[nodiscard]] bool is_generated() const {
    return generated_.count > 0;
  }
  [[nodiscard]] std::span<const Call> calls() const {
    return {calls_.begin(), calls_.size()};
  }
  /// The numbers of the instructions whose values a call writes.
  [[nodiscard]] std::span<const std::uint32_t> results(const Call& call) const {
    return {results_.begin() + call.first_result, call.result_count};
  }
  [[nodiscard]] std::int64_t slots() const {
    return slots_;
  }
  [[nodiscard]] std::int64_t slot_of(std::size_t value) const {
    return slot_of_[value];
  }

  /// Gives each result the slot of the latest dead value, which is the likeliest to be in the
  /// cache. The arguments of a call live until it returns, and the `kept` values for ever.
  WEFT_NOINLINE void share_slots(std::span<const Argument> kept) {
    const std::size_t never = calls_.size();
    SmallVector<std::size_t, usual_calls> last_use;
    for (std::size_t i = 0; i < instructions_.size(); ++i) *last_use.extend() = 0;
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
  WEFT_HOST_INLINE void add_own_call(std::uint32_t number) {
    const Instruction& instruction = instructions_[number];
    *calls_.extend() = {.run = instruction.loop->run,
                        .state = instruction.state,
                        .lanes = instruction.loop->lanes,
                        .first_argument = instruction.arguments.data(),
                        .arity = static_cast<std::uint32_t>(instruction.arguments.size()),
                        .first_result = static_cast<std::uint32_t>(results_.size()),
                        .result_count = 1};
    add_result(number);
  }

  void add_generated_call(const GeneratedLoop& loop) {
    const auto first_result = static_cast<std::uint32_t>(results_.size());
    for (std::uint32_t rest = loop.results; rest != 0; rest &= rest - 1) {
      add_result(loop.first + static_cast<std::uint32_t>(std::countr_zero(rest)));
    }
    *calls_.extend() = {.run = &run_generated,
                        .state = &loop,
                        .lanes = 1,
                        .first_argument = loop.arguments,
                        .arity = loop.arity,
                        .first_result = first_result,
                        .result_count = static_cast<std::uint32_t>(results_.size()) - first_result};
  }

  WEFT_HOST_INLINE void add_result(std::uint32_t value) {
    *results_.extend() = value;
    slot_of_[value] = needs_slot(value) ? slots_++ : 0;
  }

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
  GeneratedLoops generated_;
};

}  // namespace weft::detail::inline WEFT_ISA
