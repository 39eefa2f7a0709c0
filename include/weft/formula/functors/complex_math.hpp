#pragma once

// Functions of a complex number. Special values are those of Annex G of C, and the cut along the
// negative real axis takes its side from the sign of the imaginary zero.

#include <cstdint>

#include "weft/formula/functors/complex.hpp"
#include "weft/formula/functors/hyperbolic.hpp"
#include "weft/formula/functors/inverse_trigonometric.hpp"
#include "weft/formula/functors/power.hpp"
#include "weft/formula/functors/trigonometric.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether the sum of two squares has neither overflowed nor lost digits.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE auto is_safe_square(const V& square) {
  return (square > Limits<T>::min() / Limits<T>::epsilon()) & (square < infinity_of<T>);
}

struct Modulus {
  static constexpr std::int64_t cost = 2;

  template <ComplexLanes Z>
  WEFT_INLINE auto operator()(const Z& z) const {
    const auto [re, im] = split(z);
    const auto square = mul_add(re, re, im * im);
    const auto quick = Sqrt{}(square);
    const auto is_in_range = is_safe_square(square);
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

/// `z / abs(z)`, and 0 for 0. As in NumPy, one infinite part gives its axis, and two give NaN.
struct SignOfParts {
  static constexpr std::int64_t cost = 2;

  template <class V>
  WEFT_INLINE static Parts<V> parts(const Parts<V>& z) {
    const V square = mul_add(z.re, z.re, z.im * z.im);
    const V size = Sqrt{}(square);
    const Parts<V> quick{z.re / size, z.im / size};
    if (!any_lane(!is_safe_square(square))) [[likely]]
      return quick;
    return choose(is_safe_square(square), quick, at_edges(z));
  }

 private:
  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> at_edges(Parts<V> z) {
    const V extent = extent_of(z);
    const V re = choose(IsInf{}(z.re) & !IsInf{}(z.im), with_sign_of(V(T{1}), z.re),
                        choose(IsInf{}(z.im) & !IsInf{}(z.re), V(T{}), z.re / extent));
    const V im = choose(IsInf{}(z.im) & !IsInf{}(z.re), with_sign_of(V(T{1}), z.im),
                        choose(IsInf{}(z.re) & !IsInf{}(z.im), V(T{}), z.im / extent));
    const V size = Sqrt{}(mul_add(re, re, im * im));
    return choose((z.re == T{}) & (z.im == T{}), Parts<V>{T{}, T{}},
                  Parts<V>{re / size, im / size});
  }
};

/// The last whole number whose exponential is finite.
template <class T>
inline constexpr T last_finite_exp = by_precision<T>(88.F, 709.0);

/// `value` times the exponential of what `x` has beyond `last_finite_exp`. A small sine or cosine
/// in the value brings an exponential that would overflow back into range.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_NOINLINE WEFT_HOST_DEVICE V times_rest_of_exp(V value, V x) {
  const V step = last_finite_exp<T>;
  const V rest = Larger{}(V(T{}), x - step);
  return value * Exp{}(Lesser{}(step, rest)) * Exp{}(Larger{}(V(T{}), rest - step));
}

/// `F(x) * factor`, where `F` is `Sinh` or `Cosh` and the factor is a sine or cosine. A zero times
/// an infinity or NaN is still zero here, so that the axes map to the axes.
template <class F>
struct HyperbolicTimes {
  static constexpr std::int64_t cost = F::cost;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& x, const V& factor) const {
    const V size = Abs{}(x);
    const V bounded = F{}(with_sign_of(Lesser{}(V(last_finite_exp<T>), size), x));
    V product = bounded * factor;
    if (any_lane(size > last_finite_exp<T>)) product = times_rest_of_exp(product, size);
    const V zero = times_sign_of(with_sign_of(V(T{}), bounded), factor);
    return choose((bounded == T{}) | (factor == T{}), zero, product);
  }
};

struct ExpOfParts {
  static constexpr std::int64_t cost = 4;

  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> parts(const Parts<V>& z) {
    const Parts<V> turn{Periodic<Cosine>{}(z.im), Periodic<Sine>{}(z.im)};
    const Parts<V> usual = turn * Exp{}(Lesser{}(V(last_finite_exp<T>), z.re));
    if (!any_lane(!((z.re <= last_finite_exp<T>)&IsFinite{}(z.im)))) [[likely]]
      return usual;
    return at_edges(z, usual);
  }

 private:
  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> at_edges(Parts<V> z, Parts<V> value) {
    value = {times_rest_of_exp(value.re, z.re), times_rest_of_exp(value.im, z.re)};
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
    // The input is scaled, since the sum below could otherwise overflow or be subnormal.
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

using ComplexExp = OnParts<ExpOfParts>;
using ComplexLog = OnParts<LogOfParts>;
using ComplexSqrt = OnParts<SqrtOfParts>;
using ComplexSign = OnParts<SignOfParts>;

}  // namespace weft::detail::inline WEFT_ISA
