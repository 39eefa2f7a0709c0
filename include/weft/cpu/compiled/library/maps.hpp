#pragma once

#include "weft/cpu/compiled/library/routines.hpp"
#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/plan/copy.hpp"
#include "weft/cpu/plan/map_plan.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Maps> {
  WEFT_HOST_INLINE static void run_kernel(const MapKernel& kernel, library::Operands operands) {
    with_max_operands(operands.size(), [&](auto most) { run_map<most>(kernel, operands); });
  }

  WEFT_NOINLINE static void interpret(const Program& program, library::Operands operands) {
    const Routines routines(program);
    const Interpreter interpreter(routines.elements(operands.back().layout->shape(), operands));
    run_kernel(interpreter.kernel(), operands);
  }

  /// A program of one step, which needs no interpreter to pass the blocks on to its loop.
  struct OnlyStep {
    static void run(const void* erased, const Block& block) {
      const auto& [step, inputs] = *static_cast<const OnlyStep*>(erased);
      std::array<Run, Step::most_arguments + 1> runs;
      for (std::size_t i = 0; i < step.arity; ++i)
        runs[i] = Interpreter::given(step.arguments[i], block);
      runs[step.arity] = {block.runs[inputs].data, block.runs[inputs].row_step, false};
      step.loop->run(step.state, {runs.data(), block.rows, block.cols, block.streams});
    }

    const Step& step;
    std::size_t inputs;
  };

  WEFT_NOINLINE static void plan_step(const Step& step, library::Operands operands) {
    const OnlyStep only{step, operands.size() - 1};
    run_kernel({&OnlyStep::run, &only, step.loop->lanes, step.loop->cost}, operands);
  }

  /// One op on small dense tensors goes straight to its loop.
  static void run_program(const Program& program, library::Operands operands) {
    if (program.steps.size() > 1) return interpret(program, operands);
    const Step& step = program.steps[0];
    const std::int64_t count = operands.back().layout->size();
    if (count < step.loop->lanes || !needs_no_plan(*step.loop, operands))
      return plan_step(step, operands);
    std::array<Run, Step::most_arguments + 1> runs;
    for (std::size_t i = 0; i < step.arity; ++i) {
      const Argument& argument = step.arguments[i];
      runs[i] = argument.from == Argument::From::input ? as_one_run(operands[argument.value])
                                                       : constant_run(argument);
    }
    runs[step.arity] = as_one_run(operands.back());
    step.loop->run(step.state, {runs.data(), 1, count});
  }

  static constexpr library::Maps table{&copy_kernel, &run_program, &run_kernel};
};

}  // namespace weft::detail::inline WEFT_ISA
