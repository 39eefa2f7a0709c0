#pragma once

// Matrices of any shape and rank, by the singular values that count.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "weft/linalg/solvers/factors.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/join.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

inline double checked_tolerance(const char* op, double tolerance) {
  if (is_nan(tolerance) || tolerance < 0)
    fail<ValueError>("{}: the tolerance {} is not zero or more", op, tolerance);
  return tolerance;
}

/// The share of the largest singular value that may be nothing but rounding, for elements `T`.
template <class T>
double rounding_noise(const Shape& shape) {
  // NumPy allows an epsilon for each row of a tall matrix, for the errors of its sums. Here those
  // are in double. The elements' own rounding does not grow with the rows, and with that allowance
  // ten million rows of floats would have no rank at all.
  constexpr std::int64_t most_for_rows = 64;
  const auto [shorter, longer] = std::minmax({shape[-1], shape[-2]});
  const auto times_epsilon = []<class R>(std::int64_t count, R /*type*/) {
    return static_cast<double>(count) * static_cast<double>(Limits<R>::epsilon());
  };
  return std::max(
      {times_epsilon(longer, double{}),
       times_epsilon(std::min(longer, std::max(shorter, most_for_rows)), RealOf<Computed<T>>{}),
       times_epsilon(1, RealOf<T>{})});
}

template <class T>
double cutoff_for(const char* op, const Shape& shape, std::optional<double> given) {
  constexpr double least = 1e-15;
  return checked_tolerance(op, given.value_or(std::max(rounding_noise<T>(shape), least)));
}

/// Which singular values are over a share of the largest.
template <class R, class D>
Tensor<bool, D> significant(const Tensor<R, D>& s, double share) {
  return s > s.narrow(-1, 0, std::min<std::int64_t>(s.size(-1), 1)) * share;
}

/// `V * diag(1 / s) * right`, without the singular values that are not `kept`.
template <class T, class D>
Tensor<T, D> pseudo_inverse_times(const linalg::Svd<T, D>& factors, const Tensor<bool, D>& kept,
                                  const Tensor<T, D>& right) {
  const auto divisors = where(kept, factors.s, infinity_of<double>);
  return matmul(adjoint(factors.vh), right / divisors.unsqueeze(-1));
}

template <class T, class D>
Tensor<double, D> squares_down_columns(const Tensor<T, D>& t) {
  const auto squared = [](auto x) { return abs(x) * abs(x); };
  return fuse_sum(-2, squared, t);
}

/// Whether each matrix is finite, and of a size at which it can be reflected beside another.
template <class T, class D>
bool is_moderate(const Tensor<T, D>& t) {
  if (t.size() == 0) return false;
  const auto magnitude = [](auto x) { return abs(x); };
  const auto largest = fuse_max({-2, -1}, magnitude, t);
  return all((largest > 0x1p-100) & (largest < 0x1p100)).item();
}

/// `lstsq` for doubles, real or complex, and for a `b` of matrices.
template <class T, class D>
linalg::Lstsq<T, D> fitted(const char* op, Tensor<T, D> a, Tensor<T, D> b, double cutoff) {
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  const std::int64_t width = b.size(-1);
  const Shape batch = broadcast(op, batch_of(a.shape()), batch_of(b.shape()));
  if (width <= n && m >= 2 * (n + width) && batch == batch_of(a.shape()) && is_moderate(a) &&
      is_moderate(b)) {
    // The triangle of both together poses the same problem in few rows, and needs no Q.
    const auto both = cat({a, b.expand(extended(batch, m, width))}, -1);
    const auto triangle = tall_qr(op, both, Vectors::none).r;
    a = triangle.narrow(-1, 0, n);
    b = triangle.narrow(-1, n, width);
  }
  const ScaledSvd<T, D> factors(op, a, Vectors::thin);
  const auto kept = significant(factors.s, cutoff);
  auto projected = matmul(adjoint(factors.u), b);
  const double b_scale = all(isfinite(projected)) ? 1 : norm_scale;
  if (b_scale != 1) {
    b = b * b_scale;
    projected = matmul(adjoint(factors.u), b);
  }
  const bool has_residuals = m > n && all(kept);
  return {pseudo_inverse_times<T, D>(factors, kept, projected) * (factors.scale / b_scale),
          has_residuals
              ? squares_down_columns(b - matmul(factors.u, projected)) / (b_scale * b_scale)
              : Access::allocate<double>(op, {0}, a.device()),
          count_nonzero(kept, -1), factors.s / factors.scale};
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// `{solution, residuals, rank, singular_values}`, with the shortest `x` that brings `matmul(a, x)`
/// closest to `b`, which is as for `solve`. Singular values up to `rcond` times the largest count
/// as zero. By default those are the ones that `matrix_rank` leaves out, and a negative `rcond`
/// stands for the elements' epsilon. For `a` of `[..., m, n]`, the solution is `[..., n, k]`, or
/// `[..., n]` for a 1-D `b`. Throws `ShapeError` if the rows or batches do not match, and
/// `ValueError` for NaN or infinity in `a`, or an `rcond` of NaN.
template <detail::Source A, detail::Source B>
[[nodiscard]] Lstsq<detail::ElementOf<A>, detail::DeviceOf<A>> lstsq(
    A&& a, B&& b, std::optional<double> rcond = {}) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  using namespace detail::dense;
  using detail::converted;
  using Real = detail::RealOf<T>;
  const char* const op = "lstsq";
  require_matrices<T>(op, a.shape());
  if (detail::is_differentiated(a, b))
    return detail::recorded<Lstsq<T, D>>(op, detail::rule::LeastSquares{}, tensor_of(a),
                                         tensor_of(b), rcond);
  const detail::OpScope<D> scope(op);
  const Tensor<T, D>& matrices = tensor_of(a);
  const auto given = tensor_of(b);
  require_right_sides(op, matrices, given);
  const auto sides = converted<Doubled<T>>(b.rank() == 1 ? given.unsqueeze(1) : given);
  if (rcond && *rcond < 0) rcond = static_cast<double>(detail::Limits<Real>::epsilon());
  const auto [x, residuals, rank, values] =
      fitted(op, converted<Doubled<T>>(matrices), sides, cutoff_for<T>(op, a.shape(), rcond));
  return {converted<T>(b.rank() == 1 ? x.squeeze(-1) : x), converted<Real>(residuals), rank,
          converted<Real>(values)};
}

/// The Moore-Penrose pseudo-inverse of `[..., m, n]`, as `[..., n, m]` of the same type. Singular
/// values up to `rtol` times the largest count as zero. Throws as `svd` does, and `ValueError` for
/// an `rtol` that is negative or NaN.
template <detail::Source A>
[[nodiscard]] detail::Like<A> pinv(A&& a, std::optional<double> rtol = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, a);
  using namespace detail::dense;
  require_matrices<T>("pinv", a.shape());
  if (detail::is_differentiated(a))
    return detail::recorded<detail::Like<A>>("pinv", detail::rule::PseudoInverse{}, tensor_of(a),
                                             rtol);
  const double cutoff = cutoff_for<T>("pinv", a.shape(), rtol);
  using D = detail::DeviceOf<A>;
  const ScaledSvd<T, D> factors("pinv", tensor_of(a), detail::Vectors::thin);
  auto inverse = pseudo_inverse_times<Doubled<T>, D>(factors, significant(factors.s, cutoff),
                                                     adjoint(factors.u));
  if (factors.scale != 1) inverse *= factors.scale;
  return detail::converted<T>(std::move(inverse));
}

/// The number of singular values over a tolerance: by default, over what rounding the elements
/// could give. The result is `int64_t` in the shape of the batch, and a 1-D tensor is one row.
/// Throws `ValueError` for NaN or infinity, for a negative tolerance, or if both tolerances are
/// given.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> matrix_rank(A&& a,
                                                                    RankOptions options = {}) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, a);
  using namespace detail::dense;
  const char* const op = "matrix_rank";
  if (options.tol && options.rtol) detail::fail<ValueError>("{}: give tol or rtol, not both", op);
  const Tensor<T, D> given = constant_of(a);
  const Tensor<T, D> matrices = a.rank() < 2 ? given.reshape({1, a.size()}) : given;
  require_matrices<T>(op, matrices.shape());
  const ScaledSvd<T, D> values(op, matrices, detail::Vectors::none);
  if (options.tol)
    return count_nonzero(values.s > checked_tolerance(op, *options.tol) * values.scale, -1);
  const double share = options.rtol.value_or(rounding_noise<T>(matrices.shape()));
  return count_nonzero(significant(values.s, checked_tolerance(op, share)), -1);
}

}  // namespace weft::linalg::inline WEFT_ISA
