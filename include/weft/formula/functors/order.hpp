#pragma once

// Devices sort only signed integers of 32 or 64 bits. Every element maps to such a key, in an order
// in which NaN is the largest.

#include <algorithm>
#include <cstdint>

#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
using SortKey = Signed<std::max(sizeof(T), sizeof(std::int32_t))>;

/// How keys treat floats that have one place in the order but different bits.
enum class Ties {
  /// The two zeros have one key, and so do all NaNs.
  merged,
  /// The key gives back the float's bits, except for the sign of a NaN.
  kept
};

template <Ties Policy>
struct ToKey {
  template <class V, class T = ValueOf<V>, class K = SortKey<T>>
  WEFT_INLINE auto operator()(const V& a) const {
    require_order<T>();
    const K flip = is_descending ? -1 : 0;
    if constexpr (ComplexElement<T>) {
      return splat_like(a, flip);
    } else if constexpr (FloatElement<T>) {
      const auto magnitude = reinterpret<K>(Abs{}(a));
      const auto negated = (Policy == Ties::merged ? K{0} : K{-1}) - magnitude;
      const auto nan = Policy == Ties::merged ? splat_like(a, Limits<K>::max()) : magnitude;
      return choose(IsNan{}(a), nan, choose(reinterpret<K>(a) < 0, negated, magnitude)) ^ flip;
    } else {
      return convert<K>(a) ^ (holds_all<T, K> ? flip : flip ^ Limits<K>::min());
    }
  }

  bool is_descending = false;
};

/// The inverse of `ToKey<Ties::kept>`.
template <class T>
struct FromKey {
  template <class V, class K = ValueOf<V>>
  WEFT_INLINE auto operator()(const V& given) const {
    const V key = given ^ (is_descending ? K{-1} : K{0});
    if constexpr (FloatElement<T>) {
      return reinterpret<T>(choose(key < 0, key ^ Limits<K>::max(), key));
    } else if constexpr (Boolean<T>) {
      return key != 0;
    } else {
      return convert<T>(holds_all<T, K> ? key : key ^ Limits<K>::min());
    }
  }

  bool is_descending = false;
};

/// How many elements of a sorted line come before a value: a binary search in each lane.
template <class T>
struct InsertionPoint {
  static constexpr std::int64_t cost = 16;
  static constexpr std::size_t narrowest = sizeof(T);

  template <class V, class Offsets>
  WEFT_INLINE Offsets operator()(const V& value, const Offsets& line_start) const {
    const auto key = ToKey<Ties::merged>{}(value);
    Offsets passed = 0;
    Offsets last_passed = line_start - stride;
    // The answer is always from `passed` to `passed + span`.
    for (std::int64_t span = length; span > 0; span /= 2) {
      const std::int64_t step = span - span / 2;
      const Offsets further = last_passed + step * stride;
      const auto probe = ToKey<Ties::merged>{}(convert<Computed<T>>(look_up(lines, further)));
      const auto passes = passes_equals ? probe <= key : probe < key;
      passed = choose(passes, passed + step, passed);
      last_passed = choose(passes, further, last_passed);
    }
    return passed;
  }

  const T* lines;
  std::int64_t length;
  std::int64_t stride;
  bool passes_equals;
};

}  // namespace weft::detail::inline WEFT_ISA
