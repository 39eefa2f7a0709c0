#pragma once

#include <cstddef>

#include "weft/primitives/pass_runner.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {
namespace primitive {

/// Runs a program with at least one TAD. For a kernel that keeps the types, the primitive also
/// holds the tuple of the traced `Results`, and takes the inputs and outputs as typed `Operand`s.
template <class Results>
struct Passes {
  const PassProgram& program;
  const Results& results;
};

template <class Results, class D, class... Ts>
void by_default(const Passes<Results>& passes, const D& device, Operand<Ts>... /*operands*/) {
  run_untiled(passes.program,
              [&](std::size_t bytes) { return allocate_for_kernels(device, bytes); });
}

}  // namespace primitive
}  // namespace weft::detail::inline WEFT_ISA
