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
  const DType dtype = actual.tensor.dtype();
  const Shape& shape = actual.tensor.shape();
  if (dtype != expected.tensor.dtype() || shape != expected.tensor.shape()) {
    difference << dtype << shape << " is not " << expected.tensor.dtype()
               << expected.tensor.shape();
    return {difference.str()};
  }
  detail::visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    const auto first = actual.tensor.as<T>();
    const auto second = expected.tensor.as<T>();
    for (i64 i = 0; i < first.size(); ++i) {
      const T a = first.begin()[i];
      const T b = second.begin()[i];
      if (matches(a, b) || (std::isnan(+a) && std::isnan(+b))) continue;
      difference << "element " << i << " of " << shape << " is " << +a << ", not " << +b;
      return;
    }
  });
  return {difference.str()};
}

}  // namespace

Verdict identical(const Elements& actual, const Elements& expected) {
  return compare(actual, expected,
                 [](auto a, auto b) { return a == b && std::signbit(+a) == std::signbit(+b); });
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
