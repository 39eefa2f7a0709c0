#pragma once

// Functions of a complex number. Special values are those of Annex G of C, and the cut along the
// negative real axis takes its side from the sign of the imaginary zero.

#include <cstdint>

#include "weft/backend/functors/complex.hpp"
#include "weft/backend/functors/inverse_trigonometric.hpp"
#include "weft/backend/functors/power.hpp"
#include "weft/backend/functors/trigonometric.hpp"

namespace weft::detail::inline WEFT_ISA {

struct Modulus {
  static constexpr std::int64_t cost = 2;

  template <ComplexLanes Z, class T = RealOf<ValueOf<Z>>>
  WEFT_INLINE auto operator()(const Z& z) const {
    const auto [re, im] = split(z);
    const auto square = mul_add(re, re, im * im);
    const auto quick = Sqrt{}(square);
    constexpr T least_square = Limits<T>::min() / Limits<T>::epsilon();
    const auto is_in_range = (square > least_square) & (square < infinity_of<T>);
    if (!any_lane(!is_in_range)) [[likely]]
      return quick;
    return choose(is_in_range, quick, Hypot{}(re, im));
  }
};

struct Phase {
  static constexpr std::int64_t cost = Atan2::cost;

  template <ComplexLanes Z>
  WEFT_INLINE auto operator()(const Z& z) const {
    return Atan2{}(ImagPart{}(z), RealPart{}(z));
  }
};

/// `Of::parts` as an op on complex lanes.
template <class Of>
struct OnParts {
  static constexpr std::int64_t cost = Of::cost;

  template <ComplexLanes... Zs>
  WEFT_INLINE auto operator()(const Zs&... operands) const {
    return joined(Of::parts(split(operands)...));
  }
};

struct ExpOfParts {
  static constexpr std::int64_t cost = 4;

  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> parts(const Parts<V>& z) {
    const Parts<V> turn{Periodic<Cosine>{}(z.im), Periodic<Sine>{}(z.im)};
    const Parts<V> usual = turn * Exp{}(Lesser{}(V(largest_step<T>), z.re));
    if (!any_lane(!((z.re <= largest_step<T>)&IsFinite{}(z.im)))) [[likely]]
      return usual;
    return at_edges(z, usual);
  }

 private:
  /// The last whole number whose exponential is finite.
  template <class T>
  static constexpr T largest_step = by_precision<T>(88.F, 709.0);

  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> at_edges(Parts<V> z, Parts<V> value) {
    // A small sine brings an exponential that would overflow back into range.
    const V step = largest_step<T>;
    const V rest = Larger{}(z.re - step, V(T{}));
    value = value * Exp{}(Lesser{}(rest, step)) * Exp{}(Larger{}(rest - step, V(T{})));
    const auto is_lost = !IsFinite{}(z.im);
    const auto vanishes = is_lost & (z.re == -infinity_of<T>);
    return {choose(vanishes, V(T{}), choose(is_lost & (z.re == infinity_of<T>), z.re, value.re)),
            choose(vanishes, with_sign_of(V(T{}), z.im), choose(z.im == T{}, z.im, value.im))};
  }
};

struct LogOfParts {
  static constexpr std::int64_t cost = 8;

  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> parts(const Parts<V>& z) {
    constexpr T edge = power_of_two<T>(Limits<T>::max_exponent * 5 / 16);
    constexpr int jump = Limits<T>::max_exponent * 3 / 4;
    const V x = Abs{}(z.re);
    const V y = Abs{}(z.im);
    const V larger = Larger{}(x, y);
    const auto by_size = [&](T if_large, T if_small, T otherwise) {
      return choose(larger > edge, V(if_large),
                    choose(larger < 1 / edge, V(if_small), V(otherwise)));
    };
    const V scale = by_size(power_of_two<T>(-jump), power_of_two<T>(jump), 1);
    const V p = larger * scale;
    const V q = Lesser{}(y, x) * scale;
    // Near the unit circle, the result is in the digits that a rounded square would lose.
    const auto square = Doubled<V>::product(p, p) + Doubled<V>::product(q, q);
    auto binade = Binade<V>::of(square.high);
    binade.exponent = binade.exponent + by_size(2 * jump, -2 * jump, 0);
    const V size = with_log_edges(square.high, binade.log(square.low / square.high) * T{0.5});
    return {choose(IsInf{}(x) | IsInf{}(y), V(infinity_of<T>), size), Atan2{}(z.im, z.re)};
  }
};

struct SqrtOfParts {
  static constexpr std::int64_t cost = 4;

  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> parts(const Parts<V>& z) {
    // The sum below could overflow, or be subnormal.
    constexpr T jump = integer_base<T> * 2;
    const auto is_large = !((Abs{}(z.re) < T{1}) & (Abs{}(z.im) < T{1}));
    const Parts<V> scaled = z * choose(is_large, V(T{0.25}), V(jump * jump));
    const V root = Sqrt{}((Abs{}(scaled.re) + Hypot{}(scaled.re, scaled.im)) * T{0.5}) *
                   choose(is_large, V(T{2}), V(1 / jump));
    const V y = Abs{}(z.im);
    const V larger = choose(IsInf{}(y), y, root);
    const V lesser = choose(IsInf{}(y) | (larger == T{}), y, y / (larger + larger));
    const auto is_left = z.re < T{};
    return {choose(is_left, lesser, larger), with_sign_of(choose(is_left, larger, lesser), z.im)};
  }
};

struct PowerOfParts {
  static constexpr std::int64_t cost = 16;

  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> parts(Parts<V> base, Parts<V> exponent) {
    // As in NumPy, whole powers below this are products, so that i² is exactly -1.
    constexpr T most_factors = 100;
    const V count = Abs{}(exponent.re);
    const auto is_whole = (exponent.im == T{}) & (count < most_factors) & (Floor{}(count) == count);
    Parts<V> value = whole_power(base, choose(is_whole, count, V(T{})));
    if (const auto inverts = is_whole & (exponent.re < T{}); any_lane(inverts)) {
      value = choose(inverts, Parts<V>{T{1}, T{}} / value, value);
    }
    if (any_lane(!is_whole)) {
      value = choose(is_whole, value, ExpOfParts::parts(exponent * LogOfParts::parts(base)));
    }
    const V of_zero = choose(exponent.re > T{}, V(T{}), V(nan_of<T>));
    const auto is_zero = (base.re == T{}) & (base.im == T{});
    return choose(is_zero & !(is_whole & (exponent.re >= T{})), Parts<V>{of_zero, of_zero}, value);
  }

 private:
  /// By repeated squaring. The first factor is not multiplied by 1, whose zero part could meet an
  /// infinity.
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> whole_power(Parts<V> factor, V count) {
    Parts<V> product{T{1}, T{}};
    auto is_empty = count == count;
    for (; any_lane(count > T{}); factor = factor * factor) {
      const V half = Floor{}(count * T{0.5});
      const auto is_odd = half + half != count;
      product = choose(is_odd, choose(is_empty, factor, product * factor), product);
      is_empty = is_empty & !is_odd;
      count = half;
    }
    return product;
  }
};

using ComplexExp = OnParts<ExpOfParts>;
using ComplexLog = OnParts<LogOfParts>;
using ComplexSqrt = OnParts<SqrtOfParts>;
using ComplexPower = OnParts<PowerOfParts>;

/// `ComplexPower` with one real exponent for all elements. As in NumPy, ½ is the square root.
struct ComplexPowerOf {
  static constexpr std::int64_t cost = 8;

  template <ComplexLanes Z>
  WEFT_INLINE Z operator()(const Z& base) const {
    return exponent == 2 ? base * base : other_power(base, exponent);
  }

  double exponent;

 private:
  template <ComplexLanes Z, class T = RealOf<ValueOf<Z>>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Z other_power(Z base, double power) {
    if (power == 0.5) return ComplexSqrt{}(base);
    return ComplexPower{}(base, Z(JoinParts::scalar(static_cast<T>(power), T{})));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
