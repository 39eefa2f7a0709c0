#pragma once

// Powers of a complex number.

#include <cstdint>
#include <numbers>

#include "weft/formula/functors/complex_math.hpp"

namespace weft::detail::inline WEFT_ISA {

struct PowerOfParts {
  static constexpr std::int64_t cost = 16;

  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> parts(Parts<V> base, Parts<V> exponent) {
    // As in NumPy, whole powers below this are products, so that i² is exactly -1.
    constexpr T most_factors = 100;
    const V count = Abs{}(exponent.re);
    const auto is_whole = (exponent.im == T{}) & (count < most_factors) & (Floor{}(count) == count);
    Parts<V> value = whole_power(base, choose(is_whole, exponent.re, V(T{})));
    if (any_lane(!is_whole)) {
      value = choose(is_whole, value, ExpOfParts::parts(exponent * LogOfParts::parts(base)));
    }
    const V of_zero = choose(exponent.re > T{}, V(T{}), V(nan_of<T>));
    const auto is_zero = (base.re == T{}) & (base.im == T{});
    return choose(is_zero & !(is_whole & (exponent.re >= T{})), Parts<V>{of_zero, of_zero}, value);
  }

 private:
  /// `base` to the whole power `n`. The product can leave the range even where the power does not,
  /// so such lanes are computed again with scaling.
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> whole_power(const Parts<V>& base, const V& n) {
    Parts<V> product = power_by_squaring(base, Abs{}(n));
    const V size = Abs{}(product.re) + Abs{}(product.im);
    const V least = choose(n < T{}, V(Limits<T>::min() / Limits<T>::epsilon()), V(T{}));
    auto is_lost = (!((size >= least) & (size < infinity_of<T>))) & (n != T{1});
    Parts<V> quick = inverted_if_negative(product, n);
    if (!any_lane(is_lost)) [[likely]]
      return quick;
    // A part of the product that stayed finite is right, and may be too small to survive scaling.
    Parts<V> scaled = scaled_power(base, n);
    return {choose(is_lost & ((n < T{}) | !IsFinite{}(quick.re)), scaled.re, quick.re),
            choose(is_lost & ((n < T{}) | !IsFinite{}(quick.im)), scaled.im, quick.im)};
  }

  /// `base` to the whole power `n`, with the base split into a number near the unit circle and a
  /// power of two, which are raised apart.
  template <class V, class T = ValueOf<V>>
  WEFT_NOINLINE WEFT_HOST_DEVICE static Parts<V> scaled_power(Parts<V> base, V n) {
    // Twice this exponent takes any part to 0 or infinity.
    constexpr T widest = T{1.5} * Limits<T>::max_exponent;
    const V log_size = LogOfParts::parts(base).re;
    const V exponent = Floor{}(log_size * std::numbers::log2e_v<T> + T{0.5});
    const auto scaled = [](const Parts<V>& z, const V& by) {
      const V bounded = Lesser{}(V(widest), Larger{}(V(-widest), by));
      return Parts<V>{ScaleByPowerOfTwo{}(z.re, bounded), ScaleByPowerOfTwo{}(z.im, bounded)};
    };
    const Parts<V> unit =
        choose(IsFinite{}(log_size), scaled(base, Negate{}(exponent)), SignOfParts::parts(base));
    const V half = Floor{}(exponent * n * T{0.5});
    const V rest = choose(IsFinite{}(half), exponent * n - half, half);
    return scaled(scaled(inverted_if_negative(power_by_squaring(unit, Abs{}(n)), n), half), rest);
  }

  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> inverted_if_negative(const Parts<V>& z, const V& n) {
    if (!any_lane(n < T{})) return z;
    return choose(n < T{}, Parts<V>{T{1}, T{}} / z, z);
  }

  /// `factor` to the power `count`, by repeated squaring. The first factor is not multiplied by 1,
  /// whose zero imaginary part could meet an infinity.
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE static Parts<V> power_by_squaring(Parts<V> factor, V count) {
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

using ComplexPower = OnParts<PowerOfParts>;

/// `ComplexPower` with one real exponent for all elements. As in NumPy, ½ is the square root.
struct ComplexPowerOf {
  static constexpr std::int64_t cost = 8;

  template <ComplexLanes Z>
  WEFT_INLINE Z operator()(const Z& base) const {
    if (exponent == 2) {
      auto z = split(base);
      auto square = z * z;
      if (!any_lane(!IsFinite{}(square.re))) [[likely]]
        return joined(square);
    }
    return other_power(base, exponent);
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
