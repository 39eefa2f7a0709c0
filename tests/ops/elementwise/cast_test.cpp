#include <cmath>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class U, class T>
U expected_cast(T value) {
  if constexpr (FloatElement<T> && IntegerElement<U>) {
    const long double whole = std::trunc(static_cast<long double>(value));
    if (std::isnan(value)) return 0;
    if (whole <= lowest<U>) return lowest<U>;
    if (whole >= highest<U>) return highest<U>;
  }
  return static_cast<U>(value);
}

template <class T, class... Us>
Verdict casts_to_all(const Tensor<T>& t) {
  std::string differences;
  ((differences += is_each(cast<Us>(t), expected_cast<Us, T>, t).difference), ...);
  return {differences};
}

TEMPLATE_TEST_CASE("every cast matches C++, with saturation", "", WEFT_ELEMENTS, WEFT_HALVES) {
  Samples samples;
  for (const Shape& shape : {Shape{3}, Shape{67}, Shape{131, 257}}) {
    CHECK(casts_to_all<TestType, WEFT_ELEMENTS, WEFT_HALVES>(samples.tensor<TestType>(shape)));
  }
}

TEMPLATE_TEST_CASE("casts between widths agree with the reference", "", bool, i16, double) {
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<TestType>(shape);
    CHECK(agrees(WEFT_OP(cast<u8>), t));
    CHECK(agrees(WEFT_OP(cast<float>), t));
    CHECK(agrees(WEFT_OP(cast<i64>), t));
  });
}

TEST_CASE("a float becomes an integer by truncating and saturating") {
  const Tensor<float> x{1.9F, -1.9F, 300, -300, 3e9F, -3e9F, infinity, not_a_number};
  CHECK(gives(WEFT_OP(cast<u8>), Tensor<u8>{1, 0, 255, 0, 255, 0, 255, 0}, x));
  CHECK(gives(WEFT_OP(cast<int>),
              Tensor<int>{1, -1, 300, -300, highest<int>, lowest<int>, highest<int>, 0}, x));
  CHECK(gives(WEFT_OP(cast<bool>), Tensor<bool>{0, 0, 1, 1},
              Tensor<float>{0, -0.0F, 0.1F, not_a_number}));
}

TEST_CASE("a 64-bit integer becomes a float by rounding once") {
  constexpr i64 above_a_tie = (i64{1} << 60) + (i64{1} << 36) + 1;
  CHECK(gives(WEFT_OP(cast<float>), Tensor<float>{0x1.000002p60F, -0x1.000002p60F, 0x1p60F},
              Tensor<i64>{above_a_tie, -above_a_tie, above_a_tie - 1}));
}

}  // namespace
}  // namespace weft::test
