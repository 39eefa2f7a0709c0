#pragma once

// Square systems, and what comes of eliminating them.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/linalg/solvers/rescaling.hpp"
#include "weft/ops/index/grid.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

inline constexpr const char* is_singular = "is singular";

/// Checks a system, and hands it to `entry(shape, a, b, fault)` in the type that is computed in.
template <class T, class U, class D, class Entry>
Tensor<T, D> solved(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b,
                    const Entry& entry) {
  using C = Computed<T>;
  require_square<T>(op, a.shape());
  const OpScope<D> scope(op);
  const Tensor<C, D> sides = converted<C>(right_sides(op, a, b));
  const std::int64_t n = a.size(-1);
  const std::int64_t width = sides.size(-1);
  const Shape batch = broadcast(op, batch_of(a.shape()), batch_of(sides.shape()));
  const Shape shape = extended(batch, n, width);
  Tensor<C, D> x;
  FirstFault fault;
  if (a.size() == 0 || sides.size() == 0) {
    x = Access::allocate<C>(op, shape, a.device());
  } else if (count_of(a.shape()) == 1 && count_of(sides.shape()) > 1) {
    // Against one matrix, a batch is just more columns, and one factorisation serves them all.
    const auto columns = sides.movedim(-2, 0).reshape({n, -1});
    x = entry(columns.shape(), converted<C>(a.reshape({n, n})), columns, fault)
            .reshape({n, -1, width})
            .swap_dims(0, 1)
            .contiguous()
            .reshape(shape);
  } else {
    x = entry(shape, converted<C>(a), sides, fault);
  }
  fault.raise(op, is_singular, a.shape(), shape);
  if (b.rank() == 1) Access::set_shape(x, extended(batch, n));
  return converted<T>(std::move(x));
}

/// Throws for a lower triangle, of which the default options would read only the diagonal.
template <class T, class D>
void require_not_lower(const char* op, const Tensor<T, D>& a) {
  if (a.size(-1) < 2) return;
  if constexpr (std::is_same_v<D, Cpu>) {
    // One element settles nearly every matrix.
    const Matrices<T> matrices(a);
    std::int64_t left = count_of(a.shape());
    while (left > 0 && matrices[left - 1](0, 1) != T{}) --left;
    if (left == 0) return;
  }
  const auto is_filled = a != T{};
  const auto are_lower = any(tril(is_filled, -1), {-2, -1}) & !any(triu(is_filled, 1), {-2, -1});
  if (!any(are_lower)) return;
  FirstFault fault;
  fault.note(argmax(cast<std::uint8_t>(are_lower)).item());
  fault.raise(op, "is filled only below its diagonal; pass {.lower = true} to read that triangle",
              a.shape());
}

/// That of a singular matrix is not finite.
template <class T, class D>
Tensor<T, D> inverse_of(const char* op, const Tensor<T, D>& a, FirstFault& fault) {
  if (a.size() == 0) return Access::allocate<T>(op, a.shape(), a.device());
  return solutions(op, a.shape(), a, eye<T>(a.size(-1), a.device()), fault);
}

template <class T, class D>
Tensor<T, D> inverse_of(const char* op, const Tensor<T, D>& a) {
  const OpScope<D> scope(op);
  FirstFault fault;
  auto result = inverse_of(op, converted<Computed<T>>(a), fault);
  fault.raise(op, is_singular, a.shape());
  return converted<T>(std::move(result));
}

template <class T, class D>
linalg::Slogdet<Computed<T>, D> determinants_of(const char* op, const Tensor<T, D>& a,
                                                bool takes_logs) {
  using C = Computed<T>;
  require_square<T>(op, a.shape());
  const OpScope<D> scope(op);
  if (a.size() > 0) return determinants(op, converted<C>(a), takes_logs);
  const Shape batch = batch_of(a.shape());
  return {filled(op, batch, C{1}, a.device()), filled(op, batch, RealOf<C>{0}, a.device())};
}

/// By repeated squaring, for a power of at least 1.
template <class T, class D>
Tensor<T, D> raised(const Tensor<T, D>& base, std::uint64_t power) {
  if (power == 1) return base.contiguous();
  const Tensor<T, D> root = raised(base, power / 2);
  return power % 2 == 0 ? matmul(root, root) : matmul(matmul(root, root), base);
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// The `x` for which `matmul(a, x)` is `b`. A 1-D `b` is one vector, and any other holds matrices
/// whose batch broadcasts with that of `a`. A singular matrix throws `ValueError`.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> solve(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(a, b);
  return detail::dense::solved("solve", tensor_of(a), tensor_of(b), [](auto&&... system) {
    return detail::dense::solutions("solve", system...);
  });
}

/// `solve` that reads only one triangle of `a`: as in SciPy, the upper unless `{.lower = true}`.
/// If `lower` is not given, a matrix that is filled only below its diagonal throws `ValueError`.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> solve_triangular(A&& a, B&& b, TriangularOptions options = {}) {
  const detail::LetGoOnReturn<A, B> operands(a, b);
  using Solvers =
      detail::dense::Solvers<detail::Computed<detail::ElementOf<A>>, detail::DeviceOf<A>>;
  const char* const op = "solve_triangular";
  const auto entry = [&](const Shape& shape, const auto& triangle, const auto& sides, auto& fault) {
    if (!options.lower.is_given()) detail::dense::require_not_lower(op, triangle);
    return Solvers::solve_triangular(op, shape, triangle, sides, options, fault);
  };
  return detail::dense::solved(op, tensor_of(a), tensor_of(b), entry);
}

/// The inverse of each matrix. A singular one throws `ValueError`.
template <detail::Source A>
[[nodiscard]] detail::Like<A> inv(A&& a) {
  const detail::LetGoOnReturn<A> operands(a);
  detail::dense::require_square<detail::ElementOf<A>>("inv", a.shape());
  return detail::dense::inverse_of("inv", tensor_of(a));
}

/// The determinant of each matrix.
template <detail::Source A>
[[nodiscard]] detail::Like<A> det(A&& a) {
  const detail::LetGoOnReturn<A> operands(a);
  return detail::converted<detail::ElementOf<A>>(
      detail::dense::determinants_of("det", tensor_of(a), false).sign);
}

/// The sign of each determinant and the logarithm of its magnitude, which cannot overflow. A
/// singular matrix gives 0 and minus infinity.
template <detail::Source A>
[[nodiscard]] Slogdet<detail::ElementOf<A>, detail::DeviceOf<A>> slogdet(A&& a) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(a);
  const auto [sign, logs] = detail::dense::determinants_of("slogdet", tensor_of(a), true);
  return {detail::converted<T>(sign), detail::converted<detail::RealOf<T>>(logs)};
}

/// Each matrix multiplied by itself. A negative power is that of the inverse. Integers wrap, and
/// have no negative powers.
template <detail::Source A>
[[nodiscard]] detail::Like<A> matrix_power(A&& a, detail::Amount power) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(a);
  using namespace detail::dense;
  const char* const op = "matrix_power";
  detail::require_element<detail::Takes::numbers, T>();
  require_square<Doubled<T>>(op, a.shape());
  const std::int64_t times = power;
  const auto base = detail::converted<detail::Computed<T>>(tensor_of(a));
  const auto bits = static_cast<std::uint64_t>(times);
  if (times == 0) return identities(tensor_of(a), a.size(-1)).contiguous();
  if (times > 0) return detail::detached(detail::converted<T>(raised(base, bits)), a);
  if constexpr (IntegerElement<T>) {
    detail::fail<ValueError>("{}: integers have no power of {}; cast them to double", op, times);
  } else {
    return detail::converted<T>(raised(inverse_of(op, base), 0 - bits));
  }
}

}  // namespace weft::linalg::inline WEFT_ISA
