#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "weft/formula/functors/cancellation.hpp"
#include "weft/formula/functors/trigonometric.hpp"

namespace weft::detail::inline WEFT_ISA {

/// lgamma(2 + r) / r - ½, for |r| up to ½.
template <class T>
inline constexpr auto log_gamma_series = by_precision<T>(
    std::array{-0.00025056204F, 0.00057025126F, -0.0011874848F, 0.0028788687F, -0.0073859207F,
               0.020581625F, -0.067352295F, 0.32246703F, -0.077215664F},
    std::array{2.7475390051909663e-07, -5.811277768921246e-07, 9.242852225162277e-07,
               -1.9743106888421067e-06, 4.3828545383846665e-06, -9.45628851510172e-06,
               2.050601970174762e-05, -4.4923727564247656e-05, 9.945761692157133e-05,
               -0.00022315497746292723, 0.0005096695196526673, -0.0011927539009983087,
               0.002890510330865901, -0.007385551028935545, 0.02058080842778338,
               -0.06735230105319563, 0.3224670334241132, -0.07721566490153287});

template <class T>
inline constexpr T stirling_from = T{4.5};

/// x times what Stirling's formula lacks of lgamma(x), in powers of 1 / x².
template <class T>
inline constexpr auto stirling_series =
    by_precision<T>(std::array{0.00075267913F, -0.0027770346F, 0.08333333F},
                    std::array{-0.011344723716428109, 0.005274410556922076, -0.0018754765683744374,
                               0.0008408404341251852, -0.0005952270947968775, 0.0007936507273080746,
                               -0.0027777777776236147, 0.08333333333333327});

// 1 / Γ(1 + r) for |r| up to ½, as a `fine_polynomial`.
inline constexpr std::array minor_gamma_series{-1.1580576733890092e-16, 1.228368623311869e-15,
                                               -5.349796096617638e-15,  -2.0584322778958035e-14,
                                               5.100377303199282e-13,   -3.696805190798278e-12,
                                               7.782263250364422e-12,   1.043426710562991e-10};
inline constexpr std::array major_gamma_series{-1.1812745704524735e-09,
                                               -6.627207250936153e-26,
                                               5.002007644489455e-09,
                                               3.758020364310683e-25,
                                               6.116095104477096e-09,
                                               -2.2776018358863418e-25,
                                               -2.0563384169776322e-07,
                                               9.797670381641691e-24,
                                               1.1330272319816964e-06,
                                               -1.0011548981630233e-22,
                                               -1.2504934821426704e-06,
                                               -2.607318160363403e-23,
                                               -2.013485478078824e-05,
                                               9.307355740360469e-24,
                                               0.0001280502823881162,
                                               -9.371218524114322e-21,
                                               -0.00021524167411495098,
                                               2.3766474821487702e-21,
                                               -0.0011651675918590652,
                                               5.659992132224708e-20,
                                               0.0072189432466631,
                                               -3.600653876736859e-19,
                                               -0.009621971527876973,
                                               -5.30003146540348e-19,
                                               -0.04219773455554433,
                                               -3.3579992680543646e-18,
                                               0.16653861138229148,
                                               1.0189144546951554e-17,
                                               -0.04200263503409524,
                                               1.492030628564186e-18,
                                               -0.6558780715202539,
                                               2.137185197068487e-17,
                                               0.5772156649015329,
                                               -4.942915152430644e-18,
                                               1.0,
                                               0.0};

struct LogGamma {
  static constexpr std::int64_t cost = 8;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const auto is_left = a < T{-0.5};
    V value = from_minus_half(a);
    if (may_hold(is_left)) value = choose(is_left, below_minus_half(a), value);
    return choose(IsFinite{}(a), choose(a == T{}, V(infinity_of<T>), value), Abs{}(a));
  }

 private:
  /// Below the negative of this value, the terms of the reflection formula no longer cancel.
  static constexpr int most_steps = 32;

  /// lgamma from -½ up. A small `x` is at most two steps of Γ(x + 1) = x Γ(x) away from 2, and the
  /// factors of those steps share one logarithm with Stirling's formula.
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE static V from_minus_half(const V& x) {
    constexpr auto stirling_offset = static_cast<T>(0.41893853320467274178);  // (log(2π) - 1) / 2
    const auto is_small = x < stirling_from<T>;
    const V n = x + rounding_shift<T> - rounding_shift<T>;
    const V r = x - n;
    const V up = choose(n < T{1}, Abs{}(mul_add(x, x, x)), x);
    const V down = choose(n > T{2}, x - T{1}, V(T{1})) * choose(n > T{3}, x - T{2}, V(T{1}));
    const auto log = fine_log(choose(is_small, choose(n < T{2}, up, down), x));

    const V sign = choose(n < T{2}, V(T{-1}), V(T{1}));
    const V stepped = mul_add(log.high, sign, r * T{0.5}) +
                      mul_add(r, polynomial<log_gamma_series<T>>(r), log.low * sign);

    const V inverse = T{1} / x;
    const V lack =
        mul_add(inverse, polynomial<stirling_series<T>>(inverse * inverse), stirling_offset);
    const V stirling = mul_add(x - T{0.5}, log.high - T{1}, mul_add(x - T{0.5}, log.low, lack));
    return choose(is_small, stepped, stirling);
  }

  /// lgamma below -½, where there are two zeros between most poles.
  template <FloatLanes V>
  WEFT_NOINLINE WEFT_HOST_DEVICE static V below_minus_half(V x) {
    if constexpr (std::is_same_v<ValueOf<V>, float>) {
      return convert<float>(by_reflection(convert<double>(x)));
    } else {
      const auto is_near = (x > double{-most_steps}) & (x < 0.0);
      const V beyond = may_hold(x <= double{-most_steps}) ? by_reflection(x) : x;
      return may_hold(is_near) ? choose(is_near, by_recurrence(choose(is_near, x, V(0.0))), beyond)
                               : beyond;
    }
  }

  /// lgamma of a negative `x`, by the reflection formula Γ(x) Γ(-x) = -π / (x sin(πx)).
  template <FloatLanes V>
  WEFT_INLINE static V by_reflection(const V& x) {
    const V y = Abs{}(x);
    const V fraction = y - Floor{}(y);
    const V sine = Angle<V>(Lesser{}(fraction, 1.0 - fraction) * std::numbers::pi).sine(0);
    const V value =
        Negate{}(Binade<V>::of(y * std::numbers::inv_pi * sine).log() + from_minus_half(y));
    return choose(fraction == 0.0, V(infinity_of<double>), value);
  }

  /// lgamma of a negative `x`, by the recurrence 1 / Γ(x) = x (x + 1) ... r / Γ(1 + r). Each factor
  /// is exact, so the product keeps twice the digits of a double, and its logarithm is right even
  /// where the product is near 1.
  template <FloatLanes V>
  WEFT_INLINE static V by_recurrence(const V& x) {
    const V r = x - (x + rounding_shift<double> - rounding_shift<double>);
    Doubled<V> product = fine_polynomial<minor_gamma_series, major_gamma_series>(r);
    V factor = r;
    for (int step = 0; step <= most_steps && may_hold(factor >= x); ++step) {
      const V scale = choose(factor >= x, Abs{}(factor), V(1.0));
      const auto scaled = Doubled<V>::product(product.high, scale);
      product = {scaled.high, mul_add(product.low, scale, scaled.low)};
      factor = factor - 1.0;
    }
    const auto total = Doubled<V>::sum(product.high, product.low);
    return Negate{}(
        with_log_edges(total.high, Binade<V>::of(total.high).log(total.low / total.high)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
