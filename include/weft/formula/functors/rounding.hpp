#pragma once

#include "weft/formula/functors/series.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Applies `Op` to floats. An integer is whole already.
template <class Op>
struct ToWhole {
  template <class V>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (FloatLanes<V>) {
      return with_sign_of(Op{}(a), a);
    } else {
      return a;
    }
  }
};

// The next three functors give only the magnitude reliably, since `ToWhole` restores the sign.

/// Rounds to the nearest whole number, with ties to even. Every step is exact, so the rounding mode
/// does not matter.
struct NearestEven {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (requires { native_round(a); }) {
      return native_round(a);
    } else {
      const V x = Abs{}(a);
      const V even = Floor{}(x * T{0.5}) * T{2};
      const V rest = x - even;
      return even + choose(rest >= T{1.5}, V(T{2}), choose(rest > T{0.5}, V(T{1}), V(T{})));
    }
  }
};

struct Upward {
  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return Floor{}(Negate{}(a));
  }
};

struct TowardZero {
  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return Floor{}(Abs{}(a));
  }
};

struct Sign {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (FloatLanes<V>) {
      return choose(a > T{}, V(T{1}), choose(a < T{}, V(T{-1}), Abs{}(a)));
    } else {
      return Clamp{}(a, V(std::is_signed_v<T> ? static_cast<T>(-1) : T{}), V(T{1}));
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
