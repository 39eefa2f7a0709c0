#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "weft/formula/functors/cancellation.hpp"

namespace weft::detail::inline WEFT_ISA {

// (exp(r) - 1) / r for |r| up to ln(2) / 2, as a `fine_polynomial`.
inline constexpr std::array minor_expm1_series{
    7.659839174811885e-13,  1.1492295854828997e-11, 1.6059020990104859e-10, 2.087671814365642e-09,
    2.5052108406410117e-08, 2.7557319259637087e-07, 2.7557319223975584e-06, 2.4801587301569778e-05};
inline constexpr std::array major_expm1_series{0.00019841269841269844,
                                               -9.333478593109538e-22,
                                               0.0013888888888888894,
                                               -4.462612120978553e-20,
                                               0.008333333333333333,
                                               1.153590237692606e-19,
                                               0.041666666666666664,
                                               2.308047342827346e-18,
                                               0.16666666666666666,
                                               9.251859469167895e-18,
                                               0.5,
                                               1.5823075341104935e-23,
                                               1.0,
                                               0.0};

/// The exponential of a double that is not positive, as a `power` of two plus a double-word `rest`.
template <FloatLanes V>
struct FineExponential {
  WEFT_INLINE static FineExponential of(const V& a) {
    const V x = Larger{}(V(-exp_limit<double>), a);
    const V n = mul_add(x, std::numbers::log2e, rounding_shift<double>) - rounding_shift<double>;
    const auto r = exact_sum(mul_add(n, -ln2_high<double>, x), n * -ln2_low<double>);
    const auto ratio = fine_polynomial<minor_expm1_series, major_expm1_series>(r.high);
    const auto excess = Doubled<V>::product(r.high, ratio.high);
    const V low = mul_add(r.low, excess.high + 1.0, mul_add(r.high, ratio.low, excess.low));
    const V scale = ScaleByPowerOfTwo{}(V(1.0), n);
    return {scale, {excess.high * scale, low * scale}};
  }

  V power;
  Doubled<V> rest;
};

struct LogAddExp {
  static constexpr std::int64_t cost = 8;

  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    const V larger = Maximum{}(a, b);
    const V lesser = Lesser{}(a, b);
    const auto gain = Gain<V>::of(larger, lesser);
    const V usual = choose(IsFinite{}(larger), gain.added_to(larger), larger);
    const auto cancels = Abs{}(usual) < gain.least_sum();
    if (!may_hold(cancels)) return usual;
    return choose(cancels, near_zero(larger, lesser), usual);
  }

 private:
  /// `log(1 + exp(lesser - larger))`, as an `exact` part and a small `rounded` one. The two
  /// together have a few more digits than a `T`.
  template <FloatLanes V, class T = ValueOf<V>>
  struct Gain {
    WEFT_INLINE static Gain of(const V& larger, const V& lesser) {
      const auto gap = exact_sum(lesser, Negate{}(larger));
      const V x = Larger{}(V(-exp_limit<T>), gap.high);
      const V n = mul_add(x, std::numbers::log2e_v<T>, rounding_shift<T>) - rounding_shift<T>;
      const V r_high = mul_add(n, -ln2_high<T>, x);
      const V r_low = mul_add(n, -ln2_low<T>, choose(x == gap.high, gap.low, V(T{})));
      const V r = r_high + r_low;
      const auto linear = Doubled<V>::sum(T{1}, r_high);
      const auto growth = Doubled<V>::sum(
          linear.high, mul_add(r * r, polynomial<exp_series<T>>(r), linear.low + r_low));
      const auto total = Doubled<V>::sum(T{1}, ScaleByPowerOfTwo{}(growth.high, n));
      const V lost = (total.low + ScaleByPowerOfTwo{}(growth.low, n)) / total.high;
      const auto parts = Binade<V>::of(total.high);
      return {mul_add(parts.exponent, ln2_high<T>, parts.excess),
              mul_add(parts.exponent, ln2_low<T>, lost) + parts.log_remainder()};
    }

    [[nodiscard]] WEFT_INLINE V added_to(const V& larger) const { return larger + exact + rounded; }

    /// The least result that is still accurate. A smaller one has lost more to cancellation than
    /// the extra digits, of which a tiny gain has none.
    [[nodiscard]] WEFT_INLINE V least_sum() const {
      const V whole = exact + rounded;
      return Lesser{}(whole, mul_add(whole, T{1} / 5, Limits<T>::epsilon() * 4));
    }

    V exact;
    V rounded;
  };

  template <FloatLanes V>
  WEFT_NOINLINE WEFT_HOST_DEVICE static V near_zero(V larger, V lesser) {
    if constexpr (std::is_same_v<ValueOf<V>, float>) {
      auto wide = convert<double>(larger);
      return convert<float>(Gain<decltype(wide)>::of(wide, convert<double>(lesser)).added_to(wide));
    } else {
      const auto first = FineExponential<V>::of(larger);
      const auto second = FineExponential<V>::of(lesser);
      const auto powers = exact_sum(first.power - 1.0, second.power);
      const auto rests = exact_sum(first.rest.high, second.rest.high);
      const V lows = (powers.low + rests.low) + (first.rest.low + second.rest.low);
      return Log1p{}(powers.high + rests.high + lows);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
