#pragma once

// Comparisons by true mathematical value, between any two element types.

#include <algorithm>
#include <cstdint>

#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/cast.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The first of the candidates that holds every `A` and every `B`, or void.
template <class A, class B, class... Candidates>
struct FirstCommon : std::type_identity<void> {};

template <class A, class B, class First, class... Rest>
struct FirstCommon<A, B, First, Rest...>
    : std::conditional_t<holds_all<A, First> && holds_all<B, First> && !Boolean<First>,
                         std::type_identity<First>, FirstCommon<A, B, Rest...>> {};

template <class A, class B>
using ExactCommon = typename FirstCommon<A, B, A, B, std::uint8_t, std::int16_t, std::int32_t,
                                         std::int64_t, double>::type;

template <class V>
struct LanePair {
  V first;
  V second;
};

template <class V>
WEFT_INLINE LanePair<V> make_lane_pair(const V& first, const V& second) {
  return {first, second};
}

/// Two lanes of one type that are ordered as `a` and `b` are. If they are floats, their difference
/// is that of `a` and `b` too.
template <class VA, class VB, class A = ValueOf<VA>, class B = ValueOf<VB>>
WEFT_INLINE auto comparable(const VA& a, const VB& b) {
  using Common = ExactCommon<A, B>;
  if constexpr (!std::is_void_v<Common>) {
    return make_lane_pair(convert<Common>(a), convert<Common>(b));
  } else if constexpr (FloatElement<B>) {
    // A 64-bit integer is its nearest double plus a small error. Take that double from both sides.
    constexpr A low_bits = (A{1} << (Limits<std::uint64_t>::digits - Limits<double>::digits)) - 1;
    const auto high = convert<double>(a & ~low_bits);
    const auto low = convert<double>(a & low_bits);
    const auto nearest = high + low;
    return make_lane_pair(high - nearest + low, convert<double>(b) - nearest);
  } else if constexpr (SignedElement<A>) {
    const auto wide = convert<std::int64_t>(a);
    const auto is_negative = wide < 0;
    return make_lane_pair(choose(is_negative, VB(0), bits_of(wide)), choose(is_negative, VB(1), b));
  } else {
    const auto swapped = comparable(b, a);
    return make_lane_pair(swapped.second, swapped.first);
  }
}

template <Relation Op>
struct Exactly {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& a, const B& b) const {
    const auto pair = comparable(a, b);
    return Op{}(pair.first, pair.second);
  }
};

/// `Op` with its operands exchanged.
template <class Op>
struct Reversed {
  template <class A, class B>
  WEFT_INLINE auto operator()(const A& a, const B& b) const {
    return Op{}(b, a);
  }
};

/// Converts a scalar `s` to a `T` with no other `T` strictly between the two, so that every other
/// `T` compares with the result as it does with `s`. Integers have no NaN, so the caller names one
/// to stand in.
template <class T>
struct Neighbor {
  template <class V>
  WEFT_INLINE auto operator()(const V& s) const {
    if constexpr (FloatElement<T> || holds_all<ValueOf<V>, T>) {
      return convert<T>(s);
    } else if constexpr (FloatLanes<V>) {
      return choose(IsNan{}(s), splat_like(s, for_nan), CastTo<T>{}(s));
    } else {
      const auto lowest = splat_like(s, Limits<T>::min());
      const auto highest = splat_like(s, Limits<T>::max());
      constexpr Exactly<Less> less;
      return choose(less(s, lowest), lowest, choose(less(highest, s), highest, convert<T>(s)));
    }
  }

  T for_nan;
};

/// `op(x, s)`, given the `Neighbor` of `s` and what `op` says of that neighbour itself.
template <class Op>
struct ThroughNeighbor {
  template <class V, class Tie>
  WEFT_INLINE auto operator()(const V& x, const V& neighbor, const Tie& tie) const {
    return Choose{}(x == neighbor, tie, op(x, neighbor));
  }

  Op op;
};

/// `a == b` or `|a - b| <= tolerance`: exact for two integers, and otherwise rounded to double.
class Close {
 public:
  explicit Close(double tolerance)
      : tolerance_(tolerance), whole_tolerance_(CastTo<std::uint64_t>{}(Lane(tolerance)).value) {}

  template <class VA, class VB, class A = ValueOf<VA>, class B = ValueOf<VB>>
  WEFT_INLINE auto operator()(const VA& a, const VB& b) const {
    if constexpr (FloatElement<A> || FloatElement<B>) {
      const auto pair = comparable(a, b);
      const auto difference = convert<double>(pair.first) - convert<double>(pair.second);
      return (pair.first == pair.second) | (Abs{}(difference) <= tolerance_);
    } else if constexpr (!std::is_void_v<ExactCommon<A, B>>) {
      const auto [p, q] = comparable(a, b);
      const auto distance = bits_of(Larger{}(p, q) - Lesser{}(p, q));
      using Distance = ValueOf<decltype(distance)>;
      return distance <= static_cast<Distance>(
                             std::min<std::uint64_t>(whole_tolerance_, Limits<Distance>::max()));
    } else if constexpr (SignedElement<A>) {
      // Between a negative value and a 64-bit unsigned one, the distance can need a 65th bit.
      constexpr double carry = 0x1p64;
      const auto wide = convert<std::int64_t>(a);
      const VB distance = choose(Exactly<Less>{}(a, b), b - bits_of(wide), bits_of(wide) - b);
      const VB past_carry = CastTo<std::uint64_t>{}(Lane(tolerance_ - carry)).value;
      return Choose{}((wide < 0) & (distance < b),
                      splat_like(distance, tolerance_ >= carry) & (distance <= past_carry),
                      distance <= whole_tolerance_);
    } else {
      return (*this)(b, a);
    }
  }

 private:
  double tolerance_;
  std::uint64_t whole_tolerance_;
};

/// Whether an index, which may count from the end, is outside an axis.
struct IsOutOfRange {
  template <class V>
  WEFT_INLINE auto operator()(const V& index) const {
    const auto wide = convert<Resized<ValueOf<V>, sizeof(std::int64_t)>>(index);
    const std::uint64_t below_zero = std::is_signed_v<ValueOf<V>> ? size : 0;
    return bits_of(wide) + below_zero >= size + below_zero;
  }

  std::uint64_t size;
};

}  // namespace weft::detail::inline WEFT_ISA
