#pragma once

// Every overload of `scalar_kernel`.

#include "weft/cpu/kernels/scalar/block_sums.hpp"
#include "weft/cpu/kernels/scalar/interp.hpp"
#include "weft/cpu/kernels/scalar/lookups.hpp"
#include "weft/cpu/kernels/scalar/median.hpp"
#include "weft/cpu/kernels/scalar/peaks.hpp"
#include "weft/cpu/kernels/scalar/runs.hpp"
#include "weft/cpu/kernels/scalar/shuffle.hpp"
