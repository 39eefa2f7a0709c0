
#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class T, class I>
void check_indexing(Samples& samples, const Shape& shape) {
  if (shape.rank() == 0) return;
  const auto axis = static_cast<int>(samples.below(shape.rank()));
  const i64 size = shape[axis];
  Shape reached = shape;
  reached[axis] = size == 0 ? 0 : size / 2 + samples.below(size + 2);
  Shape index_shape = reached;
  if (const i64 other = samples.below(i64{3} * shape.rank());
      other < shape.rank() && other != axis) {
    index_shape[other] = 1;
  }
  const auto t = samples.tensor<T>(shape, Values::small);
  const auto index = samples.indices<I>(index_shape, std::max<i64>(size, 1));
  const auto picks = samples.indices<I>({reached[axis]}, std::max<i64>(size, 1));
  const auto values = samples.tensor<T>(samples.broadcastable_to(reached));

  CHECK(agrees(WEFT_OP(gather), t, axis, index));
  CHECK(agrees(WEFT_OP(select), t, axis, picks));
  CHECK(agrees(WEFT_OP(scatter), t, axis, index, values));
  CHECK(agrees(WEFT_OP(select_assign), t, axis, picks, values));
  if constexpr (!std::is_same_v<T, bool>) {
    CHECK(agrees(WEFT_OP(scatter_add), t, axis, index, values));
    CHECK(agrees(WEFT_OP(select_add), t, axis, picks, values));
  }
  if constexpr (!FloatElement<T>) {
    CHECK(agrees(WEFT_OP(scatter_or), t, axis, index, values));
    CHECK(agrees(WEFT_OP(select_or), t, axis, picks, values));
  }
}

TEMPLATE_TEST_CASE("indexing agrees with the reference", "", bool, WEFT_SIZES) {
  sweep(WEFT_OP(check_indexing<TestType, i64>), 9);
}

TEMPLATE_TEST_CASE("an index may have any integer type", "", i8, u16, i32, u64) {
  sweep(WEFT_OP(check_indexing<float, TestType>));
}

TEST_CASE("gather and select on literals") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(gather(t, 1, Tensor<int>{{2, 0}, {-1, 1}}), {{3, 1}, {6, 5}}));
  CHECK(is(gather(t, 1, Tensor<int>{{2, -1}, {0, 1}}.transpose()), {{3, 1}, {6, 5}}));
  CHECK(is(gather(t, 1, Tensor<int>{{1}}), {{2}, {5}}));
  CHECK(is(gather(t, 0, Tensor<int>{{1, 0, 1}}), {{4, 2, 6}}));
  CHECK(is(select(t, 0, Tensor<int>{1, 1, -2}), {{4, 5, 6}, {4, 5, 6}, {1, 2, 3}}));
  CHECK(is(select(t, -1, Tensor<int>{2}), {{3}, {6}}));
  CHECK(select(t, 0, Tensor<int>{}).shape() == Shape{0, 3});
}

TEST_CASE("repeated indices accumulate, or the last wins") {
  const auto t = zeros<int>({3});
  const Tensor<int> index{0, 2, 0};
  const Tensor<int> values{1, 2, 4};
  CHECK(is(scatter(t, 0, index, values), {4, 0, 2}));
  CHECK(is(scatter_add(t, 0, index, values), {5, 0, 2}));
  CHECK(is(scatter_or(t, 0, index, 3), {3, 0, 3}));
  CHECK(is(scatter(t, 0, lengthened(index), lengthened(values)), {4, 0, 2}));
  CHECK(is(scatter_add(t, 0, lengthened(index), 1), {93334, 0, 46667}));

  const auto rows = ones<int>({3, 2});
  CHECK(is(select_assign(rows, 0, index, values.unsqueeze(1)), {{4, 4}, {1, 1}, {2, 2}}));
  CHECK(is(select_add(rows, 0, index, Tensor<int>{10, 20}), {{21, 41}, {1, 1}, {11, 21}}));
  CHECK(is(select_or(rows, 1, Tensor<int>{1}, 2), {{1, 3}, {1, 3}, {1, 3}}));
  CHECK(is(t, {0, 0, 0}));
}

TEST_CASE("a bad index is named") {
  const auto t = zeros<int>({2, 3});
  CHECK(WEFT_ERROR(IndexError, gather(t, 1, Tensor<int>{{0, 3}})) ==
        "gather: index 3 is out of range for axis 1 of size 3");
  CHECK(WEFT_ERROR(IndexError, select_add(t, 0, Tensor<int>{-3}, 1)) ==
        "select_add: index -3 is out of range for axis 0 of size 2");
  CHECK(WEFT_ERROR(IndexError, select(t, 0, Tensor<u64>{highest<u64>})) ==
        "select: index 18446744073709551615 is out of range for axis 0 of size 2");
  CHECK_THROWS_AS(select(t, 0, Tensor<i64>{lowest<i64>}), IndexError);
  CHECK_THROWS_AS(select(zeros<int>({0, 3}), 0, Tensor<int>{0}), IndexError);
  CHECK_THROWS_AS(select(zeros<int>({2, 0}), 0, Tensor<int>{2}), IndexError);
  CHECK_THROWS_AS(select(t, 2, Tensor<int>{0}), IndexError);

  auto many = zeros<int>({200000});
  many.set({-1}, 2);
  CHECK_THROWS_AS(select(t, 0, many), IndexError);
  CHECK_THROWS_AS(select_assign(t, 0, many, 1), IndexError);
}

TEST_CASE("an index or a value of the wrong shape is refused") {
  const auto t = zeros<int>({2, 3});
  CHECK(WEFT_ERROR(ShapeError, gather(t, 1, zeros<int>({3, 1}))) ==
        "gather: the index has shape [3, 1], but needs the sizes of [2, 3], or 1, outside axis 1");
  CHECK_THROWS_AS(gather(t, 1, Tensor<int>{0}), ShapeError);
  CHECK_THROWS_AS(select(t, 0, zeros<int>({1, 1})), ShapeError);
  CHECK_THROWS_AS(scatter(t, 1, zeros<int>({2, 2}), t), ShapeError);
}

TEST_CASE("slice_assign") {
  const auto z = zeros<int>({5});
  CHECK(is(slice_assign(z, {Slice(1, 3)}, arange<int>(10, 16).slice({Slice(2, 4)})),
           {0, 12, 13, 0, 0}));
  CHECK(is(slice_assign(z, {Slice({}, {}, -2)}, Tensor<int>{1, 2, 3}), {3, 0, 2, 0, 1}));
  CHECK(is(slice_assign(zeros<int>({2, 2}), {ellipsis, 1}, 7), {{0, 7}, {0, 7}}));
  CHECK(is(slice_assign(z, {Slice(3, 3)}, 1), z));
  CHECK_THROWS_AS(slice_assign(z, {Slice(1, 3)}, z), ShapeError);
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0) return;
    const std::vector<SliceItem> items{ellipsis, Slice({}, {}, samples.below(2) == 0 ? -1 : 2)};
    const auto t = samples.tensor<i16>(shape);
    const auto value = samples.tensor<i16>(samples.broadcastable_to(t.slice(items).shape()));
    CHECK(agrees(WEFT_OP(slice_assign), t, items, value));
  });
}

TEST_CASE("an index of slices may be a braced list or a vector") {
  const Tensor<int> t{{1, 2}, {3, 4}, {5, 6}};
  CHECK(is(select(t, 0, {0, 2}), {{1, 2}, {5, 6}}));
  CHECK(is(select(t, 1, {-1}), {{2}, {4}, {6}}));
  CHECK(is(select(t, 0, std::vector<std::size_t>{1}), {{3, 4}}));
  CHECK(select(t, 0, {}).shape() == Shape{0, 2});
  CHECK(is(take(t, {5, std::size_t{0}}), {6, 1}));
  CHECK(is(take(t, 0, {7}, OutOfRange::clamp), {{5, 6}}));
  CHECK(is(select_add(t, 0, {1, 1}, 10), {{1, 2}, {23, 24}, {5, 6}}));
  CHECK_THROWS_AS(select(t, 0, std::vector{highest<u64>}), IndexError);
}

}  // namespace
}  // namespace weft::test
