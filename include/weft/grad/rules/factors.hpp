#pragma once

// The gradients of matrix factorisations. Each factor has an edge of its own, so a function of the
// eigenvalues alone never divides by their differences.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/grad/rules/products.hpp"
#include "weft/grad/rules/signal.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// `x` times the inverse of the adjoint of an upper triangle `r`.
template <class T, class D>
Tensor<T, D> over_adjoint(const Tensor<T, D>& x, const Tensor<T, D>& r) {
  return adjoint(linalg::solve_triangular(r, adjoint(x), {.lower = false}));
}

/// The lower triangle of `x`, with half of the diagonal.
template <class T, class D>
Tensor<T, D> lower_half(const Tensor<T, D>& x) {
  const auto columns = arange<std::int32_t>(x.size(-1), x.device());
  const auto part = [](auto v, auto row, auto column) {
    return where(column < row, v, where(column == row, v * 0.5, 0));
  };
  return fuse(part, x, columns.unsqueeze(1), columns);
}

/// The anti-Hermitian part of `x`, doubled, over the differences of some `values`, and with nothing
/// on the diagonal.
template <class T, class R, class D>
Tensor<T, D> over_gaps(const Tensor<T, D>& x, const Tensor<R, D>& values) {
  const auto columns = arange<std::int32_t>(x.size(-1), x.device());
  const auto quotient = [](auto skew, auto gap, auto is_diagonal) {
    return where(is_diagonal, 0, over(skew, gap));
  };
  return fuse(quotient, x - adjoint(x), values.unsqueeze(-2) - values.unsqueeze(-1),
              columns.unsqueeze(1) == columns);
}

/// The first `count` columns of a cotangent. The others belong to a basis that is arbitrary.
template <class T, class D>
Tensor<T, D> determined_columns(const char* op, const Tensor<T, D>& g, std::int64_t count) {
  if (count < g.size(-1)) {
    require_unbroken(
        op, "the vectors that only complete a basis have no gradient; use the thin factors",
        any(g.narrow(-1, count, g.size(-1) - count) != 0));
  }
  return g.narrow(-1, 0, count);
}

/// The gradient is Hermitian, as if both triangles had been read.
template <class T, class D>
Tensor<T, D> record(const char* op, rule::Cholesky /*rule*/, const Tensor<T, D>& a, bool is_upper) {
  const auto pullback = [is_upper](const Tensor<T, D>& g, const Tensor<T, D>& factor) {
    const Tensor<T, D> upper = is_upper ? factor : adjoint(factor);
    const Tensor<T, D> half = lower_half(matmul(upper, is_upper ? adjoint(g) : g));
    return over_adjoint(
        linalg::solve_triangular(upper, (half + adjoint(half)) * 0.5, {.lower = false}), upper);
  };
  Recorded y(op, dense::cholesky_of(op, constant_of(a), is_upper));
  y.from(a, pullback, y.value());
  return y.release();
}

template <class T, class D>
linalg::Qr<T, D> record(const char* op, rule::Qr /*rule*/, const Tensor<T, D>& a,
                        bool is_complete) {
  using Matrix = Tensor<T, D>;
  auto factors = dense::qr_of(op, constant_of(a), is_complete);
  Recorded q(op, std::move(factors.q));
  Recorded r(op, std::move(factors.r));
  const std::int64_t k = std::min(a.size(-2), a.size(-1));
  // What `x`, the product of Q's adjoint and its cotangent, gives the first `k` columns.
  const auto through_square = [k](const Matrix& x, const Matrix& rest, const Matrix& basis,
                                  const Matrix& triangle) {
    const Matrix turned = matmul(basis.narrow(-1, 0, k), lower_half(x - adjoint(x)));
    const Matrix square = triangle.narrow(-2, 0, k).narrow(-1, 0, k);
    return padded_along(over_adjoint(rest.empty() ? turned : turned + rest, square), -1, 0,
                        triangle.size(-1) - k);
  };
  const auto from_q = [=](const Matrix& cotangent, const Matrix& basis, const Matrix& triangle) {
    const Matrix g = determined_columns(op, cotangent, k);
    const Matrix x = matmul(adjoint(basis.narrow(-1, 0, k)), g);
    return through_square(x, g - matmul(basis.narrow(-1, 0, k), x), basis, triangle);
  };
  const auto from_r = [=](const Matrix& cotangent, const Matrix& basis, const Matrix& triangle) {
    const Matrix g = cotangent.narrow(-2, 0, k);
    return matmul(basis.narrow(-1, 0, k), g) +
           through_square(-matmul(g, adjoint(triangle.narrow(-2, 0, k))), {}, basis, triangle);
  };
  q.from(a, from_q, q.value(), r.value());
  r.from(a, from_r, q.value(), r.value());
  return {q.release(), r.release()};
}

template <class T, class D>
linalg::Eigh<T, D> record(const char* op, rule::Eigh /*rule*/, const Tensor<T, D>& a,
                          bool is_upper) {
  using Matrix = Tensor<T, D>;
  using Values = Tensor<RealOf<T>, D>;
  auto factors = dense::eigh_of(op, constant_of(a), is_upper, Vectors::thin);
  Recorded values(op, std::move(factors.eigenvalues));
  Recorded vectors(op, std::move(factors.eigenvectors));
  const auto from_values = [](const Values& g, const Matrix& v) {
    return matmul(v * g.unsqueeze(-2), adjoint(v));
  };
  const auto from_vectors = [](const Matrix& g, const Matrix& v, const Values& w) {
    return matmul(v, matmul(over_gaps(matmul(adjoint(v), g), w) * 0.5, adjoint(v)));
  };
  values.from(a, from_values, vectors.value());
  vectors.from(a, from_vectors, vectors.value(), values.value());
  return {values.release(), vectors.release()};
}

/// What the cotangent of the left singular vectors `u` gives a matrix. With `has_phase` that
/// includes the turn of each complex pair of vectors, which only one of the two sides may count.
template <class T, class D>
Tensor<T, D> through_vectors(const char* op, const Tensor<T, D>& cotangent,
                             const Tensor<T, D>& left, const Tensor<RealOf<T>, D>& s,
                             const Tensor<T, D>& right, bool has_phase) {
  const std::int64_t k = s.size(-1);
  const Tensor<T, D> g = determined_columns(op, cotangent, k);
  const Tensor<T, D> u = left.narrow(-1, 0, k);
  const Tensor<T, D> x = matmul(adjoint(u), g);
  const auto over_values = [&](const Tensor<T, D>& t) {
    return fuse([](auto a, auto b) { return over(a, b); }, t, s.unsqueeze(-2));
  };
  Tensor<T, D> total = matmul(u, over_gaps(x, square(s)) * s.unsqueeze(-2));
  if (u.size(-2) > k) total += over_values(g - matmul(u, x));
  if constexpr (ComplexElement<T>) {
    if (has_phase) total += over_values(u * make_complex(0, imag(x.diagonal())).unsqueeze(-2));
  }
  return matmul(total, right.narrow(-2, 0, k));
}

template <class T, class D>
linalg::Svd<T, D> record(const char* op, rule::Svd /*rule*/, const Tensor<T, D>& a,
                         Vectors vectors) {
  using Matrix = Tensor<T, D>;
  using Values = Tensor<RealOf<T>, D>;
  auto factors =
      dense::svd_of(op, constant_of(a), vectors == Vectors::full ? vectors : Vectors::thin);
  Recorded u(op, std::move(factors.u));
  Recorded s(op, std::move(factors.s));
  Recorded vh(op, std::move(factors.vh));
  const auto from_u = [op](const Matrix& g, const Matrix& left, const Values& values,
                           const Matrix& right) {
    return through_vectors(op, g, left, values, right, true);
  };
  const auto from_s = [](const Values& g, const Matrix& left, const Matrix& right) {
    return matmul(left.narrow(-1, 0, g.size(-1)) * g.unsqueeze(-2),
                  right.narrow(-2, 0, g.size(-1)));
  };
  const auto from_vh = [op](const Matrix& g, const Matrix& left, const Values& values,
                            const Matrix& right) {
    return adjoint(through_vectors(op, adjoint(g), adjoint(right), values, adjoint(left), false));
  };
  u.from(a, from_u, u.value(), s.value(), vh.value());
  s.from(a, from_s, u.value(), vh.value());
  vh.from(a, from_vh, u.value(), s.value(), vh.value());
  return {u.release(), s.release(), vh.release()};
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
