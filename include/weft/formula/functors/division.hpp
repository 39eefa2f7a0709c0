#pragma once

#include <bit>
#include <cstdint>

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/bits.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Divides integers toward zero. Padding lanes may hold a divisor of 0, and the minimum over -1
/// would trap, so both divisors are replaced.
struct AnyDivisor {
  template <IntegerLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    if constexpr (std::is_signed_v<T>) {
      const auto negates = b == T{-1};
      return choose(negates, Negate{}(a), a / choose(negates | (b == T{}), V(1), b));
    } else {
      return a / Larger{}(b, V(1));
    }
  }
};

template <IntegerLanes V>
WEFT_INLINE V multiply_high(const V& a, const V& b) {
  if constexpr (sizeof(ValueOf<V>) < sizeof(std::uint64_t)) {
    return MultiplyHigh{}(a, b);
  } else {
    constexpr int half = bit_width_of<std::uint32_t>;
    constexpr MultiplyHalves times;
    const V first = times(a >> half, b) + (times(a, b) >> half);
    const V second = times(a, b >> half) + (first & Limits<std::uint32_t>::max());
    return times(a >> half, b >> half) + (first >> half) + (second >> half);
  }
}

/// Divides integers by one non-zero divisor with a multiplication and shifts, by the round-up
/// method of Granlund and Montgomery. Signed values go through their magnitudes.
template <class T>
class FixedDivisor {
 public:
  explicit FixedDivisor(T divisor) {
    const Bits magnitude = Magnitude{}(Lane(divisor)).value;
    const auto log = static_cast<int>(std::bit_width(static_cast<Bits>(magnitude - 1)));
    const std::uint64_t power = log < bit_width_of<std::uint64_t> ? std::uint64_t{1} << log : 0;
    multiplier_ = static_cast<Bits>(fraction(power - magnitude, magnitude) + 1);
    first_shift_ = log > 0 ? 1 : 0;
    second_shift_ = static_cast<Bits>(log > 0 ? log - 1 : 0);
  }

  template <IntegerLanes V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    const auto magnitude = Magnitude{}(a);
    const auto high = multiply_high(magnitude, splat_like(a, multiplier_));
    const auto halved = high + ((magnitude - high) >> static_cast<int>(first_shift_));
    const V quotient = reinterpret<T>(halved >> static_cast<int>(second_shift_));
    if constexpr (std::is_signed_v<T>) {
      return choose((a ^ b) < T{}, Negate{}(quotient), quotient);
    } else {
      return quotient;
    }
  }

 private:
  using Bits = Unsigned<sizeof(T)>;

  /// As many binary digits of a fraction below 1 as `T` has bits.
  static std::uint64_t fraction(std::uint64_t numerator, std::uint64_t denominator) {
    if constexpr (sizeof(T) < sizeof(std::uint64_t)) {
      return (numerator << bit_width_of<T>) / denominator;
    } else {
      std::uint64_t digits = 0;
      for (int bit = 0; bit < bit_width_of<T>; ++bit) {
        const bool is_one = numerator >= denominator - numerator;
        numerator = 2 * numerator - (is_one ? denominator : 0);
        digits = 2 * digits + (is_one ? 1 : 0);
      }
      return digits;
    }
  }

  // All three members have one type, so that there is no padding and equal divisors have equal
  // bytes.
  Bits multiplier_;
  Bits first_shift_;
  Bits second_shift_;
};

/// Whether flooring differs from truncation, given the truncated division's remainder.
template <class V, class T = ValueOf<V>>
WEFT_INLINE auto floor_is_lower(const V& remainder, const V& b) {
  return (remainder != T{}) & ((remainder < T{}) ^ (b < T{}));
}

// The four results of a division. `Divisor` finds the truncated quotient of integers.

template <class Divisor>
struct Quotient {
  template <class V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    if constexpr (FloatLanes<V>) {
      return a / b;
    } else {
      return divide(a, b);
    }
  }

  Divisor divide;
};

template <class Divisor>
struct Remainder {
  template <class V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    if constexpr (FloatLanes<V>) {
      return Fmod{}(a, b);
    } else {
      return a - divide(a, b) * b;
    }
  }

  Divisor divide;
};

template <class Divisor>
struct FloorQuotient {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    if constexpr (FloatLanes<V>) {
      // Flooring the rounded quotient would give 10 for 1 // 0.1, so start from the remainder.
      const V remainder = Fmod{}(a, b);
      const V truncated = (a - remainder) / b;
      const V nearly = choose(floor_is_lower(remainder, b), truncated - T{1}, truncated);
      const V below = Floor{}(nearly);
      const V whole = choose(nearly - below > T{0.5}, below + T{1}, below);
      const V plain = a / b;
      return choose(b == T{}, plain, with_sign_of(whole, plain));
    } else if constexpr (std::is_signed_v<T>) {
      const V truncated = divide(a, b);
      return choose(floor_is_lower(a - truncated * b, b), truncated - T{1}, truncated);
    } else {
      return divide(a, b);
    }
  }

  Divisor divide;
};

template <class Divisor>
struct FloorRemainder {
  template <class V>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    const V remainder = Remainder<Divisor>{divide}(a, b);
    if constexpr (std::is_signed_v<ValueOf<V>>) {
      const V floored = choose(floor_is_lower(remainder, b), remainder + b, remainder);
      if constexpr (FloatLanes<V>) return with_sign_of(floored, b);
      return floored;
    } else {
      return remainder;
    }
  }

  Divisor divide;
};

/// Whether `Op` divides by values that nobody has checked for zero yet.
template <class Op>
concept UncheckedDivision = std::is_same_v<decltype(Op::divide), AnyDivisor>;

}  // namespace weft::detail::inline WEFT_ISA
