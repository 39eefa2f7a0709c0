#pragma once

// Gradients of ordinary code, and optimisers that use them. The CMake target is weft::grad.

#include "weft/core/hide_min_max.inc"

#include "weft/grad/adam.hpp"
#include "weft/grad/custom.hpp"
#include "weft/grad/enlistment.hpp"
#include "weft/grad/lbfgs.hpp"
#include "weft/grad/transforms.hpp"

#include "weft/core/restore_min_max.inc"
