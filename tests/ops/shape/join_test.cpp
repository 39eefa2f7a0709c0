
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("joins agree with the reference", "", WEFT_SIZES) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto a = samples.tensor<TestType>(shape);
        const auto b = samples.tensor<TestType>(shape);
        const auto axis = static_cast<int>(samples.below(shape.rank() + 1));
        CHECK(agrees([&](const auto& x, const auto& y) { return stack({x, y, x}, axis); }, a, b));
        if (axis == shape.rank()) return;
        CHECK(agrees(
            [&](const auto& x, const auto& y) {
              return cat({x, y}, axis);
            },
            a, b.narrow(axis, 0, shape[axis] / 2)));
        CHECK(agrees(WEFT_OP(repeat_dim), a, axis, 3));
      },
      6);
}

TEST_CASE("joins on literals") {
  const Tensor<int> a{{1, 2}, {3, 4}};
  const Tensor<int> b{{5, 6}};
  CHECK(is(cat({a, b}, 0), {{1, 2}, {3, 4}, {5, 6}}));
  CHECK(is(cat(std::vector{a, b.transpose()}, -1), {{1, 2, 5}, {3, 4, 6}}));
  CHECK(is(cat({zeros<int>({3, 0}), ones<int>({3, 2})}, 1), ones<int>({3, 2})));
  CHECK(is(stack({b, b + 2}, -1), {{{5, 7}, {6, 8}}}));
  CHECK(is(stack(std::vector{ones<int>({}), zeros<int>({})}, 0), {1, 0}));
  CHECK(is(repeat_dim(a, 1, 2), {{1, 2, 1, 2}, {3, 4, 3, 4}}));
  CHECK(repeat_dim(a, 0, 0).shape() == Shape{0, 2});

  const auto deepest = arange<int>(4096).reshape(std::vector<int>(max_rank, 2)).flip(5);
  CHECK(is(repeat_dim(deepest, 3, 2), cat({deepest, deepest}, 3)));
}

TEST_CASE("chunk cuts pieces of the rounded-up size") {
  const auto t = arange<int>(7);
  const auto pieces = chunk(t, 3, 0);
  REQUIRE(pieces.size() == 3);
  CHECK(is(pieces[1], {3, 4, 5}));
  CHECK(is(pieces[2], {6}));
  CHECK(pieces[1].data() == t.data() + 3);
  CHECK(chunk(t, 6, 0).size() == 4);
  CHECK(chunk(Tensor<int>{}, 2, 0).size() == 2);
}

TEST_CASE("joins name what does not fit") {
  const auto a = zeros<int>({2, 3});
  CHECK(WEFT_ERROR(ShapeError, cat({a, zeros<int>({2, 4})}, 0)) ==
        "cat: tensor 1 has shape [2, 4], but [2, 3] is needed outside axis 0");
  CHECK_THROWS_AS(cat({a, zeros<int>({3})}, 0), ShapeError);
  CHECK_THROWS_AS(cat({a, a}, 2), IndexError);
  CHECK_THROWS_AS(cat(std::vector<Tensor<int>>{}, 0), ValueError);
  CHECK_THROWS_AS(stack({a, a.transpose()}, 0), ShapeError);
  CHECK_THROWS_AS(repeat_dim(a, 0, -1), ValueError);
  CHECK_THROWS_AS(repeat_dim(a, 0, highest<i64>), ShapeError);
  CHECK_THROWS_AS(chunk(a, 0, 0), ValueError);
  const auto vast = zeros<u8>({1}).expand({i64{1} << 61});
  CHECK_THROWS_AS(cat(std::vector(9, vast), 0), ShapeError);
}

}  // namespace
}  // namespace weft::test
