#pragma once

#include <array>
#include <cstdint>

#include "weft/formula/functors/logarithm.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A double-word number, with twice the digits of a `T`: the sum of `high` and a far smaller `low`.
template <FloatLanes V>
struct Doubled {
  using T = ValueOf<V>;

  /// The exact sum by Dekker's Fast2Sum. `larger` must be 0, or have at least the exponent of
  /// `lesser`.
  WEFT_INLINE static Doubled sum(const V& larger, const V& lesser) {
    const V rounded = larger + lesser;
    return {rounded, larger - rounded + lesser};
  }

  /// The product with its rounding error, from an FMA or else by splitting both factors in half.
  WEFT_INLINE static Doubled product(const V& a, const V& b) {
    const V rounded = a * b;
    if (fuses_steps(a)) return {rounded, Fma{}(a, b, Negate{}(rounded))};
    constexpr auto upper_digits = ~Unsigned<sizeof(T)>{} << (Limits<T>::digits + 1) / 2;
    const V p = reinterpret<T>(bits_of(a) & upper_digits);
    const V q = reinterpret<T>(bits_of(b) & upper_digits);
    return {rounded, p * q - rounded + p * (b - q) + (a - p) * q + (a - p) * (b - q)};
  }

  WEFT_INLINE friend Doubled operator*(const Doubled& a, const Doubled& b) {
    const Doubled highs = product(a.high, b.high);
    return {highs.high, mul_add(a.high, b.low, mul_add(a.low, b.high, highs.low))};
  }

  WEFT_INLINE friend Doubled operator+(const Doubled& larger, const Doubled& lesser) {
    const Doubled highs = sum(larger.high, lesser.high);
    return {highs.high, highs.low + (larger.low + lesser.low)};
  }

  V high;
  V low;
};

/// `log_series` without its first term of 2/3, and with more digits.
template <class T>
inline constexpr auto fine_log_series = by_precision<T>(
    std::array{0.234197631F, 0.285470873F, 0.400001526F},
    std::array{0.13198017767954312, 0.13256637774941557, 0.15386764981213891, 0.18181784202467752,
               0.22222222521794482, 0.28571428570089086, 0.40000000000002278});

/// The logarithm of a positive finite value, in double-word precision, since a power multiplies its
/// error by up to `exp_limit`.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE Doubled<V> fine_log(const V& a) {
  using Fine = Doubled<V>;
  constexpr T two_thirds_low = by_precision<T>(-1.98682155e-8F, 3.700743415417188e-17);
  const auto [excess, exponent] = Binade<V>::of(a);
  const Fine divisor = Fine::sum(T{2}, excess);
  const V inverse = T{1} / divisor.high;
  const V rough = excess * inverse;
  const Fine back = Fine::product(rough, divisor.high);
  const Fine s{rough, (excess - back.high - mul_add(rough, divisor.low, back.low)) * inverse};
  const Fine square = s * s;
  Fine series = Fine::sum(T{2} / 3, square.high * polynomial<fine_log_series<T>>(square.high));
  series.low = series.low + two_thirds_low;
  const Fine of_excess = Fine{s.high + s.high, s.low + s.low} + square * s * series;
  const Fine total = Fine{exponent * ln2_high<T>, exponent * ln2_low<T>} + of_excess;
  return Fine::sum(total.high, total.low);
}

struct FloatPower {
  static constexpr std::int64_t cost = 8;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& base, const V& exponent) const {
    const V x = Abs{}(base);
    const Doubled<V> log = fine_log(x);
    const auto scaled = Doubled<V>::product(exponent, with_log_edges(x, log.high));
    const V correction =
        choose(Abs{}(scaled.high) < exp_limit<T>, mul_add(exponent, log.low, scaled.low), V(T{}));
    const V magnitude = Exponential<V>::of(scaled.high, correction).value();
    if (!any_lane(!((base > T{}) & (Abs{}(scaled.high) < infinity_of<T>)))) return magnitude;

    const auto is_one = (exponent == T{}) | (base == T{1}) | ((x == T{1}) & IsInf{}(exponent));

    const auto is_whole = Floor{}(exponent) == exponent;
    const auto is_odd = is_whole & (Floor{}(exponent * T{0.5}) * T{2} != exponent);
    const auto is_complex = (base < T{}) & (x < infinity_of<T>)&!is_whole;
    const V real = choose(is_odd, with_sign_of(magnitude, base), magnitude);
    return choose(is_one, V(T{1}), choose(is_complex, V(nan_of<T>), real));
  }
};

/// `FloatPower` with one exponent for all elements, which is very often 2.
struct FloatPowerOf {
  static constexpr std::int64_t cost = 8;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& base) const {
    return exponent == 2 ? base * base : FloatPower{}(base, V(static_cast<T>(exponent)));
  }

  double exponent;
};

struct Reciprocal {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    return T{1} / a;
  }
};

struct ReciprocalSqrt {
  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return Reciprocal{}(Sqrt{}(a));
  }
};

struct Hypot {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    // Values whose squares would leave the range are scaled to well inside it.
    constexpr T edge = power_of_two<T>(Limits<T>::max_exponent * 5 / 16);
    constexpr T jump = power_of_two<T>(Limits<T>::max_exponent * 3 / 4);
    const V larger = Larger{}(Abs{}(a), Abs{}(b));
    const auto scale_by = [&](T if_large, T if_small) {
      return choose(larger > edge, V(if_large), choose(larger < 1 / edge, V(if_small), V(T{1})));
    };
    const V x = a * scale_by(1 / jump, jump);
    const V y = b * scale_by(1 / jump, jump);
    const V length = Sqrt{}(mul_add(x, x, y * y)) * scale_by(jump, 1 / jump);
    return choose(IsInf{}(a) | IsInf{}(b), V(infinity_of<T>), length);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
