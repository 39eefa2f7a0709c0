#pragma once

// Discrete Fourier transforms, with the arguments and results of NumPy's.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "weft/cpu/primitives/fourier.hpp"
#include "weft/fft/frequencies.hpp"
#include "weft/fft/transforms.hpp"
#include "weft/weft.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda.hpp"
#include "weft/cuda/primitives/fourier.hpp"
#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
