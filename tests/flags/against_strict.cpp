// Ops from a file with -Ofast, which is linked first, against those of a file without.

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

#include "flags/fast_math.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("-Ofast keeps the error of each function, and every exact result", "", float,
                   double) {
  using T = TestType;
  const auto fast = fast_math_functions<T>();
  auto next = fast.begin();
  for (auto function : math_functions<T>()) {
    CAPTURE(function.name);
    function.actual = next++->actual;
    const WorstError worst = worst_error(function, 2000);
    CAPTURE(worst.x, worst.y);
    CHECK(worst.ulp <= 4);
  }
  Philox random(1);
  const auto x = cat({special_values<T>(), sample_points<T>(random, 2000)});
  for (const auto& function : exact_functions<T>()) {
    CAPTURE(function.name);
    for (const auto& y : {x.flip(0), roll(x, 1), x})
      CHECK(identical(next->actual(x, y), function.actual(x, y)));
    ++next;
  }
}

#if defined(__SSE2__)
TEMPLATE_TEST_CASE("flushing to zero, as linking with -Ofast does, keeps normal results", "", float,
                   double) {
  using T = TestType;
  Philox random(1);
  const auto x = sample_points<T>(random, 5000);
  const auto y = x.flip(0);
  const auto is_normal = [](const auto& t) {
    return isfinite(t) & (abs(t) > 2 * std::numeric_limits<T>::min());
  };
  for (const auto& function : fast_math_functions<T>()) {
    if (function.exact == nullptr) break;
    CAPTURE(function.name);
    constexpr unsigned flushes_both_ways = 0x8040;
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | flushes_both_ways);
    const auto flushed = function.actual(x, y);
    _mm_setcsr(mode);
    const auto usual = function.actual(x, y);
    const auto kept = is_normal(x) & is_normal(y) & is_normal(usual);
    CHECK(near(mask_select(flushed, kept), mask_select(usual, kept),
               std::numeric_limits<T>::epsilon()));
  }
}
#endif

}  // namespace
}  // namespace weft::test
