#pragma once

// The error of the math functions, against the C library in long double.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "support/tested.hpp"

namespace weft::test {

/// How far `actual` is from `exact`, in units of the last place of `T`. A wrong special value, or a
/// zero of the wrong sign, is infinitely far.
template <class T>
double ulp_error(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : wrong;
  if (std::signbit(actual) != std::signbit(exact)) return wrong;
  // Infinity stands where the next power of two would.
  static const long double beyond = std::ldexp(1.0L, Limits::max_exponent);
  const long double size = std::min(std::abs(exact), beyond);
  if (std::isinf(exact) && !std::isinf(actual)) return wrong;
  const int exponent =
      std::clamp(std::ilogb(size), Limits::min_exponent - 1, Limits::max_exponent - 1);
  const long double distance = std::abs(std::min<long double>(std::abs(actual), beyond) - size);
  return static_cast<double>(std::ldexp(distance, Limits::digits - 1 - exponent));
}

/// The values at which C says what each function gives, and their neighbours.
template <class T>
Tensor<T> special_values() {
  using Limits = std::numeric_limits<T>;
  const Tensor<T> positive{0,
                           Limits::denorm_min(),
                           Limits::min(),
                           0.5,
                           1 - Limits::epsilon() / 2,
                           1,
                           1 + Limits::epsilon(),
                           2,
                           2.5,
                           3,
                           88.5,
                           1e10,
                           Limits::max(),
                           Limits::infinity(),
                           Limits::quiet_NaN()};
  return cat({positive, -positive});
}

/// `count` points of each of several kinds: any bits, moderate values on three scales, values of
/// every size near 0 and near 1, and the neighbours of multiples of π/2.
template <class T>
Tensor<T> sample_points(Philox& random, std::int64_t count) {
  using Bits = detail::Unsigned<sizeof(T)>;
  const auto any_bits = by_hand([](Bits bits) { return std::bit_cast<T>(bits); },
                                cast<Bits>(random_bits(random, {count}, Tested{})));
  const auto within = [&](double reach) { return uniform<double>(random, {count}, -reach, reach); };
  const auto small = within(1) * exp(uniform<double>(random, {count}, -40, 0));
  const auto turns = round(exp(uniform<double>(random, {count}, 0, 20))) * (std::numbers::pi / 2);
  const double overflow = std::log(std::numeric_limits<T>::max()) * 1.2;
  return cat(
      {any_bits, cast<T>(cat({within(1), within(8), within(overflow), small, small + 1, turns}))});
}

template <class T>
struct MathFunction {
  const char* name;
  Tensor<T> (*actual)(const Tensor<T>&, const Tensor<T>&);
  long double (*exact)(long double, long double);
  bool is_binary;
  /// Where `exact` has digits enough, if that is not everywhere.
  bool (*can_judge)(long double, long double) = nullptr;
};

// A file with other flags gets copies of its own.
inline namespace WEFT_ISA {

inline long double exact_logaddexp(long double x, long double y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  const long double larger = std::max(x, y);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(x - y)));
}

/// Its two terms must cancel far fewer digits than a long double has to spare.
inline bool can_judge_logaddexp(long double x, long double y) {
  return !(std::abs(exact_logaddexp(x, y)) * 16 < std::abs(std::max(x, y)));
}

#if defined(__GLIBC__)
/// `std::lgamma` would write one global from every thread.
inline long double exact_lgamma(long double x, long double /*y*/) {
  int sign = 0;
  return lgammal_r(x, &sign);
}
inline bool can_judge_lgamma(long double /*x*/, long double /*y*/) {
  return true;
}
#else
inline long double exact_lgamma(long double x, long double /*y*/) {
  return std::lgamma(x);
}
/// Other C libraries may lose digits near its zeros.
inline bool can_judge_lgamma(long double x, long double /*y*/) {
  return !(std::abs(x) < 32);
}
#endif

}  // namespace WEFT_ISA

/// A file with other flags gets a copy of its own.
template <class T, class = detail::ThisIsa>
std::vector<MathFunction<T>> math_functions() {
#define WEFT_UNARY_AS(f, ...)                                                                  \
  MathFunction<T> {                                                                            \
#f, [](const Tensor <T>& x,                                                                \
           const Tensor <T>&) { return f(x); }, [](long double x,                              \
                                                   long double) { return __VA_ARGS__; }, false \
  }
#define WEFT_UNARY(f) WEFT_UNARY_AS(f, std::f(x))
#define WEFT_BINARY(f)                                                                             \
  MathFunction<T> {                                                                                \
#f, [](const Tensor <T>& x,                                                                    \
           const Tensor <T>& y) { return f(x, y); }, [](long double x,                             \
                                                        long double y) { return std::f(x, y); },   \
                                                                                              true \
  }
  return {WEFT_UNARY(exp),
          WEFT_UNARY(exp2),
          WEFT_UNARY(expm1),
          WEFT_UNARY(log),
          WEFT_UNARY(log2),
          WEFT_UNARY(log10),
          WEFT_UNARY(log1p),
          {"logaddexp", [](const Tensor<T>& x, const Tensor<T>& y) { return logaddexp(x, y); },
           exact_logaddexp, true, can_judge_logaddexp},
          WEFT_BINARY(pow),
          WEFT_UNARY(cbrt),
          WEFT_UNARY_AS(rsqrt, 1 / std::sqrt(x)),
          WEFT_UNARY_AS(recip, 1 / x),
          WEFT_BINARY(hypot),
          WEFT_UNARY(sin),
          WEFT_UNARY(cos),
          WEFT_UNARY(tan),
          WEFT_UNARY(asin),
          WEFT_UNARY(acos),
          WEFT_UNARY(atan),
          WEFT_BINARY(atan2),
          WEFT_UNARY(sinh),
          WEFT_UNARY(cosh),
          WEFT_UNARY(tanh),
          WEFT_UNARY(asinh),
          WEFT_UNARY(acosh),
          WEFT_UNARY(atanh),
          WEFT_UNARY(erf),
          WEFT_UNARY(erfc),
          {"lgamma", [](const Tensor<T>& x, const Tensor<T>&) { return lgamma(x); }, exact_lgamma,
           false, can_judge_lgamma},
          WEFT_UNARY_AS(sigmoid, 1 / (1 + std::exp(-x)))};
}

struct WorstError {
  double ulp = 0;
  double x = 0;
  double y = 0;
};

/// Over every pair of special values, and `count` points of each kind.
template <class T>
WorstError worst_error(const MathFunction<T>& f, std::int64_t count) {
  Philox random(1);
  const auto [first, second] = meshgrid(special_values<T>(), special_values<T>());
  auto x = cat({first.flatten(), sample_points<T>(random, count)});
  auto y = cat({second.flatten(), sample_points<T>(random, count)});
  if (f.is_binary) {
    // Also pairs of different kinds, and powers that reach from underflow to overflow.
    const auto reach =
        uniform<T>(random, x.shape(), -1.1, 1.1) * std::log(std::numeric_limits<T>::max());
    y = cat(
        {y, take(y, integers<std::int64_t>(random, y.shape(), 0, y.size())), reach / log(abs(x))});
    x = cat({x, x, abs(x)});
  }
  const auto error = [&](T actual, T a, T b) {
    return f.can_judge == nullptr || f.can_judge(a, b) ? ulp_error(actual, f.exact(a, b)) : 0;
  };
  const auto errors = by_hand(error, f.actual(x, y), x, y);
  const std::int64_t at = argmax(errors).item();
  return {errors(at), x(at), y(at)};
}

}  // namespace weft::test
