#pragma once

// Factorisations.

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/linalg/solvers/entries.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/join.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

inline constexpr const char* has_no_spectrum = "holds NaN or infinity, or did not converge";

/// A thin QR with any signs. On the CPU a very tall matrix is cut into bands, which fit the cache
/// and give each thread some, and then their triangles are factorised together.
template <class T, class D>
linalg::Qr<T, D> tall_qr(const char* op, const Tensor<T, D>& a, Vectors vectors) {
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  const std::int64_t height = std::max(4 * n, tuning::factorised_band_bytes / size_of<T> / n);
  if (!std::is_same_v<D, Cpu> || m < 2 * height || a.rank() == max_rank)
    return Solvers<T, D>::qr(op, a, vectors);

  const Shape batch = batch_of(a.shape());
  const std::int64_t bands = m / height;
  const std::int64_t banded = m / bands * bands;
  const auto in_bands = [&](const Tensor<T, D>& t, std::int64_t rows) {
    return t.narrow(-2, 0, rows).reshape(extended(batch, bands, rows / bands, n));
  };
  const auto joined = [&](const Tensor<T, D>& t, const Tensor<T, D>& left_over) {
    return cat({t.reshape(extended(batch, bands * t.size(-2), n)), left_over}, -2);
  };
  const auto [first_q, triangles] = Solvers<T, D>::qr(op, in_bands(a, banded), vectors);
  auto result = tall_qr(op, joined(triangles, a.narrow(-2, banded, m - banded)), vectors);
  if (vectors == Vectors::none) return result;
  return {joined(matmul(first_q, in_bands(result.q, bands * n)),
                 result.q.narrow(-2, bands * n, m - banded)),
          result.r};
}

/// For any matrices that are not empty.
template <class T, class D>
linalg::Svd<T, D> svd_of(const char* op, const Tensor<T, D>& a, Vectors vectors,
                         FirstFault& fault) {
  constexpr std::int64_t least_worth_reducing = 1024;
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  if (m < n) {
    auto [u, s, vh] = svd_of(op, a.transpose(), vectors, fault);
    if (vectors == Vectors::none) return {u, s, vh};
    return {vh.transpose().contiguous(), s, u.transpose().contiguous()};
  }
  if (vectors == Vectors::full || m < 2 * n || m * n < least_worth_reducing) {
    return Solvers<T, D>::svd(op, a, vectors, fault);
  }
  // Floats are widened first, since rounding the triangle would blur the small singular values.
  const auto [q, r] = tall_qr(op, converted<Doubled<T>>(a), vectors);
  // A column whose norm overflows leaves no triangle, though the other singular values fit.
  if (!all(isfinite(r))) return Solvers<T, D>::svd(op, a, vectors, fault);
  auto [u, s, vh] = Solvers<Doubled<T>, D>::svd(op, r, vectors, fault);
  if (vectors != Vectors::none) u = matmul(q, u);
  return {converted<T>(u), converted<RealOf<T>>(s), converted<T>(vh)};
}

template <class T, class D>
linalg::Svd<T, D> svd_of(const char* op, const Tensor<T, D>& a, Vectors vectors) {
  const OpScope<D> scope(op);
  if (a.size() == 0) {
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t k = std::min(m, n);
    const auto values = one_for_each<RealOf<T>>(op, a, k);
    if (vectors == Vectors::full)
      return {identities(a, m).contiguous(), values, identities(a, n).contiguous()};
    return {one_for_each<T>(op, a, m, k), values, one_for_each<T>(op, a, k, n)};
  }
  FirstFault fault;
  auto result = svd_of(op, a, vectors, fault);
  fault.raise(op, has_no_spectrum, a.shape());
  return result;
}

/// Brings the norm of any finite matrix into range.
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

/// In the type that is computed in.
template <class T, class D>
auto singular_values_of(const char* op, const Tensor<T, D>& a) {
  require_matrices<T>(op, a.shape());
  return svd_of(op, converted<Computed<T>>(a), Vectors::none).s;
}

template <class T, class D>
linalg::Eigh<T, D> eigh_of(const char* op, const Tensor<T, D>& a, bool is_upper, Vectors vectors) {
  using C = Computed<T>;
  require_square<T>(op, a.shape());
  const OpScope<D> scope(op);
  const std::int64_t n = a.size(-1);
  if (a.size() == 0) return {one_for_each<RealOf<T>>(op, a, n), one_for_each<T>(op, a, n, n)};
  FirstFault fault;
  const auto [values, columns] =
      Solvers<C, D>::eigh(op, converted<C>(is_upper ? adjoint(a) : a), vectors, fault);
  fault.raise(op, has_no_spectrum, a.shape());
  return {converted<RealOf<T>>(values), converted<T>(columns)};
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// The lower triangle `l` that gives `a` when multiplied by its conjugate transpose, or with
/// `{.upper = true}` that transpose. It reads only that triangle of `a`, and throws `ValueError`
/// for a matrix that is not positive definite.
template <detail::Source A>
[[nodiscard]] detail::Like<A> cholesky(A&& a, HermitianOptions options = {}) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  using C = detail::Computed<T>;
  const char* const op = "cholesky";
  require_square<T>(op, a.shape());
  const detail::OpScope<D> scope(op);
  const auto matrices = detail::converted<C>(tensor_of(a));
  if (a.size() == 0) return detail::Access::allocate<T>(op, a.shape(), matrices.device());
  FirstFault fault;
  // The transpose of a Hermitian matrix is its conjugate, and has the conjugate factor.
  auto root = Solvers<C, D>::cholesky(op, options.upper ? matrices.transpose() : matrices, fault);
  fault.raise(op, "is not positive definite", a.shape());
  return detail::converted<T>(options.upper ? root.transpose().contiguous() : std::move(root));
}

/// `{q, r}` by Householder's method, with LAPACK's signs. `q` has no more columns than `a`, or with
/// `{.complete = true}` is square.
template <detail::Source A>
[[nodiscard]] Qr<detail::ElementOf<A>, detail::DeviceOf<A>> qr(A&& a, QrOptions options = {}) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  using C = detail::Computed<T>;
  require_matrices<T>("qr", a.shape());
  const detail::OpScope<D> scope("qr");
  const Tensor<T, D>& matrices = tensor_of(a);
  if (a.size() == 0) {
    const std::int64_t m = a.size(-2);
    const std::int64_t k = options.complete ? m : std::min(m, a.size(-1));
    return {options.complete ? identities(matrices, m).contiguous()
                             : one_for_each<T>("qr", matrices, m, k),
            one_for_each<T>("qr", matrices, k, a.size(-1))};
  }
  const auto [q, r] = Solvers<C, D>::qr("qr", detail::converted<C>(matrices),
                                        options.complete ? Vectors::full : Vectors::thin);
  return {detail::converted<T>(q), detail::converted<T>(r)};
}

/// The singular value decomposition `{u, s, vh}`. It is thin unless `{.full_matrices = true}`. A
/// matrix that holds NaN or infinity throws `ValueError`.
template <detail::Source A>
[[nodiscard]] Svd<detail::ElementOf<A>, detail::DeviceOf<A>> svd(A&& a, SvdOptions options = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  require_matrices<T>("svd", a.shape());
  const auto [u, s, vh] = svd_of("svd", detail::converted<detail::Computed<T>>(tensor_of(a)),
                                 options.full_matrices ? Vectors::full : Vectors::thin);
  return {detail::converted<T>(u), detail::converted<detail::RealOf<T>>(s),
          detail::converted<T>(vh)};
}

/// The singular values, in descending order.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> svdvals(A&& a) {
  const detail::LetGoOnReturn<A> operands(a);
  return detail::converted<detail::RealOf<detail::ElementOf<A>>>(
      detail::dense::singular_values_of("svdvals", tensor_of(a)));
}

/// `{eigenvalues, eigenvectors}` of symmetric or Hermitian matrices, of which it reads the lower
/// triangle unless `{.upper = true}`. NaN or infinity there throws `ValueError`.
template <detail::Source A>
[[nodiscard]] Eigh<detail::ElementOf<A>, detail::DeviceOf<A>> eigh(A&& a,
                                                                   HermitianOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  return eigh_of("eigh", tensor_of(a), options.upper, Vectors::thin);
}

/// The eigenvalues of `eigh`, in ascending order.
template <detail::Source A>
[[nodiscard]] Tensor<detail::RealOf<detail::ElementOf<A>>, detail::DeviceOf<A>> eigvalsh(
    A&& a, HermitianOptions options = {}) {
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  return eigh_of("eigvalsh", tensor_of(a), options.upper, Vectors::none).eigenvalues;
}

}  // namespace weft::linalg::inline WEFT_ISA
