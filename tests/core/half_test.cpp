#include <bit>
#include <limits>
#include <utility>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class H>
u16 code_of(H value) {
  return std::bit_cast<u16>(value);
}

template <class H>
Tensor<H> every_value() {
  std::vector<H> values;
  for (unsigned bits = 0; bits <= highest<u16>; ++bits)
    values.push_back(std::bit_cast<H>(static_cast<u16>(bits)));
  return from_data(std::move(values), {65536});
}

TEST_CASE("halves have the bits of their formats") {
  CHECK(code_of(float16(1)) == 0x3C00);
  CHECK(code_of(float16(-2.5)) == 0xC100);
  CHECK(code_of(float16(0.1F)) == 0x2E66);
  CHECK(code_of(float16(0x1p-24)) == 0x0001);
  CHECK(code_of(float16(65519.99)) == 0x7BFF);
  CHECK(code_of(float16(65520)) == 0x7C00);
  CHECK(code_of(float16(-1e-300)) == 0x8000);
  CHECK(code_of(bfloat16(1)) == 0x3F80);
  CHECK(code_of(bfloat16(3.14159)) == 0x4049);
  CHECK(code_of(bfloat16(1e300)) == 0x7F80);
  CHECK(float{highest<float16>} == 65504);
  CHECK(float{lowest<bfloat16>} == -0x1.FEp127F);
  CHECK(float{std::numeric_limits<float16>::epsilon()} == 0x1p-10F);
  CHECK(float{std::numeric_limits<float16>::min()} == 0x1p-14F);
  float16 total = 1;
  total += 0.5;
  total *= total;
  CHECK(float{total} == 2.25F);
}

TEMPLATE_TEST_CASE("every half survives the trip through float", "", WEFT_HALVES) {
  const auto all = every_value<TestType>();
  CHECK(is_each(
      cast<float>(all), [](float value) { return value; }, all));
  CHECK(is(cast<TestType>(cast<float>(all)), all));
  CHECK(count_nonzero(isnan(all)).item() ==
        2 * ((1 << (std::numeric_limits<TestType>::digits - 1)) - 1));
}

TEMPLATE_TEST_CASE("a half is rounded once, with ties to even", "", WEFT_HALVES) {
  using H = TestType;
  const i64 count = code_of(highest<H>);
  const auto below = every_value<H>().narrow(0, 0, count);
  const auto above = every_value<H>().narrow(0, 1, count);
  const auto ties = (cast<double>(below) + cast<double>(above)) / 2;
  const auto even = where((arange<int>(count) & 1) == 0, below, above);
  const auto rounds_to = [](const auto& wide, const Tensor<H>& expected) {
    const Verdict on_vectors = is(cast<H>(wide), expected);
    return on_vectors ? is_each(
                            expected, [](auto value) { return H(value); }, wide)
                      : on_vectors;
  };
  CHECK(rounds_to(ties, even));
  CHECK(rounds_to(cast<float>(ties), even));
  // These would become ties on the way through float.
  CHECK(rounds_to(ties * (1 + 0x1p-40), above));
  CHECK(rounds_to(ties * (-1 + 0x1p-40), -below));
}

TEST_CASE("integers and NaNs become halves without a second rounding") {
  constexpr i64 tie = (i64{1} << 60) + (i64{1} << 52);
  CHECK(gives(WEFT_OP(cast<bfloat16>), Tensor<bfloat16>{0x1p60, 0x1.02p60, -0x1.02p60},
              Tensor<i64>{tie, tie + 1, -tie - 1}));
  CHECK(gives(WEFT_OP(cast<bfloat16>), Tensor<bfloat16>{0x1.02p30},
              Tensor<i32>{(1 << 30) + (1 << 22) + 1}));
  CHECK(float{bfloat16(tie + 1)} == 0x1.02p60F);
  const Tensor<float> barely_nan{std::bit_cast<float>(0x7F800002U)};
  CHECK(gives(WEFT_OP(cast<bfloat16>), Tensor<bfloat16>{not_a_number}, barely_nan));
  CHECK(gives(WEFT_OP(cast<float16>), Tensor<float16>{not_a_number}, barely_nan));
}

}  // namespace
}  // namespace weft::test
