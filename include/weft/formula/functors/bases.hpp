#pragma once

// Logarithms, powers and roots that are exact wherever the result is a whole number.

#include <array>
#include <cstdint>
#include <numbers>

#include "weft/formula/functors/logarithm.hpp"

namespace weft::detail::inline WEFT_ISA {

struct Log10 {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    // log10(2), split as `ln2_high` and `ln2_low` are.
    constexpr T octave_high = by_precision<T>(0x1.344p-2F, 0x1.34413508p-2);
    constexpr T octave_low = by_precision<T>(4.60503898e-6F, 1.14511008980218387e-10);
    constexpr T scale = std::numbers::log10e_v<T>;
    const auto parts = Binade<V>::of(a);
    const V minor_terms = mul_add(parts.exponent, octave_low, parts.log_remainder() * scale);
    return with_log_edges(
        a, mul_add(parts.exponent, octave_high, mul_add(parts.excess, scale, minor_terms)));
  }
};

struct Exp2 {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    constexpr T limit = exp_limit<T> * std::numbers::log2e_v<T>;
    const V x = Lesser{}(V(limit), Larger{}(V(-limit), a));
    const V n = x + rounding_shift<T> - rounding_shift<T>;
    const V r = (x - n) * std::numbers::ln2_v<T>;
    return Exponential<V>{mul_add(r * r, polynomial<exp_series<T>>(r), r), n}.value();
  }
};

/// A first guess at the cube root of `1 + excess`, right to over a third of the digits.
template <class T>
inline constexpr auto rough_cbrt_series =
    by_precision<T>(std::array{-0.10398877F, 0.3382746F, 0.9996873F},
                    std::array{0.02556608271860522, -0.04435650623891691, 0.06245218449875826,
                               -0.11100089136810636, 0.3333159207625349, 0.9999993820104695});

/// (cbrt(1 + t) - 1) / t, from the binomial series.
template <class T>
inline constexpr std::array<T, 4> cbrt_series{T{-10} / 243, T{5} / 81, T{-1} / 9, T{1} / 3};

struct Cbrt {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    constexpr auto cbrt2 = static_cast<T>(1.25992104989487316);
    constexpr auto third_of_digits = ~Unsigned<sizeof(T)>{}
                                     << (Limits<T>::digits - Limits<T>::digits / 3);
    const V x = Abs{}(a);
    const auto parts = Binade<V>::of(x);
    const V thirds = mul_add(parts.exponent, T{1} / 3, rounding_shift<T>) - rounding_shift<T>;
    const V rest = mul_add(thirds, T{-3}, parts.exponent);
    const auto to_the_rest = [&](T base) {
      return choose(rest > T{}, V(base), choose(rest < T{}, V(1 / base), V(T{1})));
    };
    const V rough = polynomial<rough_cbrt_series<T>>(parts.excess) * to_the_rest(cbrt2);
    // A guess cut to a third of the digits has an exact cube, which leaves only its small
    // correction to be rounded.
    const V guess = reinterpret<T>(bits_of(rough) & third_of_digits);
    const V cube = guess * guess * guess;
    const V miss = ((parts.excess + T{1}) * to_the_rest(2) - cube) / cube;
    const V refined = mul_add(guess * miss, polynomial<cbrt_series<T>>(miss), guess);
    return choose((x > T{}) & IsFinite{}(a), with_sign_of(ScaleByPowerOfTwo{}(refined, thirds), a),
                  a);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
