#pragma once

// The options and the results of the solvers. Results list their members in NumPy's order.

#include <cstdint>
#include <optional>

#include "weft/tensor.hpp"

namespace weft::detail {

/// An option that is false unless it is set, and knows whether it was.
class DefaultFalse {
 public:
  constexpr DefaultFalse() = default;
  constexpr DefaultFalse(bool value) : value_(value), is_given_(true) {}

  constexpr operator bool() const { return value_; }
  [[nodiscard]] constexpr bool is_given() const { return is_given_; }

 private:
  bool value_ = false;
  bool is_given_ = false;
};

}  // namespace weft::detail

namespace weft::linalg {

/// Which triangle `solve_triangular` reads, and whether it takes the diagonal for ones.
struct TriangularOptions {
  detail::DefaultFalse lower = {};
  bool unit_diagonal = false;
};

/// Whether `cholesky`, `eigh` and `eigvalsh` read the upper triangle in place of the lower.
struct HermitianOptions {
  bool upper = false;
};

/// Whether `qr` gives a square `q`.
struct QrOptions {
  bool complete = false;
};

/// Whether `svd` gives a square `u` and `vh`.
struct SvdOptions {
  bool full_matrices = false;
};

/// Up to where `matrix_rank` takes a singular value for zero: `tol`, or `rtol` times the largest.
struct RankOptions {
  std::optional<double> tol = std::nullopt;
  std::optional<double> rtol = std::nullopt;
};

/// A determinant as `sign * exp(logabsdet)`.
template <class T, class D = Cpu>
struct Slogdet {
  Tensor<T, D> sign;
  Tensor<detail::RealOf<T>, D> logabsdet;
};

/// Orthonormal columns and an upper triangle, whose product is the matrix.
template <class T, class D = Cpu>
struct Qr {
  Tensor<T, D> q;
  Tensor<T, D> r;
};

/// A matrix as `u * diag(s) * vh`, with `s` in descending order.
template <class T, class D = Cpu>
struct Svd {
  Tensor<T, D> u;
  Tensor<detail::RealOf<T>, D> s;
  Tensor<T, D> vh;
};

/// Eigenvalues in ascending order, and a column of `eigenvectors` for each.
template <class T, class D = Cpu>
struct Eigh {
  Tensor<detail::RealOf<T>, D> eigenvalues;
  Tensor<T, D> eigenvectors;
};

/// A least-squares solution. `residuals` has the squared error of each of its columns, or shape
/// `[0]` unless every matrix has full rank and more rows than columns.
template <class T, class D = Cpu>
struct Lstsq {
  Tensor<T, D> solution;
  Tensor<detail::RealOf<T>, D> residuals;
  Tensor<std::int64_t, D> rank;
  Tensor<detail::RealOf<T>, D> singular_values;
};

}  // namespace weft::linalg
