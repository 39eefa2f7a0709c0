#pragma once

// Norms have the result type of `mean`. They are computed in double, where no float's square
// overflows.

#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/elementwise/transcendental.hpp"
#include "weft/ops/reduce/redo.hpp"
#include "weft/ops/reduce/rules.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr auto square_root = [](auto total) { return sqrt(total); };

/// Redoes the norms of doubles whose squares may have left the range.
template <class D>
void rescale_norms(const ReductionShapes& over, const Tensor<double, D>& t,
                   const View<double, D>& norms) {
  using Doubles = Tensor<double, D>;
  const auto is_doubtful = [](auto norm) {
    return isinf(norm) | (norm < 1 / largest_to_square<double>);
  };
  const auto scaled = [&](const Slab& slab, const View<double, D>& out) {
    const Doubles part = slab.of(tensor_of(t));
    fuse_into(out, ScaleForSquares<double>{}, slab.of(norms));
    const auto x = placeholder<0, Doubles>() * placeholder<1, Doubles>();
    ReductionShapes(over, part.shape()).run_into<Add, double>(out, x * x, square_root, part, out);
    fuse_into(
        out, [](auto norm, auto rough) { return norm / ScaleForSquares<double>{}(rough); }, out,
        slab.of(norms));
  };
  redo_where(over.op, norms, over.count, is_doubtful, scaled);
}

/// The norm for a finite `p`. Magnitudes are taken relative to the largest, or for a negative `p`
/// the least, so that no power leaves the range.
template <class T, class D>
Tensor<Fractional<T>, D> power_norm(const ReductionShapes& over, const Tensor<T, D>& t, double p) {
  const auto x = abs(cast<double>(placeholder<0, Tensor<T, D>>()));
  // A power between -1 and 1 stays in range unaided, where a ratio might not.
  const auto unit_of = [is_scaled = std::abs(p) >= 1](auto most) {
    return where((most > 0) & isfinite(most) & is_scaled, most, 1);
  };
  const auto units = p > 0 ? over.run<double, Maximum, double>(x, unit_of, t)
                           : over.run<double, Minimum, double>(x, unit_of, t);
  const auto ratio = x / placeholder<1, Tensor<double, D>>();
  const auto norm = [p](auto total, auto unit) {
    return cast<Fractional<T>>(pow(total, 1 / p) * unit);
  };
  return fused(
      over.op, norm,
      over.run<double, Add, double>(pow(ratio, p), Identity{}, t, over.broadcastable(units)),
      units);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The square root of the sum of the squares, in the type of `mean`: the length of a vector, or a
/// matrix's Frobenius norm. The result drops `axes`, or has them with size 1 under `keepdims`.
/// Throws `IndexError` for a bad axis.
template <detail::Source A>
  requires(!ComplexElement<detail::ElementOf<A>>)
[[nodiscard]] auto norm(A&& input, const Axes& axes = Axes::all(),
                        std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, input);
  const auto& t = detail::unsliced(input);
  if constexpr (detail::Inexact<detail::ElementOf<A>>) {
    if (detail::is_differentiated(t))
      return detail::recorded<detail::Like<A>>("norm", detail::rule::Norm{}, t, axes, keep);
  }
  const auto x = cast<double>(detail::placeholder<0, detail::Like<A>>());
  const detail::ReductionShapes over("norm", t.shape(), axes, keep);
  auto result = over.run<detail::Fractional<detail::ElementOf<A>>, detail::Add, double>(
      x * x, detail::square_root, t);
  if constexpr (std::is_same_v<detail::ElementOf<A>, double>)
    detail::rescale_norms(over, t, over.broadcastable(result));
  return result;
}

/// `sum(abs(t)^p)^(1/p)`, with the type and shape of `mean`. A `p` of infinity gives the largest
/// magnitude, minus infinity the least, and 0 the count of non-zero elements. Throws `IndexError`
/// for a bad axis, and `ValueError` if `p` is NaN.
template <detail::Source A>
  requires(!ComplexElement<detail::ElementOf<A>>)
[[nodiscard]] auto vector_norm(A&& input, double p, const Axes& axes = Axes::all(),
                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, input);
  const auto& t = tensor_of(input);
  using R = detail::Fractional<detail::ElementOf<A>>;
  using detail::Add;
  using detail::Identity;
  const detail::ReductionShapes over("vector_norm", t.shape(), axes, keep);
  if (detail::is_nan(p)) detail::fail<ValueError>("vector_norm: p is NaN");
  const auto x = abs(cast<double>(detail::placeholder<0, detail::Like<A>>()));
  if (p == 2) return norm(t, axes, keep);
  if constexpr (detail::Inexact<detail::ElementOf<A>>) {
    if (detail::is_differentiated(t))
      return detail::recorded<detail::Like<A>>(over.op, detail::rule::Norm{}, t, axes, keep, p);
  }
  if (p == 1) return over.run<R, Add, double>(x, Identity{}, t);
  if (p == 0) return over.run<R, Add, std::int64_t>(x != 0, Identity{}, t);
  if (detail::is_finite(p)) return detail::power_norm(over, t, p);
  if (p < 0) return over.run<R, detail::Minimum, double>(x, Identity{}, t);
  return over.run<R, detail::Maximum, double>(
      x, [](auto largest) { return maximum(largest, 0); }, t);
}

/// The Euclidean norm of the magnitudes of complex numbers, in their real type. The result drops
/// `axes`, or has them with size 1 under `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
  requires ComplexElement<detail::ElementOf<A>>
[[nodiscard]] auto norm(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return norm(abs(tensor_of(t)), axes, keep);
}

/// The `p`-norm of the magnitudes of complex numbers, in their real type. The result drops `axes`,
/// or has them with size 1 under `keepdims`. Throws `IndexError` for a bad axis, and `ValueError`
/// if `p` is NaN.
template <detail::Source A>
  requires ComplexElement<detail::ElementOf<A>>
[[nodiscard]] auto vector_norm(A&& t, double p, const Axes& axes = Axes::all(),
                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return vector_norm(abs(tensor_of(t)), p, axes, keep);
}

}  // namespace weft::inline WEFT_ISA
