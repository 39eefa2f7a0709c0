#pragma once

// Eigen, without the false alarms that GCC raises in its intrinsics and nvcc in its annotations.

#include "weft/core/config.hpp"

#if defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20012
#endif
WEFT_BEGIN_INTRINSICS
#include <Eigen/Core>
WEFT_END_INTRINSICS
#if defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif
