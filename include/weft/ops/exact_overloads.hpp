#pragma once

// An op takes a tensor through the base that it shares with views. So a program's own
// `template <class V> auto mean(const V&)` would be the better match for `mean(t)`, without these
// overloads for the tensor itself. Their first parameter takes no explicit template argument.

#include <cstddef>

#include "weft/ops/index/index_nd.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/order/quantile.hpp"
#include "weft/ops/order/unique.hpp"
#include "weft/ops/reduce/nan.hpp"
#include "weft/ops/reduce/softmax.hpp"
#include "weft/ops/shape/grid.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
WEFT_HOST_INLINE const Readable<T, D, Tensor<T, D>>& as_readable(const Tensor<T, D>& t) {
  return t;
}

}  // namespace weft::detail::inline WEFT_ISA

#define WEFT_EXACT_UNARY(op)                                      \
  template <std::nullptr_t = nullptr, class T, class D>           \
  [[nodiscard]] WEFT_HOST_INLINE auto op(const Tensor<T, D>& t) { \
    return weft::op(detail::as_readable(t));                      \
  }

#define WEFT_EXACT_BINARY(op)                                                            \
  template <std::nullptr_t = nullptr, class T, class D>                                  \
  [[nodiscard]] WEFT_HOST_INLINE auto op(const Tensor<T, D>& a, const Tensor<T, D>& b) { \
    return weft::op(detail::as_readable(a), detail::as_readable(b));                     \
  }

namespace weft::inline WEFT_ISA {

WEFT_EXACT_UNARY(all)
WEFT_EXACT_UNARY(any)
WEFT_EXACT_UNARY(argmax)
WEFT_EXACT_UNARY(argmin)
WEFT_EXACT_UNARY(argsort)
WEFT_EXACT_UNARY(argwhere)
WEFT_EXACT_UNARY(bincount)
WEFT_EXACT_UNARY(count_nonzero)
WEFT_EXACT_UNARY(cummax)
WEFT_EXACT_UNARY(cummin)
WEFT_EXACT_UNARY(cumprod)
WEFT_EXACT_UNARY(cumsum)
WEFT_EXACT_UNARY(diag)
WEFT_EXACT_UNARY(diff)
WEFT_EXACT_UNARY(logsumexp)
WEFT_EXACT_UNARY(max)
WEFT_EXACT_UNARY(mean)
WEFT_EXACT_UNARY(median)
WEFT_EXACT_UNARY(min)
WEFT_EXACT_UNARY(nanmax)
WEFT_EXACT_UNARY(nanmean)
WEFT_EXACT_UNARY(nanmin)
WEFT_EXACT_UNARY(nansum)
WEFT_EXACT_UNARY(nonzero)
WEFT_EXACT_UNARY(prod)
WEFT_EXACT_UNARY(sort)
WEFT_EXACT_UNARY(stddev)
WEFT_EXACT_UNARY(sum)
WEFT_EXACT_UNARY(unique)
WEFT_EXACT_UNARY(var)

}  // namespace weft::inline WEFT_ISA
