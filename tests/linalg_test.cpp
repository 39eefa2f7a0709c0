#include <array>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("matmul agrees with the reference", "", i8, i32, float16, float, double) {
  using T = TestType;
  const std::vector<std::pair<Shape, Shape>> shapes{{{5}, {5}},
                                                    {{5}, {5, 3}},
                                                    {{3, 5}, {5}},
                                                    {{1, 1}, {1, 1}},
                                                    {{7, 1}, {1, 9}},
                                                    {{1, 70}, {70, 1}},
                                                    {{0, 3}, {3, 2}},
                                                    {{2, 0}, {0, 3}},
                                                    {{33, 65}, {65, 17}},
                                                    {{257, 9}, {9, 300}},
                                                    {{4, 3, 5}, {5, 2}},
                                                    {{5}, {4, 5, 2}},
                                                    {{3, 1, 20, 7}, {4, 7, 30}},
                                                    {{700, 3, 3}, {700, 3, 3}},
                                                    {{5, 1, 4, 6}, {9, 6, 16}},
                                                    {{3, 5, 40}, {3, 40, 90}},
                                                    {{3, 90, 40}, {3, 40, 2}},
                                                    {{0, 2, 3}, {3, 4}}};
  const Values values = FloatElement<T> ? Values::small : Values::wild;
  Samples samples;
  for (int round = 0; round < 8; ++round) {
    const ThreadCount threads(1 + round);
    const BackwardExecutor executor;
    for (const auto& [left, right] : shapes) {
      INFO(left << " times " << right);
      const auto a = samples.tensor<T>(left, values);
      const auto b = samples.tensor<T>(right, values);
      CHECK(has_same_sums(WEFT_OP(matmul), a, b));
    }
  }
}

/// Whole numbers, in a layout that the kernels read in place or in one that they must copy.
template <class T>
Tensor<T> factor(Samples& samples, std::int64_t rows, std::int64_t cols) {
  const std::int64_t kind = samples.below(5);
  const auto values =
      samples.tensor<T>(kind < 2 ? Shape{cols, rows} : Shape{rows, cols}, Values::small);
  return kind < 2 ? values.clone().transpose() : kind < 4 ? values.clone() : values;
}

template <class T>
using Kept = std::conditional_t<detail::Half<T>, float, std::conditional_t<sizeof(T) == 1, i32, T>>;

TEMPLATE_TEST_CASE("matmul of every kind of shape", "", i8, i32, float16, float, double) {
  using T = TestType;
  using R = Kept<T>;
  const std::vector<std::int64_t> sides{1,  2,  3,  4,  5,   7,   12,   16,  17,
                                        31, 33, 64, 70, 130, 301, 1100, 4500};
  Samples samples;
  const BackwardExecutor executor;
  const auto side = [&] {
    return sides[static_cast<std::size_t>(samples.below(std::ssize(sides)))];
  };
  for (int round = 0; round < 300; ++round) {
    const std::int64_t rows = side();
    const std::int64_t depth = side();
    const std::int64_t cols = side();
    if (rows * depth * cols > 400'000) continue;
    const ThreadCount threads(1 + round % 5);
    const auto a = factor<T>(samples, rows, depth);
    const auto b = factor<T>(samples, depth, cols);
    INFO(a.shape() << a.strides() << " times " << b.shape() << b.strides());
    CHECK(has_same_sums(WEFT_OP(matmul<R>), a, b));
  }
}

TEMPLATE_TEST_CASE("a matrix times its own transpose", "", float16, float, double) {
  Samples samples;
  const BackwardExecutor executor;
  for (const auto& [rows, depth] :
       {std::pair{40, 9}, {135, 600}, {100, 1030}, {301, 40}, {1601, 2}}) {
    for (const int count : {1, 2, 7}) {
      const ThreadCount threads(count);
      const auto x = factor<TestType>(samples, rows, depth);
      CHECK(near(matmul(x, x.transpose()), matmul(x, x.transpose().clone()), 0));
    }
  }
}

TEST_CASE("a product reads nothing beside its factors into the result") {
  const auto framed = [](std::int64_t rows, std::int64_t cols) {
    return pad(ones<float>({rows, cols}), {{1, 1}, {9, 70}}, infinity)
        .narrow(0, 1, rows)
        .narrow(1, 9, cols);
  };
  for (const int rows : {1, 5, 20}) {
    for (const int depth : {3, 37, 600}) {
      CHECK(is(matmul(framed(rows, depth), framed(depth, 11)), full<float>({rows, 11}, depth)));
      CHECK(is(matmul(framed(rows, depth), framed(11, depth).transpose()),
               full<float>({rows, 11}, depth)));
    }
  }
}

TEST_CASE("long and thin products have the same bits on any threads") {
  Philox random(2);
  const BackwardExecutor executor;
  const auto x = normal<float>(random, {5000, 70});
  const auto products = [&](int count) {
    const ThreadCount threads(count);
    return std::array{matmul(x.transpose(), x), matmul(x.slice({Slice(), 0}), x),
                      matmul(x, x.slice({0})), matmul(x.narrow(0, 0, 9), x.transpose())};
  };
  const auto alone = products(1);
  const auto together = products(7);
  for (std::size_t i = 0; i < alone.size(); ++i) CHECK(is(together[i], alone[i]));
}

TEST_CASE("a product that is cut into tiles for thieves keeps its bits") {
  Philox random(3);
  const auto x = normal<float>(random, {1000, 260});
  const auto y = normal<float>(random, {260, 810});
  const auto products = [&](int count) {
    const ThreadCount threads(count);
    return std::array{matmul(x, y), matmul(y.transpose(), x.transpose()), matmul(x, x.transpose()),
                      matmul(x, y.narrow(1, 0, 100))};
  };
  const auto alone = products(1);
  for (const int count : {2, 5}) {
    const auto together = products(count);
    for (std::size_t i = 0; i < alone.size(); ++i) CHECK(is(together[i], alone[i]));
  }
}

TEST_CASE("matmul has the same bits on any threads, and reads a transposed input in place") {
  Philox random(1);
  const auto a = normal<float>(random, {600, 300}).transpose();
  const auto b = normal<float>(random, {270, 600}).transpose();
  const ThreadCount one(1);
  const auto product = matmul(a, b);
  if (Tested::is_host)
    CHECK(uncached_allocations_of([&] { static_cast<void>(matmul(a, b)); }).calls == 1);
  const ThreadCount three(3);
  const BackwardExecutor executor;
  CHECK(is(matmul(a, b), product));
}

TEST_CASE("products on literals") {
  const auto k = arange<int>(6).reshape({2, 3});
  CHECK(is(matmul(k.transpose(), ones<int>({2, 1})), {{3}, {5}, {7}}));
  CHECK(is(matmul(k, Tensor<int>{1, -1, 2}), {3, 9}));
  CHECK(is(matmul(Tensor<i8>{{100, 100}}, Tensor<i8>{2, 1}), {44}));
  CHECK(is(matmul<i32>(Tensor<u8>{{200, 100}}, Tensor<u8>{255, 1}), {51100}));
  CHECK(is(matmul<float>(Tensor<bfloat16>{{256, 1}}, Tensor<bfloat16>{256, 1}), {65537}));
  CHECK(dot(Tensor<int>{1, 2}, Tensor<int>{3, 4}).item() == 11);
  CHECK(is(dot(k, full<int>({}, 2)), k * 2));
  CHECK(is(dot(k, arange<int>(6).reshape({2, 3, 1})), {{{5}, {14}}, {{14}, {50}}}));
  CHECK(is(outer(Tensor<int>{1, 2}, Tensor<int>{{3}, {4}}), {{3, 4}, {6, 8}}));
  CHECK(WEFT_ERROR(ShapeError, matmul(k, k)) ==
        "matmul: shapes [2, 3] and [2, 3] have the inner sizes 3 and 2");
  CHECK(WEFT_ERROR(ShapeError, dot(Tensor<int>{1}, Tensor<int>{1, 2})) ==
        "dot: shapes [1] and [2] have the inner sizes 1 and 2");
  CHECK(WEFT_ERROR(ShapeError, matmul(k, full<int>({}, 1))) ==
        "matmul: shapes [2, 3] and [] must each have an axis");
  CHECK(WEFT_ERROR(ShapeError, matmul(zeros<int>({2, 1, 1}), zeros<int>({3, 1, 1}))) ==
        "matmul: shapes [2] and [3] do not broadcast together");
}

TEST_CASE("matmul can be asked for the type that its operands have") {
  const Tensor<float> a{{1, 2}};
  const Tensor<float> b{3, 4};
  CHECK(is(matmul<float>(a, b), {11}));
}

TEST_CASE("norms") {
  const Tensor<float> x{{3, -4}, {0, 12}};
  CHECK(norm(x).item() == 13);
  CHECK(is(norm(x, 1, keepdims), {{5}, {12}}));
  CHECK(norm(Tensor<float>{0x3p100F, 0x4p100F}).item() == 0x5p100F);
  CHECK(norm(Tensor<i8>{-128}).item() == 128);
  CHECK(is(vector_norm(x, 1, 1), {7, 12}));
  CHECK(is(vector_norm(x, 0, 1), {2, 1}));
  CHECK(is(vector_norm(x, infinity, 1), {4, 12}));
  CHECK(is(vector_norm(x, -infinity, 1), {3, 0}));
  CHECK(vector_norm(Tensor<float>{3, -4, 5}, 3).item() == 6);
  CHECK(vector_norm(Tensor<float>{}, infinity).item() == 0);
  CHECK(WEFT_ERROR(ValueError, vector_norm(x, not_a_number)) == "vector_norm: p is NaN");
}

TEST_CASE("the norms of complex numbers are real") {
  const Tensor<c128> z{{c128(3, 4), 12}, {0, c128(0, -1e200)}};
  CHECK(near(norm(z, 1), Tensor<double>{13, 1e200}, 1e-15));
  CHECK(is(vector_norm(z[0], 1, 0, keepdims), {17}));
}

}  // namespace
}  // namespace weft::test
