#pragma once

// Householder reductions of a matrix with dense columns, in place. Each leaves the vectors of its
// reflections where it has made zeros.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/solvers/reflections.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The larger magnitude of a number's parts. As integers, magnitudes keep their order, and NaN is
/// the largest.
template <class T>
std::uint64_t extent_bits(const T& value) {
  return std::max(magnitude_bits(std::real(value)), magnitude_bits(std::imag(value)));
}

/// A normal power of two near a size, or 1 if the size is not finite.
inline double unit_of(double size) {
  return is_finite(size) ? std::ldexp(1.0, std::ilogb(std::max(size, Limits<double>::min()))) : 1;
}

/// Writes `factor * a * conj(x)` to `y`.
template <class T>
WEFT_HOST_INLINE void multiply_by_conjugate(T* y, const StridedMatrix<T> a, const T* x, T factor) {
  constexpr std::int64_t step = tuning::summed_columns;
  std::fill_n(y, a.rows, T{});
  std::int64_t col = 0;
  for (; col + step <= a.cols; col += step) {
    std::array<T, step> factors;
    for (unsigned i = 0; i < step; ++i) factors[i] = conjugate(x[col + i]);
    along_line<T>(a.rows, [=](auto at) {
      auto sum = at(y);
      WEFT_UNROLL
      for (unsigned i = 0; i < step; ++i)
        sum = product_plus(at.splat(factors[i]), at(a.at(0, col + i)), sum);
      at.store(y, sum);
    });
  }
  for (; col < a.cols; ++col) axpy(y, conjugate(x[col]), a.at(0, col), a.rows);
  scale_line(y, factor, a.rows);
}

/// Writes `a * x` to `y`, for the Hermitian matrix that has the lower triangle of `a`.
template <class T>
WEFT_FLATTEN void multiply_hermitian(T* y, const StridedMatrix<T> a, const T* x) {
  std::fill_n(y, a.rows, T{});
  for (std::int64_t k = 0; k < a.cols; ++k) {
    const T* const below = a.at(k + 1, k);
    const T own = x[k];
    const T mirrored = sum_along_line<T>(a.rows - k - 1, [=](auto at, auto sum) {
      const auto elements = at(below);
      at.store(y + k + 1, product_plus(at.splat(own), elements, at(y + k + 1)));
      return product_plus<true>(elements, at(x + k + 1), sum);
    });
    y[k] += std::real(a(k, k)) * own + mirrored;
  }
}

/// Subtracts `v * adjoint(w) + w * adjoint(v)` from the lower triangle of `a`.
template <class T>
WEFT_HOST_INLINE void subtract_outer_products(const StridedMatrix<T> a, const T* v, const T* w) {
  for (std::int64_t k = 0; k < a.cols; ++k) {
    T* const column = a.at(k, k);
    const T of_v = -conjugate(w[k]);
    const T of_w = -conjugate(v[k]);
    along_line<T>(a.rows - k, [=](auto at) {
      const auto partial = product_plus(at.splat(of_v), at(v + k), at(column));
      at.store(column, product_plus(at.splat(of_w), at(w + k), partial));
    });
  }
}

/// Divides a line by a power of two near its largest element, and returns that power. Returns 0 if
/// only the first element's real part is not zero.
template <class T>
WEFT_NOINLINE double normalise_line(T* elements, std::int64_t length) {
  std::uint64_t largest = magnitude_bits(std::imag(elements[0]));
  for (std::int64_t k = 1; k < length; ++k) largest = std::max(largest, extent_bits(elements[k]));
  if (largest == 0) return 0;
  const double unit = unit_of(std::bit_cast<double>(std::max(largest, extent_bits(elements[0]))));
  for (std::int64_t k = 0; k < length; ++k) elements[k] *= 1 / unit;
  return unit;
}

/// Makes the reflection that leaves only a real first element, and returns its scale.
template <class T>
WEFT_NOINLINE T make_reflection(T* elements, std::int64_t length) {
  const auto square_of = [](const T& z) {
    return std::real(z) * std::real(z) + std::imag(z) * std::imag(z);
  };
  const auto square_of_tail = [&] {
    return std::real(dot(elements + 1, elements + 1, length - 1));
  };
  double below = square_of_tail();
  double unit = 1;
  if (is_nan(below) || !is_in_range(below) || !is_in_range(below + square_of(elements[0]))) {
    unit = normalise_line(elements, length);
    if (unit == 0) return T{};
    below = square_of_tail();
  }
  const double norm = std::sqrt(below + square_of(elements[0]));
  const double first = std::real(elements[0]) >= 0 ? -norm : norm;
  const T lead = elements[0] - first;
  scale_line(elements + 1, conjugate(lead) / square_of(lead), length - 1);
  elements[0] = first * unit;
  return conjugate(lead) / -first;
}

/// Reflects column `col` from row `k` down, by the vector below the diagonal in column `k`.
template <class T>
WEFT_HOST_INLINE void reflect_column(const StridedMatrix<T>& a, std::int64_t k, T scale,
                                     std::int64_t col) {
  const T* const tail = a.at(k + 1, k);
  T* const column = a.at(k, col);
  const T amount = -scale * (column[0] + dot(tail, column + 1, a.rows - k - 1));
  column[0] += amount;
  axpy(column + 1, amount, tail, a.rows - k - 1);
}

/// QR. There is a scale for each element of the diagonal.
template <class T>
WEFT_NOINLINE void reduce_to_triangle(const StridedMatrix<T> a, T* scales) {
  const std::int64_t count = std::min(a.rows, a.cols);
  for (std::int64_t first = 0; first < count; first += tuning::reflections_at_once) {
    const std::int64_t last = std::min(first + tuning::reflections_at_once, count);
    const bool has_wide_rest = a.cols - last >= tuning::solver_leaf_rows;
    for (std::int64_t k = first; k < last; ++k) {
      scales[k] = make_reflection(a.at(k, k), a.rows - k);
      for (std::int64_t col = k + 1; col < (has_wide_rest ? last : a.cols); ++col)
        reflect_column(a, k, scales[k], col);
    }
    if (!has_wide_rest) continue;
    Reflections<T>{a, scales}.apply_block(first, last, a.rows_from(first).cols_from(last),
                                          /*undoes=*/true);
  }
}

/// Golub and Kahan's reduction, for no more columns than rows. `scales` has a row for the
/// reflections of the columns, and one for those of the rows.
template <class T>
WEFT_NOINLINE void reduce_to_bidiagonal(const StridedMatrix<T> a, const StridedMatrix<T> scales) {
  // A row's reflection subtracts the outer product of `down` and `across` from the matrix. That
  // waits until each column is in the cache for the next reflection.
  const Scratch<T> spare(2, a.rows);
  T* const across = spare.at(0, 0);
  T* const down = spare.at(1, 0);
  for (std::int64_t k = 0;; ++k) {
    for (std::int64_t col = k; col < a.cols; ++col) {
      if (k > 0) axpy(a.at(k, col), -across[col], down, a.rows - k);
      if (col == k) {
        scales(0, k) = make_reflection(a.at(k, k), a.rows - k);
      } else {
        reflect_column(a, k, scales(0, k), col);
        across[col] = a(k, col);
      }
    }
    const std::int64_t next = k + 1;
    if (next == a.cols) return;
    scales(1, k) = make_reflection(across + next, a.cols - next);
    for (std::int64_t col = next; col < a.cols; ++col) a(k, col) = across[col];
    across[next] = 1;
    multiply_by_conjugate(down, a.diagonal_block(next), across + next, scales(1, k));
  }
}

/// Reduces the lower triangle of a Hermitian matrix. There is one scale less than there are rows.
template <class T>
WEFT_NOINLINE void reduce_to_tridiagonal(const StridedMatrix<T> a, T* scales) {
  for (std::int64_t k = 0; k + 1 < a.rows; ++k) {
    const std::int64_t length = a.rows - k - 1;
    T* const v = a.at(k + 1, k);
    const T scale = make_reflection(v, length);
    if (scale != T{}) {
      const T side = std::exchange(v[0], T{1});
      // The scales that are still to come lend their memory.
      T* const w = scales + k;
      multiply_hermitian(w, a.diagonal_block(k + 1), v);
      scale_line(w, conjugate(scale), length);
      axpy(w, conjugate(scale) * -0.5 * dot(w, v, length), v, length);
      subtract_outer_products(a.diagonal_block(k + 1), v, w);
      v[0] = side;
    }
    scales[k] = scale;
  }
}

}  // namespace weft::detail::dense::inline WEFT_ISA
