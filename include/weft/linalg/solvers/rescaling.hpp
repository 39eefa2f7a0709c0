#pragma once

// Elimination near the ends of the range, on any device. Floats are then eliminated as doubles, and
// the rows of doubles are scaled by powers of two. A batch is first tried as it is, and searched
// for such matrices only if the kernel's status gives cause.

#include <numbers>
#include <type_traits>

#include "weft/linalg/solvers/run.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The largest magnitude of a real or imaginary part along an axis, which keeps a size of 1.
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

/// Replaces the solutions `x`, and their faults, if some matrices or right sides are extreme.
template <class T, class D>
WEFT_NOINLINE void solve_extremes(Tensor<T, D>& x, const primitive::Solve& solve,
                                  const Tensor<T, D>& a, const Tensor<T, D>& b) {
  if (b.rank() == 1) {
    x = x.unsqueeze(-1);
    solve_extremes(x, {solve, Shape(x.shape())}, a, b.unsqueeze(1));
    x = x.squeeze(-1);
    return;
  }
  const auto are_extreme =
      has_extreme_line(-1, a) | has_extreme_line(-2, a) | has_extreme_line(-2, b);
  if (!any(are_extreme)) return;
  solve.status.first_fault = SolverStatus::no_fault;
  if constexpr (std::is_same_v<T, Doubled<T>>) {
    const auto of_rows = exp2(exponents_into_range(-1, a));
    const auto of_sides = exp2(exponents_into_range(-2, b));
    x = run_primitive(solve, a.device(), a * of_rows, b * (of_rows * of_sides)) / of_sides;
  } else {
    // The other matrices keep the results that they would have alone.
    const auto ones = eye<T>(a.size(-1), a.device());
    x = run_in_double(solve, where(are_extreme, a, ones), b);
    if (!all(are_extreme))
      x = where(are_extreme, x, run_primitive(solve, a.device(), where(are_extreme, ones, a), b));
  }
}

/// Runs `Solve` so that it holds over the whole range. There is one `b` or none.
template <class T, class D, class... Sides>
Tensor<T, D> solutions(const primitive::Solve& solve, const Tensor<T, D>& a, const Sides&... b) {
  auto x = run_primitive(solve, a.device(), a, b...);
  if (solve.status.may_have_left_range) {
    if constexpr (sizeof...(b) == 0) {
      solve_extremes(x, solve, a, eye<T>(a.size(-1), a.device()));
    } else {
      solve_extremes(x, solve, a, b...);
    }
  }
  return x;
}

/// Replaces the determinants of the matrices that are extreme.
template <class T, class D>
WEFT_NOINLINE void redo_extremes(linalg::Slogdet<T, D>& result,
                                 const primitive::Determinant& determinant, const Tensor<T, D>& a) {
  const auto are_extreme =
      (has_extreme_line(-1, a) | has_extreme_line(-2, a)).reshape(result.sign.shape());
  if (!any(are_extreme)) return;
  linalg::Slogdet<T, D> careful;
  if constexpr (std::is_same_v<T, Doubled<T>>) {
    const auto exponents = exponents_into_range(-1, a);
    careful =
        run_primitive(primitive::Determinant{determinant, true}, a.device(), a * exp2(exponents));
    careful.logabsdet = careful.logabsdet - sum(exponents, {-2, -1}) * std::numbers::ln2;
    if (!determinant.takes_logs) careful.sign = careful.sign * exp(careful.logabsdet);
  } else {
    careful = run_in_double(determinant, a);
  }
  result.sign = where(are_extreme, careful.sign, result.sign);
  if (determinant.takes_logs)
    result.logabsdet = where(are_extreme, careful.logabsdet, result.logabsdet);
}

/// Runs `Determinant` so that it holds over the whole range.
template <class T, class D>
linalg::Slogdet<T, D> determinants(const char* op, const Tensor<T, D>& a, bool takes_logs) {
  SolverStatus status;
  const primitive::Determinant determinant{{op, status}, takes_logs};
  auto result = run_primitive(determinant, a.device(), a);
  if (status.may_have_left_range) redo_extremes(result, determinant, a);
  return result;
}

}  // namespace weft::detail::dense::inline WEFT_ISA
