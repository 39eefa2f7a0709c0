#pragma once

// Everything that kernels use of the vector layer.

#include "weft/cpu/simd/across_lanes.hpp"
#include "weft/cpu/simd/complex.hpp"
#include "weft/cpu/simd/convert.hpp"
#include "weft/cpu/simd/emulated.hpp"
#include "weft/cpu/simd/pack.hpp"
#include "weft/cpu/simd/window.hpp"
