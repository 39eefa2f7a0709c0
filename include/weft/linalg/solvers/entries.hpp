#pragma once

// What the solvers ask of a device.

#include <cstdint>

#include "weft/cpu/primitives/solvers.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// A device's own solvers are a specialisation; any other's run on the host. Elements are `float`,
/// `double` or complex. No tensor is empty, inputs have any strides, and results are row-major. An
/// entry notes a matrix that it cannot take, and goes on with the others.
template <class T, class D>
struct Solvers {
  using Values = Tensor<T, D>;
  using OnHost = Solvers<T, Cpu>;

  /// `a` and `b` broadcast to the batch of the result's `shape`. A zero pivot is a fault, and
  /// leaves an infinity or NaN in that solution.
  static Values solve(const char* op, const Shape& shape, const Values& a, const Values& b,
                      FirstFault& fault) {
    return OnHost::solve(op, shape, a.to(Cpu{}), b.to(Cpu{}), fault).to(a.device());
  }

  static Values solve_triangular(const char* op, const Shape& shape, const Values& a,
                                 const Values& b, linalg::TriangularOptions options,
                                 FirstFault& fault) {
    return OnHost::solve_triangular(op, shape, a.to(Cpu{}), b.to(Cpu{}), options, fault)
        .to(a.device());
  }

  /// Unless it `takes_logs`, `sign` is the whole determinant.
  static linalg::Slogdet<T, D> determinants(const char* op, const Values& a, bool takes_logs) {
    const auto [sign, logs] = OnHost::determinants(op, a.to(Cpu{}), takes_logs);
    return {sign.to(a.device()), logs.to(a.device())};
  }

  /// Of the lower triangles.
  static Values cholesky(const char* op, const Values& a, FirstFault& fault) {
    return OnHost::cholesky(op, a.to(Cpu{}), fault).to(a.device());
  }

  static linalg::Qr<T, D> qr(const char* op, const Values& a, Vectors vectors) {
    const auto [q, r] = OnHost::qr(op, a.to(Cpu{}), vectors);
    return {q.to(a.device()), r.to(a.device())};
  }

  /// Of matrices with no more columns than rows. NaN and infinity are faults, here and in `eigh`.
  static linalg::Svd<T, D> svd(const char* op, const Values& a, Vectors vectors,
                               FirstFault& fault) {
    const auto [u, s, vh] = OnHost::svd(op, a.to(Cpu{}), vectors, fault);
    return {u.to(a.device()), s.to(a.device()), vh.to(a.device())};
  }

  /// Of the lower triangles.
  static linalg::Eigh<T, D> eigh(const char* op, const Values& a, Vectors vectors,
                                 FirstFault& fault) {
    const auto [values, columns] = OnHost::eigh(op, a.to(Cpu{}), vectors, fault);
    return {values.to(a.device()), columns.to(a.device())};
  }
};

}  // namespace weft::detail::dense::inline WEFT_ISA
