#include <bit>
#include <cmath>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class T>
Tensor<T> every_float8() {
  return bitcast<T>(cast<u8>(arange<int>(256)));
}

TEST_CASE("floats of 8 bits have the values of their formats") {
  const auto bits = [](auto value) { return std::bit_cast<u8>(value); };
  CHECK(bits(float8_e4m3(1)) == 0x38);
  CHECK(bits(float8_e4m3(-448)) == 0xFE);
  CHECK(bits(float8_e4m3(464)) == 0x7E);
  CHECK(bits(float8_e4m3(465)) == 0x7F);
  CHECK(bits(float8_e4m3(0x1p-9)) == 1);
  CHECK(bits(float8_e4m3(0x1p-10)) == 0);
  CHECK(bits(float8_e5m2(61439)) == 0x7B);
  CHECK(bits(float8_e5m2(61440)) == 0x7C);
  CHECK(is(cast<float>(bitcast<float8_e4m3>(Tensor<u8>{0x80, 0x07, 0x08, 0x78, 0x7F})),
           {-0.0F, 7 * 0x1p-9F, 0x1p-6F, 256, not_a_number}));
  CHECK(is(cast<float>(every_float8<float8_e5m2>()),
           cast<float>(bitcast<float16>(cast<u16>(arange<int>(256) * 256)))));
}

TEMPLATE_TEST_CASE("casts of 8 bits round as one value does", "", float8_e4m3, float8_e5m2) {
  using T = TestType;
  const auto all = every_float8<T>();
  const auto exact = cast<double>(all);
  CHECK(is_each(
      exact, [](u8 byte) { return std::bit_cast<T>(byte); }, bitcast<u8>(all)));
  const auto middles = (exact + roll(exact, 1, 0)) / 2;
  const auto hard =
      lengthened(cat({exact, middles, middles * (1 + 1e-12), middles * (1 - 1e-12), exact * 1e6}));
  const auto byte_of = [](auto value) { return std::bit_cast<u8>(T(value)); };
  CHECK(is_each(bitcast<u8>(cast<T>(hard)), byte_of, hard));
  const auto narrow = cast<float>(hard).flip(0);
  CHECK(is_each(bitcast<u8>(cast<T>(narrow)), byte_of, narrow));
  CHECK(agrees(WEFT_OP(cast<bfloat16>), all.flip(0)));
  CHECK(is(cast<int>(cast<T>(Tensor<int>{-3, 0, 96})), {-3, 0, 96}));
}

TEST_CASE("floats of 8 bits are made, moved and printed") {
  auto t = zeros<float8_e4m3>({2, 3});
  t.set({0, 1}, 1.5);
  t.at({1}) = -2;
  const auto moved = select(cat({t, t.flip(1)}).transpose().clone(), 1, Tensor<int>{2, 1});
  CHECK(is(cast<float>(moved), {{0, -2}, {1.5, -2}, {0, -2}}));
  CHECK(to_string(t[0]) == "[0, 1.5, 0]");
  CHECK(is(cast<float>(cast<float8_e5m2>(t[0])), {0, 1.5, 0}));

  const AnyTensor held = t.to(Cpu{});
  const auto size = [](const auto& typed) { return sizeof typed(0, 0); };
  CHECK(WEFT_ERROR(ValueError, held.visit(size)) ==
        "visit: the tensor holds float8_e4m3; use visit_all");
  CHECK(held.visit_all(size) == 1);
  CHECK(held.cast<float>()(0, 1) == 1.5F);
}

}  // namespace
}  // namespace weft::test
