#pragma once

// The norms of matrices, and condition numbers.

#include <cmath>
#include <optional>

#include "weft/linalg/norm.hpp"
#include "weft/linalg/solvers/factors.hpp"
#include "weft/linalg/solvers/systems.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::linalg {

/// Which norm of a matrix: `frobenius`, `nuclear`, or 1, 2 or infinity with either sign.
struct NormOrder {
  enum class Kind { number, frobenius, nuclear };

  constexpr NormOrder(double number) : p(number) {}
  constexpr explicit NormOrder(Kind named) : kind(named) {}

  Kind kind = Kind::number;
  double p = 0;
};

/// NumPy's `"fro"`: the root of the sum of the squares.
inline constexpr NormOrder frobenius{NormOrder::Kind::frobenius};
/// NumPy's `"nuc"`: the sum of the singular values.
inline constexpr NormOrder nuclear{NormOrder::Kind::nuclear};

}  // namespace weft::linalg

namespace weft::detail::dense::inline WEFT_ISA {

template <class T, class D>
Tensor<RealOf<T>, D> norms_of(const char* op, const Tensor<T, D>& a, linalg::NormOrder order) {
  using Kind = linalg::NormOrder::Kind;
  if (order.kind == Kind::frobenius) return norm(a, {-2, -1});
  if (order.kind == Kind::nuclear) return sum(svd_of(op, a, Vectors::none).s, -1);
  const double size = std::abs(order.p);
  if (is_nan(size) || (is_finite(size) && size != 1 && size != 2))
    fail<ValueError>("{}: the order {} is not 1, 2 or infinity, with either sign", op, order.p);
  const Tensor<RealOf<T>, D> candidates = !is_finite(size) ? sum(abs(a), -1)
                                          : size == 1      ? sum(abs(a), -2)
                                                           : svd_of(op, a, Vectors::none).s;
  if (candidates.size(-1) > 0) return order.p > 0 ? max(candidates, -1) : min(candidates, -1);
  if (order.p < 0) fail<ValueError>("{}: shape {} has no norm of order {}", op, a.shape(), order.p);
  return sum(candidates, -1);
}

template <class T, class D>
Tensor<RealOf<T>, D> conditions_of(const char* op, const Tensor<T, D>& a, linalg::NormOrder order) {
  constexpr auto infinity = infinity_of<RealOf<T>>;
  if (a.size(-1) == 0 || a.size(-2) == 0)
    fail<ValueError>("{}: shape {} has empty matrices", op, a.shape());
  if (!is_nan(order.p) && std::abs(order.p) == 2) {
    const auto s = ScaledSvd<T, D>(op, a, Vectors::none).s;
    const auto ratios = order.p > 0 ? max(s, -1) / min(s, -1) : min(s, -1) / max(s, -1);
    return converted<RealOf<T>>(where(isnan(ratios), infinity, ratios));
  }
  require_square<T>(op, a.shape());
  const auto own = norms_of(op, a, order);
  SolverStatus ignored;
  const auto inverse = is_differentiated(a) ? inverse_of(op, a) : inverses({op, ignored}, a);
  const auto is_regular = all(isfinite(abs(inverse)), {-2, -1}, keepdims);
  const auto products = own * norms_of(op, where(is_regular, inverse, T{1}), order);
  return where(is_regular.reshape(own.shape()) | isnan(own), products, infinity);
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// A norm of each matrix, in the real type of `a` and the shape of its batch. An order of 1 is the
/// largest sum of magnitudes down a column, infinity that along a row, and 2 the largest singular
/// value; their negatives take the least. Throws `ShapeError` for a rank below 2, and `ValueError`
/// for any other order, for the least of nothing, or as `svd` does where the order needs singular
/// values.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> matrix_norm(
    A&& a, NormOrder order = frobenius, std::optional<KeepDims> keep = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, a);
  detail::dense::require_matrices<T>("matrix_norm", a.shape());
  auto norms = detail::converted<detail::RealOf<T>>(detail::dense::norms_of(
      "matrix_norm", detail::converted<detail::Computed<T>>(tensor_of(a)), order));
  return keep ? norms.unsqueeze(-1).unsqueeze(-1) : norms;
}

/// The norm of each matrix times that of its inverse, which is infinite for a singular one. The
/// result is as for `matrix_norm`, and so are the errors. Empty matrices throw `ValueError`, and
/// those that are not square throw `ShapeError` unless the order is 2 or -2.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> cond(
    A&& a, NormOrder order = 2) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, a);
  detail::dense::require_matrices<T>("cond", a.shape());
  return detail::converted<detail::RealOf<T>>(detail::dense::conditions_of(
      "cond", detail::converted<detail::Computed<T>>(tensor_of(a)), order));
}

}  // namespace weft::linalg::inline WEFT_ISA
