#include "support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <optional>
#include <sstream>

namespace weft::test {
namespace {

template <class T>
bool is_identical(T a, T b) {
  if constexpr (ComplexElement<T>) {
    return is_identical(a.real(), b.real()) && is_identical(a.imag(), b.imag());
  } else {
    return (a == b && std::signbit(+a) == std::signbit(+b)) || (std::isnan(+a) && std::isnan(+b));
  }
}

/// Within a `tolerance` of the larger of `b` and a `size`.
template <class T>
bool is_near(T a, T b, double tolerance, long double size = 0) {
  if constexpr (ComplexElement<T>) {
    const long double whole = std::abs(std::complex<long double>(b));
    if (std::isfinite(whole)) size = whole;
    return is_near(a.real(), b.real(), tolerance, size) &&
           is_near(a.imag(), b.imag(), tolerance, size);
  } else {
    const auto exact = static_cast<long double>(b);
    return a == b || is_identical(a, b) ||
           (std::isfinite(exact) && std::abs(static_cast<long double>(a) - exact) <=
                                        tolerance * std::max(std::abs(exact), size));
  }
}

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
  detail::visit_all_dtypes(dtype, [&]<class T>(std::type_identity<T>) {
    const auto first = actual.tensor.as<T>();
    const auto second = expected.tensor.as<T>();
    for (i64 i = 0; i < first.size(); ++i) {
      const T a = first.begin()[i];
      const T b = second.begin()[i];
      if (matches(a, b)) continue;
      difference << "element " << i << " of " << shape << " is " << +a << ", not " << +b;
      return;
    }
  });
  return {difference.str()};
}

}  // namespace

Verdict identical(const Elements& actual, const Elements& expected) {
  return compare(actual, expected, [](auto a, auto b) { return is_identical(a, b); });
}

Verdict near(const Elements& actual, const Elements& expected, double tolerance) {
  return compare(actual, expected, [&](auto a, auto b) { return is_near(a, b, tolerance); });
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
