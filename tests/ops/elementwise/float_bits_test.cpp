#include "weft/ops/elementwise/float_bits.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <tuple>

#include "support/accuracy.hpp"
#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("signs and neighbours are C's", "", float, double) {
  using T = TestType;
  const auto [x, y] = meshgrid(special_values<T>(), special_values<T>());
  CHECK(is_each(
      signbit(x), [](T v) { return std::signbit(v); }, x));
  CHECK(is_each(
      copysign(x, y), [](T v, T w) { return std::copysign(v, w); }, x, y));
  CHECK(is_each(
      nextafter(x, y), [](T v, T w) { return std::nextafter(v, w); }, x, y));
  CHECK(is(signbit(copysign(x, y)), signbit(y)));
  CHECK(is(copysign(2, Tensor<T>{-0.0, 0}), {-2, 2}));
  CHECK(is(nextafter(Tensor<T>{1}, infinity), {1 + std::numeric_limits<T>::epsilon()}));
}

TEMPLATE_TEST_CASE("a half steps to the next half, and keeps the bits of a NaN", "", WEFT_HALVES) {
  using H = TestType;
  const auto bits = arange<u16>(0, 0x7fff);
  const auto all = bitcast<H>(bits);
  CHECK(is(bitcast<u16>(copysign(all, -1)), bits | 0x8000));
  CHECK(is(signbit(bitcast<H>(bits | 0x8000)), bits == bits));
  const auto ascending = mask_select(all, !isnan(all));
  const auto lower = ascending.slice({Slice(0, -1)});
  const auto upper = ascending.slice({Slice(1, {})});
  CHECK(is(nextafter(lower, infinity), upper));
  CHECK(is(nextafter(-upper, 1), -lower));
  CHECK(is(nextafter(Tensor<H>{0, 1}, Tensor<H>{-1, not_a_number}),
           {-std::numeric_limits<H>::denorm_min(), not_a_number}));
}

TEST_CASE("bitcast keeps the bits, in any layout and inside fuse") {
  CHECK(gives(WEFT_OP(bitcast<u32>), Tensor<u32>{0x3f800000, 0x80000000}, Tensor<float>{1, -0.0}));
  CHECK(is(bitcast<i8>(Tensor<u8>{255, 1}), {-1, 1}));
  CHECK(is(bitcast<u8>(Tensor<int>{0, 7} > 0), {0, 1}));
  CHECK(is(bitcast<bfloat16>(Tensor<float16>{1.875}), {1}));
  CHECK(is(signbit(Tensor<int>{-1, 0, 1}), {1, 0, 0}));
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto k = samples.tensor<i64>(shape);
        CHECK(is(bitcast<i64>(bitcast<double>(k)), k));
        const auto x = samples.tensor<float>(shape);
        const auto exponent = [](auto v) { return bitcast<int>(v) >> 23 & 0xff; };
        CHECK(is_each(
            fuse(exponent, x), [](float v) { return std::bit_cast<int>(v) >> 23 & 0xff; }, x));
      },
      1);
  const Tensor<float> x{{1, -2}, {3, 4}};
  const auto both = [](auto v) { return std::tuple(v + 1, bitcast<int>(v + 1)); };
  const auto [sums, bits] = fuse(both, x);
  CHECK(is(bitcast<float>(bits), sums));
  CHECK(is(fuse_tads(
               {1}, [](auto v) { return copysign(v, min(v)); }, x),
           {{-1, -2}, {3, 4}}));
}

TEMPLATE_TEST_CASE("signs and neighbours agree with NumPy", "", float16, double) {
  Samples samples;
  for (int round = 0; round < 4; ++round) {
    const Shape shape{1 + samples.below(9), samples.below(70)};
    const auto a = samples.tensor<TestType>(shape);
    const auto b = samples.tensor<TestType>(samples.broadcastable_to(shape));
    check_numpy("np.signbit(a)", signbit(a), {a});
    check_numpy("np.copysign(a, b)", copysign(a, b), {a, b});
    check_numpy("np.nextafter(a, b)", nextafter(a, b), {a, b});
    check_numpy("a.view(f'i{a.itemsize}')", bitcast<detail::Signed<sizeof(TestType)>>(a), {a});
  }
}

}  // namespace
}  // namespace weft::test
