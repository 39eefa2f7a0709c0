#pragma once

// Norms have the result type of `mean`. They are computed in double, where no float's square
// overflows.

#include <cmath>
#include <cstdint>
#include <optional>

#include "weft/ops/detail/reduction_rules.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/transcendental.hpp"

namespace weft::inline WEFT_ISA {

/// The square root of the sum of the squares: the length of a vector, or a matrix's Frobenius norm.
template <class T, class D>
[[nodiscard]] auto norm(const Tensor<T, D>& t, const Axes& axes = Axes::all(),
                        std::optional<KeepDims> keep = {}) {
  const auto x = cast<double>(detail::placeholder<0, Tensor<T, D>>());
  return detail::ReductionShapes("norm", t.shape(), axes, keep)
      .run<detail::Fractional<T>, detail::Add, double>(
          x * x, [](auto total) { return sqrt(total); }, t);
}

/// `sum(abs(t)^p)^(1/p)`. A `p` of infinity gives the largest magnitude, minus infinity the least,
/// and 0 the count of non-zero elements.
template <class T, class D>
[[nodiscard]] auto vector_norm(const Tensor<T, D>& t, double p, const Axes& axes = Axes::all(),
                               std::optional<KeepDims> keep = {}) {
  using R = detail::Fractional<T>;
  using detail::Add;
  using detail::Identity;
  const detail::ReductionShapes over("vector_norm", t.shape(), axes, keep);
  if (std::isnan(p)) detail::fail<ValueError>("vector_norm: p is NaN");
  const auto x = abs(cast<double>(detail::placeholder<0, Tensor<T, D>>()));
  if (p == 2) return norm(t, axes, keep);
  if (p == 1) return over.run<R, Add, double>(x, Identity{}, t);
  if (p == 0) return over.run<R, Add, std::int64_t>(x != 0, Identity{}, t);
  if (std::isfinite(p))
    return over.run<R, Add, double>(
        pow(x, p), [p](auto total) { return pow(total, 1 / p); }, t);
  if (p < 0) return over.run<R, detail::Minimum, double>(x, Identity{}, t);
  return over.run<R, detail::Maximum, double>(
      x, [](auto largest) { return maximum(largest, 0); }, t);
}

}  // namespace weft::inline WEFT_ISA
