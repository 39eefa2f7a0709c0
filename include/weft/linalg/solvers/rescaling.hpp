#pragma once

// Elimination near the ends of the range, on any device. Floats are then eliminated as doubles, and
// the rows of doubles are scaled by powers of two. The CPU first tries without, and looks for such
// matrices only if its pivots give it cause.

#include <atomic>
#include <numbers>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/linalg/solvers/entries.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The largest part of any element along an axis, which is kept.
template <class T, class D>
Tensor<RealOf<T>, D> extents_along(int axis, const Tensor<T, D>& t) {
  const auto extent = [](auto x) {
    if constexpr (ComplexElement<T>) {
      return maximum(abs(real(x)), abs(imag(x)));
    } else {
      return abs(x);
    }
  };
  return fuse_max(axis, extent, t).unsqueeze(axis);
}

/// Whether each matrix has a row, or for an `axis` of -2 a column, outside the moderate range. The
/// result broadcasts to the matrices.
template <class T, class D>
Tensor<bool, D> has_extreme_line(int axis, const Tensor<T, D>& t) {
  using Range = ModerateRange<RealOf<T>>;
  const auto is_extreme = [](auto size) {
    return ((size > Range::most) & isfinite(size)) | ((size < Range::least) & (size > 0));
  };
  return any(fuse(is_extreme, extents_along(axis, t)), {-2, -1}, keepdims);
}

/// For each line of doubles, the exponent of the power of two that brings it just into the moderate
/// range. Any more would lose its small elements, and change the choice of pivots.
template <class T, class D>
Tensor<double, D> exponents_into_range(int axis, const Tensor<T, D>& t) {
  using Range = ModerateRange<double>;
  const auto exponent = [](auto size) {
    const auto ratio = clamp(size, Range::least, Range::most) / size;
    return where(ratio > 0, where(size > 0, floor(log2(ratio)), 0), 0);
  };
  return fuse(exponent, extents_along(axis, t));
}

/// `Solvers::solve` of a batch in which some matrices or right sides `are_extreme`.
template <class T, class D>
Tensor<T, D> extreme_solutions(const char* op, const Shape& shape, const Tensor<T, D>& a,
                               const Tensor<T, D>& b, const Tensor<bool, D>& are_extreme,
                               FirstFault& fault) {
  using Wide = Doubled<T>;
  if constexpr (std::is_same_v<T, Wide>) {
    const auto of_rows = exp2(exponents_into_range(-1, a));
    const auto of_sides = exp2(exponents_into_range(-2, b));
    return Solvers<T, D>::solve(op, shape, a * of_rows, b * (of_rows * of_sides), fault) / of_sides;
  } else {
    // The other matrices keep the results that they would have alone.
    const auto identity = eye<T>(a.size(-1), a.device());
    const auto wide = cast<T>(Solvers<Wide, D>::solve(
        op, shape, cast<Wide>(where(are_extreme, a, identity)), cast<Wide>(b), fault));
    if (all(are_extreme)) return wide.contiguous();
    const auto plain = Solvers<T, D>::solve(op, shape, where(are_extreme, identity, a), b, fault);
    return where(are_extreme, wide, plain);
  }
}

/// `Solvers::solve` over the whole range.
template <class T, class D>
Tensor<T, D> solutions(const char* op, const Shape& shape, const Tensor<T, D>& a,
                       const Tensor<T, D>& b, FirstFault& fault) {
  std::optional<Tensor<T, D>> plain;
  FirstFault plain_fault;
  if constexpr (std::is_same_v<D, Cpu>) {
    std::atomic<bool> doubt{false};
    auto x = Solvers<T, D>::solve(op, shape, a, b, plain_fault, &doubt);
    if (!doubt) return x;
    plain = std::move(x);
  }
  const auto are_extreme =
      has_extreme_line(-1, a) | has_extreme_line(-2, a) | has_extreme_line(-2, b);
  if (any(are_extreme)) return extreme_solutions(op, shape, a, b, are_extreme, fault);
  fault.note(plain_fault);
  return plain ? *std::move(plain) : Solvers<T, D>::solve(op, shape, a, b, fault);
}

/// `Solvers::determinants` of matrices that may be extreme.
template <class T, class D>
linalg::Slogdet<T, D> extreme_determinants(const char* op, const Tensor<T, D>& a, bool takes_logs) {
  using Wide = Doubled<T>;
  if constexpr (std::is_same_v<T, Wide>) {
    const auto exponents = exponents_into_range(-1, a);
    const auto [sign, scaled_logs] = Solvers<T, D>::determinants(op, a * exp2(exponents), true);
    const auto logs = scaled_logs - sum(exponents, {-2, -1}) * std::numbers::ln2;
    return {takes_logs ? sign : sign * exp(logs), logs};
  } else {
    const auto [sign, logs] = Solvers<Wide, D>::determinants(op, cast<Wide>(a), takes_logs);
    return {cast<T>(sign), cast<RealOf<T>>(logs)};
  }
}

/// `Solvers::determinants` over the whole range.
template <class T, class D>
linalg::Slogdet<T, D> determinants(const char* op, const Tensor<T, D>& a, bool takes_logs) {
  std::atomic<bool> doubt{!std::is_same_v<D, Cpu>};
  auto plain = [&] {
    if constexpr (std::is_same_v<D, Cpu>) {
      return Solvers<T, D>::determinants(op, a, takes_logs, &doubt);
    } else {
      return Solvers<T, D>::determinants(op, a, takes_logs);
    }
  }();
  if (!doubt) return plain;
  const auto are_extreme =
      (has_extreme_line(-1, a) | has_extreme_line(-2, a)).reshape(plain.sign.shape());
  if (!any(are_extreme)) return plain;
  const auto [sign, logs] = extreme_determinants(op, a, takes_logs);
  return {where(are_extreme, sign, plain.sign),
          takes_logs ? where(are_extreme, logs, plain.logabsdet) : plain.logabsdet};
}

}  // namespace weft::detail::dense::inline WEFT_ISA
