#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `a` times two to the power of the whole number `n`, which may be up to twice a normal exponent.
struct ScaleByPowerOfTwo {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& n) const {
    if constexpr (requires { native_scale(a, n); }) {
      return native_scale(a, n);
    } else {
      // Two factors reach the subnormal results and the largest ones, which one factor cannot.
      constexpr int fraction_bits = Limits<T>::digits - 1;
      constexpr auto exponent_field = std::bit_cast<Unsigned<sizeof(T)>>(infinity_of<T>);
      const auto both = bits_of(n + (rounding_shift<T> + 2 * (Limits<T>::max_exponent - 1)));
      const auto first = both << (fraction_bits - 1) & exponent_field;
      return a * reinterpret<T>(first) * reinterpret<T>((both << fraction_bits) - first);
    }
  }
};

/// ln(2) in two parts, for Cody and Waite's range reduction. `ln2_high` has so few digits that its
/// product with an exponent is exact.
template <class T>
inline constexpr T ln2_high = by_precision<T>(0x1.62ep-1F, 0x1.62e42feep-1);
template <class T>
inline constexpr T ln2_low = by_precision<T>(3.19461849e-5F, 1.90821492927058782e-10);

/// Beyond this magnitude, exp is 0 or infinite.
template <class T>
inline constexpr T exp_limit = by_precision<T>(110.F, 760.0);

/// (exp(r) - 1 - r) / r², for |r| up to ln(2) / 2.
template <class T>
inline constexpr auto exp_series =
    by_precision<T>(std::array{1.39262508e-3F, 8.36323288e-3F, 4.16665542e-2F, 0.166665767F, 0.5F},
                    std::array{2.5100472505694996e-8, 2.76202015910315488e-7,
                               2.75572682769056962e-6, 2.48015210578682052e-5,
                               1.9841269863171556e-4, 1.38888889173670806e-3, 8.3333333333300382e-3,
                               4.16666666666238205e-2, 0.166666666666666675, 0.500000000000000103});

/// The exponential of a value, as `(1 + excess) * 2^exponent`.
template <FloatLanes V>
struct Exponential {
  using T = ValueOf<V>;

  /// The exponential of `a` plus any `corrections`, which must be far smaller than `a`.
  template <class... Corrections>
  WEFT_INLINE static Exponential of(const V& a, const Corrections&... corrections) {
    const V x = Lesser{}(V(exp_limit<T>), Larger{}(V(-exp_limit<T>), a));
    const V n = mul_add(x, std::numbers::log2e_v<T>, rounding_shift<T>) - rounding_shift<T>;
    const V r = (mul_add(n, -ln2_low<T>, mul_add(n, -ln2_high<T>, x)) + ... + corrections);
    return {mul_add(r * r, polynomial<exp_series<T>>(r), r), n};
  }

  [[nodiscard]] WEFT_INLINE V value() const { return ScaleByPowerOfTwo{}(excess + T{1}, exponent); }

  /// Half of `value()`, which stays finite a little beyond where that overflows.
  [[nodiscard]] WEFT_INLINE V halved() const {
    return ScaleByPowerOfTwo{}(excess + T{1}, exponent - T{1});
  }

  /// `value() - 1`, without the cancellation where the value is near 1.
  [[nodiscard]] WEFT_INLINE V less_one() const {
    const V scaled_one = ScaleByPowerOfTwo{}(V(T{1}), Lesser{}(V(T{Limits<T>::digits}), exponent));
    const V moderate = mul_add(scaled_one, excess, scaled_one - T{1});
    return choose(exponent > T{Limits<T>::digits}, value(), moderate);
  }

  V excess;
  V exponent;
};

struct Exp {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return Exponential<V>::of(a).value();
  }
};

struct Expm1 {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return with_sign_of(Exponential<V>::of(a).less_one(), a);
  }
};

struct Sigmoid {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    // The exponential of a negative value cannot overflow, so tiny results keep their digits.
    const V decay = Exp{}(Negate{}(Abs{}(a)));
    return choose(a < T{}, decay, V(T{1})) / (decay + T{1});
  }
};

}  // namespace weft::detail::inline WEFT_ISA
