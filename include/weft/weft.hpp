#pragma once

// Everything but io/, interop/ and linalg.hpp. Some platforms define `min` and `max` as macros,
// which are set aside here.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "weft/any_tensor.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/create/ranges.hpp"
#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/elementwise/equality.hpp"
#include "weft/ops/elementwise/float_bits.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/math.hpp"
#include "weft/ops/elementwise/rounding.hpp"
#include "weft/ops/elementwise/special.hpp"
#include "weft/ops/elementwise/transcendental.hpp"
#include "weft/ops/elementwise/trigonometry.hpp"
#include "weft/ops/index/at.hpp"
#include "weft/ops/index/compress.hpp"
#include "weft/ops/index/grid.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/index/index_nd.hpp"
#include "weft/ops/index/repeat.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/order/histogram.hpp"
#include "weft/ops/order/isin.hpp"
#include "weft/ops/order/quantile.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/order/unique.hpp"
#include "weft/ops/print.hpp"
#include "weft/ops/random/random.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/nan.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/reduce/softmax.hpp"
#include "weft/ops/shape/broadcast.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/ops/shape/pad.hpp"
#include "weft/ops/shape/split.hpp"
#include "weft/ops/signal/calculus.hpp"
#include "weft/ops/signal/convolve.hpp"
#include "weft/ops/signal/interp.hpp"
#include "weft/ops/signal/rolling.hpp"
#include "weft/ops/signal/rolling_median.hpp"
#include "weft/ops/slips.hpp"
#include "weft/ops/tads/compare_along.hpp"
#include "weft/ops/tads/fuse_tads.hpp"
#include "weft/ops/tads/tad.hpp"
#include "weft/tensor.hpp"
#include "weft/version.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
