#pragma once

// The Fourier kernel as a file with WEFT_COMPILED has it.

#include <type_traits>

#include "weft/cpu/compiled/calls.hpp"
#include "weft/cpu/compiled/fourier_family.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class R, class Out, class In>
void fourier_kernel(Operand<Out> out, Operand<const In> in, const LineTransform& transform) {
  const auto& kernels = library::loaded<library::FourierTransforms>();
  (std::is_same_v<R, float> ? kernels.of_float : kernels.of_double)(erased(out), erased(in),
                                                                    transform);
}

}  // namespace weft::detail::inline WEFT_ISA
