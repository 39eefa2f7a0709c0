#pragma once

// The ops of the sweep in costs.cpp: one of each kind of kernel, along each kind of axis.

#include <cstdint>
#include <vector>
#include <weft/linalg.hpp>

namespace bench {

using namespace weft;

/// What some ops need beside an input of the given shape.
struct Indices {
  explicit Indices(const Shape& shape)
      : first(integers<std::int64_t>(random, {shape[0]}, 0, shape[0])),
        last(integers<std::int64_t>(random, {shape[-1]}, 0, shape[-1])),
        elements(integers<std::int64_t>(random, shape, 0, shape[-1])),
        mask(bernoulli(random, shape, 0.5)),
        kept_first(arange<int>(shape[0]) % 3 != 1),
        kept_last(arange<int>(shape[-1]) % 3 != 1) {}

  Philox random{2};
  Tensor<std::int64_t> first;
  Tensor<std::int64_t> last;
  Tensor<std::int64_t> elements;
  Tensor<bool> mask;
  Tensor<bool> kept_first;
  Tensor<bool> kept_last;
};

template <class T>
struct Costed {
  const char* name;
  void (*run)(const Tensor<T>& x, const Indices& at);
};

// clang-format off
#define WEFT_COSTED(name, result) \
  {#name, [](const Tensor<T>& x, [[maybe_unused]] const Indices& at) { static_cast<void>(result); }}
// clang-format on

template <class T>
std::vector<Costed<T>> costed_ops() {
  static constexpr T middle = static_cast<T>(FloatElement<T> ? 0.5 : 128);
  static constexpr T divisor = static_cast<T>(FloatElement<T> ? 0.3 : 7);
  static const Tensor<T> edges = linspace<T>(0, FloatElement<T> ? 1 : 255, 100);
  std::vector<Costed<T>> ops{
      WEFT_COSTED(add, x + x.flip(0)),
      WEFT_COSTED(multiply_add, fma(x, x, x)),
      WEFT_COSTED(divide, x / T{3}),
      WEFT_COSTED(floor_mod, floor_mod(x, divisor)),
      WEFT_COSTED(floor_divide, floor_divide(x, divisor)),
      WEFT_COSTED(clamp, clamp(x, 0, 1)),
      WEFT_COSTED(greater, x > middle),
      WEFT_COSTED(where, where(at.mask, x, 1)),
      WEFT_COSTED(cast, cast<std::int32_t>(x)),
      WEFT_COSTED(isclose, isclose(x, middle)),
      WEFT_COSTED(compare_along, compare_along(x, {0}, x.slice({0}), Compare::less)),
      WEFT_COSTED(sum, sum(x)),
      WEFT_COSTED(sum_first, sum(x, 0)),
      WEFT_COSTED(sum_last, sum(x, -1)),
      WEFT_COSTED(prod_last, prod(x, -1)),
      WEFT_COSTED(mean_first, mean(x, 0)),
      WEFT_COSTED(mean_last, mean(x, -1)),
      WEFT_COSTED(stddev_first, stddev(x, 0)),
      WEFT_COSTED(stddev_last, stddev(x, -1)),
      WEFT_COSTED(nanmean, nanmean(x, -1)),
      WEFT_COSTED(norm, norm(x, -1)),
      WEFT_COSTED(max_first, max(x, 0)),
      WEFT_COSTED(max_last, max(x, -1)),
      WEFT_COSTED(argmax, argmax(x)),
      WEFT_COSTED(argmax_first, argmax(x, 0)),
      WEFT_COSTED(argmax_last, argmax(x, -1)),
      WEFT_COSTED(count_nonzero, count_nonzero(x, -1)),
      WEFT_COSTED(cumsum, cumsum(x)),
      WEFT_COSTED(cumsum_first, cumsum(x, 0)),
      WEFT_COSTED(cumsum_last, cumsum(x, -1)),
      WEFT_COSTED(cummax, cummax(x, -1)),
      WEFT_COSTED(diff, diff(x)),
      WEFT_COSTED(mask_select, mask_select(x, at.mask)),
      WEFT_COSTED(compress_first, compress(x, 0, at.kept_first)),
      WEFT_COSTED(compress_last, compress(x, -1, at.kept_last)),
      WEFT_COSTED(argwhere, argwhere(x)),
      WEFT_COSTED(nonzero, nonzero(x)),
      WEFT_COSTED(select_first, select(x, 0, at.first)),
      WEFT_COSTED(select_last, select(x, -1, at.last)),
      WEFT_COSTED(gather, gather(x, -1, at.elements)),
      WEFT_COSTED(take, take(x, at.first)),
      WEFT_COSTED(gather_nd, gather_nd(x, at.first.unsqueeze(1))),
      WEFT_COSTED(scatter_add, scatter_add(x, -1, at.elements, x)),
      WEFT_COSTED(select_assign, select_assign(x, 0, at.first, x)),
      WEFT_COSTED(cat_first, cat({x, x})),
      WEFT_COSTED(cat_last, cat({x, x}, -1)),
      WEFT_COSTED(stack_last, stack({x, x, x}, -1)),
      WEFT_COSTED(tile, tile(x, {2})),
      WEFT_COSTED(roll, roll(x, 1, -1)),
      WEFT_COSTED(pad, pad(x, {{1, 1}}, Pad::edge)),
      WEFT_COSTED(tril, tril(x)),
      WEFT_COSTED(sort, sort(x)),
      WEFT_COSTED(argsort, argsort(x)),
      WEFT_COSTED(top1, topk(x, 1)),
      WEFT_COSTED(top2, topk(x, 2)),
      WEFT_COSTED(median, median(x, -1)),
      WEFT_COSTED(unique, unique(x)),
      WEFT_COSTED(searchsorted, searchsorted(edges, x)),
      WEFT_COSTED(matmul, matmul(x, ones<T>({x.size(-1), 2}))),
  };
  if constexpr (FloatElement<T>) {
    ops.insert(ops.end(), {
                              WEFT_COSTED(sqrt, sqrt(x)),
                              WEFT_COSTED(exp, exp(x)),
                              WEFT_COSTED(expm1, expm1(x)),
                              WEFT_COSTED(log, log(x)),
                              WEFT_COSTED(log1p, log1p(x)),
                              WEFT_COSTED(sin, sin(x)),
                              WEFT_COSTED(tan, tan(x)),
                              WEFT_COSTED(asin, asin(x)),
                              WEFT_COSTED(atan, atan(x)),
                              WEFT_COSTED(sinh, sinh(x)),
                              WEFT_COSTED(tanh, tanh(x)),
                              WEFT_COSTED(asinh, asinh(x)),
                              WEFT_COSTED(erf, erf(x)),
                              WEFT_COSTED(erfc, erfc(x)),
                              WEFT_COSTED(lgamma, lgamma(x)),
                              WEFT_COSTED(cbrt, cbrt(x)),
                              WEFT_COSTED(logaddexp, logaddexp(x, middle)),
                              WEFT_COSTED(nextafter, nextafter(x, middle)),
                              WEFT_COSTED(sigmoid, sigmoid(x)),
                              WEFT_COSTED(round, round(x)),
                              WEFT_COSTED(nan_to_num, nan_to_num(x)),
                              WEFT_COSTED(softmax, softmax(x)),
                              WEFT_COSTED(log_softmax, log_softmax(x)),
                              WEFT_COSTED(pow, pow(x, x)),
                              WEFT_COSTED(atan2, atan2(x, middle)),
                              WEFT_COSTED(hypot, hypot(x, x)),
                              WEFT_COSTED(logsumexp, logsumexp(x, -1)),
                              WEFT_COSTED(vector_norm, vector_norm(x, 3, -1)),
                              WEFT_COSTED(to_float16, cast<float16>(x)),
                          });
  }
  return ops;
}

#undef WEFT_COSTED

}  // namespace bench
