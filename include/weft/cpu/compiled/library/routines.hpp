#pragma once

// A program of the library as the interpreter takes it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>

#include "weft/cpu/compiled/families.hpp"
#include "weft/cpu/interpreter/interpreter.hpp"

namespace weft::detail::inline WEFT_ISA {

using library::Program;
using library::Step;

inline Instruction instruction_of(const Step& step) {
  return {step.loop, step.state, {step.arguments, step.arity}, step.size, step.output};
}

/// The routines before and after a program's fold. All of a program without a fold is `elements`.
class Routines {
 public:
  WEFT_HOST_INLINE explicit Routines(const Program& program)
      : fold_(program.after_fold == 0 ? program.steps.size() : program.after_fold - 1),
        has_fold_(program.after_fold != 0) {
    instructions_.extend(program.steps.size());
    for (std::size_t i = 0; i < fold_; ++i) instructions_[i] = instruction_of(program.steps[i]);
    if (fold_ + 1 >= program.steps.size()) return;
    Argument* next = renumbered_.extend((program.steps.size() - fold_ - 1) * Step::most_arguments);
    for (std::size_t i = fold_ + 1; i < program.steps.size(); ++i) {
      Instruction& instruction = instructions_[i] = instruction_of(program.steps[i]);
      const Argument* const first = next;
      for (const Argument& argument : instruction.arguments) *next++ = after_fold(argument);
      instruction.arguments = {first, instruction.arguments.size()};
    }
  }

  /// The routine that runs once for each element of `shape`.
  [[nodiscard]] WEFT_HOST_INLINE Routine elements(const Shape& shape,
                                                  library::Operands operands) const {
    const library::Operands inputs = operands.first(operands.size() - 1);
    std::int64_t count = 1;
    for (const std::int64_t length : shape) count *= length;
    const bool is_worth_generating = count >= least_generated;
    std::uint64_t may_repeat = 0;
    for (std::size_t i = 0; is_worth_generating && i < inputs.size(); ++i) {
      if (repeats_elements(*inputs[i].layout, count)) may_repeat |= std::uint64_t{1} << i;
    }
    return {{instructions_.begin(), fold_},
            inputs.size(),
            has_fold_ ? 0U : 1U,
            may_repeat,
            is_worth_generating,
            count};
  }

  [[nodiscard]] WEFT_HOST_INLINE Routine finish(const RawOperand& out) const {
    return {{instructions_.begin() + fold_ + 1, instructions_.end()},
            1,
            1,
            0,
            out.layout->size() >= least_generated};
  }

 private:
  /// On fewer elements, finding generated code costs about as much as that code saves.
  static constexpr std::int64_t least_generated = 1024;

  /// Whether a layout that is broadcast to `count` elements has a zero stride or one element.
  static bool repeats_elements(const Layout& layout, std::int64_t count) {
    if (layout.size() < count || layout.size() == 1) return true;
    if (layout.is_contiguous()) return false;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (layout.shape()[axis] > 1 && layout.strides()[axis] == 0) return true;
    }
    return false;
  }

  /// An argument as `finish` numbers it, for which the totals are input 0.
  [[nodiscard]] Argument after_fold(const Argument& argument) const {
    if (argument.from != Argument::From::step)
      return {argument.value, argument.from, argument.size};
    if (argument.value == fold_) return {0, Argument::From::input, argument.size};
    return {argument.value - fold_ - 1, Argument::From::step, argument.size};
  }

  std::size_t fold_;
  bool has_fold_;
  /// One for each step, of which the fold's is left unset.
  SmallVector<Instruction, Program::usual_steps> instructions_;
  SmallVector<Argument, Program::usual_steps> renumbered_;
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
