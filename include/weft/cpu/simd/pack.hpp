#pragma once

// Lanes over whole registers. All the values of one kernel have the same number of lanes, so a
// wider type takes more registers.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "weft/cpu/simd/shuffled.hpp"
#include "weft/cpu/simd/strict.hpp"
#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

// WEFT_FOR_EACH_PART runs a statement for each register `i` of a pack. GCC unrolls a loop only
// after inlining, too late for flattened code to be simplified on the way. In other code the loop
// is the quicker to compile, since each level above copies just one statement.
#if defined(WEFT_FLATTENS_LANES)
template <std::size_t... Is, class F>
WEFT_INLINE void for_each_index(std::index_sequence<Is...> /*indices*/, F f) {
  (f(Is), ...);
}
#define WEFT_FOR_EACH_PART(count, ...) \
  for_each_index(std::make_index_sequence<count>{}, [&](std::size_t i) { __VA_ARGS__; })
#else
#define WEFT_FOR_EACH_PART(count, ...) \
  WEFT_UNROLL                          \
  for (std::size_t i = 0; i < (count); ++i) __VA_ARGS__
#endif

template <class T, int N>
struct Pack;

struct NoOperators {};

/// The type in the registers of a pack of `T`. The parts of complex numbers alternate, as in
/// memory.
template <class T>
using InRegister = std::conditional_t<Half<T>, std::uint16_t, Stored<RealOf<T>>>;

template <class T>
WEFT_INLINE Register<InRegister<T>> filled_register(T value) {
  using Filled = Register<InRegister<T>>;
  if constexpr (ComplexElement<T>) {
    return shuffled<Interleaved<Part::low>>(Filled(parts_of(value).re), Filled(parts_of(value).im));
  } else {
    return Filled(std::bit_cast<InRegister<T>>(value));
  }
}

/// `N` values of `T`.
template <class T, int N>
struct Pack : std::conditional_t<Boolean<T> || Half<T>, NoOperators, LaneOperators<Pack<T, N>>> {
  using lane_type = T;
  static constexpr int lanes = N;
  static constexpr std::size_t width = sizeof(T);
  static constexpr std::size_t count = N * sizeof(T) / register_bytes;
  static_assert(count > 0);

  Pack() = default;
  WEFT_INLINE Pack(T value) {
#if defined(WEFT_FAST_MATH)
    // g++ 16 would turn a constant infinity into the largest number on its way into the register.
    value = strict(value);
#endif
    WEFT_FOR_EACH_PART(count, parts[i] = strict(filled_register(value)));
  }

  WEFT_INLINE static Pack load(const void* from) {
    Pack result;
    WEFT_FOR_EACH_PART(
        count, result.parts[i] = load_register<InRegister<T>>(static_cast<const Bytes*>(from) + i));
    return result;
  }

  /// Writes the lanes. With `streams` the store bypasses the cache, and `to` must be aligned to a
  /// register.
  WEFT_INLINE void store(void* to, bool streams = false) const {
    if (streams) {
      WEFT_FOR_EACH_PART(
          count, stream_register(static_cast<Bytes*>(to) + i, as_register<std::uint8_t>(parts[i])));
      return;
    }
    WEFT_FOR_EACH_PART(count, store_register(static_cast<Bytes*>(to) + i, parts[i]));
  }

  // A C array, since the accessors of a `std::array` would be instantiated for every pack.
  Register<InRegister<T>> parts[count];  // NOLINT(modernize-avoid-c-arrays)
};

/// `N` bools in the form that a comparison of lanes of `Width` bytes gives, ready to choose among
/// such lanes.
template <std::size_t Width, int N>
struct Mask {
  using lane_type = bool;
  static constexpr int lanes = N;
  static constexpr std::size_t width = Width;
  static constexpr std::size_t count = N * Width / register_bytes;

  MaskRegister<Width> parts[count];  // NOLINT(modernize-avoid-c-arrays)
};

template <class V>
concept Packed = requires {
  V::count;
};

/// Stands for a lane count where there are no lanes to take it from.
template <int N>
struct LaneCount {
  template <class T>
  WEFT_INLINE static Pack<T, N> splat(T value) {
    return value;
  }
};

template <Packed V, class U>
WEFT_INLINE Pack<U, V::lanes> splat_like(const V& /*model*/, U value) {
  return value;
}

/// An op on each register of its operands, which have the layout of the `Result`.
template <class Result, class Op, class... Vs>
WEFT_INLINE Result on_parts(const Op& op, const Vs&... operands) {
  Result result;
  WEFT_FOR_EACH_PART(Result::count, result.parts[i] = strictly(op, operands.parts[i]...));
  return result;
}

template <class Op, class T, int N, class... Rest>
  requires(!Boolean<T>)
WEFT_INLINE auto lanewise(const Op& op, const Pack<T, N>& a, const Rest&... rest) {
  return on_parts<std::conditional_t<Relation<Op>, Mask<sizeof(T), N>, Pack<T, N>>>(op, a, rest...);
}

template <class U, class T, int N>
WEFT_INLINE Pack<U, N> reinterpret(const Pack<T, N>& a) {
  static_assert(sizeof(U) == sizeof(T));
  Pack<U, N> result;
  WEFT_FOR_EACH_PART(result.count, result.parts[i] = as_register<InRegister<U>>(a.parts[i]));
  return result;
}

#if defined(WEFT_WIDENS_IN_STRIPS)
template <class Result, bool Repeats, class V>
WEFT_INLINE Result widened_bytes(const V& a) {
  Result result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < a.count; ++i) {
    result.parts[4 * i] = widen_bytes<0, Repeats>(a.parts[i]);
    result.parts[4 * i + 1] = widen_bytes<1, Repeats>(a.parts[i]);
    result.parts[4 * i + 2] = widen_bytes<2, Repeats>(a.parts[i]);
    result.parts[4 * i + 3] = widen_bytes<3, Repeats>(a.parts[i]);
  }
  return result;
}
#endif

template <std::size_t To, std::size_t From, int N>
WEFT_INLINE Mask<To, N> as_mask(const Mask<From, N>& mask) {
  if constexpr (To == From) {
    return mask;
#if defined(WEFT_WIDENS_IN_STRIPS)
  } else if constexpr (From == 1 && To >= 4) {
    return as_mask<To>(widened_bytes<Mask<4, N>, true>(mask));
#endif
  } else if constexpr (To > From) {
    Mask<2 * From, N> wider;
    WEFT_UNROLL
    for (std::size_t i = 0; i < mask.count; ++i) {
      wider.parts[2 * i] = widen_mask<From, Part::low>(mask.parts[i]);
      wider.parts[2 * i + 1] = widen_mask<From, Part::high>(mask.parts[i]);
    }
    return as_mask<To>(wider);
  } else {
    Mask<From / 2, N> narrower;
    WEFT_FOR_EACH_PART(narrower.count, narrower.parts[i] = narrow_mask<From>(
                                           mask.parts[2 * i], mask.parts[2 * i + 1]));
    return as_mask<To>(narrower);
  }
}

template <std::size_t To, int N>
WEFT_INLINE Mask<To, N> as_mask(const Pack<bool, N>& bools) {
  return as_mask<To>(reinterpret<std::int8_t>(bools) > 0);
}

template <Packed Condition, RealElement T, int N>
WEFT_INLINE Pack<T, N> choose(const Condition& condition, const Pack<T, N>& a,
                              const Pack<T, N>& b) {
  const Mask<sizeof(T), N> mask = as_mask<sizeof(T)>(condition);
  Pack<T, N> result;
  WEFT_FOR_EACH_PART(result.count,
                     result.parts[i] = choose_register(mask.parts[i], a.parts[i], b.parts[i]));
  return result;
}

/// Logic on bool lanes. Two of one form keep it, so stored bools stay bytes. Otherwise both become
/// masks of the narrower width.
template <BitwiseOp Op, Packed A, Packed B>
  requires(BoolLanes<A>)
WEFT_INLINE auto lanewise(const Op& op, const A& a, const B& b) {
  if constexpr (std::is_same_v<A, B>) {
    return on_parts<A>(op, a, b);
  } else {
    constexpr std::size_t width = std::min(A::width, B::width);
    return op(as_mask<width>(a), as_mask<width>(b));
  }
}

template <int N>
WEFT_INLINE Pack<bool, N> operator!(const Pack<bool, N>& bools) {
  return bools ^ Pack<bool, N>(true);
}

template <std::size_t Width, int N>
WEFT_INLINE Mask<Width, N> operator!(const Mask<Width, N>& mask) {
  using Bits = std::conditional_t<std::is_integral_v<MaskRegister<Width>>, MaskRegister<Width>,
                                  Unsigned<Width>>;
  Mask<Width, N> result;
  WEFT_FOR_EACH_PART(result.count,
                     result.parts[i] = on_registers(Xor{}, mask.parts[i],
                                                    MaskRegister<Width>(Limits<Bits>::max())));
  return result;
}

/// Lanes in the form that memory holds.
template <class T, int N>
WEFT_INLINE const Pack<T, N>& storable(const Pack<T, N>& a) {
  return a;
}

template <std::size_t Width, int N>
WEFT_INLINE Pack<bool, N> storable(const Mask<Width, N>& mask) {
  const Mask<1, N> bytes = as_mask<1>(mask);
  if constexpr (std::is_integral_v<MaskRegister<1>>) {
    return choose(bytes, Pack<bool, N>(true), Pack<bool, N>(false));
  } else {
    return on_parts<Pack<bool, N>>(And{}, bytes, Pack<bool, N>(true));
  }
}

#undef WEFT_FOR_EACH_PART

}  // namespace weft::detail::inline WEFT_ISA
