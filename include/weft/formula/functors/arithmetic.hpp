#pragma once

#include <bit>
#include <cstdint>

#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

template <FloatElement T>
inline constexpr auto sign_bit = std::bit_cast<Unsigned<sizeof(T)>>(-T{});

/// The least float whose last digit is worth 1. Adding it to a small whole number leaves that
/// number in the low bits.
template <FloatElement F>
inline constexpr F integer_base = static_cast<F>(1ULL << (Limits<F>::digits - 1));

struct Identity {
  template <class V>
  WEFT_INLINE V operator()(const V& a) const {
    return a;
  }
};

struct Negate {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (FloatElement<T>) {
      return reinterpret<T>(bits_of(a) ^ sign_bit<T>);
    } else {
      return T{} - a;
    }
  }
};

struct Abs {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (FloatElement<T>) {
      return reinterpret<T>(bits_of(a) & ~sign_bit<T>);
    } else if constexpr (SignedElement<T>) {
      return Larger{}(a, Negate{}(a));
    } else {
      return a;
    }
  }
};

/// The true absolute value. For a signed integer the result is unsigned, so that the minimum's
/// fits.
struct Magnitude {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    if constexpr (SignedElement<ValueOf<V>>) {
      return bits_of(Abs{}(a));
    } else {
      return Abs{}(a);
    }
  }
};

template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V with_sign_of(const V& magnitude, const V& sign) {
  return reinterpret<T>(bits_of(Abs{}(magnitude)) | (bits_of(sign) & sign_bit<T>));
}

struct IsNan {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    if constexpr (BoolLanes<V>) {
      return Xor{}(a, a);
    } else {
      return NotEqual{}(a, a);
    }
  }
};

struct IsInf {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    if constexpr (FloatLanes<V>) {
      return Abs{}(a) == infinity_of<ValueOf<V>>;
    } else {
      return IsNan{}(a);
    }
  }
};

struct IsFinite {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    if constexpr (FloatLanes<V>) {
      return Abs{}(a) < infinity_of<ValueOf<V>>;
    } else {
      return !IsNan{}(a);
    }
  }
};

/// The lesser or larger of two values, or NaN if either is. `OnBools` is its form for bools.
template <class Pick, class OnBools>
struct Extreme {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& a, const B& b) const {
    if constexpr (BoolLanes<A>) {
      return OnBools{}(a, b);
    } else if constexpr (FloatLanes<A>) {
      return choose(IsNan{}(b), b, Pick{}(b, a));
    } else {
      return Pick{}(a, b);
    }
  }
};

using Minimum = Extreme<Lesser, And>;
using Maximum = Extreme<Larger, Or>;

/// The lesser or larger of two floats, which is NaN only if both are.
template <class Pick>
struct SkippingNan {
  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    return choose(IsNan{}(a), b, Pick{}(b, a));
  }
};

struct Clamp {
  template <class V, class Low, class High>
  WEFT_INLINE auto operator()(const V& a, const Low& low, const High& high) const {
    return Minimum{}(Maximum{}(a, low), high);
  }
};

/// `a * b + c`, rounded once.
struct MultiplyAdd {
  template <class V>
  WEFT_INLINE V operator()(const V& a, const V& b, const V& c) const {
    if constexpr (FloatLanes<V>) {
      return Fma{}(a, b, c);
    } else {
      return a * b + c;
    }
  }
};

struct Square {
  template <class V>
  WEFT_INLINE V operator()(const V& a) const {
    return a * a;
  }
};

/// An integer power by repeated squaring, which wraps on overflow. The exponent is read as
/// unsigned, so that the loop ends even for a negative one in a padding lane.
struct IntegerPower {
  static constexpr std::int64_t cost = 4;

  template <IntegerLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(V base, const V& exponent) const {
    V result = T{1};
    auto bits = bits_of(exponent);
    // Traced lanes hold no values, so only the count ends their loop.
    for (int left = Limits<Unsigned<sizeof(T)>>::digits; left > 0 && any_lane(bits != 0U);
         --left, bits = bits >> 1) {
      result = choose((bits & 1U) != 0U, result * base, result);
      base = base * base;
    }
    return result;
  }
};

struct Choose {
  template <BoolLanes Condition, class A, class B>
  WEFT_INLINE auto operator()(const Condition& condition, const A& a, const B& b) const {
    if constexpr (BoolLanes<A>) {
      return (condition & a) | ((!condition) & b);
    } else {
      return choose(condition, a, b);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
