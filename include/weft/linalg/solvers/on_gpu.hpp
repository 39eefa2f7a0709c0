#pragma once

// The solvers on a GPU. cuSOLVER is column-major and works in place, so it is given row-major
// copies of the transposes. Each entry waits for the stream.

#include <algorithm>
#include <cstdint>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/solvers/direct.hpp"
#include "weft/cuda/solvers/orthogonal.hpp"
#include "weft/linalg/solvers/entries.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/grid.hpp"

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
    product.store(values + item, logs == nullptr ? nullptr : logs + item);
  }

  std::int64_t n;
  const T* factors;
  const int* swaps;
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

  static Values solve_triangular(const char* /*op*/, const Shape& shape, const Values& a,
                                 const Values& b, linalg::TriangularOptions options,
                                 FirstFault& fault) {
    const auto on = session_of(a);
    const Values triangles = by_columns(a, shape);
    const Values x = by_columns(b, shape);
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
    const Values factors = by_columns(a, a.shape());
    const auto swaps = one_for_each<int>(op, a, n);
    const auto statuses = statuses_for(a);
    const auto values = one_for_each<T>(op, a);
    const auto logs = takes_logs ? one_for_each<Real>(op, a) : nothing<Real>(a);
    gpu::eliminate(on, columns_of(factors), data_of(swaps), data_of(statuses));
    on.queue().run_items(values.size(), DeterminantItem<T>{n, data_of(factors), data_of(swaps),
                                                           data_of(values), data_of(logs)});
    a.device().synchronize();
    return {values, logs};
  }

  static Values cholesky(const char* /*op*/, const Values& a, FirstFault& fault) {
    const auto on = session_of(a);
    const Values roots = by_columns(a, a.shape());
    const auto statuses = statuses_for(a);
    gpu::take_roots(on, columns_of(roots), data_of(statuses));
    note_first((statuses != 0) | any(isnan(abs(roots.diagonal())), -1), fault);
    return tril(roots.transpose());
  }

  static linalg::Qr<T, Cuda> qr(const char* op, const Values& a, Vectors vectors) {
    const auto on = session_of(a);
    const std::int64_t m = a.size(-2);
    const std::int64_t shorter = std::min(m, a.size(-1));
    const std::int64_t k = vectors == Vectors::full ? m : shorter;
    const Range range(a);
    const Values factors = a.transpose() / range.units;
    const auto scales = one_for_each<T>(op, a, std::int64_t{1}, shorter);
    const Values q = vectors == Vectors::none
                         ? nothing<T>(a)
                         : filled(op, extended(batch_of(a.shape()), k, m), T{}, a.device());
    gpu::reflect(on, columns_of(factors), columns_of(scales), columns_of(q));
    a.device().synchronize();
    return {by_rows(q), triu(factors.transpose().narrow(-2, 0, k)) * range.units};
  }

  static linalg::Svd<T, Cuda> svd(const char* op, const Values& a, Vectors vectors,
                                  FirstFault& fault) {
    const auto on = session_of(a);
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t k = vectors == Vectors::full ? m : n;
    const bool needs_vectors = vectors != Vectors::none;
    const Range range(a);
    const Values matrices = range.tamed_columns(a);
    const auto values = one_for_each<Real>(op, a, n);
    const auto statuses = statuses_for(a);
    Values u = nothing<T>(a);
    Values vh = nothing<T>(a);
    if (columns_of(matrices).suits_batch(gpu::tuning::most_jacobi_rows)) {
      const auto left = one_for_each<T>(op, a, m, m);
      const auto right = one_for_each<T>(op, a, n, n);
      gpu::decompose_together(on, columns_of(matrices), columns_of(left), data_of(values),
                              columns_of(right), needs_vectors);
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
    note_first(range.faults(statuses), fault);
    return {u, values * range.units.squeeze(-1), vh};
  }

  static linalg::Eigh<T, Cuda> eigh(const char* op, const Values& a, Vectors vectors,
                                    FirstFault& fault) {
    const auto on = session_of(a);
    const bool needs_vectors = vectors != Vectors::none;
    Values lower = tril(a);
    if constexpr (ComplexElement<T>)
      lower = where(eye<bool>(a.size(-1), a.device()), cast<T>(real(lower)), lower);
    const Range range(lower);
    const Values matrices = range.tamed_columns(lower);
    const auto values = one_for_each<Real>(op, a, a.size(-1));
    const auto statuses = statuses_for(a);
    gpu::diagonalise(on, columns_of(matrices), data_of(values), needs_vectors, data_of(statuses));
    note_first(range.faults(statuses), fault);
    return {values * range.units.squeeze(-1), needs_vectors ? by_rows(matrices) : nothing<T>(a)};
  }

 private:
  /// Whether each matrix is finite, and what to divide it by so that its squares stay in range.
  struct Range {
    explicit Range(const Values& a) {
      constexpr Real wide = sizeof(Real) == sizeof(float) ? 0x1p20 : 0x1p100;
      const auto largest = max(abs(a), {-2, -1}, keepdims);
      are_finite = isfinite(largest);
      const auto unit_of = [](auto size) {
        const auto is_extreme = (size > Real{wide}) | (size < 1 / wide);
        return where(is_extreme & isfinite(size) & (size > 0), size, 1);
      };
      units = fuse(unit_of, largest);
    }

    /// An iteration on NaN might never end.
    [[nodiscard]] Values tamed_columns(const Values& a) const {
      return where(are_finite, a.transpose() / units, T{});
    }

    [[nodiscard]] Flags faults(const Tensor<int, Cuda>& statuses) const {
      return (statuses != 0) | !are_finite.reshape(statuses.shape());
    }

    Flags are_finite;
    Tensor<Real, Cuda> units;
  };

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

  /// A copy of each transpose, for each matrix of `whole`.
  static Values by_columns(const Values& a, const Shape& whole) {
    return a.transpose().expand(extended(batch_of(whole), a.size(-1), a.size(-2))).clone();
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
