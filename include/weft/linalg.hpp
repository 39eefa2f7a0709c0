#pragma once

// Products, contractions, norms and covariances. The solvers are in linalg/solvers.hpp.

#include "weft/core/hide_min_max.inc"

#include "weft/cpu/primitives/products.hpp"
#include "weft/linalg/covariance.hpp"
#include "weft/linalg/einsum.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/linalg/norm.hpp"
#include "weft/linalg/products.hpp"
#include "weft/weft.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda.hpp"
#include "weft/cuda/primitives/products.hpp"
#endif

namespace weft::linalg {
using weft::corrcoef;
using weft::cov;
using weft::cross;
using weft::dot;
using weft::einsum;
using weft::kron;
using weft::matmul;
using weft::norm;
using weft::outer;
using weft::tensordot;
using weft::trace;
using weft::vecdot;
using weft::vector_norm;
}  // namespace weft::linalg

#include "weft/core/restore_min_max.inc"
