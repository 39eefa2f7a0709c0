#pragma once

// Matrix products and norms. It needs Eigen, so weft.hpp leaves it out.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#elif defined(WEFT_COMPILED_WITHOUT_MATMUL)
#error "weft: linalg.hpp needs Eigen, which was not found when weft::compiled was configured"
#endif

#include "weft/linalg/matmul.hpp"
#include "weft/linalg/norm.hpp"
#include "weft/weft.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
