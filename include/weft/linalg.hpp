#pragma once

// Matrix products and norms. It needs Eigen, so weft.hpp leaves it out.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "weft/cpu/kernels/matmul.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/linalg/norm.hpp"
#include "weft/weft.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
