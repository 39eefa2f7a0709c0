#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

// Series in powers of r², for |r| up to π/4: (sin(r) / r - 1) / r², (cos(r) - 1) / r² and (tan(r) /
// r - 1) / r².
template <class T>
inline constexpr auto sin_series = by_precision<T>(
    std::array{-0.000195185727F, 0.00833219104F, -0.166666552F},
    std::array{1.5896700319723509e-10, -2.5050757038141456e-08, 2.7557313689622676e-06,
               -0.00019841269829818915, 0.00833333333332246, -0.16666666666666632});
template <class T>
inline constexpr auto cos_series = by_precision<T>(
    std::array{2.44327421e-05F, -0.00138873118F, 0.0416666456F, -0.5F},
    std::array{-1.1358979999844413e-11, 2.0875709738215352e-09, -2.7557314246736265e-07,
               2.4801587289089009e-05, -0.0013888888888873433, 0.041666666666666595, -0.5});
template <class T>
inline constexpr auto tan_series = by_precision<T>(
    std::array{0.00948342029F, 0.00294510298F, 0.0245459862F, 0.0533764884F, 0.133392543F,
               0.333331376F},
    std::array{2.1129715256912184e-05, -4.6011237990635307e-05, 9.1608013428772642e-05,
               -2.8795589550050025e-05, 0.00013828468826902391, 0.00022149905980676216,
               0.00059537359244818844, 0.0014546818568507021, 0.0035923021073104738,
               0.0088632176576477848, 0.021869489720996237, 0.053968253921752855,
               0.13333333333425509, 0.33333333333332693});

/// π/2 as a sum, for Cody and Waite's range reduction. All but the last part have half the digits,
/// so their products with a count of quarter turns below `most_quarter_turns` are exact.
template <class T>
inline constexpr auto quarter_turn_parts = by_precision<T>(
    std::array{0x1.922p+0F, -0x1.2aep-18F, -0x1.deap-31F, 0x1.184698p-44F},
    std::array{0x1.921fb58p+0, -0x1.dde974p-27, 0x1.1a6263p-54, 0x1.8a2e03707344ap-81});
template <class T>
inline constexpr T most_quarter_turns = power_of_two<T>(Limits<T>::digits / 2);

/// An angle as a whole number of quarter turns, and a `rest` of up to π/4 either way.
template <FloatLanes V>
struct Angle {
  using T = ValueOf<V>;
  using Bits = Unsigned<sizeof(T)>;

  WEFT_INLINE explicit Angle(const V& radians)
      : turns(mul_add(radians, 2 * std::numbers::inv_pi_v<T>, rounding_shift<T>)), rest(radians) {
    const V count = turns - rounding_shift<T>;
    constexpr auto parts = quarter_turn_parts<T>;
    WEFT_UNROLL
    for (const T part : parts) rest = mul_add(count, -part, rest);
  }

  /// The sine of this angle plus `further` quarter turns, so that 1 gives the cosine.
  [[nodiscard]] WEFT_INLINE V sine(Bits further) const {
    const auto count = bits_of(turns) + further;
    const V square = rest * rest;
    const V cosine = mul_add(square, polynomial<cos_series<T>>(square), T{1});
    const V value = choose((count & 1U) == 0U, odd_series<sin_series<T>>(rest, square), cosine);
    return times_sign_of(value, reinterpret<T>(count << (Limits<Bits>::digits - 2)));
  }

  [[nodiscard]] WEFT_INLINE V tangent() const {
    const V value = odd_series<tan_series<T>>(rest, rest * rest);
    return choose((bits_of(turns) & 1U) == 0U, value, T{-1} / value);
  }

  /// The count of quarter turns plus `rounding_shift`, which leaves the count in the low bits.
  V turns;
  V rest;
};

/// A trigonometric function. `Of::moderate` gives it for a reduced positive angle, and `Of::scalar`
/// calls the C library. Floats too large for the exact reduction are done in double, and such
/// doubles by the C library.
template <class Of>
struct Periodic {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V magnitude = Abs{}(a);
    const V value = Of::moderate(Angle<V>(magnitude));
    const V usual = Of::is_odd ? times_sign_of(value, a) : value;
    const auto is_huge = (magnitude > most_quarter_turns<T>)&IsFinite{}(a);
    if (!any_lane(is_huge)) [[likely]]
      return usual;
    return choose(is_huge, of_huge(a), usual);
  }

 private:
  template <FloatLanes V>
  WEFT_NOINLINE WEFT_HOST_DEVICE static V of_huge(V a) {
    if constexpr (std::is_same_v<ValueOf<V>, float>) {
      return convert<float>(Periodic{}(convert<double>(a)));
    } else {
      return lanewise(Of{}, a);
    }
  }
};

struct Sine {
  static constexpr bool is_odd = true;
  WEFT_INLINE static double scalar(double a) { return std::sin(a); }

  template <class V>
  WEFT_INLINE static V moderate(const Angle<V>& angle) {
    return angle.sine(0);
  }
};

struct Cosine {
  static constexpr bool is_odd = false;
  WEFT_INLINE static double scalar(double a) { return std::cos(a); }

  template <class V>
  WEFT_INLINE static V moderate(const Angle<V>& angle) {
    return angle.sine(1);
  }
};

struct Tangent {
  static constexpr bool is_odd = true;
  WEFT_INLINE static double scalar(double a) { return std::tan(a); }

  template <class V>
  WEFT_INLINE static V moderate(const Angle<V>& angle) {
    return angle.tangent();
  }
};

}  // namespace weft::detail::inline WEFT_ISA
