#pragma once

// Covariances and correlations have the result type of `mean`. Each matrix in the last two axes is
// one table of observations, and a 1-D tensor is one variable.

#include <algorithm>
#include <tuple>
#include <utility>

#include "weft/linalg/matmul.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/reduce/deviations.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// The options of `cov` and `corrcoef`, with NumPy's names.
struct CovarianceOptions {
  /// Whether each row is a variable, and each column an observation. Otherwise it is the reverse.
  bool rowvar = true;
  /// What `cov` takes from the count of observations before it divides. NumPy's `bias=True` is 0.
  double ddof = 1;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> as_table(const char* op, const Tensor<T, D>& t, bool rowvar) {
  if (t.rank() == 0) fail<ShapeError>("{}: shape {} has no axis of observations", op, t.shape());
  return t.rank() > 1 ? t : t.unsqueeze(rowvar ? 0 : 1);
}

/// One table with the variables of both.
template <class T, class U, class D>
Tensor<T, D> join_tables(const char* op, const Tensor<T, D>& x, const Tensor<U, D>& y,
                         bool rowvar) {
  require_same_element<T, U>();
  common_device(op, x, y);
  const int variables = rowvar ? -2 : -1;
  const auto first = as_table(op, x, rowvar);
  const auto second = as_table(op, Access::reinterpret<T>(y), rowvar);
  const auto rest_of = [&](const Shape& shape) {
    return AxisSet(op, variables, shape.rank()).collapse(shape);
  };
  if (rest_of(first.shape()) != rest_of(second.shape())) {
    fail<ShapeError>("{}: shapes {} and {} may differ only in their number of variables", op,
                     x.shape(), y.shape());
  }
  return weft::cat({first, second}, variables);
}

/// The distances of each variable from its mean, multiplied by a scale of its own, and the scales.
template <class T, class D, class C = Computed<Fractional<T>>>
std::tuple<Tensor<C, D>, Tensor<RealOf<C>, D>> scaled_deviations(const char* op,
                                                                 const Tensor<T, D>& table,
                                                                 bool rowvar) {
  if constexpr (ComplexElement<T>) {
    const auto [re, re_scales] = scaled_deviations(op, real(table), rowvar);
    const auto [im, im_scales] = scaled_deviations(op, imag(table), rowvar);
    const auto scales = minimum(re_scales, im_scales);
    const auto joined = [](auto a, auto a_by, auto b, auto b_by) {
      return make_complex(a * a_by, b * b_by);
    };
    return {fuse(joined, re, scales / re_scales, im, scales / im_scales), scales};
  } else {
    const auto x = as_type<Computed<T>>(placeholder<0, Tensor<T, D>>());
    return differentiable_passes(op, Axes(rowvar ? -1 : -2),
                                 std::tuple(reduction_of(Deviation<DeviationPart::scaled>(), x),
                                            reduction_of(Deviation<DeviationPart::scale>(), x)),
                                 table);
  }
}

/// For each pair of variables, the sum of the products of their `deviations`.
template <class C, class D>
Tensor<C, D> scatter_matrices(const Tensor<C, D>& deviations, bool rowvar) {
  const auto rows = rowvar ? deviations : deviations.transpose();
  if constexpr (ComplexElement<C>) {
    return matmul(rows, rowvar ? conj(deviations).transpose() : conj(deviations));
  } else {
    return matmul(rows, rows.transpose());
  }
}

/// A single 1 by 1 matrix as a scalar, which is what NumPy gives for one variable.
template <class T, class D>
Tensor<T, D> without_lone_axes(Tensor<T, D> matrices) {
  if (matrices.rank() == 2 && matrices.size() == 1) Access::set_shape(matrices, {});
  return matrices;
}

template <class T, class D>
Tensor<Fractional<T>, D> covariances(const Tensor<T, D>& table, const CovarianceOptions& options) {
  if (is_nan(options.ddof)) fail<ValueError>("cov: ddof is NaN");
  const auto count = static_cast<double>(table.size(options.rowvar ? -1 : -2));
  const auto [deviations, scales] = scaled_deviations("cov", table, options.rowvar);
  const auto units = recip(scales);
  // Two equal units are applied one after the other, since their product may not fit. Unequal ones
  // are multiplied first, since they may cancel.
  const auto unscaled = [degrees = std::max(count - options.ddof, 0.0)](auto total, auto a,
                                                                        auto b) {
    return cast<Fractional<T>>(total / degrees * where(a == b, a, a * b) * where(a == b, b, 1));
  };
  return without_lone_axes(
      fuse(unscaled, scatter_matrices(deviations, options.rowvar), units, units.transpose()));
}

template <class T, class D>
Tensor<Fractional<T>, D> correlations(const Tensor<T, D>& table, bool rowvar) {
  auto totals = scatter_matrices(std::get<0>(scaled_deviations("corrcoef", table, rowvar)), rowvar);
  const auto lengths = fuse([](auto total) { return sqrt(real(total)); }, totals.diagonal());
  const auto correlation = [](auto total, auto first, auto second) {
    // Rounding may take a quotient just beyond 1.
    const auto bounded = [&](auto part) { return clamp(part / (first * second), -1, 1); };
    if constexpr (ComplexElement<T>) {
      return make_complex(bounded(real(total)), bounded(imag(total)));
    } else {
      return cast<Fractional<T>>(bounded(total));
    }
  };
  return without_lone_axes(
      fuse(correlation, std::move(totals), lengths.unsqueeze(-1), lengths.unsqueeze(-2)));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The covariance of each pair of variables, as `[..., variables, variables]` in the type of
/// `mean`, or rank 0 for a lone variable. By default the variables are the rows, and the divisor is
/// one less than the count of observations. Throws `ShapeError` for rank 0, and `ValueError` if
/// `ddof` is NaN.
template <detail::Source A>
[[nodiscard]] auto cov(A&& x, const CovarianceOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  return detail::covariances(detail::as_table("cov", tensor_of(x), options.rowvar), options);
}

/// The covariance matrix of the variables of `x` followed by those of `y`, in the type of `mean`.
/// Throws `ShapeError` for rank 0 or if the two differ in more than their number of variables, and
/// `ValueError` if `ddof` is NaN.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto cov(A&& x, B&& y, const CovarianceOptions& options = {}) {
  const detail::LetGoOnReturn<A, B> operands(__func__, x, y);
  return detail::covariances(detail::join_tables("cov", tensor_of(x), tensor_of(y), options.rowvar),
                             options);
}

/// Pearson's correlation of each pair of variables, from -1 to 1, with the type and shape of `cov`.
/// A constant variable gives NaN. Throws `ShapeError` for rank 0.
template <detail::Source A>
[[nodiscard]] auto corrcoef(A&& x, const CovarianceOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  return detail::correlations(detail::as_table("corrcoef", tensor_of(x), options.rowvar),
                              options.rowvar);
}

/// The matrix of Pearson's correlations of the variables of `x` followed by those of `y`, in the
/// type of `mean`. Throws `ShapeError` for rank 0, or if the two differ in more than their number
/// of variables.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto corrcoef(A&& x, B&& y, const CovarianceOptions& options = {}) {
  const detail::LetGoOnReturn<A, B> operands(__func__, x, y);
  return detail::correlations(
      detail::join_tables("corrcoef", tensor_of(x), tensor_of(y), options.rowvar), options.rowvar);
}

}  // namespace weft::inline WEFT_ISA
