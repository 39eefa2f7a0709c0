#include <cmath>
#include <string_view>

#include "support/accuracy.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

/// MinGW's C library is itself far out near the zeros of some functions, so it cannot judge them.
bool can_be_judged([[maybe_unused]] std::string_view name) {
#ifdef __MINGW32__
  return name != "sin" && name != "cos" && name != "tan" && name != "acos" && name != "acosh";
#else
  return true;
#endif
}

TEMPLATE_TEST_CASE("math is within 4 ULP, and its special values are C's", "", float, double) {
  for (const auto& f : math_functions<TestType>()) {
    if (!can_be_judged(f.name)) continue;
    const WorstError worst = worst_error(f, 10000);
    INFO(f.name << " at " << std::hexfloat << worst.x << ", " << worst.y);
    CHECK(worst.ulp <= 4);
  }
}

TEST_CASE("math keeps its digits near its zeros") {
  CHECK(ulp_error(cos(Tensor<double>{0x1.6c6cbc45dc8dep+5})(0), -0x1.6d61b58c99c43p-61) <= 4);
  CHECK(ulp_error(acos(Tensor<double>{0x1.ffffffff04b7ap-1})(0), 0x1.fb42c28c3a157p-17) <= 4);
  CHECK(ulp_error(acosh(Tensor<double>{0x1.0000000000001p+0})(0), 0x1.6a09e667f3bccp-26) <= 4);
}

TEMPLATE_TEST_CASE("math gives the same bits on vectors as on scalars", "", float, double) {
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<TestType>(shape);
    const auto b = samples.tensor<TestType>(samples.broadcastable_to(shape));
    // Huge angles go to the C library, which on a GPU is another one.
    const auto angles = Tested::is_host ? a : a % 1e7;
    CHECK(agrees(WEFT_OP(sin), angles));
    CHECK(agrees(WEFT_OP(asinh), a));
    CHECK(agrees(WEFT_OP(tanh), a));
    CHECK(agrees(WEFT_OP(pow), a, b));
    CHECK(agrees(WEFT_OP(atan2), a, b));
  });
}

TEMPLATE_TEST_CASE("rounding matches C", "", float, double) {
  using T = TestType;
  const auto x = cat({Samples().tensor<T>({20000}), arange<T>(-5, 5, 0.25), special_values<T>()});
  CHECK(is_each(
      round(x), [](T v) { return std::nearbyint(v); }, x));
  CHECK(is_each(
      floor(x), [](T v) { return std::floor(v); }, x));
  CHECK(is_each(
      ceil(x), [](T v) { return std::ceil(v); }, x));
  CHECK(is_each(
      trunc(x), [](T v) { return std::trunc(v); }, x));
  CHECK(gives(WEFT_OP(sign), Tensor<T>{-1, 0, 0, 1, not_a_number},
              Tensor<T>{-infinity, -0.0, 0, 1e-40, not_a_number}));
}

TEMPLATE_TEST_CASE("an integer power wraps", "", i8, u16, i32, u64) {
  using T = TestType;
  const auto bases = Samples().tensor<T>({70, 1});
  const auto exponents = arange<T>(100);
  const auto multiply_out = [](T base, T exponent) {
    u64 product = 1;
    for (T i = 0; i < exponent; ++i) product *= static_cast<u64>(base);
    return product;
  };
  CHECK(is_each(pow(bases, exponents), multiply_out, bases, exponents));
}

TEST_CASE("powers, signs and rounding on literals") {
  const Tensor<int> k{-3, 0, 2};
  CHECK(is(pow(k, 3), {-27, 0, 8}));
  CHECK(is(pow(k, 0), {1, 1, 1}));
  CHECK(is(pow(2, abs(k)), {8, 1, 4}));
  CHECK(is(sign(k), {-1, 0, 1}));
  CHECK(is(sign(Tensor<u8>{0, 200}), {0, 1}));
  CHECK(is(round(k), k));
  CHECK(WEFT_ERROR(ValueError, pow(k, -1)) ==
        "pow: an integer cannot be raised to a negative power");
  CHECK(WEFT_ERROR(ValueError, fuse([](auto v) { return pow(2, v) + 1; }, k)) ==
        "fuse: an integer cannot be raised to a negative power");
  const Tensor<float> x{-3, 0, 4};
  CHECK(is(pow(x, 2), {9, 0, 16}));
  CHECK(is(pow(x, 3), {-27, 0, 64}));
  CHECK(is(pow(x, 0), {1, 1, 1}));
  CHECK(is(pow(x, 0.5), {not_a_number, 0, 2}));
  CHECK(is(pow(2, x), {0.125, 1, 16}));
  CHECK(is(log2(Tensor<float>{0x1p-149F, 8, 0x1p127F}), {-149, 3, 127}));
  CHECK(is(fuse([](auto v) { return erf(v) * log1p(abs(v)) + floor(v); }, x),
           erf(x) * log1p(abs(x)) + floor(x)));
}

TEST_CASE("isclose") {
  const Tensor<float> x{1, 1.000005F, 1.1F, infinity, not_a_number};
  CHECK(is(isclose(x, 1), {1, 1, 0, 0, 0}));
  CHECK(is(isclose(x, 1.1, 0, 0), {0, 0, 1, 0, 0}));
  CHECK(is(isclose(x, x), {1, 1, 1, 1, 0}));
  CHECK(is(isclose(1, x, 0, 0.2), {1, 1, 1, 0, 0}));
  CHECK(is(isclose(Tensor<int>{2, 3}, 2.4, 0, 0.5), {1, 0}));
  CHECK(is(fuse([](auto v) { return !isclose(v, 1); }, x), {0, 0, 1, 1, 1}));
}

}  // namespace
}  // namespace weft::test
