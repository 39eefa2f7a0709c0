#include <algorithm>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {
namespace {

/// The index that a padded coordinate reads.
i64 source_of(i64 at, i64 size, Pad mode) {
  if (mode == Pad::edge || size == 1) return std::clamp<i64>(at, 0, size - 1);
  const i64 phase = std::abs(at) % (2 * size - 2);
  return phase < size ? phase : 2 * size - 2 - phase;
}

TEST_CASE("pad and roll read the elements that their rules name") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<i16>(shape);
    if (t.size() == 0) return;
    const Pad mode = samples.below(2) == 0 ? Pad::edge : Pad::reflect;
    std::vector<PadWidth> widths;
    auto expected = t;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const i64 before = samples.below(12);
      const i64 after = samples.below(4);
      widths.push_back({before, after});
      const auto read = [&](i64 at) { return source_of(at, shape[axis], mode); };
      expected = select(expected, axis, by_hand(read, arange<i64>(-before, shape[axis] + after)));
      const i64 shift = samples.below(2001) - 1000;
      CHECK(is(roll(t, shift, axis),
               select(t, axis, floor_mod(arange<i64>(shape[axis]) - shift, shape[axis]))));
    }
    CHECK(is(pad(t, widths, mode), expected));
    CHECK(agrees([&](const auto& x) { return pad(x, widths, 5); }, t));
  });
}

TEST_CASE("pad, roll and tile on literals") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(pad(t, {{1, 0}, {0, 1}}), {{0, 0, 0, 0}, {1, 2, 3, 0}, {4, 5, 6, 0}}));
  CHECK(is(pad(Tensor<int>{{1}}, {{0, 1}}, 9), {{1, 9}, {9, 9}}));
  CHECK(is(pad(Tensor<int>{1, 2, 3}, {{5, 2}}, Pad::reflect), {2, 1, 2, 3, 2, 1, 2, 3, 2, 1}));
  CHECK(is(pad(Tensor<int>{}, {{1, 1}}, 7), {7, 7}));
  CHECK(WEFT_ERROR(ValueError, pad(Tensor<int>{}, {{0, 1}}, Pad::edge)) ==
        "pad: axis 0 is empty, so only a constant can extend it");
  CHECK(WEFT_ERROR(ValueError, pad(t, {{1, -1}})) ==
        "pad: the widths 1 and -1 of axis 0 must not be negative");
  CHECK(WEFT_ERROR(ShapeError, pad(t, {{1, 1}, {1, 1}, {1, 1}})) ==
        "pad: 3 widths are given for shape [2, 3]");
  CHECK_THROWS_AS(pad(t, {{highest<i64>, highest<i64>}}), ShapeError);
  CHECK(is(roll(t, 1), {{6, 1, 2}, {3, 4, 5}}));
  CHECK(is(roll(t, lowest<i64>, 1), {{3, 1, 2}, {6, 4, 5}}));
  CHECK(roll(Tensor<int>{}, 3, 0).size() == 0);
  CHECK(is(tile(t, {2}), {{1, 2, 3, 1, 2, 3}, {4, 5, 6, 4, 5, 6}}));
  CHECK(is(tile(Tensor<int>{1, 2}, {2, 2}), {{1, 2, 1, 2}, {1, 2, 1, 2}}));
  CHECK(tile(t, {0, 1}).shape() == Shape{0, 3});
  CHECK(WEFT_ERROR(ValueError, tile(t, {-1})) == "tile: the count -1 is negative");
}

TEST_CASE("split, unstack and movedim") {
  const auto t = arange<int>(12).reshape({2, 6});
  const auto [left, right] = split<2>(t, 1);
  CHECK(is(left, {{0, 1, 2}, {6, 7, 8}}));
  CHECK(is(right, {{3, 4, 5}, {9, 10, 11}}));
  CHECK(is(split(t, 3, -1).at(2), {{4, 5}, {10, 11}}));
  const auto pieces = split(t, {1, -1, 99}, 1);
  REQUIRE(pieces.size() == 4);
  CHECK(is(pieces[1], {{1, 2, 3, 4}, {7, 8, 9, 10}}));
  CHECK(is(cat(pieces, 1), t));
  CHECK(split(t, {2}, 1).at(0).size(1) == 2);
  const auto [top, bottom] = unstack<2>(t);
  CHECK(top.data() == t.data());
  CHECK(is(bottom, {6, 7, 8, 9, 10, 11}));
  CHECK(is(stack(unstack(t, 1), 1), t));
  CHECK(WEFT_ERROR(ShapeError, split(t, 4, 1)) ==
        "split: axis 1 of shape [2, 6] does not divide into 4 equal pieces");
  CHECK(WEFT_ERROR(ValueError, split(t, 0)) == "split: the count 0 is not positive");
  CHECK(WEFT_ERROR(ShapeError, unstack<3>(t)) ==
        "unstack: axis 0 of shape [2, 6] does not have size 3");
  const auto cube = arange<int>(24).reshape({2, 3, 4});
  CHECK(is(cube.movedim(0, -1), cube.permute({1, 2, 0})));
  CHECK(is(cube.movedim(2, 0), cube.permute({2, 0, 1})));
  CHECK(WEFT_ERROR(IndexError, cube.movedim(0, 3)) == "movedim: axis 3 is out of range for rank 3");
}

TEST_CASE("triangles and diagonals") {
  const Tensor<float> t{{1, 2, not_a_number}, {4, 5, 6}};
  CHECK(is(tril(t), {{1, 0, 0}, {4, 5, 0}}));
  CHECK(is(tril(t, -1), {{0, 0, 0}, {4, 0, 0}}));
  CHECK(is(triu(t, 1), {{0, 2, not_a_number}, {0, 0, 6}}));
  CHECK(is(tril(t, highest<i64>), t));
  CHECK(is(triu(t, lowest<i64>), t));
  CHECK(is(sum(tril(ones<bool>({2, 300, 300})), {1, 2}), {45150, 45150}));
  CHECK(WEFT_ERROR(ShapeError, tril(Tensor<float>{1})) ==
        "tril: shape [1] has no rows and columns");
  CHECK(is(diag(t), {1, 5}));
  CHECK(is(diag(t.flip(1), 1), {2, 4}));
  CHECK(is(diag(t, -1), {4}));
  CHECK(diag(t, lowest<i64>).size() == 0);
  CHECK(is(diag(Tensor<float>{1, 2}, -1), {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}}));
  CHECK(WEFT_ERROR(ShapeError, diag(t.unsqueeze(0))) ==
        "diag: shape [1, 2, 3] does not have one or two axes");
  CHECK_THROWS_AS(diag(Tensor<float>{1}, lowest<i64>), ShapeError);
}

TEST_CASE("linspace and meshgrid") {
  CHECK(is(linspace<float>(0, 1, 5), {0, 0.25, 0.5, 0.75, 1}));
  CHECK(is(linspace<int>(-1, 2, 3), {-1, 0, 2}));
  CHECK(is(linspace<double>(3, 9, 1), {3}));
  CHECK(linspace<double>(0, 1, 0).size() == 0);
  CHECK(linspace<double>(0, 1, 50)(-1) == 1);
  CHECK(WEFT_ERROR(ValueError, linspace<float>(0, 1, -1)) == "linspace: the count -1 is negative");
  const auto [x, y] = meshgrid(Tensor<int>{1, 2, 3}, Tensor<float>{10, 20});
  CHECK(is(x, {{1, 2, 3}, {1, 2, 3}}));
  CHECK(is(y, {{10, 10, 10}, {20, 20, 20}}));
  const auto [i, j] = meshgrid(matrix_indexing, Tensor<int>{1, 2, 3}, Tensor<float>{10, 20});
  CHECK(is(i, x.transpose()));
  CHECK(is(j, y.transpose()));
}

TEST_CASE("split_with_sizes") {
  const auto t = arange<int>(10).reshape({2, 5});
  const auto [left, none, right] = split_with_sizes<3>(t, {2, 0, 3}, -1);
  CHECK(is(left, {{0, 1}, {5, 6}}));
  CHECK(none.shape() == Shape{2, 0});
  CHECK(right.view().data() == t.data() + 2);
  CHECK(is(split_with_sizes(t, std::vector{1, 1})[1], {{5, 6, 7, 8, 9}}));
  CHECK(WEFT_ERROR(ShapeError, split_with_sizes(t, {2, 2}, 1)) ==
        "split_with_sizes: the sizes do not add up to the 5 of axis 1 of shape [2, 5]");
  CHECK_THROWS_AS(split_with_sizes(t, {2, highest<i64>}), ShapeError);
  CHECK_THROWS_AS(split_with_sizes(t, {-1, 3}), ValueError);
  CHECK_THROWS_AS(split_with_sizes<3>(t, {1, 1}), ValueError);
}

}  // namespace
}  // namespace weft::test
