#pragma once

// Linear systems and matrix factorisations. Each op takes the last two axes for a matrix and the
// others for a batch, and has the results of `numpy.linalg`.

#include "weft/core/hide_min_max.inc"

#include "weft/cpu/primitives/solvers.hpp"
#include "weft/linalg.hpp"
#include "weft/linalg/solvers/factors.hpp"
#include "weft/linalg/solvers/least_squares.hpp"
#include "weft/linalg/solvers/norms.hpp"
#include "weft/linalg/solvers/systems.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda/primitives/solvers.hpp"
#endif

#include "weft/core/restore_min_max.inc"
