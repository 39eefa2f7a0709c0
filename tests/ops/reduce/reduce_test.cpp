
#include "support/checks.hpp"

namespace weft::test {
namespace {

bool is_empty_along(const Shape& shape, const std::vector<int>& axes) {
  return std::any_of(axes.begin(), axes.end(), [&](int axis) { return shape[axis] == 0; });
}

TEMPLATE_TEST_CASE("sums and products agree with the reference", "", WEFT_ELEMENTS) {
  using T = TestType;
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        CAPTURE(axes);
        CHECK(agrees(WEFT_OP(sum),
                     samples.tensor<T>(shape, FloatElement<T> ? Values::small : Values::wild),
                     axes));
        CHECK(agrees(WEFT_OP(prod),
                     samples.tensor<T>(shape, FloatElement<T> ? Values::units : Values::nonzero),
                     axes));
      },
      9);
}

TEMPLATE_TEST_CASE("extremes agree with the reference", "", WEFT_ELEMENTS) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        const auto t =
            samples.tensor<TestType>(shape, samples.below(2) == 0 ? Values::wild : Values::sparse);
        CAPTURE(axes, t.strides());
        if (is_empty_along(shape, axes)) return;
        // Which of two zeros wins depends on the order, so their signs are not compared.
        CHECK(near(min(t, axes), min(on_reference(t), axes), 0));
        CHECK(near(max(t, axes), max(on_reference(t), axes), 0));
      },
      6);
}

TEMPLATE_TEST_CASE("truth reductions agree with the reference", "", bool, i16, double) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        const auto t = samples.tensor<TestType>(shape, Values::sparse);
        CAPTURE(axes, t.strides());
        CHECK(agrees(WEFT_OP(any), t, axes));
        CHECK(agrees(WEFT_OP(all), t == 0, axes));
        CHECK(agrees(WEFT_OP(count_nonzero), t, axes));
      },
      9);
}

TEMPLATE_TEST_CASE("small dense reductions agree with the reference", "", bool, i16, double) {
  Samples samples;
  for (const i64 rows : {1, 2, 7, 63, 64, 127, 128, 129}) {
    for (const i64 cols : {1, 2, 7, 15, 16, 63, 65, 128}) {
      const auto t = samples.tensor<TestType>({rows, 1, cols}, Values::small).clone();
      for (const auto& axes : {std::vector{0}, {1}, {2}, {0, 1}, {0, 2}}) {
        CAPTURE(rows, cols, axes);
        CHECK(agrees(WEFT_OP(sum), t, axes));
        CHECK(agrees(WEFT_OP(any), t, axes));
      }
    }
  }
}

TEST_CASE("reductions on literals") {
  const Tensor<int> t{{1, 2, 3}, {4, 0, 6}};
  CHECK(is(sum(t), full<i64>({}, 16)));
  CHECK(is(sum(t, 0), {5, 2, 9}));
  CHECK(is(sum(t, -1, keepdims), {{6}, {10}}));
  CHECK(is(sum(t, {0, 1}, keepdims), {{16}}));
  CHECK(is(sum(t, Axes::all(), keepdims), {{16}}));
  CHECK(is(sum(t, {}), {{1, 2, 3}, {4, 0, 6}}));
  CHECK(is(prod(t, 1), {6, 0}));
  CHECK(is(min(t, 0), {1, 0, 3}));
  CHECK(is(max(t, std::vector<int>{1}), {3, 6}));
  CHECK(is(any(t > 4, 1), {false, true}));
  CHECK(is(all(t > 0, 1), {true, false}));
  CHECK(is(count_nonzero(t > 0, 0), {2, 1, 2}));
  CHECK(WEFT_ERROR(IndexError, sum(t, 2)) == "sum: axis 2 is out of range for rank 2");
  CHECK(WEFT_ERROR(IndexError, sum(t, {1, -1})) == "sum: axis 1 is listed twice");
}

TEST_CASE("integer sums are wide") {
  STATIC_REQUIRE(std::is_same_v<decltype(sum(Tensor<bool>())), Tensor<i64>>);
  STATIC_REQUIRE(std::is_same_v<decltype(prod(Tensor<u8>())), Tensor<u64>>);
  STATIC_REQUIRE(std::is_same_v<decltype(sum(Tensor<float>())), Tensor<float>>);
  CHECK(sum(ones<bool>({300})).item() == 300);
  CHECK(sum(Tensor<int>{2000000000, 2000000000}).item() == 4000000000);
  for (const int axis : {0, 1}) {
    CHECK(is(sum(ones<bool>({9001, 70}).swap_dims(0, axis).clone(), axis), full<i64>({70}, 9001)));
    CHECK(is(sum(full<u8>({9001, 70}, 255).swap_dims(0, axis).clone(), axis),
             full<u64>({70}, 9001 * 255)));
    CHECK(is(sum(full<i8>({9001, 70}, -128).swap_dims(0, axis).clone(), axis),
             full<i64>({70}, 9001 * -128)));
  }
}

TEST_CASE("sum takes a result type") {
  CHECK(is(sum<u8>(Tensor<u8>{{200, 100}}, 1), {44}));
  CHECK(is(sum<float>(Tensor<u8>{{200, 100}}, 1), {300}));
  CHECK(is(sum<double>(Tensor<float>{{16777216, 1}}, 1), {16777217}));
  CHECK(is(sum<int>(Tensor<float>{{1.9F, 1.9F}}, 1), {2}));
}

TEST_CASE("float sums are pairwise along every axis") {
  const auto tall = ones<float>({20000000, 2});
  CHECK(is(sum(tall, 0), {2e7, 2e7}));
  CHECK(sum(tall).item() == 4e7F);
  const auto tenths = full<float>({}, 0.1);
  CHECK(near(sum(tenths.expand({1000000, 40}).clone(), 0), full<float>({40}, 100000), 2e-6));
  CHECK(near(sum(tenths.expand({2, 9000000}).clone(), 1), full<float>({2}, 900000), 2e-6));
}

TEST_CASE("min and max pass NaN on") {
  const Tensor<float> t{1, not_a_number, 5, not_a_number};
  CHECK(std::isnan(max(t).item()));
  CHECK(std::isnan(min(lengthened(t)).item()));
  CHECK(is(max(repeat_dim(t.unsqueeze(0), 0, 50000), 0), t));
  CHECK(max(Tensor<float>{-infinity}).item() == -infinity);
}

TEST_CASE("one element anywhere decides any and all") {
  for (const i64 place : {0, 63, 64, 255, 256, 70000, 299999}) {
    auto mask = zeros<bool>({300000});
    CHECK_FALSE(any(mask).item());
    mask.set({place}, true);
    CHECK(any(mask).item());
    CHECK_FALSE(all(!mask).item());
    CHECK(count_nonzero(any(mask.reshape({3000, 100}), 0)).item() == 1);
  }
}

TEST_CASE("reductions of nothing") {
  const auto t = zeros<float>({0, 3});
  CHECK(sum(t, 1).shape() == Shape{0});
  CHECK(is(sum(t, 0), {0, 0, 0}));
  CHECK(is(prod(t, 0), {1, 1, 1}));
  CHECK_FALSE(any(zeros<bool>({0})).item());
  CHECK(all(zeros<bool>({0})).item());
  CHECK(count_nonzero(zeros<bool>({0})).item() == 0);
  CHECK(max(t, 1).shape() == Shape{0});
  CHECK(WEFT_ERROR(ValueError, max(t, 0)) == "max: a reduced axis of shape [0, 3] is empty");
  CHECK_THROWS_AS(min(t), ValueError);
}

TEST_CASE("any and all see each place of a short row, and no place of the next") {
  for (int cols = 1; cols <= 65; ++cols) {
    CAPTURE(cols);
    const auto marks = pad(eye<bool>(cols), {{1, 1}, {0, 0}});
    const auto expected = pad(ones<bool>({cols}), {{1, 1}});
    CHECK(is(any(marks, 1), expected));
    CHECK(is(all(!marks, 1), !expected));
  }
}

}  // namespace
}  // namespace weft::test
