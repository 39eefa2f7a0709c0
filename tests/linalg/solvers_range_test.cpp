// The solvers on graded matrices, and near the ends of the range.

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "linalg/matrices.hpp"

namespace weft::test {
namespace {

/// Whether each element is within a share of its own expected value.
template <class T>
Verdict has_digits(const Tensor<T>& actual, const std::type_identity_t<Tensor<T>>& expected,
                   double share) {
  return near(actual / expected, ones<T>(expected.shape()), share);
}

/// `block` with one more row and column, which hold only `corner`, before or after it.
template <class T>
Tensor<T> with_corner(const Tensor<T>& block, double corner, bool is_first) {
  const auto row = zeros<T>({1, block.size(1)});
  const auto column = cat({zeros<T>({block.size(0), 1}), full<T>({1, 1}, corner)}, 0);
  if (!is_first) return cat({cat({block, row}, 0), column}, 1);
  return cat({column.flip(0), cat({row, block}, 0)}, 1);
}

TEST_CASE("a small block survives a boundary penalty") {
  const Tensor<double> penalised{{1e30, 0, 0}, {0, .02, .01}, {0, .01, .02}};
  CHECK(has_digits(linalg::eigvalsh(penalised), {.01, .03, 1e30}, 1e-14));
  CHECK(has_digits(linalg::svdvals(penalised), {1e30, .03, .01}, 1e-14));
}

TEMPLATE_TEST_CASE("a block has the same factors beside any corner", "", double, c128) {
  using T = TestType;
  RandomMatrices<T> matrices;
  CHECK(has_digits(abs(linalg::qr(Tensor<T>{{1e200, 0}, {0, 3}, {0, 4}}).r.diagonal()), {1e200, 5},
                   1e-15));
  for (const auto& [corner, unit] :
       {std::pair{1e30, 1.0}, {1e200, 1.0}, {1e308, 1e-290}, {1, 1e-170}}) {
    for (const int n : {2, 9, 70}) {
      for (const bool is_first : {true, false}) {
        CAPTURE(corner, n, is_first);
        const auto block = matrices.definite({n, n});
        const auto a = with_corner(block * unit, corner, is_first);
        const auto [values, vectors] = linalg::eigh(a);
        const auto own = vectors.narrow(0, is_first ? 1 : 0, n).narrow(1, 0, n);
        check_numpy("np.linalg.eigvalsh(a)", values.narrow(0, 0, n) / unit, {block}, 1e-13);
        check_numpy("a * b @ a.conj().T", block, {own, values.narrow(0, 0, n) / unit}, 1e-13);

        const auto tall = matrices.any({20 * n, n});
        const auto b = with_corner(tall * unit, corner, true);
        const auto [u, s, vh] = linalg::svd(b);
        check_numpy("np.linalg.svdvals(a)", s.narrow(0, 1, n) / unit, {tall}, 1e-13);
        check_numpy("a[1:, 1:] * b @ c[1:, 1:]", tall, {u, s.narrow(0, 1, n) / unit, vh}, 1e-13);
        check_numpy("np.linalg.qr(a).R", linalg::qr(b).r.narrow(0, 1, n).narrow(1, 1, n) / unit,
                    {tall}, 1e-13);
      }
    }
  }
}

TEST_CASE("penalties at both ends of a chain leave the eigenvalues of its middle") {
  constexpr int n = 20;
  const auto middle = 2 - 2 * cos(arange<double>(1, n - 1) * (std::numbers::pi / (n - 1)));
  for (const double penalty : {1e20, 1e30, 1e300}) {
    auto chain = 3 * eye<double>(n) - triu(tril(ones<double>({n, n}), 1), -1);
    chain.set({0, 0}, penalty);
    chain.set({n - 1, n - 1}, penalty);
    CHECK(has_digits(linalg::eigvalsh(chain).narrow(0, 0, n - 2), middle, 1e-13));
  }
}

TEST_CASE("a graded matrix keeps its small values, whichever end they are at") {
  constexpr int n = 12;
  const auto core = triu(tril(ones<double>({n, n}), 1), -1) + 2 * eye<double>(n);
  const auto bidiagonal = triu(core);
  for (const double ratio : {1e-2, 1e-6, 1e-12}) {
    const auto falling = pow(ratio, arange<double>(n));
    for (const auto& grades : {falling, falling.flip(0)}) {
      CAPTURE(ratio, grades(0));
      // The product of the values is the determinant, which the least of them spoil as easily as
      // the largest.
      const auto a = core * grades * grades.unsqueeze(1);
      const auto [values, vectors] = linalg::eigh(a);
      CHECK(std::abs((sum(log(values)) - 2 * sum(log(grades))).item() -
                     std::log(linalg::det(core).item())) < 1e-11);
      check_numpy("a * b @ a.T", a, {vectors, values}, 1e-14);
      const auto b = bidiagonal * grades;
      const auto [u, s, vh] = linalg::svd(b);
      CHECK(std::abs((sum(log(s)) - sum(log(b.diagonal()))).item()) < 1e-11);
      check_numpy("a * b @ c", b, {u, s, vh}, 1e-14);
    }
  }
}

TEMPLATE_TEST_CASE("elimination holds at the ends of the range", "", WEFT_SOLVED) {
  using T = TestType;
  using R = detail::RealOf<T>;
  using Limits = std::numeric_limits<R>;
  constexpr double tolerance = 64 * Limits::epsilon();
  const R huge = std::ldexp(R{1}, Limits::max_exponent - 1);
  const R tiny = 4 * Limits::denorm_min();
  for (const auto& [count, pairs] : {std::pair{1, 1}, {3001, 1}, {2, 35}}) {
    const auto turn = kron(eye<T>(pairs), Tensor<T>{{1, 1}, {-1, 2}}) / 2;
    const auto sides = tile(Tensor<T>{1, 0}, {pairs});
    const auto x = tile(Tensor<T>{4, 2}, {pairs}) / 3;
    for (const R size : {huge * R{1.75}, tiny}) {
      CAPTURE(count, pairs, size);
      const auto a = (turn * size).expand({count, 2 * pairs, 2 * pairs});
      CHECK(near(linalg::solve(a, sides * size), x.expand({count, 2 * pairs}), tolerance));
      const double log = pairs * (2 * std::log(double{size}) + std::log(0.75));
      CHECK(near(linalg::slogdet(a).logabsdet, full<R>({count}, log), tolerance));
    }
  }
  const Tensor<T> turn{{1, 1}, {-1, 1}};
  CHECK(is(real(linalg::solve(turn * huge, Tensor<T>{huge, 0})), {0.5, 0.5}));
  CHECK(near(linalg::solve(turn, Tensor<T>{huge, huge}), Tensor<T>{0, huge}, 0));
  CHECK(near(linalg::inv(turn * huge) * huge, turn.transpose() / 2, 0));
  const Tensor<T> lopsided{{huge, huge, 0}, {-huge, huge, 0}, {0, 0, Limits::min() / 8}};
  CHECK(near(linalg::det(lopsided) / huge, full<T>({}, 0.5), 1e3 * tolerance));
  CHECK(near(linalg::solve_triangular(eye<T>(2) * tiny, turn * tiny), turn, 0));

  const auto batch = stack({turn * huge, turn, zeros<T>({2, 2})}, 0);
  CHECK(WEFT_ERROR(ValueError, linalg::inv(batch)) ==
        "inv: the matrix at [2] in the batch is singular");
  CHECK(is(real(linalg::det(batch)), {infinity, 2, 0}));
}

TEST_CASE("rows of floats may be as far apart as floats are") {
  const Tensor<float> a{{1e30F, 1e30F}, {1e-30F, 2e-30F}};
  CHECK(near(linalg::solve(a, Tensor<float>{3e30F, 5e-30F}), Tensor<float>{1, 2}, 1e-6));
  CHECK(near(linalg::det(a), full<float>({}, 1), 1e-6));
}

TEST_CASE("least squares hold where a norm overflows") {
  for (const int rows : {4, 1000}) {
    const auto a = cat({ones<double>({rows, 1}), linspace<double>(-1, 1, rows).unsqueeze(1)}, 1);
    const auto b = matmul(a, Tensor<double>{1, 0.5});
    CHECK(near(linalg::lstsq(a * 1e308, b * 1e308).solution, Tensor<double>{1, 0.5}, 1e-14));
    CHECK(near(linalg::lstsq(a, b * 1e308).solution / 1e308, Tensor<double>{1, 0.5}, 1e-14));
    CHECK(near(matmul(linalg::pinv(a * 1e308), b * 1e308), Tensor<double>{1, 0.5}, 1e-11));
    CHECK(linalg::matrix_rank(a * 1e308).item() == 2);
    CHECK(linalg::matrix_rank(cast<float>(a * 3e38)).item() == 2);
    CHECK(near(linalg::cond(a * 1e308), linalg::cond(a), 1e-14));
  }
}

TEMPLATE_TEST_CASE("the cut-off of least squares follows the element type", "", float, c64,
                   float16) {
  using T = TestType;
  RandomMatrices<double> matrices;
  const double tolerance = sizeof(T) == 2 ? 1e-2 : 1e-5;
  for (const auto& [rows, cols] : {std::pair{3, 3}, {40, 6}, {6, 40}, {3000, 5}}) {
    const auto exact = matmul(matrices.any({rows, 2}), matrices.any({2, cols}));
    const auto a = cast<T>(exact);
    const auto b = matmul(exact, matrices.any({cols}));
    const auto fit = linalg::lstsq(a, cast<T>(b));
    CHECK(fit.rank.item() == 2);
    CHECK(linalg::matrix_rank(a).item() == 2);
    check_numpy("np.linalg.pinv(a, 1e-9) @ b", cast<c128>(fit.solution), {exact, cast<c128>(b)},
                tolerance);
    check_numpy("np.linalg.pinv(a, 1e-9) + 0j", cast<c128>(linalg::pinv(a)), {exact}, tolerance);
  }
}

TEST_CASE("many rows do not hide a small column of floats") {
  const auto t = linspace<float>(-1, 1, 200'000).unsqueeze(1);
  const auto a = cat({t * 0 + 1, t * 1e-3F}, 1);
  CHECK(near(linalg::lstsq(a, t + 2).solution, Tensor<float>{{2}, {1000}}, 1e-5));
  CHECK(linalg::matrix_rank(a).item() == 2);
}

TEST_CASE("solve_triangular does not take a lower triangle for a diagonal") {
  const auto root = linalg::cholesky(Tensor<double>{{4, 2}, {2, 17}});
  const Tensor<double> y{2, 5};
  const std::string advice =
      " is filled only below its diagonal; pass {.lower = true} to read that triangle";
  CHECK(WEFT_ERROR(ValueError, linalg::solve_triangular(root, y)) ==
        "solve_triangular: the matrix" + advice);
  CHECK(WEFT_ERROR(ValueError, linalg::solve_triangular(stack({root.transpose(), root}, 0), y,
                                                        {.unit_diagonal = true})) ==
        "solve_triangular: the matrix at [1] in the batch" + advice);
  CHECK(is(linalg::solve_triangular(root, y, {.lower = true}), {1, 1}));
  CHECK(is(linalg::solve_triangular(root, y, {.lower = false}), {1, 1.25}));
  CHECK(is(linalg::solve_triangular(2 * eye<double>(2), y), {1, 2.5}));
}

}  // namespace
}  // namespace weft::test
