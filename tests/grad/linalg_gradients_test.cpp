#include "grad/differences.hpp"

namespace weft::test::differences {

inline Tensor<c128> dagger(const Tensor<c128>& m) {
  return conj(m).transpose();
}
inline Doubles dagger(const Doubles& m) {
  return m.transpose();
}

TEST_CASE("Products have their gradients") {
  const Doubles a = drawn({2, 3, 4});
  const Doubles b = drawn({4, 3});
  const Doubles v = drawn({4});
  CHECK(WEFT_SMOOTH(together(matmul(x, y), matmul(y, x), matmul(x, x.transpose()),
                             matmul(x[0].transpose(), y.transpose())),
                    a, b));
  CHECK(WEFT_SMOOTH(together(matmul(x, z), matmul(z, y), dot(z, z), dot(y, x), outer(z, y)), a, b,
                    v));
  CHECK(WEFT_SMOOTH(together(matmul(paired(x), y), matmul(y, paired(x)),
                             matmul(paired(x), paired(x).transpose())),
                    a, b));
  CHECK(WEFT_SMOOTH(
      together(vecdot(paired(x), z), kron(x, y), trace(x, 1), tensordot(x, y, {1, 2}, {1, 0})), a,
      b, v));
  CHECK(WEFT_SMOOTH(together(cross(x, y.transpose(), -2), cross(paired(x).transpose(), y)), a, b));
  CHECK(WEFT_SMOOTH(together(einsum("bij,jk,j->kb", x, y, z), einsum("ii->", y.narrow(0, 0, 3)),
                             einsum("bij,ji->ij", x, y)),
                    a, b, v));
  CHECK(WEFT_SMOOTH(together(einsum("ij,jk", Point{y, x[0]}), einsum("ij->ji", y), cov(x),
                             corrcoef(y, {.rowvar = false})),
                    a, b));
}

TEST_CASE("Norms have their gradients") {
  const Doubles a = drawn({2, 3, 4});
  CHECK(WEFT_SMOOTH(together(norm(x), norm(x, 1, keepdims), norm(paired(x), 0)), a));
  for (const double p : {0.0, 1.0, 2.0, 3.0, -1.5, HUGE_VAL, -HUGE_VAL})
    CHECK(WEFT_SMOOTH(vector_norm(x, p, {0, 2}), a));
  for (const linalg::NormOrder order :
       {linalg::frobenius, linalg::nuclear, linalg::NormOrder(1), linalg::NormOrder(2)})
    CHECK(WEFT_SMOOTH(together(linalg::matrix_norm(x, order),
                               linalg::cond(x.narrow(2, 0, 3) + eye<double>(3) * 3, order)),
                      a));
}

template <class T>
Doubles solved(const Tensor<T>& given, const Tensor<T>& sides) {
  const Tensor<T> m = given + eye<double>(3) * 3;
  const auto [phase, size] = linalg::slogdet(m);
  return together(linalg::solve(m, sides), linalg::solve(m, sides[{ellipsis, 0}][0]),
                  linalg::inv(m), linalg::det(m) * 0.1, phase, size,
                  linalg::solve_triangular(m, sides, {.lower = true}),
                  linalg::solve_triangular(m, sides, {.lower = false, .unit_diagonal = true}),
                  linalg::matrix_power(m, -2));
}

TEST_CASE("Linear systems have their gradients") {
  CHECK(WEFT_SMOOTH(solved(x, y), drawn({2, 1, 3, 3}), drawn({3, 3, 2})));
  CHECK(WEFT_SMOOTH(solved(paired(x), paired(y)), drawn({2, 3, 3}), drawn({2, 2, 3, 2})));
  CHECK(near(WEFT_GRADIENT(linalg::det(x), {1, 2}, {0, 0}), Doubles{{0, 0}, {-2, 1}}, 1e-14));
  const auto fitted = [](const Doubles& m, const Doubles& sides) {
    const auto fit = linalg::lstsq(m, sides);
    return together(fit.solution, fit.residuals, fit.singular_values, linalg::pinv(m),
                    linalg::pinv(m.transpose()));
  };
  CHECK(WEFT_SMOOTH(fitted(x, y), drawn({5, 3}), drawn({5})));
}

/// Eigenvectors and singular vectors have an arbitrary phase, which these products cancel.
template <class T>
Doubles factorised(const Tensor<T>& m) {
  const auto [q, r] = linalg::qr(m);
  const auto [u, s, vh] = linalg::svd(m);
  const Tensor<T> gram =
      matmul(m, dagger(m)) + eye<double>(m.size(-2)) * arange<double>(1, m.size(-2) + 1);
  const auto [w, v] = linalg::eigh(gram);
  const auto mixed = [](const Tensor<T>& left, const Tensor<T>& right) {
    return matmul(left * arange<double>(left.size(-1)), right);
  };
  return together(q, r, s, mixed(u, vh), mixed(u, dagger(u)), w, mixed(v, dagger(v)),
                  linalg::svdvals(m), linalg::eigvalsh(gram, {.upper = true}),
                  linalg::cholesky(gram), linalg::cholesky(gram, {.upper = true}));
}

TEST_CASE("Factorisations have their gradients") {
  for (const Shape& shape : {Shape{2, 3, 3}, Shape{2, 5, 2}, Shape{2, 2, 4}}) {
    CHECK(WEFT_SMOOTH(factorised(x), drawn(shape)));
    CHECK(WEFT_SMOOTH(factorised(paired(x)), drawn(shape)));
  }
}

TEST_CASE("Only the vectors of a factorisation need to be determined") {
  CHECK(near(WEFT_GRADIENT(linalg::eigvalsh(x), {1, 0}, {0, 1}), eye<double>(2), 1e-15));
  const Doubles tall = drawn({4, 2});
  CHECK(WEFT_SMOOTH(linalg::qr(x, {.complete = true}).q.narrow(1, 0, 2), tall));
  CHECK(WEFT_ERROR(
            ValueError,
            grad([](const Doubles& m) { return sum(linalg::svd(m, {.full_matrices = true}).u); },
                 tall))
            .starts_with("svd: the vectors that only complete a basis have no gradient"));
}

}  // namespace weft::test::differences
