#include "support/checks.hpp"

#include <cmath>
#include <optional>
#include <sstream>

namespace weft::test {
namespace {

template <class Matches>
Verdict compare(const Elements& actual, const Elements& expected, Matches matches) {
  std::ostringstream difference;
  difference.precision(17);
  if (actual.dtype != expected.dtype || actual.layout.shape() != expected.layout.shape()) {
    difference << actual.dtype << actual.layout.shape() << " is not " << expected.dtype
               << expected.layout.shape();
    return {difference.str()};
  }
  detail::visit_dtype(actual.dtype, [&]<class T>(std::type_identity<T>) {
    for (i64 i = 0; i < actual.layout.size(); ++i) {
      const T a = static_cast<const T*>(actual.data)[actual.layout.offset_of(i)];
      const T b = static_cast<const T*>(expected.data)[expected.layout.offset_of(i)];
      if (matches(a, b) || (std::isnan(a) && std::isnan(b))) continue;
      difference << "element " << i << " of " << actual.layout.shape() << " is " << +a << ", not "
                 << +b;
      return;
    }
  });
  return {difference.str()};
}

}  // namespace

Verdict identical(const Elements& actual, const Elements& expected) {
  return compare(actual, expected,
                 [](auto a, auto b) { return a == b && std::signbit(a) == std::signbit(b); });
}

Verdict near(const Elements& actual, const Elements& expected, double tolerance) {
  return compare(actual, expected, [&](auto a, auto b) {
    const auto exact = static_cast<long double>(b);
    return a == b || (std::isfinite(exact) &&
                      std::abs(static_cast<long double>(a) - exact) <= tolerance * std::abs(exact));
  });
}

void sweep(FunctionRef<void(Samples&, const Shape&)> body, int rounds) {
  Samples samples;
  for (int round = 0; round < rounds; ++round) {
    const ThreadCount threads(round % 3 == 2 ? 7 : round % 3 + 1);
    std::optional<BackwardExecutor> executor;
    if (round % 3 == 2) executor.emplace();
    for (const Shape& shape : awkward_shapes()) {
      INFO("round " << round << ", shape " << shape);
      body(samples, shape);
    }
  }
}

}  // namespace weft::test
