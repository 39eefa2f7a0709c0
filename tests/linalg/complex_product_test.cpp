#include "support/numpy.hpp"
#include "weft/linalg.hpp"

namespace weft::test {

TEMPLATE_TEST_CASE("complex matrix products are NumPy's, in every layout", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  Samples samples;
  // Each of the ways to rewrite a factor is the cheapest for one of these.
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{70, 33}, {33, 2}}, {{2, 33}, {33, 70}},       {{17, 19}, {19, 23}}, {{1, 1}, {1, 1}},
      {{40, 9}, {9}},      {{9}, {3, 9, 40}},         {{301}, {301}},       {{5, 4, 4}, {4, 4}},
      {{3, 0}, {0, 2}},    {{2, 1, 3, 5}, {4, 5, 2}}, {{0, 3}, {3, 2}},     {{6, 1}, {1, 7}}};
  for (int round = 0; round < 4; ++round) {
    for (const auto& [left, right] : shapes) {
      const auto a = samples.tensor<T>(left, Values::small);
      const auto b = samples.tensor<T>(right, Values::small);
      const Tensor<T> product = matmul(a, b);
      CHECK(product.is_contiguous());
      check_numpy("a @ b", product, {a, b});
      CHECK(near(matmul(a, cast<T>(real(b))), matmul(a, real(b)), 0));
      CHECK(near(matmul(cast<T>(real(a)), b), matmul(real(a), b), 0));
    }
  }
  const auto z = samples.tensor<T>({2, 3, 4}, Values::small);
  const auto w = samples.tensor<T>({5, 4, 2}, Values::small);
  const auto x = samples.tensor<R>({3}, Values::small);
  check_numpy("np.dot(a, b)", dot(z, w), {z, w});
  check_numpy("np.outer(a, b)", outer(x, w), {x, w});
  CHECK(WEFT_ERROR(ShapeError, matmul(z, z)) ==
        "matmul: shapes [2, 3, 4] and [2, 3, 4] have the inner sizes 4 and 3");
}

TEST_CASE("a device multiplies complex matrices with its real product") {
  Samples samples;
  const auto a = samples.tensor<c64>({3, 20, 7}, Values::small);
  CHECK(has_same_sums(WEFT_OP(matmul), a, samples.tensor<c64>({7, 5}, Values::small)));
  CHECK(has_same_sums(WEFT_OP(matmul), samples.tensor<c64>({1, 20}, Values::small), a));
}

TEST_CASE("products read views") {
  const Tensor<float> a{{1, 2}, {3, 4}};
  CHECK(is(matmul(a.view(), a), {{7, 10}, {15, 22}}));
  CHECK(is(dot(a, a.view().transpose()), {{5, 11}, {11, 25}}));
  CHECK(is(outer(a.view().slice({0}), a.view().slice({1})), {{3, 4}, {6, 8}}));
}

}  // namespace weft::test
