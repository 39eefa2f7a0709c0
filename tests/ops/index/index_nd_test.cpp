#include <utility>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("the other scatters agree with the reference", "", i16, float) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0 || Layout(shape).size() == 0) return;
    const auto axis = static_cast<int>(samples.below(shape.rank()));
    const auto t = samples.tensor<T>(shape);
    const auto values = samples.tensor<T>(shape);
    const auto index = samples.indices<i32>(shape, shape[axis]);
    CHECK(agrees(WEFT_OP(scatter_min), t, axis, index, values));
    CHECK(agrees(WEFT_OP(scatter_max), t, axis, index, values));
    CHECK(agrees(WEFT_OP(scatter_mul), t, axis, index, values));
    const auto stray = samples.indices<i32>(shape, 2 * shape[axis]);
    const auto stray_line = samples.indices<i32>({shape[axis]}, 2 * shape[axis]);
    for (const OutOfRange policy : {OutOfRange::clamp, OutOfRange::drop}) {
      CHECK(agrees(WEFT_OP(gather), t, axis, stray, policy));
      CHECK(agrees(WEFT_OP(scatter), t, axis, stray, values, policy));
      CHECK(agrees(WEFT_OP(select_assign), t, axis, stray_line, values, policy));
    }
  });
}

TEST_CASE("scatter_min, scatter_max and scatter_mul on literals") {
  const Tensor<float> t{2, 2, 2};
  const Tensor<int> at{0, 0, -1};
  CHECK(is(scatter_min(t, 0, at, Tensor<float>{3, 1, 5}), {1, 2, 2}));
  CHECK(is(scatter_max(t, 0, at, Tensor<float>{3, 1, not_a_number}), {3, 2, not_a_number}));
  CHECK(is(scatter_mul(t, 0, at, 3), {18, 2, 6}));
}

TEST_CASE("an index out of range can be clamped or dropped, and then a negative one is outside") {
  using enum OutOfRange;
  const Tensor<int> t{10, 20, 30};
  const Tensor<int> at{-1, 1, 3, 1};
  CHECK(is(gather(t, 0, at, clamp), {10, 20, 30, 20}));
  CHECK(is(select(t, 0, at, drop), {0, 20, 0, 20}));
  CHECK(is(scatter_add(t, 0, at, 1, clamp), {11, 22, 31}));
  CHECK(is(scatter(t, 0, at, Tensor<int>{1, 2, 3, 4}, drop), {10, 4, 30}));
  CHECK(is(take(t, Tensor<u64>{highest<u64>, 2}, drop), {0, 30}));
  CHECK(is(take(t, Tensor<u64>{highest<u64>}, clamp), {30}));
  CHECK(is(take(Tensor<int>{}, at, drop), {0, 0, 0, 0}));
  CHECK(scatter(Tensor<int>{}, 0, at, 1, drop).size() == 0);
  CHECK(WEFT_ERROR(IndexError, take(Tensor<int>{}, at, clamp)) ==
        "take: an index cannot be clamped to an empty axis");
}

TEST_CASE("take and one_hot") {
  const Tensor<int> table{{0, 1}, {10, 11}, {20, 21}};
  const Tensor<int> ids{{2, 0}, {-1, 1}};
  CHECK(is(take(table, 0, ids), {{{20, 21}, {0, 1}}, {{20, 21}, {10, 11}}}));
  CHECK(is(take(table, 0, ids, OutOfRange::drop), {{{20, 21}, {0, 1}}, {{0, 0}, {10, 11}}}));
  CHECK(is(take(table, 1, full<int>({}, 1)), {1, 11, 21}));
  CHECK(is(take(table.transpose(), ids), {{20, 0}, {21, 10}}));
  CHECK(WEFT_ERROR(IndexError, take(table, 1, ids)) ==
        "take: index 2 is out of range for axis 1 of size 2");
  CHECK(is(one_hot<float>(ids, 3), {{{0, 0, 1}, {1, 0, 0}}, {{0, 0, 1}, {0, 1, 0}}}));
  CHECK(is(one_hot<bool>(Tensor<int>{-1, 1}, 2, OutOfRange::drop), {{0, 0}, {0, 1}}));
  CHECK(WEFT_ERROR(IndexError, one_hot<int>(ids, 2)) ==
        "one_hot: index 2 is out of range for axis 2 of size 2");
  CHECK(WEFT_ERROR(ValueError, one_hot<int>(ids, -2)) ==
        "one_hot: the count of classes -2 is negative");
}

TEST_CASE("indexing by coordinates") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  const Tensor<int> points{{1, 0}, {0, -1}, {1, 0}};
  CHECK(is(gather_nd(t, points), {4, 3, 4}));
  CHECK(is(gather_nd(t, Tensor<u8>{{1}, {0}}), {{4, 5, 6}, {1, 2, 3}}));
  CHECK(is(gather_nd(t, zeros<int>({1, 0})), t.unsqueeze(0)));
  CHECK(is(scatter_nd(t, points, Tensor<int>{7, 8, 9}), {{1, 2, 8}, {9, 5, 6}}));
  CHECK(is(scatter_nd(t, Tensor<int>{1}, 0), {{1, 2, 3}, {0, 0, 0}}));
  CHECK(is(scatter_nd_add(t, points, 10), {{1, 2, 13}, {24, 5, 6}}));
  const Tensor<int> off_grid{{0, 3}, {-1, 1}, {1, 1}};
  CHECK(is(gather_nd(t, off_grid, OutOfRange::drop), {0, 0, 5}));
  CHECK(is(gather_nd(t, off_grid, OutOfRange::clamp), {3, 2, 5}));
  CHECK(is(scatter_nd_add(t, off_grid, 10, OutOfRange::drop), {{1, 2, 3}, {4, 15, 6}}));
  CHECK(WEFT_ERROR(IndexError, gather_nd(t, off_grid)) ==
        "gather_nd: index 3 is out of range for axis 1 of size 3");
  CHECK(WEFT_ERROR(ShapeError, gather_nd(t, t)) ==
        "gather_nd: the last axis of index shape [2, 3] must list at most the 2 axes of shape [2, "
        "3]");
  const auto [rows, cols] = nonzero<2>(t % 2);
  CHECK(is(rows, {0, 0, 1}));
  CHECK(is(cols, {0, 2, 1}));
  CHECK(WEFT_ERROR(ShapeError, nonzero<1>(t)) == "nonzero: shape [2, 3] does not have rank 1");

  auto donor = t.clone();
  const int* const memory = donor.data();
  const auto donate = [&](const Tensor<int>& at) { return scatter_nd(std::move(donor), at, 0); };
  CHECK_THROWS_AS(donate(off_grid), IndexError);
  CHECK(is(donor, t));
  CHECK(donate(points).data() == memory);
}

TEST_CASE("the coordinates of a mask select what the mask does") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<int>(shape);
    const auto mask = samples.tensor<bool>(shape);
    const auto points = argwhere(mask);
    CHECK(is(gather_nd(t, points), mask_select(t, mask)));
    CHECK(identical(scatter_nd(on_reference(t), on_reference(points), 7), mask_fill(t, mask, 7)));
    CHECK(is(scatter_nd(t, points, 7), mask_fill(t, mask, 7)));
    if (shape.rank() > 0) CHECK(is(stack(nonzero(mask), 1), points));
  });
}

}  // namespace
}  // namespace weft::test
