#pragma once

// Matrix products and norms.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#endif

#include "weft/linalg/matmul.hpp"
#include "weft/linalg/norm.hpp"
#include "weft/weft.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
