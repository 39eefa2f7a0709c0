#pragma once

// Eigen, without the false alarms that GCC raises in its intrinsics and nvcc in its annotations.

#include "weft/core/config.hpp"

#if defined(__CUDACC__)
#define WEFT_BEGIN_EIGEN \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20012") WEFT_BEGIN_INTRINSICS
#define WEFT_END_EIGEN \
  WEFT_END_INTRINSICS  \
  _Pragma("nv_diagnostic pop")
#else
#define WEFT_BEGIN_EIGEN WEFT_BEGIN_INTRINSICS
#define WEFT_END_EIGEN WEFT_END_INTRINSICS
#endif

WEFT_BEGIN_EIGEN
#include <Eigen/Core>
WEFT_END_EIGEN
