#pragma once

// The Cholesky, QR, singular value and eigenvalue factorisations.

#include <algorithm>
#include <cstdint>

#include "weft/linalg/solvers/run.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

inline constexpr const char* has_no_spectrum = "holds NaN or infinity, or did not converge";

template <class T, class D>
linalg::Qr<T, D> tall_qr(const char* op, const Tensor<T, D>& a, Vectors vectors) {
  SolverStatus unused;
  return run_primitive(primitive::TallQr{{op, unused}, vectors}, a.device(), a);
}

/// Runs `Svd` on matrices of any shape that are not empty. Tall ones are first reduced to
/// triangles.
template <class T, class D>
linalg::Svd<T, D> run_svd(const primitive::Svd& svd, const Tensor<T, D>& a) {
  constexpr std::int64_t least_worth_reducing = 1024;
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  if (m < n) {
    auto [u, s, vh] = run_svd(svd, a.transpose());
    if (svd.vectors == Vectors::none) return {u, s, vh};
    return {vh.transpose().contiguous(), s, u.transpose().contiguous()};
  }
  if (svd.vectors == Vectors::full || m < 2 * n || m * n < least_worth_reducing)
    return run_primitive(svd, a.device(), a);
  // Floats are widened first, since rounding the triangle would blur the small singular values.
  const auto [q, r] = tall_qr(svd.op, converted<Doubled<T>>(a), svd.vectors);
  // A column whose norm overflows leaves no triangle, though the other singular values fit.
  if (!all(isfinite(r))) return run_primitive(svd, a.device(), a);
  auto factors = run_primitive(svd, a.device(), r);
  if (svd.vectors != Vectors::none) factors.u = matmul(q, factors.u);
  return delivered<T>(factors, a.device());
}

template <class T, class D>
linalg::Svd<T, D> empty_svd(const char* op, const Tensor<T, D>& a, Vectors vectors) {
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  const std::int64_t k = std::min(m, n);
  const auto values = one_for_each<RealOf<T>>(op, a, k);
  if (vectors == Vectors::full) return {identities(a, m), values, identities(a, n)};
  return {one_for_each<T>(op, a, m, k), values, one_for_each<T>(op, a, k, n)};
}

template <class T, class D>
linalg::Svd<T, D> svd_of(const char* op, const Tensor<T, D>& a, Vectors vectors) {
  require_matrices<T>(op, a.shape());

  SolverStatus status;
  const primitive::Svd svd{{op, status}, vectors};
  const auto factorise = [&](const auto& matrices) {
    return a.size() == 0 ? empty_svd(op, matrices, vectors) : run_svd(svd, matrices);
  };
  auto result = is_differentiated(a) ? recorded<linalg::Svd<T, D>>(op, rule::Svd{}, a, vectors)
                                     : computed(op, factorise, a);
  require_no_fault(svd, has_no_spectrum, a.shape(), a.shape());
  return result;
}

/// The factor that brings the norm of any finite matrix into range.
inline constexpr double norm_scale = 0x1p-40;

/// The SVD in double of a batch times a `scale`, which is 1 unless a singular value would overflow.
template <class T, class D>
struct ScaledSvd : linalg::Svd<Doubled<T>, D> {
  using Factors = linalg::Svd<Doubled<T>, D>;

  ScaledSvd(const char* op, const Tensor<T, D>& a, Vectors vectors)
      : Factors(svd_of(op, converted<Doubled<T>>(a), vectors)) {
    if (all(isfinite(this->s))) return;
    scale = norm_scale;
    static_cast<Factors&>(*this) = svd_of(op, converted<Doubled<T>>(a) * scale, vectors);
  }

  double scale = 1;
};

template <class T, class D>
linalg::Eigh<T, D> eigh_of(const char* op, const Tensor<T, D>& a, bool is_upper, Vectors vectors) {
  require_square<T>(op, a.shape());

  const std::int64_t n = a.size(-1);
  SolverStatus status;
  const primitive::Eigh eigh{{op, status}, vectors};
  const auto factorise = [&]<class C>(const Tensor<C, D>& matrices) -> linalg::Eigh<C, D> {
    if (a.size() == 0) return {one_for_each<RealOf<C>>(op, a, n), one_for_each<C>(op, a, n, n)};
    return is_upper ? run_primitive(eigh, a.device(), adjoint(matrices))
                    : run_primitive(eigh, a.device(), matrices);
  };
  auto result = is_differentiated(a) ? recorded<linalg::Eigh<T, D>>(op, rule::Eigh{}, a, is_upper)
                                     : computed(op, factorise, a);
  require_no_fault(eigh, has_no_spectrum, a.shape(), a.shape());
  return result;
}

template <class T, class D>
Tensor<T, D> cholesky_of(const char* op, const Tensor<T, D>& a, bool is_upper) {
  require_square<T>(op, a.shape());

  SolverStatus status;
  const primitive::Cholesky cholesky{{op, status}};
  const auto factorise = [&]<class C>(const Tensor<C, D>& matrices) -> Tensor<C, D> {
    if (a.size() == 0) return Access::allocate<C>(op, a.shape(), a.device());
    if (!is_upper) return run_primitive(cholesky, a.device(), matrices);
    // The transpose of a Hermitian matrix is its conjugate, and has the conjugate factor.
    return run_primitive(cholesky, a.device(), matrices.transpose()).transpose().contiguous();
  };
  auto result = is_differentiated(a) ? recorded<Tensor<T, D>>(op, rule::Cholesky{}, a, is_upper)
                                     : computed(op, factorise, a);
  require_no_fault(cholesky, "is not positive definite", a.shape(), a.shape());
  return result;
}

template <class T, class D>
linalg::Qr<T, D> qr_of(const char* op, const Tensor<T, D>& a, bool is_complete) {
  require_matrices<T>(op, a.shape());
  if (is_differentiated(a)) return recorded<linalg::Qr<T, D>>(op, rule::Qr{}, a, is_complete);
  if (a.size() == 0) {
    const std::int64_t m = a.size(-2);
    const std::int64_t k = is_complete ? m : std::min(m, a.size(-1));
    return {is_complete ? identities(a, m) : one_for_each<T>(op, a, m, k),
            one_for_each<T>(op, a, k, a.size(-1))};
  }
  SolverStatus unused;
  const primitive::Qr qr{{op, unused}, is_complete ? Vectors::full : Vectors::thin};
  const auto factorise = [&](const auto& matrices) {
    return run_primitive(qr, a.device(), matrices);
  };
  return computed(op, factorise, a);
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// The lower triangle that gives `a` when multiplied by its conjugate transpose, or with
/// `{.upper = true}` that transpose, with the type and shape of `a`. Only that triangle of `a` is
/// read. Throws `ShapeError` unless the matrices are square, and `ValueError` for one that is not
/// positive definite.
template <detail::Source A>
[[nodiscard]] detail::Like<A> cholesky(A&& a, HermitianOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::cholesky_of("cholesky", detail::unsliced(a), options.upper);
}

/// The `{q, r}` of `[..., m, n]` by Householder's method, with LAPACK's signs and the type of `a`.
/// `q` is `[..., m, k]` and `r` is `[..., k, n]`, where `k` is the lesser of `m` and `n`, or `m`
/// with `{.complete = true}`. Throws `ShapeError` for a rank below 2.
template <detail::Source A>
[[nodiscard]] Qr<detail::ElementOf<A>, detail::DeviceOf<A>> qr(A&& a, QrOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::qr_of("qr", detail::unsliced(a), options.complete);
}

/// The singular value decomposition `{u, s, vh}` of `[..., m, n]`, where `s` is real. For `k` the
/// lesser of `m` and `n`, the shapes are `[..., m, k]`, `[..., k]` and `[..., k, n]`, except that
/// `{.full_matrices = true}` makes `u` and `vh` square. Throws `ShapeError` for a rank below 2, and
/// `ValueError` for NaN or infinity.
template <detail::Source A>
[[nodiscard]] Svd<detail::ElementOf<A>, detail::DeviceOf<A>> svd(A&& a, SvdOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::svd_of(
      "svd", tensor_of(a), options.full_matrices ? detail::Vectors::full : detail::Vectors::thin);
}

/// The singular values of `[..., m, n]` in descending order, as real `[..., min(m, n)]`. Throws as
/// `svd` does.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> svdvals(A&& a) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::svd_of("svdvals", tensor_of(a), detail::Vectors::none).s;
}

/// The `{eigenvalues, eigenvectors}` of symmetric or Hermitian `[..., n, n]`, as real `[..., n]`
/// and the columns of `[..., n, n]`. Only the lower triangle is read, or with `{.upper = true}` the
/// upper. Throws `ShapeError` unless the matrices are square, and `ValueError` for NaN or infinity
/// there.
template <detail::Source A>
[[nodiscard]] Eigh<detail::ElementOf<A>, detail::DeviceOf<A>> eigh(A&& a,
                                                                   HermitianOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::eigh_of("eigh", detail::unsliced(a), options.upper, detail::Vectors::thin);
}

/// The eigenvalues of `eigh` in ascending order, as real `[..., n]`. Throws as `eigh` does.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> eigvalsh(
    A&& a, HermitianOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  using namespace detail;
  return dense::eigh_of("eigvalsh", unsliced(a), options.upper, Vectors::none).eigenvalues;
}

}  // namespace weft::linalg::inline WEFT_ISA
