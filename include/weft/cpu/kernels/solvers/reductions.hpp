#pragma once

// Householder reductions of a matrix with dense columns, in place. Each leaves the vectors of its
// reflections where it has made zeros.
//
// Eigen sees only maps of weft's memory. Its own decompositions take too much stack, and crash if
// the linker pairs the allocator of one instruction set with the deallocator of another.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/solvers/reflections.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The larger magnitude of a number's parts. As integers they keep their order, and NaN is the
/// largest.
template <class T>
std::uint64_t extent_bits(const T& value) {
  return std::max(magnitude_bits(std::real(value)), magnitude_bits(std::imag(value)));
}

/// A normal power of two near a size, or 1 if the size is not finite.
inline double unit_of(double size) {
  return is_finite(size) ? std::ldexp(1.0, std::ilogb(std::max(size, Limits<double>::min()))) : 1;
}

/// Makes the reflection that leaves only a real first element, and returns its scale.
template <class T>
T make_reflection(T* elements, std::int64_t length) {
  auto tail = eigen_line(elements + 1, length - 1);
  const auto square_of_first = [&] { return Eigen::numext::abs2(elements[0]); };
  double below = tail.squaredNorm();
  double unit = 1;
  if (is_nan(below) || !is_in_range(below) || !is_in_range(below + square_of_first())) {
    std::uint64_t largest = magnitude_bits(std::imag(elements[0]));
    for (std::int64_t k = 1; k < length; ++k) largest = std::max(largest, extent_bits(elements[k]));
    if (largest == 0) return T{};
    unit = unit_of(std::bit_cast<double>(std::max(largest, extent_bits(elements[0]))));
    for (std::int64_t k = 0; k < length; ++k) elements[k] *= 1 / unit;
    below = tail.squaredNorm();
  }
  const double norm = std::sqrt(below + square_of_first());
  const double first = std::real(elements[0]) >= 0 ? -norm : norm;
  const T lead = elements[0] - first;
  tail *= Eigen::numext::conj(lead) / Eigen::numext::abs2(lead);
  elements[0] = first * unit;
  return Eigen::numext::conj(lead) / -first;
}

/// Reflects column `col` from row `k` down, by the vector below the diagonal in column `k`.
template <class T>
void reflect_column(const Matrix<T>& a, std::int64_t k, const T& scale, std::int64_t col) {
  const auto tail = eigen_line(&a(k, k) + 1, a.rows - k - 1);
  auto rest = eigen_line(&a(k, col) + 1, a.rows - k - 1);
  const T amount = scale * (a(k, col) + tail.dot(rest));
  a(k, col) -= amount;
  rest -= amount * tail;
}

/// `scales` is a row, as long as the shorter side.
template <class T>
void reduce_to_triangle(const Matrix<T>& a, const Matrix<T>& scales) {
  for (std::int64_t first = 0; first < scales.cols; first += tuning::reflections_at_once) {
    const std::int64_t last = std::min(first + tuning::reflections_at_once, scales.cols);
    const bool has_wide_rest = a.cols - last >= tuning::solver_leaf_rows;
    for (std::int64_t k = first; k < last; ++k) {
      scales(0, k) = make_reflection(&a(k, k), a.rows - k);
      for (std::int64_t col = k + 1; col < (has_wide_rest ? last : a.cols); ++col)
        reflect_column(a, k, scales(0, k), col);
    }
    if (!has_wide_rest) continue;
    Reflections<T>{a, scales}.apply_block(first, last, a.band(first, a.rows).strip(last, a.cols),
                                          /*undoes=*/true);
  }
}

/// For no more columns than rows. `scales` has a row for the reflections of the columns, and one
/// for those of the rows. `spare` has two rows as long as a column.
template <class T>
void reduce_to_bidiagonal(const Matrix<T>& a, const Matrix<T>& scales, const Matrix<T>& spare) {
  // A row's reflection takes their outer product from the matrix. That waits until each column is
  // in the cache for the next reflection.
  T* const across = &spare(0, 0);
  T* const down = &spare(1, 0);
  for (std::int64_t k = 0;; ++k) {
    for (std::int64_t col = k; col < a.cols; ++col) {
      if (k > 0) eigen_line(&a(k, col), a.rows - k) -= across[col] * eigen_line(down, a.rows - k);
      if (col == k) {
        scales(0, k) = make_reflection(&a(k, k), a.rows - k);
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
    const auto rest = eigen_columns(a.band(next, a.rows).strip(next, a.cols));
    auto sums = eigen_line(down, rest.rows());
    sums.noalias() = rest * eigen_line(across + next, rest.cols()).conjugate();
    sums *= scales(1, k);
  }
}

/// Of a Hermitian matrix's lower triangle. There is one scale less than there are rows.
template <class T>
void reduce_to_tridiagonal(const Matrix<T>& a, T* scales) {
  for (std::int64_t k = 0; k + 1 < a.rows; ++k) {
    const std::int64_t length = a.rows - k - 1;
    T* const column = &a(k + 1, k);
    const T scale = make_reflection(column, length);
    if (scale != T{}) {
      const T side = std::exchange(column[0], T{1});
      const auto vector = eigen_line(column, length);
      auto rest = eigen_columns(a.square(k + 1, a.rows));
      // The scales that are still to come lend their memory.
      auto image = eigen_line(scales + k, length);
      image.noalias() =
          rest.template selfadjointView<Eigen::Lower>() * (Eigen::numext::conj(scale) * vector);
      image -= (Eigen::numext::conj(scale) * 0.5 * image.dot(vector)) * vector;
      rest.template selfadjointView<Eigen::Lower>().rankUpdate(vector, image, T{-1});
      column[0] = side;
    }
    scales[k] = scale;
  }
}

}  // namespace weft::detail::dense::inline WEFT_ISA
