#pragma once

// The direct methods on one large matrix. Each halves it until the pieces fit bundles, so nearly
// all the work is in `matmul`. Eigen's own would run on one thread, and never in the library.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/solvers/small.hpp"
#include "weft/cpu/kernels/solvers/tuning.hpp"
#include "weft/linalg/solvers/results.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// About half, in whole leaves.
inline std::int64_t first_half(std::int64_t size) {
  return ceil_div(size, 2 * tuning::solver_leaf_rows) * tuning::solver_leaf_rows;
}

template <class T>
void subtract_product(const Matrix<T>& from, const ConstMatrix<T>& a, const ConstMatrix<T>& b) {
  make_view(from.data, from.layout(), Cpu{}) -= matmul(a.tensor(), b.tensor());
}

template <class T>
void copy_adjoint(const Matrix<T>& to, const ConstMatrix<T>& from) {
  const Tensor<T> mirrored = adjoint(from.tensor());
  Cpu::copy(Operand<T>{to.data, to.layout()}, Access::input(mirrored));
}

/// Here the lanes are neighbouring columns of `x`.
template <class T>
void substitute_leaf(const ConstMatrix<T>& lower, const Matrix<T>& x, bool has_unit_diagonal) {
  constexpr std::int64_t lanes = bundle_lanes<T>;
  constexpr std::int64_t width = tuning::substituted_bundles * lanes;
  const auto solve_strips = [&](std::int64_t first, std::int64_t last) {
    const Scratch<Bundle<T>> room(x.rows, tuning::substituted_bundles, runtime().allocate_scratch);
    for (std::int64_t at = first * width; at < last * width; at += width) {
      const Matrix<T> strip = x.strip(at, std::min(at + width, x.cols));
      const Matrix<Bundle<T>> bundles = room.strip(0, ceil_div(strip.cols, lanes));
      const auto for_each_run = [&](auto visit) {
        for (std::int64_t row = 0; row < strip.rows; ++row) {
          for (std::int64_t col = 0; col < strip.cols; col += lanes)
            visit(&strip(row, col), bundles(row, col / lanes), std::min(lanes, strip.cols - col));
        }
      };
      for_each_run([](T* run, Bundle<T>& to, std::int64_t count) { load_run(to, run, 1, count); });
      substitute<T>(lower, bundles, has_unit_diagonal);
      for_each_run(
          [](T* run, Bundle<T>& from, std::int64_t count) { store_run(run, from, count); });
    }
  };
  parallel_for(ceil_div(x.cols, width), work_of(x.rows * x.cols, 4 * size_of<T>), solve_strips);
}

/// Replaces `x`, whose rows are dense, with the solution for a triangle of `a`.
template <class T>
void substitute_blocks(const ConstMatrix<T>& a, const Matrix<T>& x,
                       linalg::TriangularOptions options) {
  const std::int64_t n = a.rows;
  if (n <= tuning::solver_leaf_rows) {
    return substitute_leaf(options.lower ? a : a.turned(), options.lower ? x : x.upside_down(),
                           options.unit_diagonal);
  }
  const std::int64_t half = first_half(n);
  std::pair<std::int64_t, std::int64_t> early{0, half};
  std::pair<std::int64_t, std::int64_t> late{half, n};
  if (!options.lower) std::swap(early, late);
  const Matrix<T> known = x.band(early.first, early.second);
  const Matrix<T> rest = x.band(late.first, late.second);
  substitute_blocks(a.square(early.first, early.second), known, options);
  subtract_product(rest, a.band(late.first, late.second).strip(early.first, early.second), known);
  substitute_blocks(a.square(late.first, late.second), rest, options);
}

template <class T>
bool has_zero_on_diagonal(const Matrix<T>& a) {
  for (std::int64_t k = 0; k < a.rows; ++k) {
    const bool is_number = !is_nan(std::real(a(k, k))) && !is_nan(std::imag(a(k, k)));
    if (is_number && a(k, k) == T{}) return true;
  }
  return false;
}

/// `may_have_left_range` for one matrix.
template <class T>
bool may_have_left_range(const Matrix<T>& a, const Matrix<T>& x) {
  for (std::int64_t k = 0; k < a.rows; ++k) {
    if (any_lane(is_extreme_pivot<T>(spread(a(k, k))))) return true;
  }
  return !std::all_of(x.data, x.data + x.cols, [](const T& value) {
    return is_finite(std::real(value)) && is_finite(std::imag(value));
  });
}

/// LU with partial pivoting, in place. It swaps the rows of the right sides along with the
/// matrix's. Both have dense rows.
template <class T>
class Elimination {
  static constexpr std::int64_t lanes = bundle_lanes<T>;

 public:
  Elimination(const Matrix<T>& a, const Matrix<T>& sides)
      : a_(a), sides_(sides), panel_(tuning::solver_leaf_rows, ceil_div(a.rows, lanes) | 1) {
    factorise(0, a.cols);
  }

  [[nodiscard]] bool has_odd_swaps() const { return has_odd_swaps_; }

 private:
  void factorise(std::int64_t first, std::int64_t last) {
    if (last - first <= tuning::solver_leaf_rows) return factorise_panel(first, last);
    const std::int64_t middle = first + first_half(last - first);
    const Matrix<T> upper = a_.band(first, middle).strip(middle, last);
    const Matrix<T> below = a_.band(middle, a_.rows);
    factorise(first, middle);
    substitute_blocks(a_.square(first, middle), upper, {.lower = true, .unit_diagonal = true});
    subtract_product(below.strip(middle, last), below.strip(first, middle), upper);
    factorise(middle, last);
  }

  /// Here the lanes are neighbouring rows. A row leaves the panel when it has given its pivot.
  void factorise_panel(std::int64_t first, std::int64_t last) {
    const Matrix<T> part = a_.band(first, a_.rows).strip(first, last);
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
      cancel_column(k, part.band(k, k + 1), bundles);
    }
    for (std::int64_t row = part.cols; row < part.rows; ++row) {
      const Bundle<T>* const from = &panel_(0, row / lanes);
      const std::int64_t pitch = panel_.row_stride;
      T* const to = &part(row, 0);
      for (std::int64_t col = 0; col < part.cols; ++col)
        to[col] = lane_of<T>(from[col * pitch], row % lanes);
    }
  }

  void cancel_column(std::int64_t k, const Matrix<T> pivot_row, std::int64_t bundles) {
    Bundle<T>* const factors = &panel_(k, 0);
    const Multipliers<T> multiplier_of(spread(pivot_row(0, k)));
    for (std::int64_t i = k / lanes; i < bundles; ++i) factors[i] = multiplier_of(factors[i]);
    for (std::int64_t col = k + 1; col < pivot_row.cols; ++col) {
      const Bundle<T> scale = spread(-pivot_row(0, col));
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
    return lane_of<T>(
        panel_.data[col * panel_.row_stride + static_cast<std::int64_t>(place / lanes)],
        static_cast<std::int64_t>(place % lanes));
  }

  void swap_rows(std::int64_t upper, std::int64_t lower) {
    constexpr std::int64_t step = sizeof(Reals<T>) / sizeof(T);
    has_odd_swaps_ = !has_odd_swaps_;
    for (const Matrix<T> matrix : {a_, sides_}) {
      T* const x = matrix.band(upper, upper).data;
      T* const y = matrix.band(lower, lower).data;
      std::int64_t col = 0;
      for (; col + step <= matrix.cols; col += step) {
        const auto old = Reals<T>::load(x + col);
        Reals<T>::load(y + col).store(x + col);
        old.store(y + col);
      }
      std::swap_ranges(x + col, x + matrix.cols, y + col);
    }
  }

  Matrix<T> a_;
  Matrix<T> sides_;
  /// A row for each column.
  Scratch<Bundle<T>> panel_;
  bool has_odd_swaps_ = false;
};

/// Replaces a lower triangle with its Cholesky factor and the rest with zeros, or returns false.
/// Rows are dense.
template <class T>
bool blocked_cholesky(const Matrix<T>& a) {
  const std::int64_t n = a.rows;
  if (n <= tuning::solver_leaf_rows) {
    const Scratch<Bundle<T>> bundles(n, n);
    Group<T>{0, 1}.load(bundles, Matrices<T>(a.tensor()));
    const bool is_definite = cholesky_in_place<T>(bundles) > 0;
    tabulate(a, [&](auto row, auto col) { return lane_of<T>(bundles(row, col), 0); });
    return is_definite;
  }
  const std::int64_t half = first_half(n);
  if (!blocked_cholesky(a.square(0, half))) return false;
  // The block below is solved for in the unused one above, where its columns are rows.
  const Matrix<T> below = a.band(half, n).strip(0, half);
  const Matrix<T> above = a.band(0, half).strip(half, n);
  copy_adjoint(above, below);
  substitute_blocks(a.square(0, half), above, {.lower = true});
  copy_adjoint(below, above);
  // `matmul` does half the work for a matrix times its own transpose.
  subtract_product(a.square(half, n), below, ComplexElement<T> ? above : below.transposed());
  for (std::int64_t row = 0; row < half; ++row) std::fill_n(&above(row, 0), above.cols, T{});
  return blocked_cholesky(a.square(half, n));
}

}  // namespace weft::detail::dense::inline WEFT_ISA
