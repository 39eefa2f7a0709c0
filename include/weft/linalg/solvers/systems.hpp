#pragma once

// Square systems, and what comes of eliminating them.

#include <cstdint>

#include "weft/linalg/solvers/rescaling.hpp"
#include "weft/ops/index/grid.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

inline constexpr const char* is_singular = "is singular";

/// Against one matrix, a batch of right sides is just more columns, and one factorisation serves
/// them all. `entry` is as for `solved`.
template <class T, class D, class Entry>
WEFT_NOINLINE Tensor<T, D> solved_as_columns(const primitive::Solver& solver, const Shape& shape,
                                             const Tensor<T, D>& a, const Tensor<T, D>& b,
                                             const Entry& entry) {
  const std::int64_t n = a.size(-1);
  const auto columns = b.movedim(-2, 0).reshape({n, -1});
  return entry(solver, columns.shape(), a.reshape({n, n}), columns)
      .reshape({n, -1, b.size(-1)})
      .swap_dims(0, 1)
      .contiguous()
      .reshape(shape);
}

/// `solved` once the result's `shape` is known, in the type that is computed in.
template <class T, class D, class Entry>
Tensor<T, D> solved_in(const char* op, const Shape& shape, const Tensor<T, D>& a,
                       const Tensor<T, D>& b, const Entry& entry) {
  SolverStatus status;
  const primitive::Solver solver{op, status};
  const bool shares_matrix = count_of(b.shape()) > 1 && count_of(a.shape()) == 1;
  Tensor<T, D> x = a.size() == 0 || b.size() == 0 ? Access::allocate<T>(op, shape, a.device())
                   : shares_matrix                ? solved_as_columns(solver, shape, a, b, entry)
                                                  : entry(solver, shape, a, b);
  require_no_fault(solver, is_singular, a.shape(), b.rank() == 1 ? a.shape() : shape);
  return x;
}

/// Checks a system, and hands it to `entry(solver, shape, a, b)` in the type that is computed in.
template <class T, class U, class D, class Entry>
Tensor<T, D> solved(const char* op, const Tensor<T, D>& a, const Tensor<U, D>& b,
                    const Entry& entry) {
  require_square<T>(op, a.shape());
  require_right_sides(op, a, b);
  const auto solve = [&](const auto& matrices, const auto& sides) {
    if (a.rank() == 2) return solved_in(op, b.shape(), matrices, sides, entry);
    Shape shape = extended(broadcast(op, batch_of(a.shape()), batch_of(b.shape())), a.size(-1));
    if (b.rank() > 1) shape.push_back(b.size(-1));
    return solved_in(op, shape, matrices, sides, entry);
  };
  return computed(op, solve, a, b);
}

/// Throws for a lower triangle, of which the default options would read only the diagonal.
template <class T, class D>
void require_not_lower(const char* op, const Tensor<T, D>& a) {
  if (a.size(-1) < 2) return;
  // One element of each matrix, the first above the diagonal, settles nearly every batch.
  const Layout each(batch_of(a.shape()), batch_of(a.strides()));
  const auto firsts = make_view(Access::input(a).data + a.strides()[-1], each, a.device());
  const auto is_zero = [](auto x) { return x == T{}; };
  if (!may_hold(op, is_zero, firsts)) return;
  const auto is_filled = a != T{};
  const auto are_lower = any(tril(is_filled, -1), {-2, -1}) & !any(triu(is_filled, 1), {-2, -1});
  if (!any(are_lower)) return;
  reject_matrix(op, "is filled only below its diagonal; pass {.lower = true} to read that triangle",
                argmax(cast<std::uint8_t>(are_lower)).item(), a.shape(), a.shape());
}

/// The inverse of each matrix, which for a singular one is not finite.
template <class T, class D>
Tensor<T, D> inverses(const primitive::Solver& solver, const Tensor<T, D>& a) {
  if (a.size() == 0) return Access::allocate<T>(solver.op, a.shape(), a.device());
  return solutions({solver, a.shape()}, a);
}

template <class T, class D>
Tensor<T, D> inverse_of(const char* op, const Tensor<T, D>& a) {
  SolverStatus status;
  const primitive::Solver solver{op, status};
  const auto invert = [&](const auto& matrices) { return inverses(solver, matrices); };
  auto result = is_differentiated(a) ? recorded<Tensor<T, D>>(op, rule::Inverse{}, a)
                                     : computed(op, invert, a);
  require_no_fault(solver, is_singular, a.shape(), a.shape());
  return result;
}

template <class T, class D>
linalg::Slogdet<T, D> determinants_of(const char* op, const Tensor<T, D>& a, bool takes_logs) {
  require_square<T>(op, a.shape());
  if (is_differentiated(a))
    return recorded<linalg::Slogdet<T, D>>(op, rule::Determinant{}, a, takes_logs);
  const auto eliminate = [&](const auto& matrices) {
    return determinants(op, matrices, takes_logs);
  };
  if (a.size() > 0) return computed(op, eliminate, a);
  const Shape batch = batch_of(a.shape());
  return {filled(op, batch, T{1}, a.device()), filled(op, batch, RealOf<T>{0}, a.device())};
}

/// A power of at least 1, by repeated squaring.
template <class T, class D>
Tensor<T, D> raised(const Tensor<T, D>& base, std::uint64_t power) {
  if (power == 1) return base.contiguous();
  const Tensor<T, D> root = raised(base, power / 2);
  return power % 2 == 0 ? matmul(root, root) : matmul(matmul(root, root), base);
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::linalg::inline WEFT_ISA {

/// The `x` for which `matmul(a, x)` is `b`, in the operands' type. `a` is `[..., n, n]`. A `b` of
/// `[..., n, k]` gives that shape with the batches broadcast, and one of `[n]` gives `[..., n]`.
/// Throws `ShapeError` for other shapes, and `ValueError` for a singular matrix.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> solve(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  if (detail::is_differentiated(a, b))
    return detail::recorded<detail::Like<A>>("solve", detail::rule::Solve{}, tensor_of(a),
                                             tensor_of(b));
  const auto entry = [](const detail::primitive::Solver& solver, const Shape& shape,
                        const auto& matrices, const auto& sides) {
    return detail::dense::solutions({solver, shape}, matrices, sides);
  };
  return detail::dense::solved("solve", detail::unsliced(a), detail::unsliced(b), entry);
}

/// `solve`, with its results and errors, that reads only one triangle of `a`: as in SciPy, the
/// upper unless `{.lower = true}`. If `lower` is not given, a matrix that is filled only below its
/// diagonal throws `ValueError`.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> solve_triangular(A&& a, B&& b, TriangularOptions options = {}) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  if (detail::is_differentiated(a, b))
    return detail::recorded<detail::Like<A>>("solve_triangular", detail::rule::SolveTriangular{},
                                             tensor_of(a), tensor_of(b), options);
  const auto entry = [&](const detail::primitive::Solver& solver, const Shape& shape,
                         const auto& matrices, const auto& sides) {
    if (!options.lower.is_given()) detail::dense::require_not_lower(solver.op, matrices);
    const detail::Triangle triangle{options.lower, options.unit_diagonal};
    return detail::run_primitive(detail::primitive::SolveTriangular{solver, shape, triangle},
                                 matrices.device(), matrices, sides);
  };
  return detail::dense::solved("solve_triangular", detail::unsliced(a), detail::unsliced(b), entry);
}

/// The inverse of each matrix, with the type and shape of `a`. Throws `ShapeError` unless the
/// matrices are square, and `ValueError` for a singular one.
template <detail::Source A>
[[nodiscard]] detail::Like<A> inv(A&& a) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  detail::dense::require_square<detail::ElementOf<A>>("inv", a.shape());
  return detail::dense::inverse_of("inv", detail::unsliced(a));
}

/// The determinant of each matrix, with the type of `a` and the shape of its batch. Throws
/// `ShapeError` unless the matrices are square.
template <detail::Source A>
[[nodiscard]] detail::Like<A> det(A&& a) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::determinants_of("det", detail::unsliced(a), false).sign;
}

/// The sign of each determinant and the real logarithm of its magnitude, which cannot overflow.
/// Both have the shape of the batch, and a singular matrix gives 0 and minus infinity. Throws
/// `ShapeError` unless the matrices are square.
template <detail::Source A>
[[nodiscard]] Slogdet<detail::ElementOf<A>, detail::DeviceOf<A>> slogdet(A&& a) {
  const detail::LetGoOnReturn<A> operands(__func__, a);
  return detail::dense::determinants_of("slogdet", detail::unsliced(a), true);
}

/// Each matrix raised to a power, with the type and shape of `a`; integers wrap. A negative power
/// is that of the inverse. Throws `ShapeError` unless the matrices are square, and `ValueError` for
/// a negative power of integers or of a singular matrix.
template <detail::Source A>
[[nodiscard]] detail::Like<A> matrix_power(A&& a, detail::Amount power) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, a);
  using namespace detail::dense;
  const char* const op = "matrix_power";
  detail::require_element<detail::Takes::numbers, T>();
  require_square<Doubled<T>>(op, a.shape());
  const std::int64_t times = power;
  const auto base = detail::converted<detail::Computed<T>>(tensor_of(a));
  const auto bits = static_cast<std::uint64_t>(times);
  if (times == 0) return identities(tensor_of(a), a.size(-1));
  if (times > 0) return detail::detached(detail::converted<T>(raised(base, bits)), a);
  if constexpr (IntegerElement<T>) {
    detail::fail<ValueError>("{}: integers have no power of {}; cast them to double", op, times);
  } else {
    return detail::converted<T>(raised(inverse_of(op, base), 0 - bits));
  }
}

}  // namespace weft::linalg::inline WEFT_ISA
