#pragma once

// Ops on the bits of floats, as signed integers. That way a half is never widened, a NaN keeps its
// sign on a GPU, and no subnormal is flushed.

#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `reinterpret` as an op.
template <class U>
struct ReinterpretAs {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    return reinterpret<U>(a);
  }
};

struct CopySignBit {
  template <IntegerLanes V, class S = ValueOf<V>>
  WEFT_INLINE V operator()(const V& magnitude, const V& sign) const {
    return (magnitude & Limits<S>::max()) | (sign & Limits<S>::min());
  }
};

/// `nextafter` on the bits of a `T`: the neighbour of `from` in the direction of `toward`.
template <FloatElement T>
struct NextBits {
  template <IntegerLanes V, class S = ValueOf<V>>
  WEFT_INLINE V operator()(const V& from, const V& toward) const {
    constexpr auto infinite = static_cast<S>(infinity_bits<T>);
    const V size = from & Limits<S>::max();
    const V goal = toward & Limits<S>::max();
    const auto shrinks = (goal < size) | ((from ^ toward) < S{});
    const V moved = choose(size == S{}, CopySignBit{}(V(S{1}), toward),
                           from + choose(shrinks, V(S{-1}), V(S{1})));
    const auto stays = (from == toward) | ((size | goal) == S{});
    return choose(size > infinite, from, choose(stays | (goal > infinite), toward, moved));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
