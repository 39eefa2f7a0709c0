#pragma once

// The vocabulary that ops are written in. A "lanes" type holds one or more values of a type and
// provides `lanewise`, `choose`, `convert`, `reinterpret`, `splat_like`, `any_lane`, `look_up` and
// `!`. `Lane` is the one that holds a single value; a device may have wider ones.

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "weft/formula/lane_ops.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The most lanes that any kernel takes at once. Blocks are cut at multiples of this count.
inline constexpr int most_lanes = 64;

template <class V>
using ValueOf = typename V::lane_type;

template <class V>
concept BoolLanes = Boolean<ValueOf<V>>;

template <class V>
concept FloatLanes = FloatElement<ValueOf<V>>;

template <class V>
concept ComplexLanes = ComplexElement<ValueOf<V>>;

template <class V>
concept IntegerLanes = IntegerElement<ValueOf<V>>;

/// The operators of numeric lanes. A scalar on either side converts to `V`.
template <class V>
struct LaneOperators {
  WEFT_INLINE friend V operator+(const V& a, const V& b) { return Add{}(a, b); }
  WEFT_INLINE friend V operator-(const V& a, const V& b) { return Subtract{}(a, b); }
  WEFT_INLINE friend V operator*(const V& a, const V& b) { return Multiply{}(a, b); }
  WEFT_INLINE friend V operator/(const V& a, const V& b) { return Divide{}(a, b); }
  WEFT_INLINE friend V operator&(const V& a, const V& b) { return And{}(a, b); }
  WEFT_INLINE friend V operator|(const V& a, const V& b) { return Or{}(a, b); }
  WEFT_INLINE friend V operator^(const V& a, const V& b) { return Xor{}(a, b); }
  WEFT_INLINE friend V operator<<(const V& a, int bits) { return ShiftAll<ShiftLeft>(bits)(a); }
  WEFT_INLINE friend V operator>>(const V& a, int bits) { return ShiftAll<ShiftRight>(bits)(a); }
  WEFT_INLINE friend auto operator<(const V& a, const V& b) { return Less{}(a, b); }
  WEFT_INLINE friend auto operator>(const V& a, const V& b) { return Less{}(b, a); }
  WEFT_INLINE friend auto operator<=(const V& a, const V& b) { return LessEqual{}(a, b); }
  WEFT_INLINE friend auto operator>=(const V& a, const V& b) { return LessEqual{}(b, a); }
  WEFT_INLINE friend auto operator==(const V& a, const V& b) { return Equal{}(a, b); }
  WEFT_INLINE friend auto operator!=(const V& a, const V& b) { return NotEqual{}(a, b); }
};

// Bool lanes of one device can have several forms, which these operators mix.

template <BoolLanes A, BoolLanes B>
WEFT_INLINE auto operator&(const A& a, const B& b) {
  return And{}(a, b);
}

template <BoolLanes A, BoolLanes B>
WEFT_INLINE auto operator|(const A& a, const B& b) {
  return Or{}(a, b);
}

template <BoolLanes A, BoolLanes B>
WEFT_INLINE auto operator^(const A& a, const B& b) {
  return Xor{}(a, b);
}

/// One value, as lanes.
template <class T>
struct Lane : LaneOperators<Lane<T>> {
  using lane_type = T;

  Lane() = default;
  WEFT_INLINE Lane(T given) : value(strict(given)) {}

  T value;
};

template <class Op, class... Ts>
WEFT_INLINE auto lanewise(const Op& op, const Lane<Ts>&... lanes) {
  return Lane(op.scalar(lanes.value...));
}

WEFT_INLINE Lane<bool> operator!(const Lane<bool>& a) {
  return !a.value;
}

template <class T>
WEFT_INLINE Lane<T> choose(const Lane<bool>& condition, const Lane<T>& a, const Lane<T>& b) {
  return condition.value ? a : b;
}

/// `static_cast` on each lane. A float must be within the range of an integer `U`.
template <class U, class T>
WEFT_INLINE Lane<U> convert(const Lane<T>& a) {
  if constexpr (ComplexElement<T>) {
    const auto parts = parts_of(a.value);
    return JoinParts::scalar(static_cast<RealOf<U>>(parts.re), static_cast<RealOf<U>>(parts.im));
  } else {
    return static_cast<U>(a.value);
  }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
template <std::same_as<float> U, std::same_as<float16> T>
WEFT_INLINE Lane<U> convert(const Lane<T>& a) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(std::bit_cast<std::uint16_t>(a.value)));
  return wide;
}

template <Half U, std::same_as<float> T>
WEFT_INLINE Lane<U> convert(const Lane<T>& a) {
  std::uint16_t bits;
  if constexpr (std::is_same_v<U, float16>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(a.value));
  } else {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(a.value));
  }
  return std::bit_cast<U>(bits);
}
#endif

/// The same bits as a type of the same size.
template <class U, class T>
WEFT_INLINE Lane<U> reinterpret(const Lane<T>& a) {
  return std::bit_cast<U>(a.value);
}

/// `value` in as many lanes as the first argument has.
template <class T, class U>
WEFT_INLINE Lane<U> splat_like(const Lane<T>& /*model*/, U value) {
  return value;
}

/// Stands for the lane count of `Lane` where there are no lanes to take it from.
struct OneLane {
  template <class T>
  WEFT_INLINE static Lane<T> splat(T value) {
    return value;
  }
};

template <class V>
WEFT_INLINE auto bits_of(const V& a) {
  return reinterpret<Unsigned<sizeof(ValueOf<V>)>>(a);
}

/// Whether some lane is true. Use this only to pick between paths that give each lane the same
/// result, or an element's result would depend on its neighbours.
WEFT_INLINE bool any_lane(const Lane<bool>& truth) {
  return truth.value;
}

template <class V>
WEFT_INLINE bool fuses_steps(const V& /*model*/) {
  return fuses_steps();
}

/// The elements of a table, in the device's memory, at offsets that are all inside it.
template <class T>
WEFT_INLINE Lane<T> look_up(const T* table, const Lane<std::int64_t>& offset) {
  return table[offset.value];
}

/// `convert` as an op.
template <class U>
struct ConvertTo {
  template <class V>
  WEFT_INLINE auto operator()(const V& a) const {
    return convert<U>(a);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
