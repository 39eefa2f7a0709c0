#pragma once

// Elimination, substitution and Cholesky's method, on a small matrix in each lane.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/kernels/solvers/bundle.hpp"
#include "weft/formula/pivots.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Takes the product of a `row` and some columns, which `terms` starts with, from the row `out`.
template <class T, bool Conjugates, std::size_t Columns, class Coefficient>
WEFT_HOST_INLINE void subtract_dots(const Matrix<Bundle<T>>& out, const Matrix<Coefficient>& row,
                                    const Matrix<Bundle<T>>& terms) {
  std::array<Bundle<T>, Columns> sums;
  WEFT_UNROLL
  for (unsigned col = 0; col < Columns; ++col) sums[col] = out(0, col);
  for (std::int64_t k = 0; k < row.cols; ++k) {
    const Bundle<T> factor = negated<Conjugates>(spread(row(0, k)));
    WEFT_UNROLL
    for (unsigned col = 0; col < Columns; ++col) add_product(sums[col], factor, terms(k, col));
  }
  WEFT_UNROLL
  for (unsigned col = 0; col < Columns; ++col) out(0, col) = sums[col];
}

/// Likewise for all the columns. It is the inner loop of every method here. `row` has bundles, or
/// numbers for all lanes.
template <class T, bool Conjugates = false, class Coefficient>
WEFT_HOST_INLINE void subtract_row_product(const Matrix<Bundle<T>> out,
                                           const Matrix<Coefficient> row,
                                           const Matrix<Bundle<T>> terms) {
  constexpr std::int64_t step = ComplexElement<T> ? 2 : 4;
  if (row.cols == 0) return;
  std::int64_t col = 0;
  for (; col + step <= out.cols; col += step)
    subtract_dots<T, Conjugates, step>(out.strip(col, col), row, terms.strip(col, col));
  for (; col < out.cols; ++col)
    subtract_dots<T, Conjugates, 1>(out.strip(col, col), row, terms.strip(col, col));
}

/// Takes from column `k`, at and below the diagonal, the product of what lies left of it and `row`.
template <class T, bool Conjugates = false>
WEFT_HOST_INLINE void update_column(const Matrix<Bundle<T>>& a, std::int64_t k,
                                    const Matrix<Bundle<T>>& row) {
  const auto columns = a.band(k, a.rows).transposed();
  subtract_row_product<T, Conjugates>(columns.band(k, k + 1), row.strip(0, k), columns);
}

/// The multiples of a pivot's row that cancel other rows. Below a zero there are only zeros.
template <class T>
class Multipliers {
 public:
  WEFT_HOST_INLINE explicit Multipliers(const Bundle<T>& pivot)
      : divisor_(choose(pivot_size(pivot) == RealOf<T>{}, spread(T{1}), pivot)) {}

  /// A reciprocal would be quicker, but would not cancel a repeated row exactly.
  WEFT_HOST_INLINE Bundle<T> operator()(const Bundle<T>& below) const { return below / divisor_; }

 private:
  Bundle<T> divisor_;
};

/// Brings up the best pivot for column `k` in each lane, and returns the lanes where it moved.
template <class T>
WEFT_HOST_INLINE auto bring_up_pivots(const Matrix<Bundle<T>> a, std::int64_t k) {
  using Real = RealOf<T>;
  Reals<T> best = pivot_size(a(k, k));
  Reals<T> distances = Real{};
  Reals<T> distance = Real{};
  for (std::int64_t row = k + 1; row < a.rows; ++row) {
    const Reals<T> size = pivot_size(a(row, k));
    const auto is_better = is_better_pivot(size, best);
    distance = distance + Real{1};
    best = choose(is_better, size, best);
    distances = choose(is_better, distance, distances);
  }
  const auto has_moved = distances > Real{};
  if (!any_lane(has_moved)) return has_moved;
  Bundle<T>* const upper = &a(k, 0);
  // Among few rows, it is quicker to offer each to all lanes than to visit each lane.
  if (a.rows - k <= bundle_lanes<T> / 2 + 2) {
    for (std::int64_t row = k + 1; row < a.rows; ++row) {
      const auto is_chosen = distances == static_cast<Real>(row - k);
      Bundle<T>* const lower = &a(row, 0);
      for (std::int64_t col = 0; col < a.cols; ++col) {
        const Bundle<T> old = upper[col];
        upper[col] = choose(is_chosen, lower[col], old);
        lower[col] = choose(is_chosen, old, lower[col]);
      }
    }
    return has_moved;
  }
  for (int lane = 0; lane < bundle_lanes<T>; ++lane) {
    Bundle<T>* const lower = &a(k + static_cast<std::int64_t>(lane_of<Real>(distances, lane)), 0);
    for (std::int64_t col = 0; col < a.cols; ++col) {
      const T old = lane_of<T>(upper[col], lane);
      set_lane(upper[col], lane, lane_of<T>(lower[col], lane));
      set_lane(lower[col], lane, old);
    }
  }
  return has_moved;
}

/// Crout's LU, which leaves an upper triangle in the first columns and carries the others along.
/// Rows are dense. Returns -1 where an odd number of rows were swapped, and 1 elsewhere.
template <class T>
Reals<T> eliminate(const Matrix<Bundle<T>> system) {
  const auto a = system.with_dense_rows();
  Reals<T> signs = RealOf<T>{1};
  for (std::int64_t k = 0; k < a.rows; ++k) {
    update_column<T>(a, k, a.transposed().band(k, k + 1));
    signs = choose(bring_up_pivots<T>(a, k), Negate{}(signs), signs);
    const Multipliers<T> multiplier_of(a(k, k));
    for (std::int64_t row = k + 1; row < a.rows; ++row) a(row, k) = multiplier_of(a(row, k));
    const auto right = a.strip(k + 1, a.cols);
    subtract_row_product<T>(right.band(k, k + 1), a.band(k, k + 1).strip(0, k), right);
  }
  return signs;
}

/// Zero and NaN count too.
template <class T>
WEFT_HOST_INLINE auto is_extreme_pivot(const Bundle<T>& pivot) {
  using Range = ModerateRange<RealOf<T>>;
  const Reals<T> size = pivot_size(pivot);
  return !((size >= Range::least) & (size <= Range::most));
}

/// Whether an elimination may have left the range, by the pivots on its diagonal. An overflow in
/// the right sides reaches the first row of the solution `x`.
template <class T>
bool may_have_left_range(const Matrix<Bundle<T>> a, const Matrix<Bundle<T>> x) {
  auto is_doubtful = is_extreme_pivot<T>(a(0, 0));
  for (std::int64_t k = 1; k < a.rows; ++k)
    is_doubtful = is_doubtful | is_extreme_pivot<T>(a(k, k));
  for (std::int64_t col = 0; col < x.cols; ++col)
    is_doubtful = is_doubtful | !(pivot_size(x(0, col)) < infinity_of<RealOf<T>>);
  return any_lane(is_doubtful);
}

/// The first lane with a zero on its diagonal.
template <class T>
int first_singular_lane(const Matrix<Bundle<T>> a) {
  auto has_zero = pivot_size(a(0, 0)) == RealOf<T>{};
  for (std::int64_t k = 1; k < a.rows; ++k)
    has_zero = has_zero | (pivot_size(a(k, k)) == RealOf<T>{});
  return first_lane<T>(has_zero);
}

/// Replaces right sides, whose rows are dense, with the solution for a lower triangle.
template <class T, class Coefficient>
void substitute(const Matrix<Coefficient> lower, const Matrix<Bundle<T>> sides,
                bool has_unit_diagonal) {
  const auto x = sides.with_dense_rows();
  for (std::int64_t row = 0; row < x.rows; ++row) {
    subtract_row_product<T>(x.band(row, row + 1), lower.band(row, row + 1).strip(0, row), x);
    if (has_unit_diagonal) continue;
    const Bundle<T> pivot = spread(lower(row, row));
    // A complex quotient is slow enough to be worth a reciprocal's extra rounding.
    if (ComplexElement<T> && x.cols > 1) {
      const Bundle<T> scale = spread(T{1}) / pivot;
      const auto divides = is_extreme_pivot<T>(pivot);
      const bool any_divides = any_lane(divides);
      for (std::int64_t col = 0; col < x.cols; ++col) {
        const Bundle<T> product = x(row, col) * scale;
        x(row, col) = any_divides ? choose(divides, x(row, col) / pivot, product) : product;
      }
    } else {
      for (std::int64_t col = 0; col < x.cols; ++col) x(row, col) = x(row, col) / pivot;
    }
  }
}

/// Replaces a lower triangle with its Cholesky factor, and the rest with zeros. Returns the first
/// lane that is not positive definite.
template <class T>
int cholesky_in_place(const Matrix<Bundle<T>> a) {
  using Real = RealOf<T>;
  int first_bad = bundle_lanes<T>;
  for (std::int64_t k = 0; k < a.rows; ++k) {
    update_column<T, true>(a, k, a.band(k, k + 1));
    Reals<T> square;
    if constexpr (ComplexElement<T>) {
      square = a(k, k).re;
    } else {
      square = a(k, k);
    }
    const auto is_positive = square > Real{};
    first_bad = std::min(first_bad, first_lane<T>(!is_positive));
    const Reals<T> root = Sqrt{}(choose(is_positive, square, Reals<T>(1)));
    const Reals<T> scale = Real{1} / root;
    a(k, k) = spread(T{1}) * root;
    for (std::int64_t row = k + 1; row < a.rows; ++row) {
      a(row, k) = a(row, k) * scale;
      a(k, row) = spread(T{});
    }
  }
  return first_bad;
}

}  // namespace weft::detail::dense::inline WEFT_ISA
