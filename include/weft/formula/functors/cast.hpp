#pragma once

#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Truncates toward zero, saturates, and gives 0 for NaN.
template <IntegerElement U, FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE auto saturating_truncate(const V& a) {
  const V raised = Larger{}(choose(IsNan{}(a), V(0), a), V(static_cast<T>(Limits<U>::min())));
  // Where the maximum has too many digits for `T`, this is the power of two just above it.
  const V ceiling = static_cast<T>(Limits<U>::max());
  if constexpr (holds_all<U, T>) {
    return convert<U>(Lesser{}(raised, ceiling));
  } else {
    const auto fits = raised < ceiling;
    return choose(fits, convert<U>(choose(fits, raised, V(0))), splat_like(a, Limits<U>::max()));
  }
}

template <class U>
struct CastTo {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE auto operator()(const V& a) const {
    if constexpr (std::is_same_v<T, U>) {
      return a;
    } else if constexpr (Boolean<U>) {
      return a != T{};
    } else if constexpr (FloatElement<T> && IntegerElement<U>) {
      return saturating_truncate<U>(a);
    } else {
      return convert<U>(a);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
