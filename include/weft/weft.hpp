#pragma once

// Everything but io/, interop/ and linalg.hpp. Some platforms define `min` and `max` as macros,
// which are set aside here.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "weft/any_tensor.hpp"
#include "weft/ops/arithmetic.hpp"
#include "weft/ops/bits.hpp"
#include "weft/ops/compare.hpp"
#include "weft/ops/compare_along.hpp"
#include "weft/ops/compress.hpp"
#include "weft/ops/create.hpp"
#include "weft/ops/equality.hpp"
#include "weft/ops/fuse.hpp"
#include "weft/ops/fuse_reduce.hpp"
#include "weft/ops/grid.hpp"
#include "weft/ops/index.hpp"
#include "weft/ops/index_nd.hpp"
#include "weft/ops/join.hpp"
#include "weft/ops/masks.hpp"
#include "weft/ops/math.hpp"
#include "weft/ops/memory.hpp"
#include "weft/ops/nan.hpp"
#include "weft/ops/pad.hpp"
#include "weft/ops/print.hpp"
#include "weft/ops/quantile.hpp"
#include "weft/ops/random.hpp"
#include "weft/ops/reduce.hpp"
#include "weft/ops/rounding.hpp"
#include "weft/ops/scan.hpp"
#include "weft/ops/search.hpp"
#include "weft/ops/softmax.hpp"
#include "weft/ops/sort.hpp"
#include "weft/ops/split.hpp"
#include "weft/ops/tad.hpp"
#include "weft/ops/transcendental.hpp"
#include "weft/ops/trigonometry.hpp"
#include "weft/ops/unique.hpp"
#include "weft/tensor.hpp"
#include "weft/version.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
