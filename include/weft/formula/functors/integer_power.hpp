#pragma once

#include <cstdint>

#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// An integer power by repeated squaring, which wraps on overflow. The exponent is read as
/// unsigned, so that the loop ends even for a negative one in a padding lane.
struct IntegerPower {
  static constexpr std::int64_t cost = 4;

  template <IntegerLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(V base, const V& exponent) const {
    V result = T{1};
    for (auto bits = bits_of(exponent); any_lane(bits != 0U); bits = bits >> 1) {
      result = choose((bits & 1U) != 0U, result * base, result);
      base = base * base;
    }
    return result;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
