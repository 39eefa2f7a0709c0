#pragma once

// The kernels of the direct methods: LU, substitution and Cholesky's.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/solver_jobs.hpp"
#include "weft/cpu/kernels/solvers/blocked.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Calls `bundled(group, bundles)` for each group if the matrices suit bundles, and otherwise
/// `blocked(number)` for each matrix. The choice never depends on the threads.
template <class T, class Bundled, class Blocked>
WEFT_HOST_INLINE void run_direct(const BatchSize& batch, const Bundled& bundled,
                                 const Blocked& blocked) {
  constexpr std::int64_t lanes = bundle_lanes<T>;
  const bool fills_lanes = batch.count > 1 && 2 * batch.count >= lanes;
  if (batch.rows > (fills_lanes ? tuning::most_bundled_rows : tuning::solver_leaf_rows) ||
      batch.cols - batch.rows >
          (fills_lanes ? tuning::most_bundled_columns : tuning::solver_leaf_rows)) {
    return batch.share(size_of<T>, [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) blocked(first);
    });
  }
  if (batch.count == 1)
    return bundled(Group<SingleBundle<T>>{0, 1}, Scratch<SingleBundle<T>>(batch.rows, batch.cols));
  const auto run_groups = [&](std::int64_t first, std::int64_t last) {
    const Scratch<Bundle<T>> bundles(batch.rows, batch.cols, runtime().allocate_scratch);
    for (std::int64_t at = first * lanes; at < last * lanes; at += lanes)
      bundled(Group<Bundle<T>>{at, std::min(lanes, batch.count - at)}, bundles);
  };
  parallel_for(ceil_div(batch.count, lanes), batch.work(size_of<T>), run_groups);
}

/// Notes in `status` whether the elimination that left `factors` and `x` may have left the range,
/// and returns that.
template <class B, class Stored>
WEFT_HOST_INLINE bool check_range(SolverStatus& status, const StridedMatrix<Stored>& factors,
                                  const StridedMatrix<Stored>& x) {
  const bool is_doubtful = may_have_left_range<B>(factors, x);
  if (is_doubtful && !status.may_have_left_range) status.may_have_left_range = true;
  return is_doubtful;
}

template <class B>
WEFT_HOST_INLINE void note_fault(SolverStatus& status, Group<B> group, int lane) {
  if (lane < group.count) status.note_fault(group.first + lane);
}

template <class T>
void solver_kernel(const SolveJob<T>& job) {
  const Matrices matrices(job.a, job.whole);
  const Matrices sides(job.b == nullptr ? job.a : *job.b, job.whole);
  BatchSize batch(job.whole);
  const std::int64_t n = batch.rows;
  const std::int64_t width = sides[0].cols;
  batch.cols = n + width;
  const auto substitute_triangle = [&]<class B>(Group<B> group, const auto& a,
                                                const StridedMatrix<B>& x) {
    substitute(a, x, *job.triangle);
    if (!job.triangle->has_unit_diagonal) note_fault(job.status, group, first_singular_lane<B>(a));
  };
  const auto bundled = [&]<class B>(Group<B> group, const StridedMatrix<B>& system) {
    const StridedMatrix<B> a{system.data, n, n, n + width, 1};
    const StridedMatrix<B> x{system.data + n, n, width, n + width, 1};
    if (job.b != nullptr) {
      group.load(x, sides);
    } else {
      tabulate(x, [](auto row, auto col) { return splat<B>(identity(row, col)); });
    }
    if (job.triangle == nullptr) {
      group.load(a, matrices);
      eliminate(system);
      substitute(a, x, {.is_lower = false});
      if (check_range<B>(job.status, a, x))
        note_fault(job.status, group, first_singular_lane<B>(a));
    } else if constexpr (lanes_in<B> == 1) {
      substitute_triangle(group, matrices[0], x);
    } else {
      group.load(a, matrices);
      substitute_triangle(group, a, x);
    }
    group.store(job.x, x);
  };
  const auto blocked = [&](std::int64_t number) {
    using B = SingleBundle<T>;
    const StridedMatrix<T> x = row_major(job.x + number * n * width, n, width);
    if (job.b != nullptr) {
      copy(x, sides[number]);
    } else {
      const T zero{};
      copy(x, {&zero, n, n, 0, 0});
      for (std::int64_t k = 0; k < n; ++k) x(k, k) = 1;
    }
    const auto finish = [&](const ConstMatrix<T>& a, Triangle triangle) {
      substitute_blocks(a, x, triangle);
      if (!triangle.has_unit_diagonal)
        note_fault(job.status, Group<B>{number, 1}, first_singular_lane<B>(a));
    };
    if (job.triangle != nullptr) return finish(matrices[number], *job.triangle);
    const BlockedLu<T> lu(matrices[number], x);
    substitute_blocks(lu.factors(), x, {.is_lower = true, .has_unit_diagonal = true});
    finish(lu.factors(), {.is_lower = false});
    check_range<B>(job.status, lu.factors(), x);
  };
  run_direct<T>(batch, bundled, blocked);
}

template <class T>
void solver_kernel(const DeterminantJob<T>& job) {
  const Matrices matrices(job.a);
  const BatchSize batch(job.a.layout.shape());
  const auto multiply_pivots = [&](std::int64_t number, bool is_negated, auto pivot) {
    PivotProduct<T> product(is_negated);
    for (std::int64_t k = 0; k < batch.rows; ++k) product.multiply(pivot(k));
    product.store(job.values + number, job.logs == nullptr ? nullptr : job.logs + number);
  };
  const auto bundled = [&]<class B>(Group<B> group, const StridedMatrix<B>& a) {
    group.load(a, matrices);
    const RealsOf<B> signs = eliminate(a);
    check_range<B>(job.status, a, a.cols_from(0, 0));
    for (std::int64_t lane = 0; lane < group.count; ++lane) {
      multiply_pivots(group.first + lane, lane_of(signs, lane) < 0,
                      [&](std::int64_t k) { return lane_of(a(k, k), lane); });
    }
  };
  const auto blocked = [&](std::int64_t number) {
    const StridedMatrix<T> no_sides{job.values, batch.rows, 0, 0, 1};
    const BlockedLu<T> lu(matrices[number], no_sides);
    check_range<SingleBundle<T>>(job.status, lu.factors(), no_sides);
    multiply_pivots(number, lu.has_odd_swaps(), [&](std::int64_t k) { return lu.factors()(k, k); });
  };
  run_direct<T>(batch, bundled, blocked);
}

template <class T>
void solver_kernel(const CholeskyJob<T>& job) {
  const Matrices matrices(job.a);
  const auto bundled = [&]<class B>(Group<B> group, const StridedMatrix<B>& a) {
    group.load(a, matrices);
    note_fault(job.status, group, cholesky_in_place(a));
    group.store(job.factors.data, a);
  };
  const auto blocked = [&](std::int64_t number) {
    const StridedMatrix<T> factor = Matrices(job.factors)[number];
    copy(factor, matrices[number]);
    if (!blocked_cholesky(factor)) job.status.note_fault(number);
  };
  run_direct<T>(BatchSize(job.a.layout.shape()), bundled, blocked);
}

}  // namespace weft::detail::dense::inline WEFT_ISA
