#pragma once

// QR, the SVD and eigenvectors on a GPU. Each overwrites its matrices. `statuses` has LAPACK's
// `info` for each.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <cuda/std/complex>

#include "weft/cuda/solvers/columns.hpp"

namespace weft::detail::gpu {

/// Makes a column of Q, which starts as zeros, by reflecting that of the identity.
template <class T>
struct ReflectedColumn {
  using Number = std::conditional_t<ComplexElement<T>, ::cuda::std::complex<RealOf<T>>, T>;

  __device__ void operator()(std::int64_t item) const {
    const std::int64_t matrix = item / q.cols;
    const int col = static_cast<int>(item % q.cols);
    Number* const column = reinterpret_cast<Number*>(q[matrix]) + col * q.rows;
    column[col] = 1;
    for (int k = col < scales.rows ? col : scales.rows - 1; k >= 0; --k) {
      // A reflector starts with a 1 that is not stored.
      const Number* const reflector = reinterpret_cast<const Number*>(a[matrix]) + k * a.rows;
      Number along = column[k];
      for (int row = k + 1; row < a.rows; ++row) along += conjugate(reflector[row]) * column[row];
      along *= reinterpret_cast<const Number*>(scales[matrix])[k];
      column[k] -= along;
      for (int row = k + 1; row < a.rows; ++row) column[row] -= reflector[row] * along;
    }
  }

  __device__ static Number conjugate(const Number& z) {
    if constexpr (ComplexElement<T>) {
      return {z.real(), -z.imag()};
    } else {
      return z;
    }
  }

  Columns<T> a;
  Columns<T> scales;
  Columns<T> q;
};

/// Leaves R in the upper triangles, and Q in the zeros of `q` if there are any. `scales` has a
/// column for each matrix, as long as its shorter side.
template <class T>
void reflect(const SolverSession& on, const Columns<T>& a, const Columns<T>& scales,
             const Columns<T>& q) {
  using R = Routines<T>;
  const Queue& queue = on.queue();
  const int m = a.rows;
  const int n = a.cols;
  const int k = scales.rows;
  if (a.suits_batch(tuning::most_batched_qr_rows)) {
    const auto matrices = pointers_to(queue, a);
    const auto columns = pointers_to(queue, scales);
    in_pieces(a.count, [&](std::int64_t i, int count) {
      int bad_argument = 0;
      require_blas(R::geqrf_batched(on.blas(), m, n, matrices.data() + i, m, columns.data() + i,
                                    &bad_argument, count));
    });
    if (q.count > 0) queue.run_items(q.count * q.cols, ReflectedColumn<T>{a, scales, q});
    return;
  }
  const auto solver = on.solver();
  const Temporary<int> bad_argument(queue, 1);
  const Workspace<T> workspace(
      queue, a, [&](int* length) { return R::geqrf_buffer_size(solver, m, n, a[0], m, length); });
  for (std::int64_t i = 0; i < a.count; ++i) {
    require_solver(R::geqrf(solver, m, n, a[i], m, scales[i], workspace.data(), workspace.length(),
                            bad_argument.data()));
  }
  if (q.count == 0) return;
  const Workspace<T> q_workspace(queue, a, [&](int* length) {
    return R::orgqr_buffer_size(solver, m, q.cols, k, q[0], m, scales[0], length);
  });
  for (std::int64_t i = 0; i < a.count; ++i) {
    require_success(cudaMemcpyAsync(q[i], a[i], static_cast<std::size_t>(m * k) * sizeof(T),
                                    cudaMemcpyDeviceToDevice, queue.stream()),
                    "copying reflectors");
    require_solver(R::orgqr(solver, m, q.cols, k, q[i], m, scales[i], q_workspace.data(),
                            q_workspace.length(), bad_argument.data()));
  }
}

/// The SVDs of matrices with no more columns than rows, in turn. The vectors are wanted if `u` has
/// matrices.
template <class T>
void decompose_in_turn(const SolverSession& on, const Columns<T>& a, const Columns<T>& u,
                       RealOf<T>* values, const Columns<T>& vh, int* statuses) {
  using R = Routines<T>;
  const int m = a.rows;
  const int n = a.cols;
  const auto solver = on.solver();
  const auto left = static_cast<signed char>(u.count == 0 ? 'N' : u.cols == m ? 'A' : 'S');
  const auto right = static_cast<signed char>(u.count == 0 ? 'N' : 'A');
  constexpr cudaDataType real = Routines<RealOf<T>>::type;
  const WideWorkspace workspace(on.queue(), a, [&](std::size_t* on_gpu, std::size_t* on_host) {
    return cusolverDnXgesvd_bufferSize(solver, nullptr, left, right, m, n, R::type, a[0], m, real,
                                       values, R::type, u[0], m, R::type, vh[0], n, R::type, on_gpu,
                                       on_host);
  });
  for (std::int64_t i = 0; i < a.count; ++i) {
    workspace.call(cusolverDnXgesvd, statuses + i, solver, nullptr, left, right, m, n, R::type,
                   a[i], m, real, values + i * n, R::type, u[i], m, R::type, vh[i], n, R::type);
  }
}

// On finite input Jacobi's method ends at the limit of rounding, even where it says that it missed
// its tolerance. So its statuses are not read. The tolerance is a share of the whole matrix's norm,
// so a graded matrix needs its own, which is 0 for any other.

/// The SVDs of small matrices, together. `u` and `v` must be square even if no vectors are wanted.
template <class T>
void decompose_together(const SolverSession& on, const Columns<T>& a, const Columns<T>& u,
                        RealOf<T>* values, const Columns<T>& v, bool needs_vectors,
                        double graded_tolerance) {
  using R = Routines<T>;
  const int m = a.rows;
  const int n = a.cols;
  const auto solver = on.solver();
  const auto job = needs_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const auto settings = solver_object(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
  if (graded_tolerance > 0) {
    require_solver(cusolverDnXgesvdjSetTolerance(settings.get(), graded_tolerance));
    require_solver(cusolverDnXgesvdjSetMaxSweeps(settings.get(), tuning::most_graded_sweeps));
  }
  in_pieces(a.count, [&](std::int64_t i, int count) {
    const Temporary<int> statuses(on.queue(), count);
    const Workspace<T> workspace(on.queue(), a, [&](int* length) {
      return R::gesvdj_batched_buffer_size(solver, job, m, n, a[i], m, values + i * n, u[i], m,
                                           v[i], n, length, settings.get(), count);
    });
    require_solver(R::gesvdj_batched(solver, job, m, n, a[i], m, values + i * n, u[i], m, v[i], n,
                                     workspace.data(), workspace.length(), statuses.data(),
                                     settings.get(), count));
  });
}

/// The eigenvalues of the lower triangles, by Jacobi's method.
template <class T>
void diagonalise_by_rotations(const SolverSession& on, const Columns<T>& a, RealOf<T>* values,
                              cusolverEigMode_t job, double graded_tolerance) {
  using R = Routines<T>;
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  const int n = a.rows;
  const auto solver = on.solver();
  const auto settings = solver_object(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
  if (graded_tolerance > 0) {
    require_solver(cusolverDnXsyevjSetTolerance(settings.get(), graded_tolerance));
    require_solver(cusolverDnXsyevjSetMaxSweeps(settings.get(), tuning::most_graded_sweeps));
  }
  const Temporary<int> unread(on.queue(), a.count);
  if (n <= tuning::most_jacobi_rows) {
    return in_pieces(a.count, [&](std::int64_t i, int count) {
      const Workspace<T> workspace(on.queue(), a, [&](int* length) {
        return R::syevj_batched_buffer_size(solver, job, lower, n, a[i], n, values + i * n, length,
                                            settings.get(), count);
      });
      require_solver(R::syevj_batched(solver, job, lower, n, a[i], n, values + i * n,
                                      workspace.data(), workspace.length(), unread.data(),
                                      settings.get(), count));
    });
  }
  const Workspace<T> workspace(on.queue(), a, [&](int* length) {
    return R::syevj_buffer_size(solver, job, lower, n, a[0], n, values, length, settings.get());
  });
  for (std::int64_t i = 0; i < a.count; ++i) {
    require_solver(R::syevj(solver, job, lower, n, a[i], n, values + i * n, workspace.data(),
                            workspace.length(), unread.data(), settings.get()));
  }
}

/// The eigenvalues of the lower triangles. With `needs_vectors`, the eigenvectors replace the
/// matrices.
template <class T>
void diagonalise(const SolverSession& on, const Columns<T>& a, RealOf<T>* values,
                 bool needs_vectors, double graded_tolerance, int* statuses) {
  const auto job = needs_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  // cuSOLVER's divide and conquer drops all that is small beside the largest element.
  if (graded_tolerance > 0 || a.suits_batch(tuning::most_jacobi_rows))
    return diagonalise_by_rotations(on, a, values, job, graded_tolerance);
  constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
  constexpr cudaDataType type = Routines<T>::type;
  constexpr cudaDataType real = Routines<RealOf<T>>::type;
  const int n = a.rows;
  const auto solver = on.solver();
  const WideWorkspace workspace(on.queue(), a, [&](std::size_t* on_gpu, std::size_t* on_host) {
    return cusolverDnXsyevd_bufferSize(solver, nullptr, job, lower, n, type, a[0], n, real, values,
                                       type, on_gpu, on_host);
  });
  for (std::int64_t i = 0; i < a.count; ++i) {
    workspace.call(cusolverDnXsyevd, statuses + i, solver, nullptr, job, lower, n, type, a[i], n,
                   real, values + i * n, type);
  }
}

}  // namespace weft::detail::gpu
