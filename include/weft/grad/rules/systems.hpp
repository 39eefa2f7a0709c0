#pragma once

// The gradients of linear systems, inverses and determinants.

#include <optional>
#include <tuple>
#include <utility>

#include "weft/grad/rules/products.hpp"
#include "weft/grad/rules/reduce.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// A value for each matrix, with the axes to broadcast over that matrix.
template <class T, class D>
Tensor<T, D> by_matrix(const Tensor<T, D>& values) {
  return values.unsqueeze(-1).unsqueeze(-1);
}

/// Gives the solution `x` of `a x = b` its gradient. `solve_adjoint(a, g)` solves the adjoint
/// system, and `read_of` clears what the solver does not read of a matrix.
template <class T, class D, class SolveAdjoint, class ReadOf>
Tensor<T, D> with_solution_gradient(const char* op, Tensor<T, D> x, const Tensor<T, D>& a,
                                    const Tensor<T, D>& b, SolveAdjoint solve_adjoint,
                                    ReadOf read_of) {
  record_jointly(op, x, std::tuple(a, b), [&] {
    const bool wants_matrix = is_differentiated(a);
    return [=, matrices = kept(a), solution = wants_matrix ? x : Tensor<T, D>(),
            sides = b.shape()](const Tensor<T, D>& g) {
      const auto as_columns = [&](const Tensor<T, D>& t) {
        return sides.rank() == 1 ? t.unsqueeze(-1) : t;
      };
      const Tensor<T, D> of_sides = solve_adjoint(matrices, as_columns(g));
      Tensor<T, D> of_matrices;
      if (wants_matrix)
        of_matrices =
            read_of(summed_to(matmul(-of_sides, adjoint(as_columns(solution))), matrices.shape()));
      return std::tuple(of_matrices,
                        summed_to(sides.rank() == 1 ? of_sides.squeeze(-1) : of_sides, sides));
    };
  });
  return x;
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Solve /*rule*/, const Tensor<T, D>& a,
                    const Tensor<T, D>& b) {
  const auto solve_adjoint = [](const Tensor<T, D>& m, const Tensor<T, D>& g) {
    return linalg::solve(adjoint(m), g);
  };
  return with_solution_gradient(op, linalg::solve(constant_of(a), constant_of(b)), a, b,
                                solve_adjoint, Unchanged{});
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::SolveTriangular /*rule*/, const Tensor<T, D>& a,
                    const Tensor<T, D>& b, linalg::TriangularOptions options) {
  const auto solve_adjoint = [options](const Tensor<T, D>& m, const Tensor<T, D>& g) {
    return linalg::solve_triangular(
        adjoint(m), g, {.lower = !options.lower, .unit_diagonal = options.unit_diagonal});
  };
  const auto read_of = [options](Tensor<T, D> g) {
    const int skipped = options.unit_diagonal ? 1 : 0;
    return options.lower ? tril(std::move(g), -skipped) : triu(std::move(g), skipped);
  };
  return with_solution_gradient(op,
                                linalg::solve_triangular(constant_of(a), constant_of(b), options),
                                a, b, solve_adjoint, read_of);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Inverse /*rule*/, const Tensor<T, D>& a) {
  const auto pullback = [](const Tensor<T, D>& g, const Tensor<T, D>& inverse) {
    return -matmul(adjoint(inverse), matmul(g, adjoint(inverse)));
  };
  Recorded y(op, dense::inverse_of(op, constant_of(a)));
  y.from(a, pullback, y.value());
  return y.release();
}

/// The conjugate of the matrix of cofactors, which a singular matrix has too.
template <class T, class D>
Tensor<T, D> conjugate_cofactors(const char* op, const Tensor<T, D>& a,
                                 const Tensor<T, D>& determinants) {
  if (!any(determinants == 0))
    return adjoint(dense::inverse_of(op, a)) * by_matrix(conj(determinants));
  const auto [u, s, vh] = linalg::svd(a);
  return matmul(u * products_of_others(s).unsqueeze(-2), vh) *
         by_matrix(conj(linalg::det(u) * linalg::det(vh)));
}

/// Without logarithms, the `sign` is the whole determinant.
template <class T, class D>
linalg::Slogdet<T, D> record(const char* op, rule::Determinant /*rule*/, const Tensor<T, D>& a,
                             bool takes_logs) {
  auto given = dense::determinants_of(op, constant_of(a), takes_logs);
  Recorded first(op, std::move(given.sign));
  if (!takes_logs) {
    const auto pullback = [op](const Tensor<T, D>& g, const Tensor<T, D>& m,
                               const Tensor<T, D>& y) {
      return chained(by_matrix(g), conj(conjugate_cofactors(op, m, y)));
    };
    first.from(a, pullback, a, first.value());
    return {first.release(), {}};
  }
  const auto times_inverse = [op](const auto& g, const Tensor<T, D>& m) {
    return by_matrix(g) * adjoint(dense::inverse_of(op, m));
  };
  if constexpr (ComplexElement<T>) {
    const auto pullback = [=](const Tensor<T, D>& g, const Tensor<T, D>& m,
                              const Tensor<T, D>& phase) {
      return times_inverse(make_complex(0, imag(g * conj(phase))), m);
    };
    first.from(a, pullback, a, first.value());
  }
  return {first.release(), with_pullback(op, std::move(given.logabsdet), a, times_inverse, a)};
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::PseudoInverse /*rule*/, const Tensor<T, D>& a,
                    std::optional<double> rtol) {
  const auto pullback = [](const Tensor<T, D>& g, const Tensor<T, D>& m, const Tensor<T, D>& p) {
    const auto left = matmul(adjoint(g), matmul(p, adjoint(p)));
    const auto right = matmul(adjoint(p), matmul(p, adjoint(g)));
    return left - matmul(m, matmul(p, left)) + right - matmul(right, matmul(p, m)) -
           matmul(adjoint(p), matmul(g, adjoint(p)));
  };
  Recorded y(op, linalg::pinv(constant_of(a), rtol));
  y.from(a, pullback, a, y.value());
  return y.release();
}

template <class T, class D>
linalg::Lstsq<T, D> record(const char* op, rule::LeastSquares /*rule*/, const Tensor<T, D>& a,
                           const Tensor<T, D>& b, std::optional<double> rcond) {
  auto fit = linalg::lstsq(constant_of(a), constant_of(b), rcond);
  if (rcond && *rcond < 0) rcond = static_cast<double>(Limits<RealOf<T>>::epsilon());
  const Tensor<T, D> sides = b.rank() == 1 ? b.unsqueeze(1) : b;
  const auto x = matmul(linalg::pinv(a, rcond), sides);
  fit.solution = with_gradient_of(op, std::move(fit.solution), x);
  if (!fit.residuals.empty())
    fit.residuals =
        with_gradient_of(op, std::move(fit.residuals), sum(square(abs(sides - matmul(a, x))), -2));
  if (is_differentiated(a))
    fit.singular_values = with_gradient_of(op, std::move(fit.singular_values), linalg::svdvals(a));
  return fit;
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
