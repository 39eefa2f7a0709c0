// Ranges and random draws keep their bounds, and are even.

#include <cmath>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEST_CASE("arange keeps its start, however long the step") {
  CHECK(is(arange<double>(2, 5, infinity), {2}));
  CHECK(is(arange<float>(5, 2, -infinity), {5}));
  CHECK(is(arange<double>(1e-300, 2e-300, 1e300), {1e-300}));
  CHECK(arange<double>(2, 5, -infinity).size() == 0);
  CHECK(arange<double>(2, 2, infinity).size() == 0);
}

TEST_CASE("arange never reaches its stop by rounding") {
  CHECK(arange<float>(0.F, 1.F, 0.01F).size() == 100);
  CHECK(arange<double>(0, 1, 0.01F).size() == 100);
  CHECK(arange<float>(1.F, 0.F, -0.01F).size() == 100);
  CHECK(arange<double>(1, 1.3, 0.1).size() == 3);
  CHECK(arange<double>(0, 1.001, 0.5).size() == 3);
  CHECK(arange<bfloat16>(512).size() == 512);
  CHECK(is(arange<double>(-0x1p1023, 0x1.8p1023, 0x1p1023), {-0x1p1023, 0, 0x1p1023}));
  for (int steps = 1; steps < 300; ++steps) {
    CAPTURE(steps);
    CHECK(max(arange<float>(0.F, 1.F, 1.F / static_cast<float>(steps))).item() < 1);
    CHECK(max(arange<double>(0, 1, 1.0 / steps)).item() < 1);
  }
}

TEST_CASE("linspace of integers is exact") {
  constexpr i64 far = 1800000000000000001;
  CHECK(is(linspace<i64>(far, far + 4, 3), {far, far + 2, far + 4}));
  CHECK(is(linspace<i64>(highest<i64>, lowest<i64>, 3), {highest<i64>, -1, lowest<i64>}));
  CHECK(is(linspace<u64>(0, highest<u64>, 2), {0, highest<u64>}));
  CHECK(is(linspace<int>(0, -10, 4), {0, -4, -7, -10}));
  CHECK(is(linspace<int>(0.5, 2.5, 3), {0, 1, 2}));
  CHECK(is(linspace<int>(7, 9, 1), {7}));
  CHECK(is(linspace<int>(0, 1000, 49001), arange<int>(49001) / 49));
  CHECK(WEFT_ERROR(ValueError, linspace<u8>(0, 400, 3)) ==
        "linspace: the scalar 400 does not fit uint8");
  CHECK_THROWS_AS(linspace<u8>(-0.5, 4, 3), ValueError);
  CHECK_THROWS_AS(linspace<i64>(0, 0x1p63, 3), ValueError);
  CHECK_THROWS_AS(linspace<int>(0, not_a_number, 3), ValueError);
  CHECK(is(linspace<double>(-1e308, 1e308, 3), {-1e308, 0, 1e308}));
}

TEST_CASE("integers can span all 64 bits") {
  Philox random(1);
  const auto draws = integers<i64>(random, {100000}, lowest<i64>, u64{1} << 63U);
  CHECK(std::abs(mean(draws < 0).item() - 0.5) < 0.01);
  CHECK(unique(draws).size() == draws.size());
  CHECK(is(unique(integers<int>(random, {100}, -2, 0U)), {-2, -1}));
}

TEMPLATE_TEST_CASE("each value of a narrow range has its share", "", float, double, WEFT_HALVES) {
  using T = TestType;
  constexpr i64 count = 400000;
  const double digit = 64 * static_cast<double>(std::numeric_limits<T>::epsilon());
  Philox random(1);
  const auto shares = [&](double low, double high) {
    const auto draws = uniform<T>(random, {count}, low, high);
    CHECK(all((cast<double>(draws) >= low) & (cast<double>(draws) < high)).item());
    return cast<double>(unique_all(draws).counts) / count;
  };
  CHECK(near(shares(100, 100 + 4 * digit), full<double>({4}, 0.25), 0.02));
  CHECK(near(shares(-100 - 3 * digit, -100), full<double>({3}, 1.0 / 3), 0.02));
  CHECK(near(shares(128 - 2 * digit, 128 + 2 * digit), Tensor<double>{0.25, 0.25, 0.5}, 0.02));
  CHECK(near(shares(100, 100 + 50 * digit), full<double>({50}, 0.02), 0.06));
  if constexpr (!std::is_same_v<T, double>) {
    CHECK(near(shares(100 + digit / 4, 100 + 3 * digit), full<double>({2}, 0.5), 0.02));
  }
}

}  // namespace
}  // namespace weft::test
