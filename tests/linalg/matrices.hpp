#pragma once

// What the tests of the solvers share.

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "support/numpy.hpp"
#include "weft/linalg/solvers.hpp"

#define WEFT_SOLVED float, double, std::complex<float>, std::complex<double>

namespace weft::test {

/// How far a result may be from NumPy's, relative to its largest magnitude.
template <class T>
constexpr double solver_tolerance = sizeof(detail::RealOf<T>) == sizeof(float) ? 5e-4 : 1e-10;

/// Seeded matrices of normal numbers, in several layouts in turn.
template <class T>
class RandomMatrices {
  using Real = detail::RealOf<T>;

 public:
  Tensor<T> any(const Shape& shape) {
    Tensor<T> values = cast<T>(normal<Real>(random_, shape));
    if constexpr (ComplexElement<T>) values += T{0, 1} * normal<Real>(random_, shape);
    return laid_out(values);
  }

  /// Well conditioned, but only if rows are swapped.
  Tensor<T> regular(const Shape& shape) { return laid_out(any(shape) + boost(shape[-1]).flip(0)); }

  Tensor<T> definite(const Shape& shape) {
    const auto root = any(shape);
    return laid_out(matmul(root, conj(root).transpose()) + boost(shape[-1]));
  }

  /// Whole numbers, so that no rounding raises the rank.
  Tensor<T> of_rank(std::int64_t rows, std::int64_t cols, std::int64_t rank) {
    const auto whole = [&](const Shape& shape) {
      return cast<T>(cast<Real>(integers<int>(random_, shape, -9, 10)));
    };
    const auto left = whole({rows, rank});
    return laid_out(matmul(left, whole({rank, cols})));
  }

 private:
  static Tensor<T> boost(std::int64_t n) { return eye<T>(n) * (6 + 4 * std::sqrt(n)); }

  Tensor<T> laid_out(const Tensor<T>& t) {
    if (t.rank() < 2) return t;
    switch (turn_++ % 5) {
      case 0: return t.transpose().clone().transpose();
      case 1: return t.flip({0, -1}).clone().flip({0, -1});
      case 2: return stack({t, t}, -1).narrow(-1, 1, 1).squeeze(-1);
      default: return t;
    }
  }

  Philox random_{17};
  int turn_ = 0;
};

}  // namespace weft::test
