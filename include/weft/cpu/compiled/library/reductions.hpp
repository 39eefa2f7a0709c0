#pragma once

// Reductions of programs: the steps before the fold give its elements, and those after it finish.

#include "weft/cpu/compiled/library/routines.hpp"
#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/interpreter/reduction.hpp"
#include "weft/cpu/plan/reduce_plan.hpp"
#include "weft/cpu/plan/reduce_small.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Reductions> {
  WEFT_HOST_INLINE static void run_kernel(const ReduceKernel& kernel, const Shape& shape,
                                          library::Operands operands) {
    const std::size_t inputs = operands.size() - 1;
    const bool is_done = (inputs == 1 && reduce_unplanned<1>(kernel, shape, operands.data())) ||
                         (inputs == 2 && reduce_unplanned<2>(kernel, shape, operands.data())) ||
                         (inputs == 3 && reduce_unplanned<3>(kernel, shape, operands.data()));
    if (is_done) return;
    with_max_operands(operands.size(),
                      [&](auto most) { reduce_planned<most>(kernel, shape, operands, inputs); });
  }

  WEFT_NOINLINE static void interpret(const Program& program, const Shape& shape,
                                      library::Operands operands) {
    const Step& fold = program.steps[program.after_fold - 1];
    const Routines routines(program);
    const ProgramReduction reduction(routines.elements(shape, operands), *fold.fold,
                                     {fold.arguments, fold.arity},
                                     routines.finish(operands.back()));
    run_kernel(reduction.kernel(), shape, operands);
  }

  static void run_program(const Program& program, const Shape& shape, library::Operands operands) {
    const Step& first = program.steps[0];
    if (program.steps.size() == 1 && first.arity == 1 && operands.size() == 2 &&
        first.arguments[0].from == Argument::From::input) {
      return run_kernel(*first.fold, shape, operands);
    }
    interpret(program, shape, operands);
  }

  static constexpr library::Reductions table{&run_program, &run_kernel};
};

}  // namespace weft::detail::inline WEFT_ISA
