#pragma once

// Discrete Fourier transforms, with the arguments and results of NumPy's.

#include "weft/core/hide_min_max.inc"

#include "weft/cpu/primitives/fourier.hpp"
#include "weft/fft/frequencies.hpp"
#include "weft/fft/transforms.hpp"
#include "weft/weft.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda.hpp"
#include "weft/cuda/primitives/fourier.hpp"
#endif

#include "weft/core/restore_min_max.inc"
