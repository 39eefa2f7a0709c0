#pragma once

// How a GPU keeps the squares of a matrix's elements in range, and a small block beside a huge one.
// A matrix is graded if the largest elements of its rows or columns differ by many digits.

#include <cmath>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/linalg/solvers/rescaling.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Beyond this ratio between the sizes of its rows, the squares of a scaled column of floats may
/// vanish.
inline constexpr double most_reflected_float_ratio = 0x1p80;

/// The power of two to divide by for each size, which brings that size as high as a sum of squares
/// allows, and so leaves the most room for the small elements.
template <class R>
Tensor<R, Cuda> units_of(const Tensor<R, Cuda>& sizes) {
  const auto unit = [](auto size) {
    constexpr R top = sizeof(R) == sizeof(float) ? 48 : 450;
    constexpr R lowest = Limits<R>::min_exponent;
    return where((size > 0) & isfinite(size), exp2(maximum(floor(log2(size)) - top, lowest)), 1);
  };
  return fuse(unit, sizes);
}

/// For each row of a triangle, the power of two that keeps the reciprocal and the square of its
/// diagonal element in range. cuBLAS multiplies by the reciprocal.
template <class T>
Tensor<RealOf<T>, Cuda> factors_for_diagonal(const Tensor<T, Cuda>& a) {
  const auto factor = [](auto size) {
    constexpr RealOf<T> bound = sizeof(RealOf<T>) == sizeof(float) ? 56 : 480;
    const auto exponent = floor(log2(size));
    const auto excess = exponent - minimum(maximum(exponent, -bound), bound);
    return where((size > 0) & isfinite(size), exp2(-excess), 1);
  };
  return fuse(factor, extents_along(-1, a.diagonal().unsqueeze(-1)));
}

/// Matrices with their tiny rows and columns multiplied by powers of two. cuBLAS takes a complex
/// pivot whose square vanishes for zero.
template <class T>
struct Lifted {
  explicit Lifted(const Tensor<T, Cuda>& a) {
    const auto factor = [](auto size) {
      constexpr double least_exponent = -300;
      return where(size > 0, exp2(maximum(least_exponent - floor(log2(size)), 0)), 1);
    };
    of_rows = fuse(factor, extents_along(-1, a));
    matrices = a * of_rows;
    of_columns = fuse(factor, extents_along(-2, matrices));
    matrices = std::move(matrices) * of_columns;
  }

  Tensor<T, Cuda> matrices;
  Tensor<double, Cuda> of_rows;
  Tensor<double, Cuda> of_columns;
};

/// The greatest ratio, in any finite matrix, between the `sizes` of two lines that are not zero.
template <class R>
double size_ratio_of(const Tensor<R, Cuda>& sizes) {
  const auto least = fuse_min(
      -2, [](auto size) { return where(size > 0, size, infinity_of<R>); }, sizes);
  const auto ratio = [](auto low, auto high) {
    return where(isfinite(high), cast<double>(high) / cast<double>(low), 0);
  };
  return (max)(fuse(ratio, least, (max)(sizes, -2))).item();
}

/// What the SVD and the eigenvalues need to know of a batch, from the sizes of its lines.
template <class T>
struct Grading {
  using Real = RealOf<T>;

  explicit Grading(const Tensor<Real, Cuda>& sizes) {
    const auto largest = (max)(sizes, -2, keepdims);
    are_finite = isfinite(largest);
    // Up to this ratio, the smallest line keeps half its digits beside the largest.
    const double mild = 1 / std::sqrt(double{Limits<Real>::epsilon()});
    if (const double ratio = size_ratio_of(sizes); ratio > mild) {
      tolerance = std::fmax(Limits<double>::epsilon() / ratio, Limits<double>::min());
      units = units_of(largest);
      return;
    }
    const auto unit_of = [](auto size) {
      constexpr Real wide = sizeof(Real) == sizeof(float) ? 0x1p20 : 0x1p100;
      const auto is_extreme = (size > Real{wide}) | (size < 1 / wide);
      return where(is_extreme & isfinite(size) & (size > 0), size, 1);
    };
    units = fuse(unit_of, largest);
  }

  /// cuSOLVER's Jacobi methods square the elements as shares of the largest, which would vanish.
  [[nodiscard]] bool is_beyond_jacobi() const {
    constexpr double least_tolerance = 0x1p-500;
    return tolerance > 0 && tolerance < least_tolerance;
  }

  /// The transposes, divided by the `units`. An iteration on NaN might never end, so such a matrix
  /// is zeros.
  [[nodiscard]] Tensor<T, Cuda> scaled_columns(const Tensor<T, Cuda>& a) const {
    return where(are_finite, a.transpose() / units, T{});
  }

  [[nodiscard]] Tensor<bool, Cuda> faults(const Tensor<int, Cuda>& statuses) const {
    return (statuses != 0) | !are_finite.reshape(statuses.shape());
  }

  Tensor<bool, Cuda> are_finite;
  /// What to divide each matrix by.
  Tensor<Real, Cuda> units;
  /// What Jacobi's method needs for the smallest line, or 0 if no matrix is graded.
  double tolerance = 0;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
