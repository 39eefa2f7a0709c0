
#include "support/checks.hpp"

namespace weft::test {
namespace {

/// Half true, nearly all false, or nearly all true.
Tensor<bool> some_mask(Samples& samples, const Shape& shape) {
  const i64 kind = samples.below(4);
  const auto mask = samples.tensor<bool>(shape, kind < 2 ? Values::wild : Values::sparse);
  return kind == 3 ? !mask : mask;
}

TEMPLATE_TEST_CASE("mask ops agree with the reference", "", bool, WEFT_SIZES) {
  using T = TestType;
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto t =
            samples.tensor<T>(samples.below(4) > 0 ? shape : samples.broadcastable_to(shape));
        const auto other = samples.tensor<T>(samples.broadcastable_to(shape), Values::sparse);
        const auto mask = some_mask(samples, samples.broadcastable_to(shape));
        CHECK(agrees(WEFT_OP(mask_where), t, mask, other));
        CHECK(agrees(WEFT_OP(mask_fill), t, mask, T{1}));
        CHECK(agrees(WEFT_OP(mask_select), t, mask));
        CHECK(agrees(WEFT_OP(argwhere), t));
        CHECK(agrees(WEFT_OP(argwhere), other));
        for (int axis = 0; axis < t.rank(); ++axis) {
          CHECK(agrees(WEFT_OP(compress), t, axis, some_mask(samples, {t.size(axis)})));
        }
      },
      9);
}

TEST_CASE("mask ops on literals") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  const Tensor<bool> mask{{1, 0, 1}, {0, 0, 1}};
  CHECK(is(mask_where(t, mask, -t), {{-1, 2, -3}, {4, 5, -6}}));
  CHECK(is(mask_fill(t, Tensor<bool>{0, 1, 0}, 0), {{1, 0, 3}, {4, 0, 6}}));
  CHECK(is(where(mask, t, 9), {{1, 9, 3}, {9, 9, 6}}));
  CHECK(is(where(Tensor<bool>{1, 0}, 1, 0.5F), {1, 0.5F}));
  CHECK(is(mask_select(t, mask), {1, 3, 6}));
  CHECK(is(mask_select(t.transpose(), mask.transpose()), {1, 3, 6}));
  CHECK(is(mask_select(Tensor<int>{7, 8, 9}, mask), {7, 9, 9}));
  CHECK(is(compress(t, 1, Tensor<bool>{1, 0, 1}), {{1, 3}, {4, 6}}));
  CHECK(is(compress(t, -2, Tensor<bool>{0, 1}), {{4, 5, 6}}));
  CHECK(is(argwhere(mask), {{0, 0}, {0, 2}, {1, 2}}));
  CHECK(is(argwhere(Tensor<float>{0, not_a_number, -0.0F, 2}), {{1}, {3}}));
  CHECK(WEFT_ERROR(ShapeError, compress(t, 0, Tensor<bool>{1, 0, 1})) ==
        "compress: the mask has shape [3], but axis 0 of shape [2, 3] needs [2]");
}

TEST_CASE("compress keeps long slices from all along a long axis") {
  const auto rows = arange<int>(100000);
  const auto t = arange<int>(1000000).reshape({2, 100000, 5});
  const auto mask = (rows % 3 == 0) & ((rows < 30000) | (rows > 70000));
  CHECK(is(compress(t, 1, mask), select(t, 1, mask_select(rows, mask))));
}

TEST_CASE("masks that keep nothing, and tensors with nothing to keep") {
  CHECK(compress(ones<int>({2, 3}), 0, zeros<bool>({2})).shape() == Shape{0, 3});
  CHECK(compress(ones<int>({0, 3}), 1, Tensor<bool>{1, 0, 1}).shape() == Shape{0, 2});
  CHECK(mask_select(ones<int>({0, 3}), ones<bool>({3})).shape() == Shape{0});
  CHECK(argwhere(zeros<bool>({4, 2})).shape() == Shape{0, 2});
  CHECK(argwhere(ones<int>({})).shape() == Shape{1, 0});
  CHECK(argwhere(zeros<int>({})).shape() == Shape{0, 0});
}

TEST_CASE("an unselected NaN does not leak") {
  CHECK(gives(WEFT_OP(where), Tensor<float>{6, 8}, Tensor<bool>{1, 0}, Tensor<float>{6, 7},
              Tensor<float>{not_a_number, 8}));
}

}  // namespace
}  // namespace weft::test
