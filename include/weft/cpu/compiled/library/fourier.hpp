#pragma once

#include "weft/cpu/compiled/fourier_family.hpp"
#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/fourier.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::FourierTransforms> {
  static constexpr library::FourierTransforms table{&fourier_kernel<float>,
                                                    &fourier_kernel<double>};
};

}  // namespace weft::detail::inline WEFT_ISA
