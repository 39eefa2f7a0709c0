#include <functional>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("bit ops agree with the reference", "", bool, WEFT_INTEGERS) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<T>(shape);
    const auto b = samples.tensor<T>(samples.broadcastable_to(shape));
    CHECK(agrees(std::bit_and{}, a, b));
    CHECK(agrees(std::bit_or{}, a, b));
    CHECK(agrees(std::bit_xor{}, a, b));
    CHECK(agrees(std::bit_not{}, a));
    if constexpr (IntegerElement<T>) {
      CHECK(agrees([](const auto& x, const auto& y) { return x << y; }, a, b));
      CHECK(agrees([](const auto& x, const auto& y) { return x >> y; }, a, b));
    }
  });
}

TEMPLATE_TEST_CASE("shifts by any count are defined", "", WEFT_INTEGERS) {
  using T = TestType;
  constexpr int width = 8 * sizeof(T);
  const auto a = Samples().tensor<T>({3, 131});
  for (int count = -2; count < width + 2; ++count) {
    INFO("count " << count);
    const bool is_inside = count >= 0 && count < width;
    const auto left = [&](T x) { return is_inside ? static_cast<u64>(x) << count : 0; };
    const auto right = [&](T x) {
      return static_cast<T>(is_inside ? x >> count : x >> (width - 1) >> 1);
    };
    const auto counts = full_like(a, static_cast<T>(count));
    CHECK(is_each(a << count, left, a));
    CHECK(is_each(a << counts, left, a));
    CHECK(is_each(a >> count, right, a));
    CHECK(is_each(a >> counts, right, a));
  }
}

TEST_CASE("logic and bits on literals") {
  const Tensor<bool> p{0, 0, 1, 1};
  const Tensor<bool> q{0, 1, 0, 1};
  CHECK(gives(WEFT_OP(logical_and), Tensor<bool>{0, 0, 0, 1}, p, q));
  CHECK(gives(WEFT_OP(logical_or), Tensor<bool>{0, 1, 1, 1}, p, q));
  CHECK(gives(WEFT_OP(logical_xor), Tensor<bool>{0, 1, 1, 0}, p, q));
  CHECK(gives(WEFT_OP(logical_not), Tensor<bool>{1, 1, 0, 0}, p));
  CHECK(is(!p ^ true, p));
  CHECK(is(~Tensor<u8>{0, 15}, {255, 240}));
  CHECK(is(Tensor<i8>{-8, 8} >> 1000, {-1, 0}));
  CHECK(is(1 << Tensor<int>{0, 4, 32, -1}, {1, 16, 0, 0}));

  Tensor<int> a{12, 10};
  a &= 6;
  a |= 1;
  a ^= Tensor<int>{0, 1};
  a <<= 3;
  a >>= 1;
  CHECK(is(a, {20, 8}));
}

}  // namespace
}  // namespace weft::test
