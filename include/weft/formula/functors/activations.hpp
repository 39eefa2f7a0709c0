#pragma once

// The activations of neural networks. In a negative tail, each multiplies by its argument before
// the exponential is scaled down, so that a tiny result keeps its digits and -inf gives 0.

#include <array>
#include <cstdint>

#include "weft/formula/functors/power.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Below the negative of this value, gelu rounds to 0.
template <class T>
inline constexpr T gelu_tail_limit = by_precision<T>(14.5F, 39.0);

/// Above this value, gelu rounds to its argument.
template <class T>
inline constexpr T gelu_linear_from = by_precision<T>(6.F, 9.0);

template <class T>
inline constexpr T normal_tail_centre = by_precision<T>(2.5F, 5.0);

/// (x + c) exp(x² / 2) Q(x) in powers of (x - c) / (x + c), for x from 0 to `gelu_tail_limit`. Q is
/// the upper tail of the normal distribution, and c is `normal_tail_centre`.
template <class T>
inline constexpr auto normal_tail_series = by_precision<T>(
    std::array{-0.00015811883F, -0.00031327494F, 0.00068351184F, 0.002525526F, -0.0015996882F,
               -0.016386667F, 0.009235538F, 0.13198702F, -0.43369198F, 0.70665663F},
    std::array{2.224938767716443e-09,  7.630410417873182e-09,   -1.0618274174239376e-08,
               -6.667529339227571e-08, 4.375841598285575e-08,   4.3443907263764586e-07,
               -3.374965203524632e-07, -2.7703209441469523e-06, 3.981182741532577e-06,
               1.668170360977268e-05,  -4.9762853165030135e-05, -5.937586616736071e-05,
               0.000544899062695852,   -0.0007978693748911934,  -0.002993376769094473,
               0.020795066797569855,   -0.06911863870647982,    0.1650203661705007,
               -0.3135331566712971,    0.49530561596997413,     -0.6653825028900567,
               0.769193049750063});

/// Exponentials are scaled up by 2 to this power, which keeps them normal numbers however far down
/// the tail.
inline constexpr int tail_lift = 96;

/// `2^(n + tail_lift)`, for the exponent `n` of an exponential of at most 1.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V lifted_power_of_two(const V& n) {
  constexpr int bias = Limits<T>::max_exponent - 1 + tail_lift;
  return reinterpret<T>(bits_of(n + (rounding_shift<T> + bias)) << (Limits<T>::digits - 1));
}

/// The factor that undoes `tail_lift`.
template <class T>
inline constexpr T tail_drop = power_of_two<T>(-tail_lift);

/// The exact gelu, with a series of its own. `Erfc` would need x / √2, whose rounding error the
/// tail multiplies by x².
struct Gelu {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(Lesser{}(V(gelu_linear_from<T>), Larger{}(V(-gelu_tail_limit<T>), a)));
    const V inverse = T{1} / (x + normal_tail_centre<T>);
    const V ratio =
        polynomial<normal_tail_series<T>>((x - normal_tail_centre<T>)*inverse) * inverse;
    // GCC would keep the next two variables in memory if they were `const`.
    auto power = Doubled<V>::product(x * T{-0.5}, x);
    auto decay = Exponential<V>::of(power.high, power.low);
    const V lifted =
        mul_add(ratio, decay.excess, ratio) * (x * lifted_power_of_two(decay.exponent));
    return Larger{}(V(-T{}), a) - lifted * tail_drop<T>;
  }
};

/// `a * sigmoid(gate)`, for a gate that has the sign of `a` and at least its size.
struct TimesSigmoid {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& gate) const {
    auto decay = Exponential<V>::of(Negate{}(Abs{}(gate)));
    const V lifted = (decay.excess + T{1}) * lifted_power_of_two(decay.exponent);
    const V tail = Larger{}(V(-exp_limit<T>), a) * lifted * tail_drop<T>;
    return choose(gate < T{}, tail, a) / mul_add(lifted, tail_drop<T>, T{1});
  }
};

struct LeakyRelu {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& slope) const {
    // With a slope of 0, the input is clamped, since 0 times -inf would be NaN.
    const V least = choose(slope == T{}, V(T{-1}), V(-infinity_of<T>));
    return choose(a > T{}, a, Larger{}(least, a) * slope);
  }
};

/// `Maximum` with 0, but with a gradient of 0 at a tie.
struct Relu {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    return Larger{}(V(T{}), a);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
