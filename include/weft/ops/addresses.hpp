#pragma once

// The ops that programs for version 0.2 may keep in typed function pointers.

#include "weft/ops/create/create.hpp"
#include "weft/ops/create/random.hpp"
#include "weft/ops/detail/addressable.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/fused/compare_along.hpp"
#include "weft/ops/fused/tad.hpp"
#include "weft/ops/index/compress.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/index/index_nd.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/order/quantile.hpp"
#include "weft/ops/order/search.hpp"
#include "weft/ops/order/sort.hpp"
#include "weft/ops/order/unique.hpp"
#include "weft/ops/reduce/nan.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/reduce/softmax.hpp"
#include "weft/ops/shape/grid.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/ops/shape/pad.hpp"
#include "weft/ops/shape/split.hpp"

namespace weft::inline WEFT_ISA {

WEFT_ADDRESSABLE(all)
WEFT_ADDRESSABLE(any)
WEFT_ADDRESSABLE(argmax)
WEFT_ADDRESSABLE(argmin)
WEFT_ADDRESSABLE(argsort)
WEFT_ADDRESSABLE(argwhere)
WEFT_ADDRESSABLE(bernoulli)
WEFT_ADDRESSABLE(bincount)
WEFT_ADDRESSABLE(categorical)
WEFT_ADDRESSABLE(chunk)
WEFT_ADDRESSABLE(compare_along)
WEFT_ADDRESSABLE(compare_along_into)
WEFT_ADDRESSABLE(compress)
WEFT_ADDRESSABLE(count_nonzero)
WEFT_ADDRESSABLE(cummax)
WEFT_ADDRESSABLE(cummin)
WEFT_ADDRESSABLE(cumprod)
WEFT_ADDRESSABLE(cumsum)
WEFT_ADDRESSABLE(diag)
WEFT_ADDRESSABLE(diff)
WEFT_ADDRESSABLE(empty_like)
WEFT_ADDRESSABLE(for_each_tad)
WEFT_ADDRESSABLE(full_like)
WEFT_ADDRESSABLE(gather)
WEFT_ADDRESSABLE(gather_nd)
WEFT_ADDRESSABLE(logsumexp)
WEFT_ADDRESSABLE(map_along)
WEFT_ADDRESSABLE(mask_select)
WEFT_ADDRESSABLE(max)
WEFT_ADDRESSABLE(max_with_indices)
WEFT_ADDRESSABLE(mean)
WEFT_ADDRESSABLE(median)
WEFT_ADDRESSABLE(meshgrid)
WEFT_ADDRESSABLE(min)
WEFT_ADDRESSABLE(min_with_indices)
WEFT_ADDRESSABLE(nanmax)
WEFT_ADDRESSABLE(nanmean)
WEFT_ADDRESSABLE(nanmin)
WEFT_ADDRESSABLE(nansum)
WEFT_ADDRESSABLE(nonzero)
WEFT_ADDRESSABLE(one_hot)
WEFT_ADDRESSABLE(ones_like)
WEFT_ADDRESSABLE(pad)
WEFT_ADDRESSABLE(prod)
WEFT_ADDRESSABLE(quantile)
WEFT_ADDRESSABLE(repeat_dim)
WEFT_ADDRESSABLE(roll)
WEFT_ADDRESSABLE(searchsorted)
WEFT_ADDRESSABLE(select)
WEFT_ADDRESSABLE(sort)
WEFT_ADDRESSABLE(split)
WEFT_ADDRESSABLE(stddev)
WEFT_ADDRESSABLE(sum)
WEFT_ADDRESSABLE(tads)
WEFT_ADDRESSABLE(take)
WEFT_ADDRESSABLE(tile)
WEFT_ADDRESSABLE(topk)
WEFT_ADDRESSABLE(unique)
WEFT_ADDRESSABLE(unique_all)
WEFT_ADDRESSABLE(unstack)
WEFT_ADDRESSABLE(var)
WEFT_ADDRESSABLE(zeros_like)

WEFT_ADDRESSABLE_WITH_COUNT(nonzero)
WEFT_ADDRESSABLE_WITH_COUNT(split)
WEFT_ADDRESSABLE_WITH_COUNT(unstack)

}  // namespace weft::inline WEFT_ISA
