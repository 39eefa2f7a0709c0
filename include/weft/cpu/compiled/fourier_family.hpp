#pragma once

// The family of the Fourier transforms. families.hpp leaves it out, so that only users of fft.hpp
// parse it.

#include "weft/backend/fourier.hpp"
#include "weft/backend/raw_operand.hpp"

namespace weft::detail::library {

struct FourierTransforms {
  using Kernel = void (*)(const RawOperand& out, const RawOperand& in,
                          const LineTransform& transform);

  Kernel of_float;
  Kernel of_double;
};

}  // namespace weft::detail::library
