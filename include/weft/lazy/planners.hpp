#pragma once

// The planners of eager ops, as `lazily` calls them: the library's, or else this file's own.

#include <span>

#include "weft/lazy/settings.hpp"

#if defined(WEFT_COMPILED)
#include "weft/cpu/compiled/dispatch.hpp"
#include "weft/cpu/compiled/families.hpp"
#else
#include "weft/cpu/plan/copy.hpp"
#include "weft/cpu/plan/map_plan.hpp"
#include "weft/cpu/plan/reduce_plan.hpp"
#endif

namespace weft::detail::lazy::inline WEFT_ISA {

inline void plan_copy(const RawOperand& out, const RawOperand& in) {
#if defined(WEFT_COMPILED)
  library::loaded<library::Maps>().copy(out, in);
#else
  copy_kernel(out, in);
#endif
}

inline void plan_map(const MapKernel& kernel, std::span<const RawOperand> operands) {
#if defined(WEFT_COMPILED)
  library::loaded<library::Maps>().run_kernel(kernel, operands);
#else
  run_map<most_operands>(kernel, operands);
#endif
}

inline void plan_reduction(const ReduceKernel& kernel, const Shape& shape,
                           std::span<const RawOperand> operands) {
#if defined(WEFT_COMPILED)
  library::loaded<library::Reductions>().run_kernel(kernel, shape, operands);
#else
  reduce_planned<most_operands>(kernel, shape, operands, operands.size() - 1);
#endif
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
