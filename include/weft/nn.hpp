#pragma once

// The layers of neural networks, with the layouts and results of PyTorch's.

#include "weft/core/hide_min_max.inc"

#include "weft/cpu/primitives/conv.hpp"
#include "weft/cpu/primitives/layers.hpp"
#include "weft/linalg.hpp"
#include "weft/nn/activations.hpp"
#include "weft/nn/attention.hpp"
#include "weft/nn/conv.hpp"
#include "weft/nn/conv_transpose.hpp"
#include "weft/nn/cross_entropy.hpp"
#include "weft/nn/dropout.hpp"
#include "weft/nn/interpolate.hpp"
#include "weft/nn/linear.hpp"
#include "weft/nn/norms.hpp"
#include "weft/nn/pool.hpp"
#include "weft/nn/rotary.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda/primitives/layers.hpp"
#endif

#include "weft/core/restore_min_max.inc"
