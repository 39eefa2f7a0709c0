#pragma once

// The solvers on a GPU. cuSOLVER is column-major and works in place, so it is given row-major
// copies of the transposes. Each entry waits for the stream.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/primitives/solver_scales.hpp"
#include "weft/cuda/solvers/direct.hpp"
#include "weft/cuda/solvers/orthogonal.hpp"
#include "weft/linalg/solvers/entries.hpp"
#include "weft/ops/index/grid.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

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

template <class T>
struct Solvers<T, Cuda> {
  using Values = Tensor<T, Cuda>;
  using Real = RealOf<T>;
  using Flags = Tensor<bool, Cuda>;

  static Values solve(const char* op, const Shape& shape, const Values& a, const Values& b,
                      FirstFault& fault) {
    if constexpr (needs_lifting) {
      const Lifted lifted(a);
      return eliminated(op, shape, lifted.matrices, b * lifted.of_rows, fault) *
             lifted.of_columns.transpose();
    } else {
      return eliminated(op, shape, a, b, fault);
    }
  }

  static Values solve_triangular(const char* /*op*/, const Shape& shape, const Values& a,
                                 const Values& b, linalg::TriangularOptions options,
                                 FirstFault& fault) {
    const auto on = session_of(a);
    const auto factors = options.unit_diagonal ? ones<Real>({1, 1}, a.device())
                                               : factors_for_diagonal(a).transpose();
    const Values triangles = transposes(a, shape) * factors;
    const Values x = transposes(b, shape) * factors;
    gpu::substitute_triangle(on, columns_of(triangles), columns_of(x), options.lower,
                             options.unit_diagonal);
    if (options.unit_diagonal) {
      a.device().synchronize();
    } else {
      note_first(any(triangles.diagonal() == T{}, -1), fault);
    }
    return by_rows(x);
  }

  static linalg::Slogdet<T, Cuda> determinants(const char* op, const Values& a, bool takes_logs) {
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
    const auto logs = takes_logs ? one_for_each<Real>(op, a) : nothing<Real>(a);
    gpu::eliminate(on, columns_of(factors), data_of(swaps), data_of(statuses));
    on.queue().run_items(values.size(),
                         DeterminantItem<T>{n, data_of(factors), data_of(swaps), data_of(lifts),
                                            data_of(values), data_of(logs)});
    a.device().synchronize();
    return {values, logs};
  }

  static Values cholesky(const char* /*op*/, const Values& a, FirstFault& fault) {
    const auto on = session_of(a);
    const Values roots = by_columns(a, a.shape());
    const auto statuses = statuses_for(a);
    gpu::batched_cholesky(on, columns_of(roots), data_of(statuses));
    note_first((statuses != 0) | any(isnan(abs(roots.diagonal())), -1), fault);
    return tril(roots.transpose());
  }

  static linalg::Qr<T, Cuda> qr(const char* op, const Values& a, Vectors vectors) {
    const Tensor<Real, Cuda> units = units_of(extents_along(-2, a));
    const Values factors = a.transpose() / units.transpose();
    // Only the batched routine squares elements with no care.
    if constexpr (is_narrow) {
      if (columns_of(factors).suits_batch(gpu::tuning::most_batched_qr_rows) &&
          spread_of(extents_along(-2, factors).transpose()) > most_reflected_float_spread) {
        const auto [q, r] = Wide::qr(op, cast<Doubled<T>>(a), vectors);
        return {cast<T>(q), cast<T>(r)};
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

  static linalg::Svd<T, Cuda> svd(const char* op, const Values& a, Vectors vectors,
                                  FirstFault& fault) {
    const Grading<T> grading(cat({extents_along(-1, a), extents_along(-2, a).transpose()}, -2));
    if constexpr (is_narrow) {
      if (grading.tolerance > 0) {
        const auto [u, s, vh] = Wide::svd(op, cast<Doubled<T>>(a), vectors, fault);
        return {cast<T>(u), cast<Real>(s), cast<T>(vh)};
      }
    } else if (grading.is_beyond_jacobi()) {
      const auto [u, s, vh] = Solvers<T, Cpu>::svd(op, a.to(Cpu{}), vectors, fault);
      return {u.to(a.device()), s.to(a.device()), vh.to(a.device())};
    }
    const auto on = session_of(a);
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t k = vectors == Vectors::full ? m : n;
    const bool needs_vectors = vectors != Vectors::none;
    const Values matrices = grading.tamed_columns(a);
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
    } else {
      const auto left = needs_vectors ? one_for_each<T>(op, a, k, m) : u;
      const auto right = needs_vectors ? one_for_each<T>(op, a, n, n) : vh;
      gpu::decompose_in_turn(on, columns_of(matrices), columns_of(left), data_of(values),
                             columns_of(right), data_of(statuses));
      u = by_rows(left);
      vh = by_rows(right);
    }
    note_first(grading.faults(statuses), fault);
    return {u, values * grading.units.squeeze(-1), vh};
  }

  static linalg::Eigh<T, Cuda> eigh(const char* op, const Values& a, Vectors vectors,
                                    FirstFault& fault) {
    const bool needs_vectors = vectors != Vectors::none;
    Values lower = tril(a);
    if constexpr (ComplexElement<T>)
      lower = where(eye<bool>(a.size(-1), a.device()), cast<T>(real(lower)), lower);
    const Grading<T> grading(
        maximum(extents_along(-1, lower), extents_along(-2, lower).transpose()));
    if constexpr (is_narrow) {
      if (grading.tolerance > 0) {
        const auto [values, columns] = Wide::eigh(op, cast<Doubled<T>>(a), vectors, fault);
        return {cast<Real>(values), cast<T>(columns)};
      }
    } else if (grading.is_beyond_jacobi()) {
      const auto [values, columns] = Solvers<T, Cpu>::eigh(op, a.to(Cpu{}), vectors, fault);
      return {values.to(a.device()), columns.to(a.device())};
    }
    const auto on = session_of(a);
    const Values matrices = grading.tamed_columns(lower);
    const auto values = one_for_each<Real>(op, a, a.size(-1));
    const auto statuses = statuses_for(a);
    gpu::diagonalise(on, columns_of(matrices), data_of(values), needs_vectors, grading.tolerance,
                     data_of(statuses));
    note_first(grading.faults(statuses), fault);
    return {values * grading.units.squeeze(-1), needs_vectors ? by_rows(matrices) : nothing<T>(a)};
  }

 private:
  using Wide = Solvers<Doubled<T>, Cuda>;
  static constexpr bool is_narrow = !std::is_same_v<T, Doubled<T>>;
  /// Complex floats that small have been widened already.
  static constexpr bool needs_lifting = ComplexElement<T> && !is_narrow;

  static Values eliminated(const char* op, const Shape& shape, const Values& a, const Values& b,
                           FirstFault& fault) {
    const auto on = session_of(a);
    const Values factors = by_columns(a, shape);
    const Values x = by_columns(b, shape);
    const auto swaps = one_for_each<int>(op, factors, shape[-2]);
    const auto statuses = statuses_for(factors);
    gpu::eliminate(on, columns_of(factors), data_of(swaps), data_of(statuses));
    gpu::substitute(on, columns_of(factors), data_of(swaps), columns_of(x));
    const Flags faults = any(factors.diagonal() == T{}, -1);
    Values result = where(faults.unsqueeze(-1).unsqueeze(-1), T{nan_of<Real>}, x.transpose());
    note_first(faults, fault);
    return result;
  }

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

  /// The transpose for each matrix of `whole`.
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

  static void note_first(const Flags& faults, FirstFault& fault) {
    if (any(faults)) fault.note(argmax(cast<std::uint8_t>(faults)).item());
  }
};

}  // namespace weft::detail::dense::inline WEFT_ISA
