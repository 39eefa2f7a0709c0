#pragma once

// Finds the runs of cheap instructions in a routine, and gets a generated loop for each.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/interpreter/generated_loops.hpp"
#include "weft/cpu/jit/cache.hpp"
#include "weft/cpu/runtime/float_mode.hpp"
#include "weft/cpu/runtime/small_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

#if defined(WEFT_HAS_JIT)

class LoopTracer {
 public:
  /// The `kept` values are read after the routine. No code is generated while a floating-point
  /// fault traps, since the unused lanes of a vector could raise one.
  WEFT_NOINLINE static void run(const Routine& routine, std::span<const Argument> kept,
                                GeneratedLoops& into) {
    const jit::Settings& settings = jit::settings();
    const InstructionSet set = settings.target;
    if (!settings.is_enabled || set < InstructionSet::avx2 || FloatMode().has_traps()) return;
    LoopTracer tracer(routine, kept, into);
    for (std::uint32_t next = 0;
         next + least_instructions <= routine.instructions.size() && tracer.has_room();) {
      next = std::max(tracer.trace_from(next, set), next + 1);
    }
  }

 private:
  using Trace = jit::Trace;
  static_assert(Trace::most_inputs + Trace::most_outputs <= GeneratedLoop::most_operands);

  /// What is known of the value of an instruction.
  struct Value {
    std::uint32_t last_reader;
    bool may_repeat;
    /// The value's number in the trace of its own run.
    LaneId id;
  };

  static constexpr std::uint32_t after_routine = ~std::uint32_t{0};
  static constexpr std::size_t usual_instructions = 128;
  /// One instruction alone is as fast in its own loop.
  static constexpr std::size_t least_instructions = 2;
  /// `Trace::apply` takes so many operands, even for an op that reads fewer.
  static constexpr std::size_t lane_op_operands = 3;

  LoopTracer(const Routine& routine, std::span<const Argument> kept, GeneratedLoops& into)
      : routine_(routine), into_(into) {
    for (std::uint32_t i = 0; i < routine.instructions.size(); ++i) {
      const Instruction& instruction = routine.instructions[i];
      const bool is_output = instruction.output != Instruction::no_output;
      Value value{is_output ? after_routine : i, !is_output, {}};
      for (const Argument& argument : instruction.arguments) {
        value.may_repeat = value.may_repeat && may_repeat(argument);
        note_reader(argument, i);
      }
      *values_.extend() = value;
    }
    for (const Argument& argument : kept) note_reader(argument, after_routine);
  }

  void note_reader(const Argument& argument, std::uint32_t reader) {
    if (argument.from != Argument::From::step) return;
    std::uint32_t& last = values_[argument.value].last_reader;
    last = std::max(last, reader);
  }

  [[nodiscard]] bool may_repeat(const Argument& argument) const {
    if (argument.from == Argument::From::step) return values_[argument.value].may_repeat;
    return argument.from == Argument::From::constant || argument.value >= Routine::hinted_inputs ||
           (routine_.may_repeat >> argument.value & 1U) != 0;
  }

  [[nodiscard]] bool has_room() const {
    return into_.count < into_.loops.size() &&
           arguments_used_ + Trace::most_inputs <= into_.arguments.size() &&
           constants_used_ + Trace::most_constants <= into_.constants.size();
  }

  /// Traces as many instructions as it can from `first` on, and returns the one that it stopped at.
  std::uint32_t trace_from(std::uint32_t first, InstructionSet set) {
    Trace trace(set, &into_.constants[constants_used_]);
    const std::size_t end = std::min(routine_.instructions.size(), first + Trace::most_outputs);
    std::uint32_t last = first;
    while (last < end && append(trace, first, last)) ++last;
    if (last - first >= least_instructions) add_loop(trace, first, last);
    return last;
  }

  /// Adds an instruction to the trace of the run that starts at `first`, or leaves it as it was.
  bool append(Trace& trace, std::uint32_t first, std::uint32_t number) {
    const Instruction& instruction = routine_.instructions[number];
    const PureLoop* const pure = instruction.loop->pure;
    std::array<LaneId, Trace::most_inputs> inputs;
    if (pure == nullptr || (pure->trace == nullptr && pure->lane_op == LaneCode::unknown) ||
        instruction.arguments.size() > inputs.size()) {
      return false;
    }
    std::fill_n(inputs.begin(), lane_op_operands, LaneId{});
    const Trace::Extent before = trace.extent();
    LaneId* next = inputs.data();
    for (const Argument& argument : instruction.arguments) *next++ = id_of(argument, trace, first);
    values_[number].id =
        pure->trace != nullptr
            ? pure->trace(instruction.state, trace, inputs.data())
            : trace.apply(pure->lane_op, pure->type, inputs[0], inputs[1], inputs[2]);
    if (!trace.has_failed()) return true;
    trace.roll_back(before);
    return false;
  }

  LaneId id_of(const Argument& argument, Trace& trace, std::uint32_t first) {
    if (argument.from == Argument::From::constant) {
      return trace.constant(jit::unsigned_type(static_cast<int>(argument.size)), argument.value);
    }
    if (argument.from == Argument::From::step && argument.value >= first) {
      return values_[argument.value].id;
    }
    Argument* const loaded = &into_.arguments[arguments_used_];
    const std::size_t count = trace.extent().inputs;
    for (std::size_t i = 0; i < count; ++i) {
      if (loaded[i] == argument) return loads_[i];
    }
    const LaneId id = trace.load(argument.size, may_repeat(argument));
    if (trace.extent().inputs > count) {
      loaded[count] = argument;
      loads_[count] = id;
    }
    return id;
  }

  /// Stores the values that are read after the run. All loads come before those stores, so a result
  /// may be the same memory as an argument.
  void add_loop(Trace& trace, std::uint32_t first, std::uint32_t last) {
    GeneratedLoop& loop = into_.loops[into_.count];
    loop.constants = &into_.constants[constants_used_];
    loop.first = first;
    loop.last = last;
    loop.results = 0;
    loop.dense = 0;
    loop.arguments = &into_.arguments[arguments_used_];
    loop.arity = static_cast<std::uint32_t>(trace.extent().inputs);
    std::uint8_t* size = loop.sizes.data();
    for (std::uint32_t i = 0; i < loop.arity; ++i) {
      if (!may_repeat(loop.arguments[i])) loop.dense |= 1U << i;
      *size++ = static_cast<std::uint8_t>(loop.arguments[i].size);
    }
    for (std::uint32_t i = first; i < last; ++i) {
      if (values_[i].last_reader < last) continue;
      loop.results |= 1U << (i - first);
      *size++ = static_cast<std::uint8_t>(routine_.instructions[i].size);
      trace.store(values_[i].id, routine_.instructions[i].size);
    }
    *size = 0;
    if (loop.results == 0) return;
    loop.code = jit::CodeCache::find_or_generate(trace);
    if (loop.code == nullptr) return;
    ++into_.count;
    arguments_used_ += loop.arity;
    constants_used_ += trace.extent().constants;
  }

  const Routine& routine_;
  GeneratedLoops& into_;
  std::size_t arguments_used_ = 0;
  std::size_t constants_used_ = 0;
  /// The numbers in the present trace of the arguments that it loads.
  std::array<LaneId, Trace::most_inputs> loads_;
  SmallVector<Value, usual_instructions> values_;
};

#else

struct LoopTracer {
  static void run(const Routine& /*routine*/, std::span<const Argument> /*kept*/,
                  GeneratedLoops& /*into*/) {}
};

#endif

}  // namespace weft::detail::inline WEFT_ISA
