#pragma once

#include <array>
#include <numbers>

#include "weft/backend/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `a * b + c` in the quickest way that the instruction set has.
template <FloatLanes V>
WEFT_INLINE V mul_add(const V& a, const std::type_identity_t<V>& b,
                      const std::type_identity_t<V>& c) {
  if constexpr (has_fma) {
    return Fma{}(a, b, c);
  } else {
    return a * b + c;
  }
}

/// A polynomial in `x`, with the coefficient of the highest power first.
template <FloatLanes V, std::size_t Count>
WEFT_INLINE V polynomial(const V& x, const std::array<ValueOf<V>, Count>& coefficients) {
  V sum = coefficients[0];
  WEFT_UNROLL
  for (std::size_t i = 1; i < Count; ++i) sum = mul_add(sum, x, coefficients[i]);
  return sum;
}

/// Adding this to a small value rounds it to a whole number, which lands in the sum's low bits.
template <FloatElement T>
inline constexpr T rounding_shift = static_cast<T>(3ULL << (Limits<T>::digits - 2));

/// `a` times two to the power of the whole number `n`, which may be up to twice a normal exponent.
struct ScaleByPowerOfTwo {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& n) const {
    if constexpr (requires { native_scale(a, n); }) {
      return native_scale(a, n);
    } else {
      // Two factors reach the subnormal results and the largest ones, which one factor cannot.
      constexpr T biased_shift = rounding_shift<T> + static_cast<T>(Limits<T>::max_exponent - 1);
      const V first = mul_add(n, T{0.5}, biased_shift);
      const V second = n - (first - biased_shift) + biased_shift;
      constexpr int fraction_bits = Limits<T>::digits - 1;
      return a * reinterpret<T>(bits_of(first) << fraction_bits) *
             reinterpret<T>(bits_of(second) << fraction_bits);
    }
  }
};

/// `series` is a Chebyshev fit of (exp(r) - 1 - r) / r² for |r| up to ln(2) / 2. `ln2_high` has so
/// few digits that its product with an exponent is exact. Beyond `limit`, exp is 0 or infinite.
template <class T>
struct ExpConstants;

template <>
struct ExpConstants<float> {
  static constexpr float limit = 110;
  static constexpr float ln2_high = 0x1.62ep-1F;
  static constexpr float ln2_low = 3.19461849e-5F;
  static constexpr std::array series{1.39262508e-3F, 8.36323288e-3F, 4.16665542e-2F, 0.166665767F,
                                     0.5F};
};

template <>
struct ExpConstants<double> {
  static constexpr double limit = 760;
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 1.90821492927058782e-10;
  static constexpr std::array series{
      2.5100472505694996e-8, 2.76202015910315488e-7, 2.75572682769056962e-6, 2.48015210578682052e-5,
      1.9841269863171556e-4, 1.38888889173670806e-3, 8.3333333333300382e-3,  4.16666666666238205e-2,
      0.166666666666666675,  0.500000000000000103};
};

struct Exp {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    using Constants = ExpConstants<T>;
    const V x = Lesser{}(V(Constants::limit), Larger{}(V(-Constants::limit), a));
    const V n = mul_add(x, std::numbers::log2e_v<T>, rounding_shift<T>) - rounding_shift<T>;
    const V r = mul_add(n, -Constants::ln2_low, mul_add(n, -Constants::ln2_high, x));
    const V exp_r = mul_add(r * r, polynomial(r, Constants::series), r) + T{1};
    return ScaleByPowerOfTwo{}(exp_r, n);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
