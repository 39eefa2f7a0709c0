#pragma once

// The solvers on a GPU. cuSOLVER is column-major and works in place, so it is given row-major
// copies of the transposes. Each solver waits for the stream.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/primitives/solver_scales.hpp"
#include "weft/cuda/solvers/direct.hpp"
#include "weft/cuda/solvers/orthogonal.hpp"
#include "weft/linalg/solvers/run.hpp"
#include "weft/ops/index/grid.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/join.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// Multiplies the pivots of one matrix.
template <class T>
struct DeterminantItem {
  __device__ void operator()(std::int64_t item) const {
    bool is_negated = false;
    for (std::int64_t k = 0; k < n; ++k) is_negated ^= swaps[item * n + k] != k + 1;
    PivotProduct<T> product(is_negated);
    // After a zero pivot, the factors may hold anything.
    for (std::int64_t k = 0; k < n && !product.is_zero(); ++k)
      product.multiply(factors[(item * n + k) * n + k]);
    for (std::int64_t k = 0; lifts != nullptr && k < 2 * n; ++k)
      product.multiply(as_element(1 / lifts[item * 2 * n + k]));
    product.store(values + item, logs == nullptr ? nullptr : logs + item);
  }

  __device__ static T as_element(RealOf<T> value) {
    if constexpr (ComplexElement<T>) {
      return JoinParts::scalar(value, RealOf<T>{0});
    } else {
      return value;
    }
  }

  std::int64_t n;
  const T* factors;
  const int* swaps;
  /// What each row and column was multiplied by, or null.
  const RealOf<T>* lifts;
  T* values;
  RealOf<T>* logs;
};

/// An overload of `run` for each solver, on matrices of `T`.
template <class T>
struct CudaSolvers {
  using Values = Tensor<T, Cuda>;
  using Real = RealOf<T>;
  using Flags = Tensor<bool, Cuda>;

  static Values run(const primitive::Solve& solve, const Values& a) {
    return run(solve, a, eye<T>(a.size(-1), a.device()));
  }

  static Values run(const primitive::Solve& solve, const Values& a, const Values& b) {
    if (b.rank() == 1)
      return run(primitive::Solve{solve, with_column(solve.shape)}, a, b.unsqueeze(1)).squeeze(-1);
    if constexpr (needs_lifting) {
      const Lifted lifted(a);
      return eliminated(solve, lifted.matrices, b * lifted.of_rows) * lifted.of_columns.transpose();
    } else {
      return eliminated(solve, a, b);
    }
  }

  static Values run(const primitive::SolveTriangular& solve, const Values& a, const Values& b) {
    if (b.rank() == 1)
      return run(primitive::SolveTriangular{solve, with_column(solve.shape), solve.triangle}, a,
                 b.unsqueeze(1))
          .squeeze(-1);
    const auto [is_lower, has_unit_diagonal] = solve.triangle;
    const auto on = session_of(a);
    const auto factors =
        has_unit_diagonal ? ones<Real>({1, 1}, a.device()) : factors_for_diagonal(a).transpose();
    const Values triangles = transposes(a, solve.shape) * factors;
    const Values x = transposes(b, solve.shape) * factors;
    gpu::substitute_triangle(on, columns_of(triangles), columns_of(x), is_lower, has_unit_diagonal);
    if (has_unit_diagonal) {
      a.device().synchronize();
    } else {
      note_first(any(triangles.diagonal() == T{}, -1), solve.status);
    }
    return by_rows(x);
  }

  static linalg::Slogdet<T, Cuda> run(const primitive::Determinant& determinant, const Values& a) {
    const char* const op = determinant.op;
    determinant.status.may_have_left_range = true;
    const auto on = session_of(a);
    const std::int64_t n = a.size(-1);
    Values factors;
    auto lifts = nothing<Real>(a);
    if constexpr (needs_lifting) {
      const Lifted lifted(a);
      factors = by_columns(lifted.matrices, a.shape());
      lifts = cat({lifted.of_rows, lifted.of_columns.transpose()}, -2);
    } else {
      factors = by_columns(a, a.shape());
    }
    const auto swaps = one_for_each<int>(op, a, n);
    const auto statuses = statuses_for(a);
    const auto values = one_for_each<T>(op, a);
    const auto logs = determinant.takes_logs ? one_for_each<Real>(op, a) : nothing<Real>(a);
    gpu::eliminate(on, columns_of(factors), data_of(swaps), data_of(statuses));
    on.queue().run_items(values.size(),
                         DeterminantItem<T>{n, data_of(factors), data_of(swaps), data_of(lifts),
                                            data_of(values), data_of(logs)});
    a.device().synchronize();
    return {values, logs};
  }

  static Values run(const primitive::Cholesky& cholesky, const Values& a) {
    const auto on = session_of(a);
    const Values factors = by_columns(a, a.shape());
    const auto statuses = statuses_for(a);
    gpu::batched_cholesky(on, columns_of(factors), data_of(statuses));
    note_first((statuses != 0) | any(isnan(abs(factors.diagonal())), -1), cholesky.status);
    return tril(factors.transpose());
  }

  static linalg::Qr<T, Cuda> run(const primitive::TallQr& tall, const Values& a) {
    return run(primitive::Qr{tall, tall.vectors}, a);
  }

  static linalg::Qr<T, Cuda> run(const primitive::Qr& qr, const Values& a) {
    const char* const op = qr.op;
    const Vectors vectors = qr.vectors;
    const Tensor<Real, Cuda> units = units_of(extents_along(-2, a));
    const Values factors = a.transpose() / units.transpose();
    // Only the batched routine squares elements with no care.
    if constexpr (is_narrow) {
      if (columns_of(factors).suits_batch(gpu::tuning::most_batched_qr_rows) &&
          size_ratio_of(extents_along(-2, factors).transpose()) > most_reflected_float_ratio) {
        return run_in_double(qr, a);
      }
    }
    const auto on = session_of(a);
    const std::int64_t m = a.size(-2);
    const std::int64_t shorter = std::min(m, a.size(-1));
    const std::int64_t k = vectors == Vectors::full ? m : shorter;
    const auto scales = one_for_each<T>(op, a, std::int64_t{1}, shorter);
    const Values q = vectors == Vectors::none
                         ? nothing<T>(a)
                         : filled(op, extended(batch_of(a.shape()), k, m), T{}, a.device());
    gpu::reflect(on, columns_of(factors), columns_of(scales), columns_of(q));
    a.device().synchronize();
    return {by_rows(q), triu(factors.transpose().narrow(-2, 0, k)) * units};
  }

  static linalg::Svd<T, Cuda> run(const primitive::Svd& svd, const Values& a) {
    const char* const op = svd.op;
    const Vectors vectors = svd.vectors;
    const Grading<T> grading(cat({extents_along(-1, a), extents_along(-2, a).transpose()}, -2));
    if constexpr (is_narrow) {
      if (grading.tolerance > 0) return run_in_double(svd, a);
    } else if (grading.is_beyond_jacobi()) {
      return run_on_host(svd, a);
    }
    const auto on = session_of(a);
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t k = vectors == Vectors::full ? m : n;
    const bool needs_vectors = vectors != Vectors::none;
    const Values matrices = grading.scaled_columns(a);
    const auto values = one_for_each<Real>(op, a, n);
    const auto statuses = statuses_for(a);
    Values u = nothing<T>(a);
    Values vh = nothing<T>(a);
    if (columns_of(matrices).suits_batch(gpu::tuning::most_jacobi_rows)) {
      const auto left = one_for_each<T>(op, a, m, m);
      const auto right = one_for_each<T>(op, a, n, n);
      gpu::decompose_together(on, columns_of(matrices), columns_of(left), data_of(values),
                              columns_of(right), needs_vectors, grading.tolerance);
      if (needs_vectors) {
        u = by_rows(left.narrow(-2, 0, k));
        vh = conjugated(right);
      }
    } else if (!needs_vectors && grading.tolerance == 0 &&
               n > gpu::tuning::most_unembedded_columns &&
               m + n <= gpu::tuning::most_embedded_rows) {
      copy_into(values, singular_values_by_embedding(svd.op, on, matrices, statuses));
    } else {
      const auto left = needs_vectors ? one_for_each<T>(op, a, k, m) : u;
      const auto right = needs_vectors ? one_for_each<T>(op, a, n, n) : vh;
      gpu::decompose_in_turn(on, columns_of(matrices), columns_of(left), data_of(values),
                             columns_of(right), data_of(statuses));
      u = by_rows(left);
      vh = by_rows(right);
    }
    note_first(grading.faults(statuses), svd.status);
    return {u, values * grading.units.squeeze(-1), vh};
  }

  static linalg::Eigh<T, Cuda> run(const primitive::Eigh& eigh, const Values& a) {
    const bool needs_vectors = eigh.vectors != Vectors::none;
    Values lower = tril(a);
    if constexpr (ComplexElement<T>)
      lower = where(eye<bool>(a.size(-1), a.device()), cast<T>(real(lower)), lower);
    const Grading<T> grading(
        maximum(extents_along(-1, lower), extents_along(-2, lower).transpose()));
    if constexpr (is_narrow) {
      if (grading.tolerance > 0) return run_in_double(eigh, a);
    } else if (grading.is_beyond_jacobi()) {
      return run_on_host(eigh, a);
    }
    const auto on = session_of(a);
    const Values matrices = grading.scaled_columns(lower);
    const auto values = one_for_each<Real>(eigh.op, a, a.size(-1));
    const auto statuses = statuses_for(a);
    gpu::diagonalise(on, columns_of(matrices), data_of(values), needs_vectors, grading.tolerance,
                     data_of(statuses));
    note_first(grading.faults(statuses), eigh.status);
    return {values * grading.units.squeeze(-1), needs_vectors ? by_rows(matrices) : nothing<T>(a)};
  }

 private:
  static constexpr bool is_narrow = !std::is_same_v<T, Doubled<T>>;
  /// Only complex doubles are lifted, since `solutions` eliminates tiny complex floats as doubles.
  static constexpr bool needs_lifting = ComplexElement<T> && !is_narrow;

  static Values eliminated(const primitive::Solve& solve, const Values& a, const Values& b) {
    const Shape& shape = solve.shape;
    // Looking at the pivots would cost as much as the search for extreme matrices that it might
    // spare.
    solve.status.may_have_left_range = true;
    const auto on = session_of(a);
    const Values factors = by_columns(a, shape);
    const Values x = by_columns(b, shape);
    const auto swaps = one_for_each<int>(solve.op, factors, shape[-2]);
    const auto statuses = statuses_for(factors);
    gpu::eliminate(on, columns_of(factors), data_of(swaps), data_of(statuses));
    gpu::substitute(on, columns_of(factors), data_of(swaps), columns_of(x));
    const Flags faults = any(factors.diagonal() == T{}, -1);
    Values result = where(faults.unsqueeze(-1).unsqueeze(-1), T{nan_of<Real>}, x.transpose());
    note_first(faults, solve.status);
    return result;
  }

  /// The singular values of `a` are the largest eigenvalues of `[[0, a], [a^H, 0]]`, to epsilon
  /// times the norm. cuSOLVER makes that tridiagonal sooner than it makes `a` bidiagonal.
  static Tensor<Real, Cuda> singular_values_by_embedding(const char* op,
                                                         const gpu::SolverSession& on,
                                                         const Values& a,
                                                         const Tensor<int, Cuda>& statuses) {
    const std::int64_t n = a.size(-2);
    const std::int64_t size = n + a.size(-1);
    const Values whole = filled(op, extended(batch_of(a.shape()), size, size), T{}, a.device());
    copy_into(whole.narrow(-2, 0, n).narrow(-1, n, size - n), a);
    const auto values = one_for_each<Real>(op, a, size);
    gpu::diagonalise(on, columns_of(whole), data_of(values), false, 0, data_of(statuses));
    return maximum(values.flip(-1).narrow(-1, 0, n), Real{0});
  }

  static Shape with_column(const Shape& vectors) { return extended(vectors, std::int64_t{1}); }

  static gpu::SolverSession session_of(const Values& a) {
    return {a.device().ordinal, a.device().stream};
  }

  template <class R>
  static Tensor<R, Cuda> nothing(const Values& a) {
    return empty<R>({0}, a.device());
  }

  static Tensor<int, Cuda> statuses_for(const Values& a) {
    return zeros<int>(batch_of(a.shape()), a.device());
  }

  /// The transposes, broadcast to the batch of `whole`.
  static Values transposes(const Values& a, const Shape& whole) {
    return a.transpose().expand(extended(batch_of(whole), a.size(-1), a.size(-2)));
  }

  static Values by_columns(const Values& a, const Shape& whole) {
    return transposes(a, whole).clone();
  }

  static Values by_rows(const Values& columns) {
    return columns.size() == 0 ? columns : columns.transpose().contiguous();
  }

  static gpu::Columns<T> columns_of(const Values& t) { return gpu::Columns<T>(Access::output(t)); }

  static void note_first(const Flags& faults, SolverStatus& status) {
    if (any(faults)) status.note_fault(argmax(cast<std::uint8_t>(faults)).item());
  }
};

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::detail::inline WEFT_ISA {

template <std::derived_from<primitive::Solver> Solver>
struct Kernel<Solver, Cuda> {
  template <class T, class... Rest>
  static auto run(const Solver& solver, const Cuda& /*device*/, const Tensor<T, Cuda>& a,
                  const Rest&... rest) {
    return dense::CudaSolvers<T>::run(solver, a, rest...);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
