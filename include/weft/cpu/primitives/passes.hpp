#pragma once

#include <algorithm>
#include <bit>

#include "weft/cpu/cpu.hpp"
#include "weft/primitives/passes.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/tad_tiles.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// Runs all the passes on one tile that stays in the cache, before any on the next.
template <class Results>
struct Kernel<primitive::Passes<Results>, Cpu> {
  template <class... Ts>
  static void run(const primitive::Passes<Results>& passes, const Cpu& /*device*/,
                  [[maybe_unused]] Operand<Ts>... operands) {
#if defined(WEFT_COMPILED)
    passes_kernel(passes.program, operands...);
#else
    // Rounding the number of operands up lets most programs share one instantiation.
    constexpr auto max_operands = std::bit_ceil(std::max(sizeof...(Ts) + 1, 2 * usual_operands));
    run_in_tiles<max_operands>(passes.program, &copy_kernel);
#endif
  }
};

}  // namespace weft::detail::inline WEFT_ISA
