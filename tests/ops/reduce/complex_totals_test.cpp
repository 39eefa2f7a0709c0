#include <complex>

#include "support/numpy.hpp"

namespace weft::test {

TEMPLATE_TEST_CASE("complex totals agree with plain loops", "", WEFT_COMPLEXES) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto axes = samples.axes(shape.rank());
        const auto small = samples.tensor<TestType>(shape, Values::small);
        const auto units = samples.tensor<TestType>(shape, Values::units);
        CHECK(has_same_sums([&](const auto& t) { return sum(t, axes); }, small));
        CHECK(has_same_sums([&](const auto& t) { return prod(t, axes); }, units));
        if (shape.rank() == 0) return;
        const auto axis = static_cast<int>(samples.below(shape.rank()));
        CHECK(has_same_sums([&](const auto& t) { return cumsum(t, axis); }, small));
        CHECK(has_same_sums([&](const auto& t) { return cumprod(t, axis); }, units));
      },
      2);
}

TEMPLATE_TEST_CASE("complex statistics are NumPy's", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  constexpr double tolerance = 64 * std::numeric_limits<R>::epsilon();
  Samples samples;
  for (const Shape& shape : {Shape{3, 9}, Shape{40, 2}, Shape{70, 130}}) {
    const auto z = samples.tensor<T>(shape, Values::small) / 3;
    check_numpy("a.mean(0)", mean(z, 0), {z}, tolerance);
    check_numpy("a.mean(1, keepdims=True)", mean(z.view(), 1, keepdims), {z}, tolerance);
    check_numpy("a.astype(complex).cumsum()", cumsum(z), {z}, tolerance);
    check_numpy("np.diff(a)", diff(z), {z}, tolerance);
    check_numpy("a.std(1, ddof=1)", stddev(z, 1, Correction(1)), {z}, tolerance);
    check_numpy("np.count_nonzero(a, 0)", count_nonzero(z, 0), {z});
    check_numpy("np.vdot(a, a)", fuse_sum([](auto v) { return conj(v) * v; }, z), {z}, tolerance);
    check_numpy("a - a.mean(1, keepdims=True)",
                fuse_tads(
                    1, [](auto v) { return v - mean(v); }, z),
                {z}, tolerance);
  }
  const R huge = highest<R>;
  CHECK(mean(full<T>({4}, T(huge, -huge))).item() == T(huge, -huge));
  CHECK(sum(zeros<T>({0})).item() == T(0));
  CHECK(prod(zeros<T>({0})).item() == T(1));
  CHECK(isnan(mean(zeros<T>({0}))).item());
}

TEST_CASE("a total can be asked for in a wider complex type") {
  const Tensor<c64> z{c64(0x1p24F, 1), c64(1, 0x1p24F)};
  CHECK(sum<c128>(z).item() == c128(0x1p24 + 1, 0x1p24 + 1));
  CHECK(sum<c64>(Tensor<int>{1, 2}).item() == c64(3));
  CHECK(mean<c128>(Tensor<int>{1, 2}).item() == c128(1.5));
}

}  // namespace weft::test
