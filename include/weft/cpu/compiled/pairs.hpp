#pragma once

#include "weft/backend/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Two ops in one loop, which saves a pass over a block. `Inner` of the first `Arity` operands is
/// the first operand of `Outer`.
template <class Outer, class Inner, std::size_t Arity = 2>
struct Pair {
  template <class A, class B, class... Rest>
  WEFT_INLINE auto operator()(const A& a, const B& b, const Rest&... rest) const {
    if constexpr (Arity == 1) {
      return Outer{}(Inner{}(a), b, rest...);
    } else {
      return Outer{}(Inner{}(a, b), rest...);
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
