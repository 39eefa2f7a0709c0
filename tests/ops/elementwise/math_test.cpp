#include <cmath>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("math agrees with the reference", "", WEFT_ELEMENTS) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<T>(shape);
    const auto b = samples.tensor<T>(samples.broadcastable_to(shape));
    const auto c = samples.tensor<T>(samples.broadcastable_to(shape));
    CHECK(agrees(WEFT_OP(minimum), a, b));
    CHECK(agrees(WEFT_OP(maximum), a, b));
    CHECK(agrees(WEFT_OP(clamp), a, b, c));
    if constexpr (!std::is_same_v<T, bool>) CHECK(agrees(WEFT_OP(abs), a));
    if constexpr (FloatElement<T>) {
      CHECK(agrees(WEFT_OP(sqrt), a));
      CHECK(agrees(WEFT_OP(exp), a));
      CHECK(agrees(WEFT_OP(isnan), a));
      CHECK(agrees(WEFT_OP(isinf), a));
      CHECK(agrees(WEFT_OP(isfinite), a));
    }
  });
}

TEMPLATE_TEST_CASE("exp is accurate from underflow to overflow", "", float, double) {
  using T = TestType;
  using Limits = std::numeric_limits<T>;
  const double reach = std::log(Limits::max()) * 1.2;
  const auto points = arange<T>(-reach, reach, reach / 50000);
  const auto x = on_host(points);
  const auto y = on_host(exp(points));
  long double worst = 0;
  for (i64 i = 0; i < x.size(); ++i) {
    const long double exact = std::exp(static_cast<long double>(x(i)));
    if (exact > Limits::max()) {
      if (!std::isinf(y(i))) FAIL("exp(" << x(i) << ") is finite");
      continue;
    }
    const auto rounded = static_cast<T>(exact);
    worst = std::max(worst, std::abs(y(i) - exact) / (std::nextafter(rounded, infinity) - rounded));
  }
  CHECK(worst < 1.5);
  CHECK(gives(WEFT_OP(exp), Tensor<T>{1, 0, infinity, not_a_number},
              Tensor<T>{0, -infinity, infinity, not_a_number}));
  CHECK(std::isfinite(exp(Tensor<T>{88.5}).item()));
}

TEST_CASE("math on literals") {
  const Tensor<float> x{-0.0F, -4, infinity, not_a_number, 2.25F};
  CHECK(gives(WEFT_OP(abs), Tensor<float>{0, 4, infinity, not_a_number, 2.25F}, x));
  CHECK(gives(WEFT_OP(abs), Tensor<i8>{-128, 5, 5}, Tensor<i8>{-128, -5, 5}));
  CHECK(gives(WEFT_OP(sqrt), Tensor<float>{-0.0F, not_a_number, infinity, not_a_number, 1.5F}, x));
  CHECK(gives(WEFT_OP(isnan), Tensor<bool>{0, 0, 0, 1, 0}, x));
  CHECK(gives(WEFT_OP(isinf), Tensor<bool>{0, 0, 1, 0, 0}, x));
  CHECK(gives(WEFT_OP(isfinite), Tensor<bool>{1, 1, 0, 0, 1}, x));
  CHECK(is(isfinite(Tensor<int>{1}), {true}));
  CHECK(is(isinf(Tensor<u8>{255}), {false}));
  CHECK(is(isnan(Tensor<bool>{true}), {false}));
  CHECK(is(clamp(Tensor<int>{1, 5, 9}, 2, 7), {2, 5, 7}));
  CHECK(is(clamp(Tensor<int>{1, 5, 9}, 7, 2), {2, 2, 2}));
}

TEST_CASE("minimum, maximum and clamp pass NaN on") {
  const Tensor<float> a{1, not_a_number, 3, 4};
  const Tensor<float> b{2, 2, not_a_number, -4};
  CHECK(gives(WEFT_OP(minimum), Tensor<float>{1, not_a_number, not_a_number, -4}, a, b));
  CHECK(gives(WEFT_OP(maximum), Tensor<float>{2, not_a_number, not_a_number, 4}, a, b));
  CHECK(gives(WEFT_OP(clamp), Tensor<float>{2, not_a_number, not_a_number, 3}, a, b,
              full<float>({4}, 3)));
}

}  // namespace
}  // namespace weft::test
