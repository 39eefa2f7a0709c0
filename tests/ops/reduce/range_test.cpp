// Statistics whose true values fit the type, though the plain sums would not.

#include <cmath>

#include "support/checks.hpp"
#include "weft/linalg/norm.hpp"

namespace weft::test {
namespace {

/// Whether `op` along an axis of `values` is `expected`: alone, repeated, in one row or column
/// among many ordinary ones, and in all of many.
template <class Op, class T>
Verdict reduces_to(const Op& op, const Tensor<T>& values, double expected, double tolerance) {
  using R = typename decltype(op(values, 0))::value_type;
  const auto want = full<R>({}, expected);
  if (Verdict alone = near(op(values, 0), want, tolerance); !alone) return alone;
  const auto ordinary = cast<T>(arange<int>(values.size()) * 3 + 1);
  const auto among = [](const auto& one, const auto& others) {
    const auto many = repeat_dim(others.unsqueeze(0), 0, 150000);
    return cat({many, one.unsqueeze(0), many});
  };
  const auto rows = among(values, ordinary);
  const auto all = among(want, op(ordinary, 0));
  if (Verdict one = near(op(rows, 1), all, tolerance); !one) return one;
  if (Verdict one = near(op(rows.transpose().clone(), 0), all, tolerance); !one) return one;
  return near(op(values.expand({300, values.size()}), 1), want.expand({300}), tolerance);
}

TEMPLATE_TEST_CASE("means and deviations neither overflow nor vanish", "", float, double,
                   bfloat16) {
  using T = TestType;
  const double big = std::ldexp(1.5, std::numeric_limits<T>::max_exponent - 1);
  const double tiny = std::ldexp(1.5, std::numeric_limits<T>::min_exponent + 4);
  const double tolerance = 4 * std::numeric_limits<T>::epsilon();
  const auto of = [](auto... values) { return cast<T>(Tensor<double>{values...}); };
  CHECK(reduces_to(WEFT_OP(mean), of(big, big), big, 0));
  CHECK(reduces_to(WEFT_OP(mean), of(big, big, -big, -big, big, big), big / 3, tolerance));
  CHECK(reduces_to(WEFT_OP(nanmean), of(big, double{not_a_number}, big), big, 0));
  CHECK(near(mean(lengthened(of(big))), full<T>({}, big), tolerance));
  for (const double size : {big, tiny, std::sqrt(big) * 4}) {
    CAPTURE(size);
    CHECK(reduces_to(WEFT_OP(stddev), of(-size, size), size, tolerance));
    CHECK(reduces_to(WEFT_OP(norm), of(size / 8 * 3, size / 2), size / 8 * 5, tolerance));
  }
  const double root = std::sqrt(big);
  CHECK(near(var(lengthened(of(-root, root))), full<T>({}, big), 2 * tolerance));
  CHECK(isnan(stddev(of(1.0, double{infinity}))).item());
  CHECK(isinf(mean(of(1.0, double{infinity}))).item());
}

TEMPLATE_TEST_CASE("a constant has no variance", "", float, double, float16, i32, i64) {
  using T = TestType;
  const T value = FloatElement<T> ? static_cast<T>(0.1) : highest<T>;
  for (const i64 count : {3, 7, 1001, 5000003}) {
    CHECK(stddev(full<T>({count}, value)).item() == 0);
  }
  CHECK(all(var(full<T>({7, 1001}, value), 0) == 0).item());
  CHECK(all(var(full<T>({1001, 7}, value), 1, Correction(1)) == 0).item());
}

TEST_CASE("a variance keeps its digits far from zero") {
  CHECK(reduces_to(WEFT_OP(var), Tensor<float>{16777214, 16777215, 16777215}, 2.0 / 9, 1e-6));
  CHECK(
      reduces_to(WEFT_OP(var), Tensor<double>{0x1p53 - 2, 0x1p53 - 1, 0x1p53 - 1}, 2.0 / 9, 1e-14));
}

TEST_CASE("integers of 64 bits keep their digits") {
  constexpr i64 far = (i64{1} << 62) + 1;
  CHECK(reduces_to(WEFT_OP(var), Tensor<i64>{far, far + 2, far + 4}, 8.0 / 3, 1e-15));
  CHECK(reduces_to(WEFT_OP(stddev), Tensor<u64>{highest<u64>, highest<u64> - 2}, 1, 0));
  CHECK(reduces_to(WEFT_OP(stddev), Tensor<i64>{lowest<i64>, highest<i64>}, 0x1p63, 0));
  CHECK(reduces_to(WEFT_OP(mean), Tensor<i64>{far, 1 - far}, 0.5, 0));
  CHECK(reduces_to(WEFT_OP(mean), Tensor<i64>{far, far, far}, 0x1p62, 0));
  CHECK(reduces_to(WEFT_OP(nanmean), Tensor<u64>{highest<u64>, highest<u64>}, 0x1p64, 0));
  CHECK(reduces_to(WEFT_OP(median), Tensor<i64>{-far, far + 2}, 1, 0));

  const auto are_within = [](double atol) {
    return [atol](const auto& a, const auto& b) { return isclose(a, b, 0, atol); };
  };
  const Tensor<i64> odd{(i64{1} << 53) + 1, -far, lowest<i64>, -1};
  const Tensor<i64> even{i64{1} << 53, 1 - far, highest<i64>, 0};
  CHECK(gives(are_within(0), Tensor<bool>{false, false, false, false}, odd, even));
  CHECK(gives(are_within(1), Tensor<bool>{true, true, false, true}, odd, even));
  CHECK(gives(are_within(0), Tensor<bool>{false, false, false, false}, odd, cast<double>(even)));
  CHECK(gives(are_within(1), Tensor<bool>{true, false, false, true}, odd, cast<u64>(even)));
  CHECK(is(isclose(odd, i64{1} << 53, 0, 0), {false, false, false, false}));
}

TEST_CASE("high powers of a norm stay in range") {
  const auto with_power = [](double p) {
    return [p](const auto& t, int axis) { return vector_norm(t, p, axis); };
  };
  CHECK(reduces_to(with_power(150), Tensor<float>{255, 17}, 255, 1e-7));
  CHECK(reduces_to(with_power(5000), Tensor<double>{1e-3, 1e-4}, 1e-3, 1e-15));
  CHECK(reduces_to(with_power(-400), Tensor<double>{255, 17}, 17, 1e-15));
  CHECK(reduces_to(with_power(3), Tensor<double>{0, 0}, 0, 0));
}

TEMPLATE_TEST_CASE("the largest exponential does not swamp the others", "", float, double) {
  using Values = Tensor<TestType>;
  CHECK(reduces_to(WEFT_OP(logsumexp), Values{0, -20}, 2.061153620314381e-9, 1e-6));
  CHECK(reduces_to(WEFT_OP(logsumexp), Values{-60, 0, -60}, 2 * std::exp(-60.0), 1e-6));
  CHECK(reduces_to(WEFT_OP(logsumexp), Values{0, 0, -60}, std::log(2.0), 1e-6));
  CHECK(near(log_softmax(Values{50, 0}), Values{-std::exp(TestType{-50}), -50}, 1e-6));
}

}  // namespace
}  // namespace weft::test
