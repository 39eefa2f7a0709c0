#include <cmath>
#include <functional>

#include "support/checks.hpp"

namespace weft::test {
namespace {

__extension__ using Huge = __int128;

/// The type in which the tests work out an exact answer, before it wraps.
template <class T>
using Exact = std::conditional_t<FloatElement<T>, T, Huge>;

template <class T>
Huge floored_quotient(T a, T b) {
  const Huge quotient = Huge{a} / b;
  return quotient * b != a && (Huge{a} < 0) != (Huge{b} < 0) ? quotient - 1 : quotient;
}

TEMPLATE_TEST_CASE("arithmetic agrees with the reference", "", WEFT_NUMBERS) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<T>(samples.broadcastable_to(shape));
    const auto b = samples.tensor<T>(shape, IntegerElement<T> ? Values::nonzero : Values::wild);
    CHECK(agrees(std::plus{}, a, b));
    CHECK(agrees(std::minus{}, a, b));
    CHECK(agrees(std::multiplies{}, a, b));
    CHECK(agrees(std::divides{}, a, b));
    CHECK(agrees(std::modulus{}, a, b));
    CHECK(agrees(WEFT_OP(floor_divide), a, b));
    CHECK(agrees(WEFT_OP(floor_mod), a, b));
    CHECK(agrees(std::negate{}, a));
    CHECK(agrees(WEFT_OP(fma), a, b, b));
  });
}

TEMPLATE_TEST_CASE("arithmetic is exact and then wraps", "", WEFT_NUMBERS) {
  using T = TestType;
  Samples samples;
  const auto a = samples.tensor<T>({70, 131});
  const auto b = samples.tensor<T>({70, 131});
  CHECK(is_each(
      a + b, [](T x, T y) { return Exact<T>{x} + y; }, a, b));
  CHECK(is_each(
      a - b, [](T x, T y) { return Exact<T>{x} - y; }, a, b));
  CHECK(is_each(
      -a, [](T x) { return -Exact<T>{x}; }, a));
  if constexpr (FloatElement<T>) {
    CHECK(is_each(a * b, std::multiplies{}, a, b));
    CHECK(is_each(
        fma(a, b, b), [](T x, T y) { return std::fma(x, y, y); }, a, b));
  } else {
    CHECK(is_each(
        a * b, [](T x, T y) { return static_cast<u64>(x) * static_cast<u64>(y); }, a, b));
  }
}

TEMPLATE_TEST_CASE("integer division by tensors and by scalars is exact", "", WEFT_INTEGERS) {
  using T = TestType;
  Samples samples;
  for (const Values values : {Values::wild, Values::small}) {
    const auto a = samples.tensor<T>({31, 67}, values);
    const auto b =
        samples.tensor<T>({31, 67}, values == Values::wild ? Values::nonzero : Values::units);
    CHECK(is_each(
        a / b, [](T x, T y) { return Huge{x} / y; }, a, b));
    CHECK(is_each(
        a % b, [](T x, T y) { return Huge{x} % y; }, a, b));
    CHECK(is_each(floor_divide(a, b), floored_quotient<T>, a, b));
    CHECK(is_each(
        floor_mod(a, b), [](T x, T y) { return x - floored_quotient(x, y) * y; }, a, b));
    for (const T d : b.narrow(0, 0, 8).to_vector()) {
      INFO("divisor " << +d);
      CHECK(is_each(
          a / d, [d](T x) { return Huge{x} / d; }, a));
      CHECK(is_each(
          floor_mod(a, d), [d](T x) { return x - floored_quotient(x, d) * d; }, a));
    }
  }
}

TEMPLATE_TEST_CASE("the float remainder is fmod, also when quotients are small", "", float,
                   double) {
  using T = TestType;
  const auto a = arange<T>(-300, 300, 0.1).unsqueeze(0);
  const auto b = Tensor<T>{0.1, -0.3, 1, 7.7, 1e-3, 1e9}.unsqueeze(1);
  CHECK(is_each(
      a % b, [](T x, T y) { return std::fmod(x, y); }, a, b));
}

TEST_CASE("arithmetic broadcasts and takes a scalar on either side") {
  const Tensor<int> a{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(a + Tensor<int>{10, 20, 30}, {{11, 22, 33}, {14, 25, 36}}));
  CHECK(is(Tensor<int>{{1}, {2}} * Tensor<int>{3, 4}, {{3, 4}, {6, 8}}));
  CHECK(is(10 - a, {{9, 8, 7}, {6, 5, 4}}));
  CHECK(is(12 / a, {{12, 6, 4}, {3, 2, 2}}));
  CHECK(is(fma(a, 2, 1), {{3, 5, 7}, {9, 11, 13}}));
  CHECK(is(Tensor<float>{1, 2} / 4, {0.25F, 0.5F}));
  CHECK(
      is(Tensor<long>{1} + Tensor<std::conditional_t<sizeof(long) == 8, long long, int>>{2}, {3}));
  CHECK(WEFT_ERROR(ShapeError, a + Tensor<int>{1, 2}) ==
        "operator+: shapes [2, 3] and [2] do not broadcast together");
}

TEST_CASE("integer overflow wraps without a signal") {
  const Tensor<int> least{lowest<int>};
  CHECK(gives(std::divides{}, least, least, Tensor<int>{-1}));
  CHECK(gives(std::modulus{}, Tensor<int>{0}, least, Tensor<int>{-1}));
  CHECK(gives([](const auto& t) { return t / -1; }, least, least));
  CHECK(gives([](const auto& t) { return t % -1; }, Tensor<int>{0}, least));
  CHECK(gives(std::plus{}, least, Tensor<int>{highest<int>}, Tensor<int>{1}));
  CHECK(gives(std::divides{}, Tensor<i64>{lowest<i64>}, Tensor<i64>{lowest<i64>}, Tensor<i64>{-1}));
}

TEST_CASE("division truncates, and the floor forms are NumPy's") {
  const Tensor<int> a{7, -7, 7, -7};
  const Tensor<int> b{2, 2, -2, -2};
  CHECK(gives(std::divides{}, Tensor<int>{3, -3, -3, 3}, a, b));
  CHECK(gives(std::modulus{}, Tensor<int>{1, -1, 1, -1}, a, b));
  CHECK(gives(WEFT_OP(floor_divide), Tensor<int>{3, -4, -4, 3}, a, b));
  CHECK(gives(WEFT_OP(floor_mod), Tensor<int>{1, 1, -1, -1}, a, b));

  const Tensor<double> x{7.5, -7.5, 1, -4, 0, 1, -1, infinity};
  const Tensor<double> y{2, 2, 0.1, 2, -3, 0, infinity, 2};
  CHECK(gives(WEFT_OP(floor_divide), Tensor<double>{3, -4, 9, -2, -0.0, infinity, -1, not_a_number},
              x, y));
  CHECK(gives(
      WEFT_OP(floor_mod),
      Tensor<double>{1.5, 0.5, 0.09999999999999995, 0, -0.0, not_a_number, infinity, not_a_number},
      x, y));
}

TEST_CASE("an integer divisor of zero throws") {
  const Tensor<int> a{4, 5};
  CHECK(WEFT_ERROR(ValueError, a / 0) == "operator/: integer division by zero");
  CHECK(WEFT_ERROR(ValueError, floor_mod(a, Tensor<int>{1, 0})) ==
        "floor_mod: integer division by zero");
  auto long_divisor = ones<int>({200000});
  long_divisor.set({199999}, 0);
  CHECK_THROWS_AS(12 / long_divisor, ValueError);
  CHECK((zeros<int>({0, 2}) / Tensor<int>{1, 0}).shape() == Shape{0, 2});
}

TEST_CASE("a scalar that does not fit throws") {
  CHECK(WEFT_ERROR(ValueError, Tensor<u8>{1} + 300) ==
        "operator+: the scalar 300 does not fit uint8");
  CHECK_THROWS_AS(Tensor<u64>{1} + -1, ValueError);
  CHECK_THROWS_AS(Tensor<int>{1} + highest<u32>, ValueError);
  CHECK(is(Tensor<u8>{1} + 255, {0}));
}

TEST_CASE("compound assignment works in place") {
  Tensor<int> a{{1, 10}, {100, 1000}};
  a += a.transpose();
  CHECK(is(a, {{2, 110}, {110, 2000}}));
  const int* const buffer = a.data();
  a -= 1;
  a *= Tensor<int>{1, 2};
  a /= 2;
  a %= 100;
  a += a;
  CHECK(is(a, {{0, 18}, {108, 198}}));
  CHECK(a.data() == buffer);
  CHECK(WEFT_ERROR(ShapeError, a += zeros<int>({3, 2, 2})) ==
        "operator+=: shape [3, 2, 2] does not broadcast to [2, 2]");

  auto large = arange<int>(301 * 301).reshape({301, 301});
  const auto expected = large + large.transpose();
  large += large.transpose();
  CHECK(is(large, expected));
}

}  // namespace
}  // namespace weft::test
