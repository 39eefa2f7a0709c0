#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("histogram has NumPy's edges and counts", "", float, double) {
  using T = TestType;
  Samples samples;
  Philox random(4);
  for (int round = 0; round < 8; ++round) {
    const ThreadCount threads(1 + round % 3);
    const i64 bins = round == 0 ? 20 : 1 + samples.below(200);
    // Tenths lie on many edges, to within a rounding.
    const Shape shape{1 + samples.below(300), 1 + samples.below(300)};
    const auto x = (cast<T>(integers<int>(random, shape, -13, 30)) / 10).transpose();
    const std::string call = "np.histogram(a, " + std::to_string(bins);
    const auto [counts, edges] = histogram(x, bins);
    check_numpy(call + ")[0]", counts, {x});
    check_numpy(call + ")[1]", edges, {x});
    const auto ranged = histogram(x, bins, {-0.7, 1.3});
    check_numpy(call + ", (-0.7, 1.3))[0]", ranged.counts, {x});
    check_numpy(call + ", (-0.7, 1.3))[1]", ranged.edges, {x});

    const auto wild = samples.tensor<T>(shape);
    auto given = samples.tensor<T>({2 + bins}, round % 2 == 0 ? Values::wild : Values::small);
    given = sort(mask_fill(given, isnan(given), 0));
    check_numpy("np.histogram(a, b)[0]", histogram(wild, given).counts, {wild, given});
    CHECK(agrees([](const auto& a, const auto& b) { return histogram(a, b).counts; }, wild, given));
  }
}

TEST_CASE("histogram on literals") {
  const Tensor<int> k{0, 1, 1, 2, 4};
  CHECK(is(histogram(k, 2).edges, {0, 2, 4}));
  CHECK(is(histogram(k.view(), 2, {0, 2}).counts, {1, 3}));
  CHECK(is(histogram(k, {0.5, 1.5, 4}).counts, {2, 2}));
  CHECK(is(histogram(k, std::vector{0, 1, 4, 4}).counts, {1, 3, 1}));
  CHECK(is(histogram(full<int>({}, 3), 2).edges, {2.5, 3, 3.5}));
  CHECK(is(histogram(Tensor<int>{}).counts, zeros<i64>({10})));
  CHECK(WEFT_ERROR(ValueError, histogram(k, 0)) ==
        "histogram: the count of bins 0 is not positive");
  CHECK(WEFT_ERROR(ValueError, histogram(Tensor<float>{1, infinity})) ==
        "histogram: there is no finite range from 1 to inf");
  CHECK(WEFT_ERROR(ValueError, histogram(k, {2, 1})) ==
        "histogram: the edges must ascend, and not be NaN");
}

TEST_CASE("histogram counts everything, however narrow or wide its bins") {
  const auto sines = cast<bfloat16>(sin(arange<float>(3000)));
  const auto [counts, edges] = histogram(sines, 1000);
  CHECK(is(counts, histogram(cast<double>(sines), 1000).counts));
  CHECK(is(counts, histogram(sines, edges).counts));
  CHECK(is(histogram(full<float>({5}, 3e6)).counts, {0, 0, 0, 0, 0, 5, 0, 0, 0, 0}));
  CHECK(sum(histogram(full<double>({5}, 1e300)).counts).item() == 5);
  CHECK(sum(histogram(Tensor<int>{0, 1, 1, 2}, 100, {1, 1 + 1e-15}).counts).item() == 2);
  CHECK(is(histogram(Tensor<float>{-3e38F, -1e38F, 3e38F}, 2).counts, {2, 1}));
  CHECK(is(histogram(Tensor<double>{-1e308, 1e307, 1e308}, 2).edges, {-1e308, 0, 1e308}));
  CHECK(is(histogram(Tensor<float16>{1, 6e4}, 4, {0, 2e5}).counts, {1, 1, 0, 0}));
}

TEST_CASE("histogram keeps all the digits of 64-bit integers") {
  constexpr i64 far = 1'800'000'000'000'000'000;
  const auto times = arange<i64>(101) + far;
  CHECK(is(histogram(times + 7, 4).counts, {25, 25, 25, 26}));
  CHECK(is(histogram(-times, 4).counts, {25, 25, 25, 26}));
  CHECK(is(histogram(cast<u64>(times - 1), 8, {1.8e18, 1.8e18 + 512}).counts,
           {64, 36, 0, 0, 0, 0, 0, 0}));
  CHECK(is(histogram(times - 50, {1.8e18 - 256, 1.8e18, 1.8e18}).counts, {50, 1}));
  CHECK(
      is(histogram(Tensor<double>{1.8e18, not_a_number, 0}, Tensor<i64>{far - 1, far + 1, far + 2})
             .counts,
         {1, 0}));
  CHECK(is(histogram(times, Tensor<u64>{far + 1, far + 3, highest<u64>}).counts, {2, 98}));
  CHECK(is(histogram(Tensor<i64>{lowest<i64>, highest<i64>}, 2).counts, {1, 1}));
}

TEMPLATE_TEST_CASE("isin matches NumPy", "", i64, float) {
  using T = TestType;
  Samples samples;
  for (const i64 count : {0, 1, 5, 12, 13, 300}) {
    for (const Values values : {Values::wild, Values::small}) {
      const auto x = samples.tensor<T>({1 + samples.below(40), 300}, values);
      const auto wanted = weft::cat(
          {samples.tensor<T>({count / 2}, values), x.flatten().narrow(0, 0, count - count / 2)});
      check_numpy("np.isin(a, b)", isin(x, wanted), {x, wanted});
      CHECK(agrees(WEFT_OP(isin), x, wanted));
    }
  }
}

TEST_CASE("isin goes by true value") {
  const Tensor<u8> k{0, 2, 44, 255};
  CHECK(is(isin(k, {2, 3}), {false, true, false, false}));
  CHECK(is(isin(k.view(), std::vector{-1, 300, 0}), {true, false, false, false}));
  CHECK(is(isin(k, Tensor<float>{{2.5, 44, not_a_number}}), {false, false, true, false}));
  CHECK(is(isin(Tensor<float>{not_a_number, 0}, full<float>({20}, not_a_number)), {false, false}));
}

}  // namespace
}  // namespace weft::test
