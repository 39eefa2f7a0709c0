#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/matrices.hpp"

#if !defined(__CUDACC__) && !defined(_WIN32) && !defined(WEFT_SANITIZED)
#include <pthread.h>
#define WEFT_TESTS_SMALL_STACK
#endif

namespace weft::test {
namespace {

/// Empty, tiny, tall and wide, and past the sizes where Eigen and cuSOLVER change their methods.
const std::vector<Shape> oblong_shapes{{0, 0},      {3, 0},    {2, 0, 3},  {0, 2, 3},    {1, 1},
                                       {5, 1},      {2, 1, 4}, {9, 3, 3},  {2, 3, 5, 2}, {4, 3, 7},
                                       {2, 200, 6}, {20, 33},  {2, 66, 50}};

template <class T>
void check_orthonormal_columns(const Tensor<T>& q) {
  check_numpy("a.conj().mT @ a + 1 - np.eye(a.shape[-1])",
              ones<T>(matmul(q.transpose(), q).shape()), {q}, solver_tolerance<T>);
}

template <class T>
void check_svd(const Tensor<T>& a, bool is_full) {
  const auto [u, s, vh] = linalg::svd(a, {.full_matrices = is_full});
  const std::int64_t k = s.size(-1);
  CHECK((u.is_contiguous() && vh.is_contiguous()));
  CHECK(u.size(-1) == (is_full ? a.size(-2) : k));
  CHECK(vh.size(-2) == (is_full ? a.size(-1) : k));
  check_numpy("np.linalg.svdvals(a)", s, {a}, solver_tolerance<T>);
  check_numpy("a * b[..., None, :] @ c", a, {u.narrow(-1, 0, k), s, vh.narrow(-2, 0, k)},
              solver_tolerance<T>);
  check_orthonormal_columns(u);
  check_orthonormal_columns(vh.transpose());
}

TEMPLATE_TEST_CASE("qr, svd and pinv agree with NumPy", "", WEFT_SOLVED) {
  using T = TestType;
  constexpr double tolerance = solver_tolerance<T>;
  RandomMatrices<T> matrices;
  for (const Shape& shape : oblong_shapes) {
    INFO(shape);
    const auto a = matrices.any(shape);
    const bool is_full = shape[-2] < 100;
    for (const bool is_complete : {false, is_full}) {
      const std::string call = is_complete ? "np.linalg.qr(a, 'complete')" : "np.linalg.qr(a)";
      const auto [q, r] = linalg::qr(a, {.complete = is_complete});
      check_numpy(call + ".Q", q, {a}, tolerance);
      check_numpy(call + ".R", r, {a}, tolerance);
      check_svd(a, is_complete);
    }
    check_numpy("np.linalg.svdvals(a)", linalg::svdvals(a), {a}, tolerance);
    check_numpy("np.linalg.pinv(a)", linalg::pinv(a), {a}, tolerance);
  }
}

TEMPLATE_TEST_CASE("eigh agrees with NumPy", "", WEFT_SOLVED) {
  using T = TestType;
  constexpr double tolerance = solver_tolerance<T>;
  RandomMatrices<T> matrices;
  for (const Shape& shape :
       std::vector<Shape>{{0, 0}, {0, 2, 2}, {1, 1}, {2, 9, 3, 3}, {2, 50, 50}}) {
    INFO(shape);
    const auto a = matrices.any(shape);
    check_numpy("np.linalg.eigvalsh(a)", linalg::eigvalsh(a), {a}, tolerance);
    check_numpy("np.linalg.eigvalsh(a, 'U')", linalg::eigvalsh(a, {.upper = true}), {a}, tolerance);
    const auto hermitian = a + conj(a).transpose();
    for (const bool is_upper : {false, true}) {
      const auto [values, vectors] = linalg::eigh(hermitian, {.upper = is_upper});
      check_numpy("b * a[..., None, :] @ b.conj().mT", hermitian, {values, vectors}, tolerance);
      check_orthonormal_columns(vectors);
    }
  }
}

TEMPLATE_TEST_CASE("lstsq agrees with NumPy", "", float, std::complex<double>) {
  using T = TestType;
  RandomMatrices<T> matrices;
  const auto check = [](const Tensor<T>& a, const Tensor<T>& b) {
    INFO(a.shape() << " and " << b.shape());
    const auto [x, residuals, rank, values] = linalg::lstsq(a, b);
    check_numpy("np.linalg.lstsq(a, b)[0]", x, {a, b}, solver_tolerance<T>);
    check_numpy("np.linalg.lstsq(a, b)[1]", residuals, {a, b}, solver_tolerance<T>);
    check_numpy("np.linalg.lstsq(a, b)[2]", rank, {a, b});
    check_numpy("np.linalg.lstsq(a, b)[3]", values, {a, b}, solver_tolerance<T>);
  };
  for (const auto& [m, n] : {std::pair{7, 5}, {4, 4}, {3, 8}, {50, 3}, {0, 2}, {25013, 3}}) {
    const auto a = matrices.any({m, n});
    check(a, matrices.any({m}));
    check(a, matrices.any({m, n - 1}));
    check(a, matrices.any({m, n + 1}));
  }
  const auto deficient = matrices.of_rank(40, 6, 3);
  check(deficient, matrices.any({40, 2}));
}

TEST_CASE("lstsq takes batches, and a cutoff") {
  RandomMatrices<double> matrices;
  for (const auto& [left, right] : {std::pair<Shape, Shape>{{4, 30, 3}, {4, 30, 2}},
                                    {{4, 30, 3}, {30, 2}},
                                    {{3, 1, 30, 3}, {4, 30, 2}}}) {
    const auto a = matrices.any(left);
    const auto b = matrices.any(right);
    const auto fit = linalg::lstsq(a, b);
    check_numpy("np.linalg.pinv(a) @ b", fit.solution, {a, b}, 1e-10);
    check_numpy("((a @ c - b) ** 2).sum(-2)", fit.residuals, {a, b, fit.solution}, 1e-10);
    check_numpy("np.linalg.matrix_rank(a)", fit.rank, {a});
  }
  const auto tall = matrices.any({30, 3});
  const auto x = linalg::lstsq(tall, tall).solution;
  CHECK(allclose(linalg::lstsq(tall * 1e-200, tall, -1).solution * 1e-200, x));
  auto gappy = tall;
  gappy.set({4, 0}, not_a_number);
  CHECK(allclose(linalg::lstsq(tall, gappy).solution.narrow(1, 1, 2), x.narrow(1, 1, 2)));

  const auto uneven = diag(Tensor<double>{2, 1e-3});
  CHECK(allclose(linalg::lstsq(uneven, Tensor<double>{2, 1}, 0.01).solution, Tensor<double>{1, 0}));
  CHECK(allclose(linalg::pinv(uneven, 0.01), diag(Tensor<double>{0.5, 0})));
  CHECK(WEFT_ERROR(ValueError, linalg::pinv(uneven, -1)) ==
        "pinv: the tolerance -1 is not zero or more");
  CHECK(WEFT_ERROR(ShapeError, linalg::lstsq(uneven, ones<double>({3}))) ==
        "lstsq: shapes [2, 2] and [3] have 2 and 3 rows");
}

TEST_CASE("factorisations of low rank, of repeated values, and at the ends of the range") {
  RandomMatrices<double> matrices;
  const auto low = matrices.of_rank(40, 30, 7);
  const auto plain = matrices.any({20, 18});
  const auto graded = plain * pow(1e-9, arange<double>(18).flip(0));
  const auto nilpotent = triu(tril(ones<double>({9, 9}), 1), 1);
  for (const auto& a :
       {graded, nilpotent, low, zeros<double>({3, 20, 20}), ones<double>({40, 40}), eye<double>(33),
        ones<double>({3, 4, 3}), plain * 1e300, plain * 1e-300, matrices.any({25013, 3})}) {
    INFO(a.shape());
    check_svd(a, false);
    const auto [q, r] = linalg::qr(a);
    check_numpy("a @ b", a, {q, r}, 1e-10);
    const auto square = a.narrow(-2, 0, a.size(-1));
    check_numpy("np.linalg.eigvalsh(a)", linalg::eigvalsh(square), {square}, 1e-10);
  }
  check_numpy("np.linalg.pinv(a, 1e-10)", linalg::pinv(low), {low}, 1e-10);
  CHECK(linalg::matrix_rank(low).item() == 7);
  CHECK(linalg::matrix_rank(cast<float>(low) / 3).item() == 7);
}

TEST_CASE("matrix_rank") {
  const Tensor<double> a{{{4, 0}, {0, 0.1}}, {{1, 2}, {2, 4}}, {{0, 0}, {0, 0}}};
  CHECK(is(linalg::matrix_rank(a), {2, 1, 0}));
  CHECK(is(linalg::matrix_rank(a, {.tol = 4.5}), {0, 1, 0}));
  CHECK(is(linalg::matrix_rank(a, {.rtol = 0.5}), {1, 1, 0}));
  CHECK(is(linalg::matrix_rank(ones<double>({2, 0, 3})), {0, 0}));
  CHECK(linalg::matrix_rank(Tensor<double>{0, 3}).item() == 1);
  CHECK(WEFT_ERROR(ValueError, linalg::matrix_rank(a, {.tol = 1, .rtol = 1})) ==
        "matrix_rank: give tol or rtol, not both");
}

TEMPLATE_TEST_CASE("matrix_norm and cond agree with NumPy", "", double, std::complex<double>) {
  using T = TestType;
  RandomMatrices<T> matrices;
  const auto a = matrices.any({2, 3, 4, 5});
  const auto square = matrices.any({3, 4, 4});
  const std::vector<std::pair<std::string, linalg::NormOrder>> orders{{"'fro'", linalg::frobenius},
                                                                      {"'nuc'", linalg::nuclear},
                                                                      {"1", 1},
                                                                      {"-1", -1},
                                                                      {"2", 2},
                                                                      {"-2", -2},
                                                                      {"np.inf", infinity},
                                                                      {"-np.inf", -infinity}};
  for (const auto& [name, order] : orders) {
    check_numpy("np.linalg.matrix_norm(a, ord=" + name + ")", linalg::matrix_norm(a, order), {a},
                1e-10);
    check_numpy("np.linalg.cond(a, " + name + ")", linalg::cond(square, order), {square}, 1e-10);
    CHECK(linalg::cond(zeros<T>({2, 2}), order).item() == infinity);
  }
  CHECK(linalg::matrix_norm(a, 1, keepdims).shape() == Shape{2, 3, 1, 1});
  CHECK(linalg::matrix_norm(zeros<T>({0, 3}), 2).item() == 0);
  CHECK(WEFT_ERROR(ValueError, linalg::matrix_norm(a, 3)) ==
        "matrix_norm: the order 3 is not 1, 2 or infinity, with either sign");
}

TEST_CASE("a matrix that is not finite has no spectrum") {
  RandomMatrices<double> matrices;
  const std::string rest =
      ": the matrix at [1] in the batch holds NaN or infinity, or did not converge";
  for (const double flaw : {not_a_number, infinity}) {
    for (const int n : {3, 40}) {
      auto a = matrices.any({3, 3 * n, n});
      a.set({1, 2, 1}, flaw);
      a.set({2, 0, 0}, flaw);
      CHECK(WEFT_ERROR(ValueError, linalg::svd(a)) == "svd" + rest);
      CHECK(WEFT_ERROR(ValueError, linalg::lstsq(a, ones<double>({3 * n}))) == "lstsq" + rest);
      CHECK(WEFT_ERROR(ValueError, linalg::eigh(a.narrow(1, 0, n))) == "eigh" + rest);
      CHECK(is(all(isfinite(linalg::qr(a).r), {1, 2}), {true, false, false}));
    }
  }
  const Tensor<double> half_known{{2, not_a_number}, {0, 1}};
  CHECK(allclose(linalg::eigvalsh(half_known), Tensor<double>{1, 2}));
}

#if !defined(__CUDACC__)
TEST_CASE("factorisations have the same bits on any number of threads") {
  const auto a = RandomMatrices<double>().any({2, 90, 90});
  const auto on = [&](int threads, const auto& matrices) {
    const ThreadCount thread_count(threads);
    return stack(
        {linalg::qr(matrices).q, linalg::svd(matrices).u, linalg::eigh(matrices).eigenvectors}, 0);
  };
  CHECK(is(on(7, a), on(1, a)));
  CHECK(is(on(7, a[0]), on(1, a[0])));
}

TEST_CASE("a user's device factorises through the host") {
  const auto a = RandomMatrices<double>().any({5, 3, 3});
  CHECK(agrees([](const auto& x) { return linalg::qr(x).q; }, a));
  CHECK(agrees([](const auto& x) { return linalg::svd(x).vh; }, a));
  CHECK(agrees([](const auto& x) { return linalg::eigh(x).eigenvectors; }, a));
}
#endif

#if defined(WEFT_TESTS_SMALL_STACK)
TEST_CASE("the solvers fit a stack of 64 KiB") {
  // The guard is wider than any of Eigen's arrays, so that none can jump it.
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small,
                            static_cast<std::size_t>(std::max<long>(64 << 10U, PTHREAD_STACK_MIN)));
  pthread_attr_setguardsize(&small, 1 << 20U);
  const auto solve = [](void* verdict) -> void* {
    const SerialScope serial;
    bool is_finite = true;
    for (const int n : {45, 130}) {
      const auto a = RandomMatrices<double>().definite({n, n});
      is_finite = is_finite && all(isfinite(linalg::qr(a).q + linalg::svd(a).u + linalg::inv(a) +
                                            linalg::eigh(a).eigenvectors + linalg::cholesky(a)));
    }
    *static_cast<bool*>(verdict) = is_finite;
    return nullptr;
  };
  pthread_t thread{};
  bool has_solved = false;
  REQUIRE(pthread_create(&thread, &small, solve, &has_solved) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
  CHECK(has_solved);
}
#endif

}  // namespace
}  // namespace weft::test
