#pragma once

// The direct methods on one large matrix. Each halves it until the pieces fit bundles, so nearly
// all the work is in `matmul`.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/solvers/small.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// About half of a size, in whole leaves.
inline std::int64_t first_half(std::int64_t size) {
  return ceil_div(size, 2 * tuning::solver_leaf_rows) * tuning::solver_leaf_rows;
}

/// `substitute` for a few rows, with neighbouring columns of `x` in the lanes.
template <class T>
WEFT_NOINLINE void substitute_leaf(const ConstMatrix<T>& a, const StridedMatrix<T>& x,
                                   Triangle triangle) {
  constexpr std::int64_t lanes = bundle_lanes<T>;
  constexpr std::int64_t width = tuning::substituted_bundles * lanes;
  const auto solve_strips = [&](std::int64_t first, std::int64_t last) {
    const Scratch<Bundle<T>> memory(x.rows, tuning::substituted_bundles,
                                    runtime().allocate_scratch);
    for (std::int64_t at = first * width; at < last * width; at += width) {
      const StridedMatrix<T> strip = x.cols_from(at, width);
      const StridedMatrix<Bundle<T>> bundles = memory.cols_from(0, ceil_div(strip.cols, lanes));
      const auto for_each_run = [&](auto visit) {
        for (std::int64_t row = 0; row < strip.rows; ++row) {
          for (std::int64_t col = 0; col < strip.cols; col += lanes)
            visit(strip.at(row, col), bundles(row, col / lanes), std::min(lanes, strip.cols - col));
        }
      };
      for_each_run([](T* run, Bundle<T>& to, std::int64_t count) { load_run(to, run, 1, count); });
      substitute(a, bundles, triangle);
      for_each_run(
          [](T* run, Bundle<T>& from, std::int64_t count) { store_run(run, from, count); });
    }
  };
  parallel_for(ceil_div(x.cols, width), work_of(x.rows * x.cols, 4 * size_of<T>), solve_strips);
}

/// Replaces `x`, whose rows are dense, with the solution for a triangle of `a`.
template <class T>
WEFT_NOINLINE void substitute_blocks(const ConstMatrix<T>& a, const StridedMatrix<T>& x,
                                     Triangle triangle) {
  if (a.rows <= tuning::solver_leaf_rows) return substitute_leaf(a, x, triangle);
  const std::int64_t half = first_half(a.rows);
  // Each part of the rows is its first and its count.
  std::pair<std::int64_t, std::int64_t> early{0, half};
  std::pair<std::int64_t, std::int64_t> late{half, a.rows - half};
  if (!triangle.is_lower) std::swap(early, late);
  const StridedMatrix<T> known = x.rows_from(early.first, early.second);
  const StridedMatrix<T> rest = x.rows_from(late.first, late.second);
  substitute_blocks(a.diagonal_block(early.first, early.second), known, triangle);
  subtract_product(rest, a.rows_from(late.first, late.second).cols_from(early.first, early.second),
                   known);
  substitute_blocks(a.diagonal_block(late.first, late.second), rest, triangle);
}

/// LU with partial pivoting of a copy of a matrix. The rows of the right `sides`, which are dense,
/// are swapped along with the matrix's.
template <class T>
class BlockedLu {
  static constexpr std::int64_t lanes = bundle_lanes<T>;
  static constexpr std::int64_t line = platform::cache_line / sizeof(T);

 public:
  WEFT_NOINLINE BlockedLu(const ConstMatrix<T>& a, const StridedMatrix<T>& sides)
      : memory_(a.rows, (ceil_div(a.cols, line) | 1) * line),
        a_(memory_.cols_from(0, a.cols)),
        sides_(sides),
        panel_(tuning::solver_leaf_rows, ceil_div(a.rows, lanes) | 1) {
    copy(a_, a);
    factorise(0, a.cols);
  }

  /// L below the diagonal, and U on and above it.
  [[nodiscard]] StridedMatrix<T> factors() const { return a_; }
  [[nodiscard]] bool has_odd_swaps() const { return has_odd_swaps_; }

 private:
  /// Factorises `count` columns from the `first`.
  WEFT_NOINLINE void factorise(std::int64_t first, std::int64_t count) {
    if (count <= tuning::solver_leaf_rows) return factorise_panel(first, count);
    const std::int64_t half = first_half(count);
    const StridedMatrix<T> part = a_.rows_from(first).cols_from(first, count);
    const StridedMatrix<T> upper = part.rows_from(0, half).cols_from(half);
    const StridedMatrix<T> below = part.rows_from(half);
    factorise(first, half);
    substitute_blocks(part.diagonal_block(0, half), upper,
                      {.is_lower = true, .has_unit_diagonal = true});
    subtract_product(below.cols_from(half), below.cols_from(0, half), upper);
    factorise(first + half, count - half);
  }

  /// The lanes of the panel are neighbouring rows. A row leaves it when it has given its pivot.
  WEFT_NOINLINE void factorise_panel(std::int64_t first, std::int64_t width) {
    const StridedMatrix<T> part = a_.rows_from(first).cols_from(first, width);
    const std::int64_t bundles = ceil_div(part.rows, lanes);
    for (std::int64_t i = 0; i < bundles; ++i) {
      const std::int64_t count = std::min(lanes, part.rows - i * lanes);
      for (std::int64_t col = 0; col < part.cols; ++col)
        load_run<T>(panel_(col, i), &part(i * lanes, col), part.row_stride, count);
    }
    for (std::int64_t k = 0; k < part.cols; ++k) {
      const std::int64_t best = best_pivot(k, part.rows);
      if (best != k) swap_rows(first + k, first + best);
      for (std::int64_t col = 0; col < part.cols; ++col) {
        part(k, col) = in_panel(best, col);
        set_lane(panel_(col, best / lanes), best % lanes, in_panel(k, col));
        set_lane(panel_(col, k / lanes), k % lanes, T{});
      }
      cancel_column(k, part.rows_from(k), bundles);
    }
    for (std::int64_t row = part.cols; row < part.rows; ++row) {
      const Bundle<T>* const from = &panel_(0, row / lanes);
      const std::int64_t pitch = panel_.row_stride;
      T* const to = &part(row, 0);
      for (std::int64_t col = 0; col < part.cols; ++col)
        to[col] = lane_of(from[col * pitch], row % lanes);
    }
  }

  void cancel_column(std::int64_t k, const StridedMatrix<T> pivot_row, std::int64_t bundles) {
    Bundle<T>* const factors = &panel_(k, 0);
    const Bundle<T> divisor = divisor_for(splat<Bundle<T>>(pivot_row(0, k)));
    for (std::int64_t i = k / lanes; i < bundles; ++i) factors[i] = quotient(factors[i], divisor);
    for (std::int64_t col = k + 1; col < pivot_row.cols; ++col) {
      const auto scale = splat<Bundle<T>>(-pivot_row(0, col));
      Bundle<T>* const column = &panel_(col, 0);
      for (std::int64_t i = k / lanes; i < bundles; ++i) add_product(column[i], scale, factors[i]);
    }
  }

  [[nodiscard]] std::int64_t best_pivot(std::int64_t k, std::int64_t rows) const {
    // As integers, magnitudes keep their order, and NaN is the largest.
    const auto size_at = [&](std::int64_t row) {
      const T value = in_panel(row, k);
      if constexpr (ComplexElement<T>) {
        return magnitude_bits(std::abs(value.real()) + std::abs(value.imag()));
      } else {
        return magnitude_bits(value);
      }
    };
    std::int64_t best = k;
    auto largest = size_at(k);
    for (std::int64_t row = k + 1; row < rows; ++row) {
      if (const auto size = size_at(row); size > largest) {
        largest = size;
        best = row;
      }
    }
    return best;
  }

  [[nodiscard]] WEFT_HOST_INLINE T in_panel(std::int64_t row, std::int64_t col) const {
    const auto place = static_cast<std::uint64_t>(row);
    return lane_of(panel_.data[col * panel_.row_stride + static_cast<std::int64_t>(place / lanes)],
                   static_cast<std::int64_t>(place % lanes));
  }

  void swap_rows(std::int64_t upper, std::int64_t lower) {
    has_odd_swaps_ = !has_odd_swaps_;
    for (const StridedMatrix<T> matrix : {a_, sides_}) {
      T* const x = matrix.at(upper, 0);
      T* const y = matrix.at(lower, 0);
      along_line<T>(matrix.cols, [=](auto at) {
        const auto old = at(x);
        at.store(x, at(y));
        at.store(y, old);
      });
    }
  }

  /// Rows lie an odd number of cache lines apart, so that a whole column fits the cache.
  Scratch<T> memory_;
  StridedMatrix<T> a_;
  StridedMatrix<T> sides_;
  /// The transpose of the columns that are being factorised.
  Scratch<Bundle<T>> panel_;
  bool has_odd_swaps_ = false;
};

template <class T>
WEFT_NOINLINE bool cholesky_leaf(const StridedMatrix<T>& a) {
  const Scratch<SingleBundle<T>> bundles(a.rows, a.rows);
  tabulate(bundles, [&](auto row, auto col) { return splat<SingleBundle<T>>(a(row, col)); });
  const bool is_definite = cholesky_in_place(bundles) > 0;
  tabulate(a, [&](auto row, auto col) { return lane_of(bundles(row, col), 0); });
  return is_definite;
}

/// Replaces a lower triangle with its Cholesky factor and the rest with zeros, or returns false.
/// Rows are dense.
template <class T>
WEFT_NOINLINE bool blocked_cholesky(const StridedMatrix<T>& a) {
  if (a.rows <= tuning::solver_leaf_rows) return cholesky_leaf(a);
  const std::int64_t half = first_half(a.rows);
  if (!blocked_cholesky(a.diagonal_block(0, half))) return false;
  // The block below is solved for in the unused one above, where its columns are rows.
  const StridedMatrix<T> below = a.rows_from(half).cols_from(0, half);
  const StridedMatrix<T> above = a.rows_from(0, half).cols_from(half);
  copy_adjoint(above, below);
  substitute_blocks(a.diagonal_block(0, half), above, {.is_lower = true});
  copy_adjoint(below, above);
  // `matmul` does half the work for a matrix times its own transpose.
  subtract_product(a.diagonal_block(half), below, ComplexElement<T> ? above : below.transposed());
  for (std::int64_t row = 0; row < half; ++row) std::fill_n(above.at(row, 0), above.cols, T{});
  return blocked_cholesky(a.diagonal_block(half));
}

}  // namespace weft::detail::dense::inline WEFT_ISA
