#pragma once

#include <climits>

#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
inline constexpr int bit_width_of = CHAR_BIT* static_cast<int>(sizeof(T));

struct Not {
  template <class V>
  WEFT_INLINE V operator()(const V& a) const {
    if constexpr (BoolLanes<V>) {
      return !a;
    } else {
      return a ^ static_cast<ValueOf<V>>(-1);
    }
  }
};

/// What is left of `a` when a shift moves all its bits out.
template <class Shift, IntegerLanes V, class T = ValueOf<V>>
WEFT_INLINE V shifted_out(const V& a) {
  if constexpr (std::is_same_v<Shift, ShiftRight> && std::is_signed_v<T>) {
    return a >> (bit_width_of<T> - 1);
  } else {
    return T{};
  }
}

/// A shift by any count. A count that is negative, or not below the width, moves all bits out.
template <class Shift>
struct ShiftByAny {
  template <IntegerLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& count) const {
    const V in_range = count & static_cast<T>(bit_width_of<T> - 1);
    return choose(count == in_range, Shift{}(a, in_range), shifted_out<Shift>(a));
  }
};

/// `ShiftByAny` with one count for all elements.
template <class Shift>
struct ShiftByScalar {
  template <IntegerLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    if (count >= bit_width_of<ValueOf<V>>) return shifted_out<Shift>(a);
    return ShiftAll<Shift>(static_cast<int>(count))(a);
  }

  std::uint64_t count;
};

}  // namespace weft::detail::inline WEFT_ISA
