#pragma once

#include "weft/backend/functors/series.hpp"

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

// These need not get the sign right.

struct NearestEven {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(a);
    return choose(x < integer_base<T>, x + integer_base<T> - integer_base<T>, x);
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
