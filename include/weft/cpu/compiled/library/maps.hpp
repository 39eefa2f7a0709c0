#pragma once

#include "weft/cpu/compiled/library/interpreter.hpp"
#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/copy.hpp"
#include "weft/cpu/plan/map_plan.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Maps> {
  WEFT_HOST_INLINE static void run_kernel(const MapKernel& kernel, library::Operands operands) {
    with_room(operands.size(), [&](auto room) { run_map<room>(kernel, operands); });
  }

  static void run_program(Program& program, library::Operands operands) {
    const Interpreter interpreter(program, 0, program.count, operands.size() - 1);
    run_kernel(interpreter.kernel(), operands);
  }

  static constexpr library::Maps table{&copy_kernel, &run_program, &run_kernel};
};

}  // namespace weft::detail::inline WEFT_ISA
