
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("means and variances agree with the reference", "", bool, u8, i32, u64, float,
                   double) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        const auto t = samples.tensor<TestType>(shape, Values::small);
        CAPTURE(axes, t.strides());
        CHECK(agrees(WEFT_OP(mean), t, axes));
        // The reference adds in sequence, so it is the one with the larger error.
        const double tolerance = std::is_same_v<TestType, float> ? 2e-3 : 1e-11;
        CHECK(near(var(t, axes, keepdims), var(on_reference(t), axes, keepdims), tolerance));
      },
      6);
}

TEMPLATE_TEST_CASE("an integer mean is exact and truncated", "", i8, i64, u64) {
  using T = TestType;
  __extension__ using WideSum = __int128;
  Samples samples;
  for (const i64 length : {1, 2, 3, 67, 5000}) {
    const auto t = samples.tensor<T>({20, length});
    std::vector<T> expected;
    for (const auto& row : tads(t, 1)) {
      WideSum total = 0;
      for (const T value : row.to_vector()) total += value;
      expected.push_back(static_cast<T>(total / length));
    }
    CHECK(is(mean<T>(t, 1), from_data(expected, {20})));
  }
  CHECK(mean<T>(full<T>({1000}, highest<T>)).item() == highest<T>);
  CHECK(mean<T>(full<T>({1000}, lowest<T>)).item() == lowest<T>);
}

TEMPLATE_TEST_CASE("argmin and argmax agree with the reference", "", WEFT_ELEMENTS) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto t =
            samples.tensor<TestType>(shape, samples.below(2) == 0 ? Values::wild : Values::sparse);
        if (t.size() == 0) return;
        const auto axis = static_cast<int>(samples.below(shape.rank() + 1));
        const auto along = axis < shape.rank() ? std::optional(axis) : std::nullopt;
        CAPTURE(axis, t.strides());
        CHECK(agrees(WEFT_OP(argmin), t, along));
        CHECK(agrees(WEFT_OP(argmax), t, along));
      },
      9);
}

TEST_CASE("statistics on literals") {
  const Tensor<int> t{{1, 2, 6}, {3, 2, -7}};
  CHECK(is(mean(t, 0), {2, 2, -0.5}));
  CHECK(is(mean<int>(t, 0), {2, 2, 0}));
  CHECK(is(mean<float>(t, 0, keepdims), {{2, 2, -0.5}}));
  CHECK(is(mean<int>(Tensor<float>{{1.5F, 2.25F}}, 1), {1}));
  CHECK(is(var(t, 0), {1, 0, 42.25}));
  CHECK(is(stddev(t, 0), {1, 0, 6.5}));
  CHECK(is(stddev(Tensor<double>{{1e9 + 1, 1e9 + 3}}, 1), {1}));
  STATIC_REQUIRE(std::is_same_v<decltype(var(Tensor<float>())), Tensor<float>>);
  STATIC_REQUIRE(std::is_same_v<decltype(mean(t)), Tensor<double>>);

  CHECK(is(mean(zeros<float>({0, 2}), 0), {not_a_number, not_a_number}));
  CHECK(is(var(zeros<float>({0, 1}), 0), {not_a_number}));
  CHECK(is(mean<int>(zeros<int>({0, 1}), 0), {0}));
}

TEST_CASE("argmin and argmax give the first NaN, or else the first extreme") {
  const Tensor<float> t{1, not_a_number, 5, not_a_number};
  CHECK(argmax(t).item() == 1);
  CHECK(argmin(t).item() == 1);
  CHECK(argmax(lengthened(t)).item() == 1);

  const Tensor<int> ties{{1, 9, 9}, {9, 1, 1}};
  CHECK(is(argmax(ties, 1), {1, 0}));
  CHECK(is(argmin(ties, 0, keepdims), {{0, 1, 1}}));
  CHECK(argmax(ties.transpose()).item() == 1);
  CHECK(argmin(ties.flip({0, 1})).item() == 0);
  CHECK(argmax(full<float>({300, 300}, -infinity).transpose()).item() == 0);
  CHECK_THROWS_AS(argmax(zeros<float>({0, 3}), 0), ValueError);
  CHECK(argmax(zeros<float>({0, 3}), 1).shape() == Shape{0});
}

}  // namespace
}  // namespace weft::test
