#include <cmath>

#include "support/checks.hpp"

namespace weft::test {
namespace {

constexpr int op_count = static_cast<int>(Compare::logical_xor) + 1;

/// The meaning of each op, in a type that holds every element exactly.
bool holds(Compare op, long double x, long double s, double tolerance) {
  switch (op) {
    case Compare::equal: return x == s;
    case Compare::not_equal: return x != s;
    case Compare::less: return x < s;
    case Compare::less_equal: return x <= s;
    case Compare::greater: return x > s;
    case Compare::greater_equal: return x >= s;
    case Compare::close: return x == s || static_cast<double>(std::abs(x - s)) <= tolerance;
    case Compare::not_close: return !holds(Compare::close, x, s, tolerance);
    case Compare::abs_less: return std::abs(x) < s;
    case Compare::abs_less_equal: return std::abs(x) <= s;
    case Compare::abs_greater: return std::abs(x) > s;
    case Compare::abs_greater_equal: return std::abs(x) >= s;
    case Compare::logical_and: return x != 0 && s != 0;
    case Compare::logical_or: return x != 0 || s != 0;
    default: return (x != 0) != (s != 0);
  }
}

template <class T, class S>
void check_every_op() {
  Samples samples;
  const auto x = samples.tensor<T>({131}).clone().expand({150, 131});
  const auto scalars = samples.tensor<S>({150}).clone().unsqueeze(1);
  for (int number = 0; number < op_count; ++number) {
    const auto op = static_cast<Compare>(number);
    const auto expected = [op](T a, S b) { return holds(op, a, b, 2.5); };
    INFO("op " << number << " with " << dtype_of<S>);
    CHECK(is_each(compare_along(x, {1}, scalars, op, 2.5), expected, x, scalars));
  }
}

TEMPLATE_TEST_CASE("every op is exact with scalars of x's type", "", WEFT_ELEMENTS) {
  check_every_op<TestType, TestType>();
}

TEMPLATE_TEST_CASE("every op is exact with scalars of another type", "", bool, i8, i64, u64,
                   float) {
  check_every_op<TestType, double>();
  check_every_op<TestType, i16>();
  check_every_op<TestType, u64>();
}

TEMPLATE_TEST_CASE("compare_along agrees with the reference", "", float, double) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        const auto x = samples.tensor<float>(shape);
        const auto scalars = samples.tensor<TestType>({tads(x, axes).size()});
        const auto op = static_cast<Compare>(samples.below(op_count));
        CAPTURE(axes, op);
        CHECK(agrees(WEFT_OP(compare_along), x, axes, scalars, op));
      },
      9);
}

TEST_CASE("TADs are numbered row-major over the other axes") {
  const auto x = arange<float>(24).reshape({2, 3, 4});
  const auto first =
      compare_along(x, {1}, Tensor<float>{0, 5, 10, 3, 12, 17, 22, 99}, Compare::equal);
  CHECK(is(mask_select(x, first), {0, 3, 5, 10, 12, 17, 22}));
  const auto second = compare_along(x, {0, 2}, Tensor<float>{13, 4, 23}, Compare::equal);
  CHECK(is(mask_select(x, second), {4, 13, 23}));
  CHECK(all(compare_along(x, {}, x.transpose().clone().transpose(), Compare::equal)).item());
  CHECK(is(compare_along(x.narrow(0, 0, 1).narrow(1, 0, 1), Axes::all(), Tensor<float>{1},
                         Compare::less),
           {{{1, 0, 0, 0}}}));
}

TEST_CASE("close and abs do not wrap") {
  CHECK(is(compare_along(Tensor<u8>{0, 255, 2}, {0}, Tensor<u8>{1}, Compare::close, 2), {1, 0, 1}));
  CHECK(
      is(compare_along(Tensor<i8>{-128, 127}, {0}, Tensor<i8>{127}, Compare::abs_greater), {1, 0}));
  CHECK(
      is(compare_along(Tensor<float>{1, 1.00002F, infinity}, {0}, Tensor<float>{1}, Compare::close),
         {1, 0, 0}));
  const Tensor<i64> negative{-1, -5000};
  const Tensor<u64> top{highest<u64>};
  CHECK(is(compare_along(negative, {0}, top, Compare::close, 1e4), {0, 0}));
  CHECK(is(compare_along(negative, {0}, top, Compare::close, 0x1p64), {1, 0}));
  CHECK(is(compare_along(negative, {0}, Tensor<u64>{0}, Compare::close, -1), {0, 0}));
  CHECK(is(compare_along(Tensor<i8>{3, 4}, {0}, Tensor<i8>{3}, Compare::close, -1), {1, 0}));
}

TEST_CASE("compare_along refuses the wrong number of scalars") {
  const auto x = zeros<float>({2, 3, 4});
  CHECK(WEFT_ERROR(ShapeError, compare_along(x, {1}, zeros<float>({3}), Compare::less)) ==
        "compare_along: shape [2, 3, 4] has 8 TADs of shape [3], but there are 3 scalars");
  CHECK_THROWS_AS(compare_along(x, {3}, x, Compare::less), IndexError);
  CHECK_THROWS_AS(compare_along(x, {}, x, static_cast<Compare>(op_count)), ValueError);
}

TEST_CASE("compare_along_into writes to strided memory, and reads its inputs first") {
  auto out = zeros<bool>({3, 2});
  const Tensor<float> x{{1, 2, 3}, {4, 5, 6}};
  compare_along_into(out.mutable_view().transpose(), x, {1}, Tensor<float>{2, 4}, Compare::greater);
  CHECK(is(out, {{0, 0}, {0, 1}, {1, 1}}));
  CHECK_THROWS_AS(
      compare_along_into(out.mutable_view(), x, {1}, Tensor<float>{2, 4}, Compare::less),
      ShapeError);

  auto flags = Samples().tensor<bool>({300, 300}).clone();
  const auto expected = flags.transpose() ^ flags.narrow(0, 0, 1);
  const auto view = flags.mutable_view();
  compare_along_into(view, flags.transpose(), {0}, flags.narrow(0, 0, 1), Compare::logical_xor);
  CHECK(is(flags, expected));
}

}  // namespace
}  // namespace weft::test
