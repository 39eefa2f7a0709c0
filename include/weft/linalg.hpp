#pragma once

// Products, contractions, norms and covariances. The solvers are in linalg/solvers.hpp.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#endif

#include "weft/linalg/covariance.hpp"
#include "weft/linalg/einsum.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/linalg/norm.hpp"
#include "weft/linalg/products.hpp"
#include "weft/weft.hpp"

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

#pragma pop_macro("max")
#pragma pop_macro("min")
