#pragma once

// LU, substitution and Cholesky's method on a GPU, in place. Small matrices go together, and large
// ones in turn. `statuses` has LAPACK's `info` for each matrix.

#include <cstdint>

#include "weft/cuda/solvers/columns.hpp"

namespace weft::detail::gpu {

/// LU with partial pivoting. `swaps` gets a row's number, from 1, for each row of each matrix.
template <class T>
void eliminate(const SolverSession& on, const Columns<T>& a, int* swaps, int* statuses) {
  using R = Routines<T>;
  const int n = a.rows;
  if (a.suits_batch(tuning::most_batched_rows)) {
    const auto matrices = pointers_to(on.queue(), a);
    return in_pieces(a.count, [&](std::int64_t i, int count) {
      require_blas(R::getrf_batched(on.blas(), n, matrices.data() + i, n, swaps + i * n,
                                    statuses + i, count));
    });
  }
  const auto solver = on.solver();
  const Workspace<T> workspace(on.queue(), a, [&](int* length) {
    return R::getrf_buffer_size(solver, n, n, a[0], n, length);
  });
  for (std::int64_t i = 0; i < a.count; ++i)
    require_solver(R::getrf(solver, n, n, a[i], n, workspace.data(), swaps + i * n, statuses + i));
}

template <class T>
bool suit_batch(const Columns<T>& a, const Columns<T>& x) {
  return a.suits_batch(tuning::most_batched_rows) && x.cols <= tuning::most_batched_matrices;
}

/// Solves with what `eliminate` left.
template <class T>
void substitute(const SolverSession& on, const Columns<T>& a, const int* swaps,
                const Columns<T>& x) {
  using R = Routines<T>;
  const int n = a.rows;
  if (suit_batch(a, x)) {
    const auto matrices = pointers_to(on.queue(), a);
    const auto sides = pointers_to(on.queue(), x);
    return in_pieces(a.count, [&](std::int64_t i, int count) {
      int bad_argument = 0;
      require_blas(R::getrs_batched(on.blas(), CUBLAS_OP_N, n, x.cols, matrices.data() + i, n,
                                    swaps + i * n, sides.data() + i, n, &bad_argument, count));
    });
  }
  const auto solver = on.solver();
  const Temporary<int> bad_argument(on.queue(), 1);
  for (std::int64_t i = 0; i < a.count; ++i) {
    require_solver(R::getrs(solver, CUBLAS_OP_N, n, x.cols, a[i], n, swaps + i * n, x[i], n,
                            bad_argument.data()));
  }
}

template <class T>
void substitute_triangle(const SolverSession& on, const Columns<T>& a, const Columns<T>& x,
                         bool is_lower, bool has_unit_diagonal) {
  using R = Routines<T>;
  const int n = a.rows;
  const auto blas = on.blas();
  const auto triangle = is_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const auto diagonal = has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  typename R::Native one{};
  if constexpr (ComplexElement<T>) {
    one.x = 1;
  } else {
    one = 1;
  }
  if (suit_batch(a, x)) {
    const auto matrices = pointers_to(on.queue(), a);
    const auto sides = pointers_to(on.queue(), x);
    return in_pieces(a.count, [&](std::int64_t i, int count) {
      require_blas(R::trsm_batched(blas, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, diagonal, n,
                                   x.cols, &one, matrices.data() + i, n, sides.data() + i, n,
                                   count));
    });
  }
  for (std::int64_t i = 0; i < a.count; ++i) {
    require_blas(R::trsm(blas, CUBLAS_SIDE_LEFT, triangle, CUBLAS_OP_N, diagonal, n, x.cols, &one,
                         a[i], n, x[i], n));
  }
}

/// The Cholesky factors of the lower triangles. The upper ones are left with any values.
template <class T>
void batched_cholesky(const SolverSession& on, const Columns<T>& a, int* statuses) {
  using R = Routines<T>;
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  const int n = a.rows;
  const auto solver = on.solver();
  if (a.suits_batch(tuning::most_batched_rows)) {
    const auto matrices = pointers_to(on.queue(), a);
    return in_pieces(a.count, [&](std::int64_t i, int count) {
      require_solver(
          R::potrf_batched(solver, lower, n, matrices.data() + i, n, statuses + i, count));
    });
  }
  const Workspace<T> workspace(on.queue(), a, [&](int* length) {
    return R::potrf_buffer_size(solver, lower, n, a[0], n, length);
  });
  for (std::int64_t i = 0; i < a.count; ++i)
    require_solver(
        R::potrf(solver, lower, n, a[i], n, workspace.data(), workspace.length(), statuses + i));
}

}  // namespace weft::detail::gpu
