// cuSOLVER's ways with graded matrices, which differ by the size and the batch.

#include <cmath>
#include <numbers>

#include "support/checks.hpp"
#include "weft/linalg/solvers.hpp"

namespace weft::test {
namespace {

/// A chain of `n - 1` small elements, with a `penalty` at one end.
template <class T>
Tensor<T> penalised_chain(i64 n, double penalty, bool is_last) {
  auto a = weft::zeros<double>({n, n});
  for (i64 i = 1; i < n; ++i) {
    a.set({i, i}, 0.02);
    a.set({i, i - 1}, 0.01);
    a.set({i - 1, i}, 0.01);
  }
  a.set({0, 0}, penalty);
  // A reduction that meets the penalty last, as LAPACK's too, keeps only a block that is apart.
  if (is_last) {
    a.set({0, 1}, 0);
    a.set({1, 0}, 0);
  }
  return cast<T>((is_last ? a.flip(0).flip(1) : a).to(Cuda{}));
}

TEMPLATE_TEST_CASE("a GPU keeps a small block beside a huge entry", "", float, double, c128) {
  using Real = detail::RealOf<TestType>;
  const bool is_float = std::is_same_v<Real, float>;
  for (const i64 n : {3, 20, 33, 200}) {
    const double step = std::numbers::pi / static_cast<double>(n);
    const auto small = 0.02 - 0.02 * cos(arange<double>(1, n) * step);
    for (const double penalty : {1e12, 1e30, is_float ? 1e35 : 1e130, is_float ? 3e38 : 1e250}) {
      const auto expected = cat({small, full<double>({1}, penalty)});
      for (const i64 batch : {1, 3}) {
        CAPTURE(n, penalty, batch);
        const auto a = penalised_chain<TestType>(n, penalty, n == 20).expand({batch, n, n});
        const auto is_right = [&](const Tensor<Real>& values) {
          return near(cast<double>(values), expected.expand({batch, n}), is_float ? 1e-5 : 1e-9);
        };
        CHECK(is_right(linalg::eigvalsh(a)));
        CHECK(is_right(linalg::svdvals(a).flip(-1)));
        const auto [values, vectors] = linalg::eigh(a);
        CHECK(is_right(values));
        const auto first = vectors.narrow(-1, 0, 1);
        const i64 inner = n == 20 ? 0 : 1;
        const auto miss = (matmul(a, first) - first * values(0, 0)).narrow(-2, inner, n - 1);
        CHECK(max(abs(miss)).item() < (is_float ? 1e-7 : 1e-14));
      }
    }
  }
}

TEMPLATE_TEST_CASE("a GPU's singular values alone agree with its whole SVD", "", float, double,
                   c128) {
  const double tolerance = std::is_same_v<TestType, float> ? 5e-6 : 1e-14;
  Philox random(2);
  for (const Shape& shape : {Shape{65, 65}, Shape{3, 120, 70}, Shape{600, 100}, Shape{2, 80, 90}}) {
    auto a = cast<TestType>(normal<double>(random, shape));
    if constexpr (ComplexElement<TestType>) a += normal<double>(random, shape) * c128{0, 1};
    const auto of_rank_five = matmul(a.narrow(-1, 0, 5), a.narrow(-2, 0, 5));
    for (const auto& matrices : {a, of_rank_five, a * 1e-25, zeros_like(a)}) {
      CAPTURE(shape);
      const auto values = linalg::svdvals(matrices);
      const auto expected = linalg::svd(matrices).s;
      CHECK(max(abs(values - expected)).item() <= tolerance * max(expected).item());
      CHECK(all(diff(values) <= 0).item());
      CHECK(min(values).item() >= 0);
    }
    CHECK(all(linalg::matrix_rank(of_rank_five) == 5).item());
  }
}

TEMPLATE_TEST_CASE("a GPU's QR keeps small rows and columns", "", float, double) {
  using T = TestType;
  const T huge = static_cast<T>(std::is_same_v<T, float> ? 2e38 : 1e200);
  for (const T corner : {T{0}, huge}) {
    for (const i64 rows : {3, 300}) {
      for (const i64 batch : {1, 3}) {
        CAPTURE(corner, rows, batch);
        const auto a = pad(Tensor<T>{{huge, corner}, {0, 3}, {0, 4}}, {{0, rows - 3}, {0, 0}});
        const auto r = linalg::qr(a.expand({batch, rows, 2})).r;
        CHECK(near(abs(r.slice({-1})), Tensor<T>{{huge, corner}, {0, 5}}, 1e-6));
      }
    }
  }
}

TEST_CASE("a GPU eliminates complex matrices with tiny rows or columns") {
  const auto turn = kron(eye<c128>(35), Tensor<c128>{{1, 1}, {-1, 2}});
  const auto sizes = tile(Tensor<double>{0x1p-600, 0x1p-650}, {35});
  const auto sides = tile(Tensor<c128>{3, 0}, {35});
  const auto x = tile(Tensor<c128>{2, 1}, {35}).expand({2, 70});
  const auto by_rows = (turn * sizes.unsqueeze(1)).expand({2, 70, 70});
  const auto by_columns = (turn * sizes).expand({2, 70, 70});
  CHECK(near(linalg::solve(by_rows, sides * sizes), x, 1e-14));
  CHECK(near(linalg::solve(by_columns, sides) * sizes, x, 1e-14));
  const auto logs = full<double>({2}, 35 * (std::log(3.0) - 1250 * std::numbers::ln2));
  CHECK(near(linalg::slogdet(by_rows).logabsdet, logs, 1e-14));
  CHECK(near(linalg::slogdet(by_columns).logabsdet, logs, 1e-14));
}

}  // namespace
}  // namespace weft::test
