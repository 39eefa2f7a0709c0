#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/formula/formula.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Two ops in one loop, which saves a pass over a block. `Inner` of the first `Arity` operands is
/// the first operand of `Outer`, which may be a pair itself.
template <class Outer, class Inner, std::size_t Arity = 2>
struct Pair {
  static constexpr std::int64_t cost = std::max(cost_of<Outer>, cost_of<Inner>);

  template <class A, class... Rest>
    requires(Arity == 1)
  WEFT_INLINE auto operator()(const A& a, const Rest&... rest) const {
    return Outer{}(Inner{}(a), rest...);
  }

  template <class A, class B, class... Rest>
    requires(Arity == 2)
  WEFT_INLINE auto operator()(const A& a, const B& b, const Rest&... rest) const {
    return Outer{}(Inner{}(a, b), rest...);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
