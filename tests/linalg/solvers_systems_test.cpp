#include <array>
#include <cmath>
#include <utility>

#include "linalg/matrices.hpp"

namespace weft::test {
namespace {

/// Empty ones, those that fit bundles, a last group that is not full, and several levels of blocks.
const std::vector<Shape> square_shapes{
    {0, 0},   {0, 3, 3},  {2, 0, 0}, {1, 1},       {3, 3},      {37, 2, 2}, {3, 7, 4, 4},
    {16, 16}, {19, 9, 9}, {17, 17},  {17, 37, 37}, {2, 70, 70}, {131, 131}, {2, 260, 260}};

/// The lower triangle, with NaN above it.
template <class T>
Tensor<T> only_lower(const Tensor<T>& a) {
  return where(tril(ones<bool>(a.shape())), a, T{not_a_number});
}

TEMPLATE_TEST_CASE("square systems agree with NumPy", "", WEFT_SOLVED) {
  using T = TestType;
  constexpr double tolerance = solver_tolerance<T>;
  constexpr std::array widths{1, 3, 0, 70, 18};
  RandomMatrices<T> matrices;
  std::size_t turn = 0;
  for (const Shape& shape : square_shapes) {
    INFO(shape);
    Shape sides = shape;
    sides[-1] = widths[turn++ % widths.size()];
    const auto a = matrices.regular(shape);
    const auto b = matrices.any(sides);
    const auto vector = matrices.any({shape[-1]});
    check_numpy("np.linalg.solve(a, b)", linalg::solve(a, b), {a, b}, tolerance);
    check_numpy("np.linalg.solve(a, b)", linalg::solve(a, vector), {a, vector}, tolerance);
    check_numpy("np.linalg.inv(a)", linalg::inv(a), {a}, tolerance);

    const auto [sign, logs] = linalg::slogdet(a);
    const auto tame = a / (6 + 4 * std::sqrt(shape[-1]));
    check_numpy("np.linalg.slogdet(a).sign", sign, {a}, tolerance);
    check_numpy("np.linalg.slogdet(a).logabsdet", logs, {a}, tolerance);
    check_numpy("np.linalg.det(a)", linalg::det(tame), {tame}, tolerance);

    const auto definite = matrices.definite(shape);
    const auto root = linalg::cholesky(only_lower(definite));
    const auto upper = only_lower(definite.transpose()).transpose();
    check_numpy("np.linalg.cholesky(a)", root, {definite}, tolerance);
    check_numpy("np.linalg.cholesky(a, upper=True)", linalg::cholesky(upper, {.upper = true}),
                {definite}, tolerance);

    const auto slight = only_lower(root / (6 * shape[-1]));
    check_numpy("np.linalg.solve(a, b)",
                linalg::solve_triangular(only_lower(root), b, {.lower = true}), {root, b},
                tolerance);
    check_numpy("np.linalg.solve(np.triu(a), b)", linalg::solve_triangular(upper, vector),
                {definite, vector}, tolerance);
    check_numpy("np.linalg.solve(np.tril(a, -1) + np.eye(a.shape[-1], dtype=a.dtype), b)",
                linalg::solve_triangular(slight, b, {.lower = true, .unit_diagonal = true}),
                {slight, b}, tolerance);
  }
}

TEST_CASE("the batches of a system broadcast") {
  RandomMatrices<double> matrices;
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{4, 4}, {3, 5, 4, 2}},    {{1, 1, 1, 4, 4}, {5, 4, 1}}, {{3, 1, 4, 4}, {5, 4, 2}},
      {{6, 4, 4}, {4, 3}},       {{2, 1, 60, 60}, {3, 60, 2}}, {{20, 20}, {7, 20, 3}},
      {{0, 1, 4, 4}, {5, 4, 2}}, {{4, 4}, {0, 4, 2}},          {{3, 3}, {3, 40001}},
      {{40001, 2, 2}, {2, 1}}};
  for (const auto& [left, right] : shapes) {
    INFO(left << " and " << right);
    const auto a = matrices.regular(left);
    const auto b = matrices.any(right);
    const auto x = linalg::solve(a.view(), b.view());
    CHECK(x.is_contiguous());
    check_numpy("np.linalg.solve(a, b)", x, {a, b}, 1e-10);
  }
}

TEST_CASE("small systems have their exact answers") {
  const Tensor<double> a{{1, 2}, {4, 4}};
  CHECK(is(linalg::solve(a, Tensor<double>{5, 12}), {1, 2}));
  CHECK(is(linalg::inv(a), {{-1, 0.5}, {1, -0.25}}));
  CHECK(is(linalg::solve_triangular(a, Tensor<double>{5, 8}), {1, 2}));
  CHECK(is(linalg::cholesky(Tensor<double>{{4, 2}, {2, 17}}), {{2, 0}, {1, 4}}));
  CHECK(linalg::det(a).item() == -4);
  CHECK(is(linalg::inv(cast<float16>(a)), cast<float16>(linalg::inv(a))));
}

TEST_CASE("a vector of right sides may have any stride") {
  const Tensor<double> a{{1, 2}, {4, 4}};
  const auto b = Tensor<double>{{12, 0}, {5, 0}}.narrow(1, 0, 1).squeeze(1).flip(0);
  CHECK(is(linalg::solve(a, b), {1, 2}));
  CHECK(is(linalg::solve(stack({a, 2 * a}, 0), b), {{1, 2}, {0.5, 1}}));
  CHECK(is(linalg::solve_triangular(a, b), {-1, 3}));
  CHECK(is(linalg::solve(a, ones<double>({1}).expand({2})), {-0.5, 0.75}));
  CHECK(WEFT_ERROR(ValueError, linalg::solve(stack({a, 0 * a}, 0), b)) ==
        "solve: the matrix at [1] in the batch is singular");
}

TEST_CASE("determinants do not overflow on the way") {
  const auto wild = diag(Tensor<double>{1e200, -1e200, 1e-300, 1e-100});
  CHECK(std::abs(linalg::det(wild).item() + 1) < 1e-14);
  const auto huge = eye<double>(70) * -1e10;
  CHECK(linalg::det(huge).item() == infinity);
  const auto [sign, logs] = linalg::slogdet(huge);
  CHECK(sign.item() == 1);
  CHECK(std::abs(logs.item() - 700 * std::log(10)) < 1e-9);
}

TEST_CASE("the first matrix that cannot be taken is named") {
  RandomMatrices<double> matrices;
  for (const auto& [count, n] : {std::pair{3000, 3}, {20, 30}, {6, 70}}) {
    auto a = matrices.definite({3, count, n, n}).clone();
    for (const auto& [i, j] : {std::pair{2, 0}, {1, count - 1}, {1, 4}})
      a.mutable_view().slice({i, j, n - 2}).fill(0);
    const auto b = ones<double>({2, 1, 1, n, 1});
    for (const int threads : {1, 2, 7}) {
      const ThreadCount thread_count(threads);
      const BackwardExecutor executor;
      CHECK(WEFT_ERROR(ValueError, linalg::solve(a, b)) ==
            "solve: the matrix at [1, 4] in the batch is singular");
      CHECK(WEFT_ERROR(ValueError, linalg::inv(a)) ==
            "inv: the matrix at [1, 4] in the batch is singular");
      CHECK(WEFT_ERROR(ValueError, linalg::solve_triangular(a, b)) ==
            "solve_triangular: the matrix at [1, 4] in the batch is singular");
      CHECK(WEFT_ERROR(ValueError, linalg::cholesky(a)) ==
            "cholesky: the matrix at [1, 4] in the batch is not positive definite");
    }
    const auto singular = a.slice({1, 4});
    CHECK(WEFT_ERROR(ValueError, linalg::solve(singular, b)) == "solve: the matrix is singular");
    CHECK(is(linalg::det(singular), zeros<double>({})));
    CHECK(linalg::slogdet(singular).sign.item() == 0);
    CHECK(linalg::slogdet(singular).logabsdet.item() == -infinity);
  }
  CHECK(WEFT_ERROR(ValueError, linalg::inv(Tensor<double>{{1, 2}, {2, 4}})) ==
        "inv: the matrix is singular");
  CHECK(WEFT_ERROR(ValueError, linalg::cholesky(Tensor<double>{{1, 2}, {2, 1}})) ==
        "cholesky: the matrix is not positive definite");
}

TEST_CASE("NaN stays in its own system") {
  RandomMatrices<double> matrices;
  for (const int n : {3, 70}) {
    auto a = matrices.definite({5, n, n});
    a.set({3, 1, 0}, not_a_number);
    const Tensor<bool> is_spoilt{false, false, false, true, false};
    CHECK(is(any(isnan(linalg::inv(a)), {1, 2}), is_spoilt));
    CHECK(is(isnan(linalg::det(a)), is_spoilt));
    CHECK(WEFT_ERROR(ValueError, linalg::cholesky(a)) ==
          "cholesky: the matrix at [3] in the batch is not positive definite");
  }
}

TEST_CASE("solutions have the same bits on any number of threads") {
  RandomMatrices<float> matrices;
  for (const Shape& shape : {Shape{5001, 4, 4}, Shape{3, 90, 90}, Shape{300, 300}}) {
    const auto a = matrices.definite(shape);
    const auto on = [&](int threads) {
      const ThreadCount thread_count(threads);
      return stack({linalg::inv(a), linalg::cholesky(a)}, 0);
    };
    CHECK(is(on(2), on(1)));
    CHECK(is(on(7), on(1)));
  }
}

TEST_CASE("matrix_power") {
  const auto a = RandomMatrices<double>().regular({5, 3, 3});
  for (const int power : {0, 1, 2, 3, 10, -1, -5}) {
    check_numpy("np.linalg.matrix_power(a, " + std::to_string(power) + ")",
                linalg::matrix_power(a, power), {a}, 1e-10);
  }
  const Tensor<i64> fibonacci{{1, 1}, {1, 0}};
  CHECK(linalg::matrix_power(fibonacci, 90)(0, 1) == 2880067194370816120);
  CHECK(WEFT_ERROR(ValueError, linalg::matrix_power(fibonacci, -1)) ==
        "matrix_power: integers have no power of -1; cast them to double");
  CHECK(is(linalg::matrix_power(eye<double>(2), lowest<i64>), eye<double>(2)));

  auto memory = a.clone();
  const auto view = memory.mutable_view();
  const auto same = linalg::matrix_power(view, 1);
  view.fill(0);
  CHECK(is(same, a));
}

TEST_CASE("systems check their shapes") {
  const auto a = ones<double>({2, 3, 3});
  CHECK(WEFT_ERROR(ShapeError, linalg::inv(ones<double>({3}))) ==
        "inv: shape [3] has no rows and columns");
  CHECK(WEFT_ERROR(ShapeError, linalg::det(ones<double>({2, 3}))) ==
        "det: shape [2, 3] is not square");
  CHECK(WEFT_ERROR(ShapeError, linalg::solve(a, ones<double>({2, 3}))) ==
        "solve: shapes [2, 3, 3] and [2, 3] have 3 and 2 rows");
  CHECK(WEFT_ERROR(ShapeError, linalg::solve(a, ones<double>({}))) ==
        "solve: the right side must have an axis");
  CHECK(WEFT_ERROR(ShapeError, linalg::solve(a, ones<double>({5, 3, 1}))) ==
        "solve: shapes [2] and [5] do not broadcast together");
}

#if !defined(__CUDACC__)
TEST_CASE("a user's device solves systems through the host") {
  const auto a = RandomMatrices<double>().definite({5, 3, 3});
  CHECK(agrees(WEFT_OP(linalg::solve), a, a));
  CHECK(agrees(WEFT_OP(linalg::solve_triangular), a, a));
  CHECK(agrees(WEFT_OP(linalg::inv), a));
  CHECK(agrees(WEFT_OP(linalg::det), a));
  CHECK(agrees(WEFT_OP(linalg::cholesky), a));
}
#endif

}  // namespace
}  // namespace weft::test
