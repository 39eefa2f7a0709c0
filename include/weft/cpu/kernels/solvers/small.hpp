#pragma once

// Elimination, substitution and Cholesky's method, on a small matrix in each lane of the bundles
// `B`.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/kernels/solvers/bundle.hpp"
#include "weft/formula/pivots.hpp"
#include "weft/primitives/solvers.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Subtracts from the first row of `out` the product of the first `depth` elements of `row` and the
/// first few columns of `terms`.
template <bool Conjugates, std::size_t Columns, class B, class Coefficient>
WEFT_HOST_INLINE void subtract_dots(const StridedMatrix<B>& out,
                                    const StridedMatrix<Coefficient>& row, std::int64_t depth,
                                    const StridedMatrix<B>& terms) {
  std::array<B, Columns> sums;
  WEFT_UNROLL
  for (unsigned col = 0; col < Columns; ++col) sums[col] = out(0, col);
  for (std::int64_t k = 0; k < depth; ++k) {
    const B factor = negated<Conjugates>(splat<B>(row(0, k)));
    WEFT_UNROLL
    for (unsigned col = 0; col < Columns; ++col) add_product(sums[col], factor, terms(k, col));
  }
  WEFT_UNROLL
  for (unsigned col = 0; col < Columns; ++col) out(0, col) = sums[col];
}

/// Subtracts from row `k` of `x` each row above it times an element of the first row of `factors`,
/// which holds bundles, or numbers for all lanes. This is the inner loop of every method here.
template <bool Conjugates = false, class B, class Coefficient>
WEFT_HOST_INLINE void subtract_rows_above(const StridedMatrix<B> x, std::int64_t k,
                                          const StridedMatrix<Coefficient> factors) {
  constexpr std::int64_t step = ComplexElement<NumberOf<B>> ? 2 : 4;
  if (k <= 0) return;
  const StridedMatrix<B> out = x.rows_from(k);
  std::int64_t col = 0;
  for (; col + step <= x.cols; col += step)
    subtract_dots<Conjugates, step>(out.cols_from(col), factors, k, x.cols_from(col));
  if (step > 2 && col + 2 <= x.cols) {
    subtract_dots<Conjugates, 2>(out.cols_from(col), factors, k, x.cols_from(col));
    col += 2;
  }
  if (col < x.cols) subtract_dots<Conjugates, 1>(out.cols_from(col), factors, k, x.cols_from(col));
}

/// What the elements below a pivot are divided by; below a zero there are only zeros. Multiplying
/// by a reciprocal would be quicker, but would not cancel a repeated row exactly.
template <class B>
WEFT_HOST_INLINE B divisor_for(const B& pivot) {
  return choose(pivot_size(pivot) == RealsOf<B>(0), splat<B>(1.0F), pivot);
}

/// Swaps the best pivot for column `k` into row `k` of each lane, and returns the lanes where
/// another row had it. NaN is the best, so that it reaches the result and is not taken for a column
/// of zeros.
template <class B>
WEFT_HOST_INLINE auto swap_in_pivots(const StridedMatrix<B> a, std::int64_t k) {
  using Reals = RealsOf<B>;
  using Real = ValueOf<Reals>;
  Reals best = pivot_size(a(k, k));
  Reals distances = Real{};
  Reals distance = Real{};
  for (std::int64_t row = k + 1; row < a.rows; ++row) {
    const Reals size = pivot_size(a(row, k));
    const auto is_better = (!(size <= best)) & (best == best);
    distance = distance + Real{1};
    best = choose(is_better, size, best);
    distances = choose(is_better, distance, distances);
  }
  const auto has_moved = distances > Real{};
  if (!any_lane(has_moved)) return has_moved;
  B* const upper = a.at(k, 0);
  // Among few rows, it is quicker to offer each to all lanes than to visit each lane.
  if (lanes_in < B >> 1 && a.rows - k <= lanes_in<B> / 2 + 2) {
    for (std::int64_t row = k + 1; row < a.rows; ++row) {
      const auto is_chosen = distances == static_cast<Real>(row - k);
      B* const lower = a.at(row, 0);
      for (std::int64_t col = 0; col < a.cols; step_scalar(col)) {
        const B old = upper[col];
        upper[col] = choose(is_chosen, lower[col], old);
        lower[col] = choose(is_chosen, old, lower[col]);
      }
    }
    return has_moved;
  }
  for (int lane = 0; lane < lanes_in<B>; ++lane) {
    B* const lower = a.at(k + static_cast<std::int64_t>(lane_of(distances, lane)), 0);
    for (std::int64_t col = 0; col < a.cols; step_scalar(col)) {
      const auto old = lane_of(upper[col], lane);
      set_lane(upper[col], lane, lane_of(lower[col], lane));
      set_lane(lower[col], lane, old);
    }
  }
  return has_moved;
}

/// Crout's LU, which leaves an upper triangle in the first columns and carries the others along.
/// Rows are dense. Returns -1 where an odd number of rows were swapped, and 1 elsewhere.
template <class B>
WEFT_NOINLINE RealsOf<B> eliminate(const StridedMatrix<B>& system) {
  const auto a = system.with_dense_rows();
  RealsOf<B> signs(1);
  for (std::int64_t k = 0; k < a.rows; ++k) {
    subtract_rows_above(a.rows_from(k).transposed(), k, a.cols_from(k).transposed());
    signs = choose(swap_in_pivots(a, k), Negate{}(signs), signs);
    const B divisor = divisor_for(a(k, k));
    for (std::int64_t row = k + 1; row < a.rows; ++row) a(row, k) = quotient(a(row, k), divisor);
    subtract_rows_above(a.cols_from(k + 1), k, a.rows_from(k));
  }
  return signs;
}

/// Whether a pivot is outside the moderate range, as zero and NaN are.
template <class B>
WEFT_HOST_INLINE auto is_extreme_pivot(const B& pivot) {
  using Range = ModerateRange<ValueOf<RealsOf<B>>>;
  const RealsOf<B> size = pivot_size(pivot);
  return !((size >= Range::least) & (size <= Range::most));
}

/// Whether an elimination may have left the range, by the pivots on its diagonal. An overflow in
/// the right sides reaches the first row of the solution `x`. Both hold bundles, or plain numbers.
template <class B, class Stored>
WEFT_HOST_INLINE bool may_have_left_range(const StridedMatrix<Stored> a,
                                          const StridedMatrix<Stored> x) {
  auto is_doubtful = is_extreme_pivot(splat<B>(a(0, 0)));
  for (std::int64_t k = 1; k < a.rows; ++k)
    is_doubtful = is_doubtful | is_extreme_pivot(splat<B>(a(k, k)));
  for (std::int64_t col = 0; col < x.cols; step_scalar(col))
    is_doubtful =
        is_doubtful | !(pivot_size(splat<B>(x(0, col))) < infinity_of<ValueOf<RealsOf<B>>>);
  return any_lane(is_doubtful);
}

/// The first lane with a zero on its diagonal, or else the number of lanes.
template <class B, class Stored>
WEFT_HOST_INLINE int first_singular_lane(const StridedMatrix<Stored> a) {
  const auto is_zero = [&](std::int64_t k) {
    return pivot_size(splat<B>(a(k, k))) == RealsOf<B>(0);
  };
  auto has_zero = is_zero(0);
  for (std::int64_t k = 1; k < a.rows; ++k) has_zero = has_zero | is_zero(k);
  return first_lane<B>(has_zero);
}

/// Replaces right sides, whose rows are dense, with the solution for a triangle of `a`.
template <class B, class Coefficient>
WEFT_NOINLINE void substitute(const StridedMatrix<Coefficient>& a, const StridedMatrix<B>& sides,
                              Triangle triangle) {
  const auto lower = triangle.is_lower ? a : a.reversed();
  const auto x = (triangle.is_lower ? sides : sides.upside_down()).with_dense_rows();
  for (std::int64_t row = 0; row < x.rows; ++row) {
    subtract_rows_above(x, row, lower.rows_from(row));
    if (triangle.has_unit_diagonal) continue;
    const B pivot = splat<B>(lower(row, row));
    if constexpr (ComplexElement<NumberOf<B>>) {
      // A complex quotient is slow enough to be worth a reciprocal's extra rounding.
      if (x.cols > 1) {
        const B scale = quotient(splat<B>(1.0F), pivot);
        const auto divides = is_extreme_pivot(pivot);
        const bool any_divides = any_lane(divides);
        for (std::int64_t col = 0; col < x.cols; step_scalar(col)) {
          const B product = x(row, col) * scale;
          x(row, col) =
              any_divides ? choose(divides, quotient(x(row, col), pivot), product) : product;
        }
        continue;
      }
    }
    for (std::int64_t col = 0; col < x.cols; step_scalar(col))
      x(row, col) = quotient(x(row, col), pivot);
  }
}

/// Replaces a lower triangle with its Cholesky factor, and the rest with zeros. Rows are dense.
/// Returns the first lane that is not positive definite, or else the number of lanes.
template <class B>
WEFT_NOINLINE int cholesky_in_place(const StridedMatrix<B>& matrix) {
  using Reals = RealsOf<B>;
  const auto a = matrix.with_dense_rows();
  int first_bad = lanes_in<B>;
  for (std::int64_t k = 0; k < a.rows; ++k) {
    subtract_rows_above<true>(a.rows_from(k).transposed(), k, a.rows_from(k));
    Reals square;
    if constexpr (ComplexElement<NumberOf<B>>) {
      square = a(k, k).re;
    } else {
      square = a(k, k);
    }
    const auto is_positive = square > Reals(0);
    first_bad = std::min(first_bad, first_lane<B>(!is_positive));
    const Reals root = Sqrt{}(choose(is_positive, square, Reals(1)));
    const Reals scale = Reals(1) / root;
    a(k, k) = splat<B>(1.0F) * root;
    for (std::int64_t row = k + 1; row < a.rows; ++row) {
      a(row, k) = a(row, k) * scale;
      a(k, row) = splat<B>(0.0F);
    }
  }
  return first_bad;
}

}  // namespace weft::detail::dense::inline WEFT_ISA
