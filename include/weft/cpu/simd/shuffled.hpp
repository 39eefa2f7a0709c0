#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "weft/cpu/simd/registers.hpp"

#if defined(WEFT_XSIMD) && defined(__has_builtin)
#if __has_builtin(__builtin_shufflevector)
#define WEFT_SHUFFLES_VECTORS
#endif
#endif

namespace weft::detail::inline WEFT_ISA {

// A pattern gives the `source` of each lane of a result, among the lanes of two registers that have
// `count` each.

/// The even lanes if `First` is 0, and the odd ones if it is 1.
template <std::size_t First>
struct Alternate {
  static constexpr std::size_t source(std::size_t lane, std::size_t /*count*/) {
    return 2 * lane + First;
  }
};

/// The low or the high half of both registers, with their lanes alternating.
template <Part Which>
struct Interleaved {
  static constexpr std::size_t source(std::size_t lane, std::size_t count) {
    return lane % 2 * count + lane / 2 + (Which == Part::high ? count / 2 : 0);
  }
};

/// Lanes `First` and `Second` of each pair of lanes in the first register.
template <std::size_t First, std::size_t Second>
struct InPairs {
  static constexpr std::size_t source(std::size_t lane, std::size_t /*count*/) {
    return lane - lane % 2 + (lane % 2 == 0 ? First : Second);
  }
};

template <class Pattern, class T, std::size_t... Is>
WEFT_INLINE Register<T> shuffled(const Register<T>& a, const Register<T>& b,
                                 std::index_sequence<Is...> /*lanes*/) {
  constexpr std::size_t count = sizeof...(Is);
#if defined(WEFT_SHUFFLES_VECTORS)
  return __builtin_shufflevector(a.data, b.data, Pattern::source(Is, count)...);
#else
  std::array<T, 2 * count> both;
  store_register(both.data(), a);
  store_register(both.data() + count, b);
  const LaneArray<T> lanes{both[Pattern::source(Is, count)]...};
  return load_register<T>(lanes.data());
#endif
}

/// Lanes of two registers, rearranged by whichever instructions the compiler finds for the pattern.
template <class Pattern, FloatElement T>
WEFT_INLINE Register<T> shuffled(const Register<T>& a, const Register<T>& b) {
  return shuffled<Pattern>(a, b, std::make_index_sequence<register_lanes<T>>{});
}

}  // namespace weft::detail::inline WEFT_ISA
