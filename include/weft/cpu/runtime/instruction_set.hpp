#pragma once

#include "weft/core/config.hpp"

namespace weft::detail {

/// The sets of one architecture are in order of width. Only the kernels that rearrange bytes are
/// built again for `avx512vbmi2`, which to users is `avx512`.
enum class InstructionSet { plain, neon, sse2, avx2, avx512, avx512vbmi2 };

#if defined(__x86_64__)
/// The widest set that this CPU has. The builtin also asks whether the system saves wide registers.
WEFT_COLD inline InstructionSet widest_x86_set() {
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return InstructionSet::sse2;
  }
  if (!(__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd"))) {
    return InstructionSet::avx2;
  }
  return __builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512vbmi") &&
                 __builtin_cpu_supports("avx512vbmi2")
             ? InstructionSet::avx512vbmi2
             : InstructionSet::avx512;
}
#endif

}  // namespace weft::detail
