#pragma once

// Linear systems and matrix factorisations. Each op takes the last two axes for a matrix and the
// others for a batch, and has the results of `numpy.linalg`.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "weft/cpu/primitives/solvers.hpp"
#include "weft/linalg.hpp"
#include "weft/linalg/solvers/factors.hpp"
#include "weft/linalg/solvers/least_squares.hpp"
#include "weft/linalg/solvers/norms.hpp"
#include "weft/linalg/solvers/systems.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda/primitives/solvers.hpp"
#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
