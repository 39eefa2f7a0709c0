#pragma once

// Arithmetic on complex lanes, beyond the lane ops.

#include <cstdint>

#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

template <ComplexLanes Z>
WEFT_INLINE auto split(const Z& z) {
  return Parts<decltype(RealPart{}(z))>{RealPart{}(z), ImagPart{}(z)};
}

template <class V>
WEFT_INLINE auto joined(const Parts<V>& z) {
  return JoinParts{}(z.re, z.im);
}

template <class Condition, class V>
WEFT_INLINE Parts<V> choose(const Condition& condition, const Parts<V>& a, const Parts<V>& b) {
  return {choose(condition, a.re, b.re), choose(condition, a.im, b.im)};
}

/// The larger magnitude of the two parts.
template <class V>
WEFT_INLINE V extent_of(const Parts<V>& z) {
  return Larger{}(Abs{}(z.re), Abs{}(z.im));
}

template <class V>
WEFT_INLINE Parts<V> operator*(const Parts<V>& a, const Parts<V>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class V>
WEFT_INLINE Parts<V> operator*(const Parts<V>& z, const V& factor) {
  return {z.re * factor, z.im * factor};
}

/// Complex division by Smith's method, which squares nothing. Both sides are first scaled away from
/// the ends of the range, where its sums would overflow or its products lose digits.
template <class V, class T = ValueOf<V>>
WEFT_INLINE Parts<V> operator/(const Parts<V>& dividend, const Parts<V>& divisor) {
  const V extent = Larger{}(extent_of(dividend), extent_of(divisor));
  const V scale = choose(extent > Limits<T>::max() / 2, V(T{0.5}),
                         choose(extent < T{1}, V(integer_base<T> * 2), V(T{1})));
  const Parts<V> a = dividend * scale;
  const Parts<V> b = divisor * scale;
  // Multiplying both by -i makes the divisor's real part the larger.
  const auto is_steep = Abs{}(b.re) < Abs{}(b.im);
  const Parts<V> p = choose(is_steep, Parts<V>{a.im, Negate{}(a.re)}, a);
  const Parts<V> q = choose(is_steep, Parts<V>{b.im, Negate{}(b.re)}, b);
  const V slope = q.im / q.re;
  const auto by_zero = (q.re == T{}) & (q.im == T{});
  const V size = choose(by_zero, V(T{}), q.re + q.im * slope);
  const Parts<V> numerator = choose(by_zero, a, Parts<V>{p.re + p.im * slope, p.im - p.re * slope});
  return {numerator.re / size, numerator.im / size};
}

struct ComplexQuotient {
  static constexpr std::int64_t cost = 2;

  template <ComplexLanes Z>
  WEFT_INLINE Z operator()(const Z& a, const Z& b) const {
    return joined(split(a) / split(b));
  }
};

/// A complex number times a real `x`. Zeros get the signs that NumPy gives them by treating `x` as
/// `x + 0i`, but that zero does not turn an infinity into NaN.
struct TimesReal {
  template <ComplexLanes Z, FloatLanes V>
  WEFT_INLINE Z operator()(const Z& z, const V& x) const {
    const auto [re, im] = split(z);
    return JoinParts{}(re * x - with_sign_of(V(0), im), im * x + with_sign_of(V(0), re));
  }
};

struct OverReal {
  template <ComplexLanes Z, FloatLanes V>
  WEFT_INLINE Z operator()(const Z& z, const V& x) const {
    return Partwise<Divide>{}(z, JoinParts{}(x, x));
  }
};

template <int OfReal, int OfImag>
struct TimesSigns {
  template <ComplexLanes Z, class T = RealOf<ValueOf<Z>>>
  WEFT_INLINE Z operator()(const Z& z) const {
    return Partwise<Multiply>{}(z, Z(JoinParts::scalar(T{OfReal}, T{OfImag})));
  }
};

using Conjugate = TimesSigns<1, -1>;
using ComplexNegate = TimesSigns<-1, -1>;

/// A relation between the real parts and between the imaginary parts, with the two truths combined
/// by `Join`.
template <Relation Op, BitwiseOp Join>
struct RelatedParts {
  template <ComplexLanes Z>
  WEFT_INLINE auto operator()(const Z& a, const Z& b) const {
    return Join{}(Op{}(RealPart{}(a), RealPart{}(b)), Op{}(ImagPart{}(a), ImagPart{}(b)));
  }
};

using ComplexEqual = RelatedParts<Equal, And>;
using ComplexNotEqual = RelatedParts<NotEqual, Or>;

}  // namespace weft::detail::inline WEFT_ISA
