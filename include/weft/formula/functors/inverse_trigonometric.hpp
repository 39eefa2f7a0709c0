#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

/// (atan(x) / x - 1) / x² in powers of x², for x up to 1.
template <class T>
inline constexpr auto atan_series = by_precision<T>(
    std::array{0.00297388295F, -0.0165787954F, 0.0435505472F, -0.0758042037F, 0.106789246F,
               -0.142142251F, 0.199941427F, -0.333331674F},
    std::array{
        -2.0637977962487284e-05, 0.00022661786300801271, -0.0011797582525995877,
        0.0038977513128763261, -0.0092604782412354508, 0.017077725078157951, -0.025924499839617705,
        0.034140610362374493, -0.040968000226855303, 0.046757788620684207, -0.052398486399210263,
        0.058774647934577949, -0.066658901923184646, 0.076922170414285937, -0.090909016307091514,
        0.11111110703767006, -0.14285714272284333, 0.19999999999773346, -0.33333333333331983});
/// (asin(x) / x - 1) / x² in powers of x², for x up to ½.
template <class T>
inline constexpr auto asin_series = by_precision<T>(
    std::array{0.0422089659F, 0.0241536479F, 0.0454757698F, 0.0749525353F, 0.166667536F},
    std::array{0.031955475663769037, -0.016288921975605108, 0.019570589786451303,
               0.0065120745349469258, 0.012172995826278905, 0.013884641566117097,
               0.017359766791425441, 0.022371753802386072, 0.030381959320161345,
               0.044642856823728101, 0.075000000003427977, 0.16666666666665383});

/// `QuarterTurns * π/2 - angle`, including the digits of π that do not fit one float.
template <int QuarterTurns, FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V quarter_turns_minus(const V& angle) {
  constexpr T high = std::numbers::pi_v<T> / 2;
  constexpr T low = by_precision<T>(-4.37113883e-8F, 6.123233995736766e-17);
  return QuarterTurns * high - (angle - QuarterTurns * low);
}

/// The angle of the point (x, y) in the first quadrant, given `lesser / larger` of the two.
template <FloatLanes V>
WEFT_INLINE V angle_of(const V& y, const V& x, const V& slope) {
  const V angle = odd_series<atan_series<ValueOf<V>>>(slope, slope * slope);
  return choose(y > x, quarter_turns_minus<1>(angle), angle);
}

struct Atan {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V y = Abs{}(a);
    return with_sign_of(angle_of(y, V(T{1}), choose(y > T{1}, T{1} / y, y)), a);
  }
};

struct Atan2 {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    const V y = Abs{}(a);
    const V x = Abs{}(b);
    // Two zeros have the slope 0, and two infinities 1. A NaN is on one side of the division.
    const V slope = choose(y == x, choose(y == T{}, y, V(T{1})), Lesser{}(x, y) / Larger{}(y, x));
    const V angle = angle_of(y, x, slope);
    const auto is_left = (bits_of(b) & sign_bit<T>) != 0U;
    return with_sign_of(choose(is_left, quarter_turns_minus<2>(angle), angle), a);
  }
};

/// For `x` from 0 to 1: `asin(x)` up to ½, and above that `acos(x)`, by the half-angle formula.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V nearer_arc(const V& x) {
  const auto is_high = x > T{0.5};
  const V square = choose(is_high, mul_add(x, T{-0.5}, T{0.5}), x * x);
  return odd_series<asin_series<T>>(choose(is_high, Sqrt{}(square)*T{2}, x), square);
}

struct Asin {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(a);
    const V arc = nearer_arc(x);
    return with_sign_of(choose(x > T{0.5}, quarter_turns_minus<1>(arc), arc), a);
  }
};

struct Acos {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(a);
    const V arc = nearer_arc(x);
    return choose(x > T{0.5}, choose(a < T{}, quarter_turns_minus<2>(arc), arc),
                  quarter_turns_minus<1>(times_sign_of(arc, a)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
