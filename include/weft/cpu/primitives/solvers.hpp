#pragma once

// The solvers on the CPU: each allocates its results, and hands a job to its kernel.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/solvers/tuning.hpp"
#include "weft/linalg/solvers/run.hpp"
#include "weft/ops/shape/join.hpp"

#if defined(WEFT_COMPILED)
#include "weft/cpu/compiled/solvers.hpp"
#else
#include "weft/cpu/kernels/solvers/direct.hpp"
#include "weft/cpu/kernels/solvers/orthogonal.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// The number of vectors on the left.
inline std::int64_t vector_count(const Shape& shape, Vectors vectors) {
  if (vectors == Vectors::none) return 0;
  return vectors == Vectors::full ? shape[-2] : std::min(shape[-2], shape[-1]);
}

template <>
struct Kernel<primitive::Solve, Cpu> {
  template <class T>
  static Tensor<T> run(const primitive::Solve& solve, Cpu device, const Tensor<T>& a) {
    auto x = Access::allocate<T>(solve.op, solve.shape, device);
    dense::solver_kernel(SolveJob<T>{Access::input(a), nullptr, nullptr, dense::data_of(x),
                                     solve.shape, solve.status});
    return x;
  }

  template <class T>
  static Tensor<T> run(const primitive::Solve& solve, Cpu device, const Tensor<T>& a,
                       const Tensor<T>& b, const Triangle* triangle = nullptr) {
    auto x = Access::allocate<T>(solve.op, solve.shape, device);
    const Operand<const T> sides = Access::input(b);
    dense::solver_kernel(SolveJob<T>{Access::input(a), &sides, triangle, dense::data_of(x),
                                     b.rank() == 1 ? a.shape() : solve.shape, solve.status});
    return x;
  }
};

template <>
struct Kernel<primitive::SolveTriangular, Cpu> {
  template <class T>
  static Tensor<T> run(const primitive::SolveTriangular& solve, Cpu device, const Tensor<T>& a,
                       const Tensor<T>& b) {
    return Kernel<primitive::Solve, Cpu>::run({solve, solve.shape}, device, a, b, &solve.triangle);
  }
};

template <>
struct Kernel<primitive::Determinant, Cpu> {
  template <class T>
  static linalg::Slogdet<T> run(const primitive::Determinant& determinant, Cpu /*device*/,
                                const Tensor<T>& a) {
    using dense::one_for_each;
    const bool takes_logs = determinant.takes_logs;
    linalg::Slogdet<T> result{
        one_for_each<T>(determinant.op, a),
        takes_logs ? one_for_each<RealOf<T>>(determinant.op, a) : Tensor<RealOf<T>>()};
    dense::solver_kernel(DeterminantJob<T>{Access::input(a), dense::data_of(result.sign),
                                           takes_logs ? dense::data_of(result.logabsdet) : nullptr,
                                           determinant.status});
    return result;
  }
};

template <>
struct Kernel<primitive::Cholesky, Cpu> {
  template <class T>
  static Tensor<T> run(const primitive::Cholesky& cholesky, Cpu device, const Tensor<T>& a) {
    auto factors = Access::allocate<T>(cholesky.op, a.shape(), device);
    dense::solver_kernel(
        CholeskyJob<T>{Access::input(a), Access::output(factors), cholesky.status});
    return factors;
  }
};

template <>
struct Kernel<primitive::Qr, Cpu> {
  template <class T>
  static linalg::Qr<T> run(const primitive::Qr& qr, Cpu /*device*/, const Tensor<T>& a) {
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t k = qr.vectors == Vectors::full ? m : std::min(m, n);
    linalg::Qr<T> result{dense::one_for_each<T>(qr.op, a, m, vector_count(a.shape(), qr.vectors)),
                         dense::one_for_each<T>(qr.op, a, k, n)};
    dense::solver_kernel(
        QrJob<T>{Access::input(a), Access::output(result.q), Access::output(result.r)});
    return result;
  }
};

/// A very tall matrix is cut into bands, which fit the cache and give each thread some, and then
/// their triangles are factorised together.
template <>
struct Kernel<primitive::TallQr, Cpu> {
  template <class T>
  static linalg::Qr<T> run(const primitive::TallQr& tall, Cpu device, const Tensor<T>& a) {
    using dense::extended;
    const primitive::Qr qr{tall, tall.vectors};
    const std::int64_t m = a.size(-2);
    const std::int64_t n = a.size(-1);
    const std::int64_t height = std::max(4 * n, tuning::factorised_band_bytes / size_of<T> / n);
    if (m < 2 * height || a.rank() == max_rank) return run_primitive(qr, device, a);

    const Shape batch = batch_of(a.shape());
    const std::int64_t bands = m / height;
    const std::int64_t banded = m / bands * bands;
    const auto in_bands = [&](const Tensor<T>& t, std::int64_t rows) {
      return t.narrow(-2, 0, rows).reshape(extended(batch, bands, rows / bands, n));
    };
    const auto joined = [&](const Tensor<T>& t, const Tensor<T>& left_over) {
      return cat({t.reshape(extended(batch, bands * t.size(-2), n)), left_over}, -2);
    };
    const auto [first_q, triangles] = run_primitive(qr, device, in_bands(a, banded));
    auto result = run(tall, device, joined(triangles, a.narrow(-2, banded, m - banded)));
    if (tall.vectors == Vectors::none) return result;
    return {joined(matmul(first_q, in_bands(result.q, bands * n)),
                   result.q.narrow(-2, bands * n, m - banded)),
            result.r};
  }
};

template <>
struct Kernel<primitive::Svd, Cpu> {
  template <class T>
  static linalg::Svd<T> run(const primitive::Svd& svd, Cpu /*device*/, const Tensor<T>& a) {
    using dense::one_for_each;
    const std::int64_t n = a.size(-1);
    const std::int64_t columns = vector_count(a.shape(), svd.vectors);
    linalg::Svd<T> result{one_for_each<T>(svd.op, a, a.size(-2), columns),
                          one_for_each<RealOf<T>>(svd.op, a, n),
                          one_for_each<T>(svd.op, a, std::min(columns, n), n)};
    dense::solver_kernel(SvdJob<T>{Access::input(a), Access::output(result.u),
                                   dense::data_of(result.s), Access::output(result.vh),
                                   svd.status});
    return result;
  }
};

template <>
struct Kernel<primitive::Eigh, Cpu> {
  template <class T>
  static linalg::Eigh<T> run(const primitive::Eigh& eigh, Cpu /*device*/, const Tensor<T>& a) {
    using dense::one_for_each;
    const std::int64_t n = a.size(-1);
    linalg::Eigh<T> result{one_for_each<RealOf<T>>(eigh.op, a, n),
                           one_for_each<T>(eigh.op, a, n, vector_count(a.shape(), eigh.vectors))};
    dense::solver_kernel(EighJob<T>{Access::input(a), dense::data_of(result.eigenvalues),
                                    Access::output(result.eigenvectors), eigh.status});
    return result;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
