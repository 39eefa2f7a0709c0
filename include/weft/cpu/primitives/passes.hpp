#pragma once

#include <algorithm>
#include <bit>

#include "weft/cpu/cpu.hpp"
#include "weft/cpu/kernels/tad_tiles.hpp"
#include "weft/primitives/passes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs all the passes on one tile that stays in the cache, before any on the next.
template <std::size_t MaxOperands>
WEFT_NOINLINE void run_tiled(const PassProgram& program, const Cpu& device) {
  if (AxisSet::all().count(program.shape) <= tuning::untiled_elements)
    return run_untiled(program, device);
  TadTiles<MaxOperands>(program.op, program.list, program.shape, program.operands).run(&device);
}

template <class Results>
struct Kernel<primitive::Passes<Results>, Cpu> {
  template <class... Ts>
  static void run(const primitive::Passes<Results>& passes, const Cpu& device,
                  Operand<Ts>... /*operands*/) {
    run_tiled<std::bit_ceil(std::max(sizeof...(Ts) + 1, 2 * usual_operands))>(passes.program,
                                                                              device);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
