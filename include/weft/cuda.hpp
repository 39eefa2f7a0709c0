#pragma once

// weft with the `Cuda` device, for a file that nvcc compiles.

#if !defined(__CUDACC__) || !defined(__CUDACC_RELAXED_CONSTEXPR__)
#error "weft: cuda.hpp needs nvcc, with -std=c++20 --expt-relaxed-constexpr"
#endif
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1205
#error "weft needs CUDA 12.5 or later."
#endif

#include "weft/core/hide_min_max.inc"

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/graph.hpp"
#include "weft/cuda/pinned.hpp"
#include "weft/cuda/primitives/creation.hpp"
#include "weft/cuda/primitives/host.hpp"
#include "weft/cuda/primitives/order.hpp"
#include "weft/cuda/primitives/passes.hpp"
#include "weft/cuda/read_back.hpp"
#include "weft/cuda/tensor_map.hpp"
#include "weft/weft.hpp"

#include "weft/core/restore_min_max.inc"
