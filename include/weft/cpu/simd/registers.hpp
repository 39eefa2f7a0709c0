#pragma once

// One vector register of each element type: an xsimd batch, or a plain array where there is none.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/core/config.hpp"
#include "weft/core/element.hpp"

#if defined(WEFT_SIMD_X86) || defined(WEFT_SIMD_NEON)
#define WEFT_XSIMD
WEFT_BEGIN_INTRINSICS
#if defined(WEFT_SIMD_X86)
#include <immintrin.h>
#endif
#include <xsimd/xsimd.hpp>
WEFT_END_INTRINSICS
#if XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR < 801
#error "weft needs xsimd 8.1 or later."
#endif
#endif

namespace weft::detail::inline WEFT_ISA {

#if defined(WEFT_SIMD_AVX512)
using Architecture = xsimd::avx512bw;
#elif defined(WEFT_SIMD_AVX2)
using Architecture = xsimd::avx2;
#elif defined(WEFT_SIMD_SSE) && defined(__SSE4_2__)
using Architecture = xsimd::sse4_2;
#elif defined(WEFT_SIMD_SSE)
using Architecture = xsimd::sse2;
#elif defined(WEFT_SIMD_NEON)
using Architecture = xsimd::neon64;
#endif

#if defined(WEFT_SIMD_AVX512) || defined(WEFT_SIMD_NEON)
inline constexpr int register_count = 32;
#else
inline constexpr int register_count = 16;
#endif

/// The unit within which a register's bytes can be rearranged cheaply on every instruction set.
inline constexpr int strip_bytes = 16;

#if defined(WEFT_XSIMD)
template <class T>
using Register = xsimd::batch<T, Architecture>;
#else
template <class T>
struct Register {
  using register_type = std::array<T, strip_bytes / sizeof(T)>;

  Register() = default;
  WEFT_INLINE explicit Register(const register_type& lanes) : data(lanes) {}
  WEFT_INLINE explicit Register(T value) { data.fill(value); }

  WEFT_INLINE static Register load_unaligned(const T* from) {
    Register result;
    std::memcpy(&result.data, from, sizeof data);
    return result;
  }
  WEFT_INLINE void store_unaligned(T* to) const { std::memcpy(to, &data, sizeof data); }

  register_type data;
};
#endif

using Bytes = Register<std::uint8_t>;

inline constexpr int register_bytes = sizeof(Bytes);

template <class T>
inline constexpr int register_lanes = register_bytes / static_cast<int>(sizeof(T));

/// The result of comparing lanes of `Width` bytes: one bit for each lane on AVX-512, and elsewhere
/// a register whose true lanes have all bits set.
#if defined(WEFT_SIMD_AVX512)
template <std::size_t Width>
using MaskRegister = Unsigned<sizeof(std::uint64_t) / Width>;
#else
template <std::size_t Width>
using MaskRegister = Register<Unsigned<Width>>;
#endif

template <class U, class T>
WEFT_INLINE Register<U> as_register(const Register<T>& a) {
  return Register<U>(std::bit_cast<decltype(Register<U>::data)>(a.data));
}

template <class T>
WEFT_INLINE Register<T> load_register(const void* from) {
  return as_register<T>(Bytes::load_unaligned(static_cast<const std::uint8_t*>(from)));
}

template <class T>
WEFT_INLINE void store_register(void* to, const Register<T>& a) {
  as_register<std::uint8_t>(a).store_unaligned(static_cast<std::uint8_t*>(to));
}

template <class T>
using LaneArray = std::array<T, register_lanes<T>>;

template <class T>
WEFT_INLINE LaneArray<T> lanes_of(const Register<T>& a) {
  LaneArray<T> lanes;
  store_register(lanes.data(), a);
  return lanes;
}

/// The register whose lane `i` is `f(i)`: the plain-loop form of whatever has no instruction.
template <class T, class F>
WEFT_INLINE Register<T> make_register(F f) {
  LaneArray<T> lanes;
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<T>(f(i));
  return load_register<T>(lanes.data());
}

/// `static_cast` on each lane, between an integer and a float of one size.
template <class U, class T>
WEFT_INLINE Register<U> convert_each(const Register<T>& a) {
  const LaneArray<T> lanes = lanes_of(a);
  LaneArray<U> converted;
  // Left as a loop, the lanes would go through memory, and stall the load of the whole.
  WEFT_UNROLL
  for (std::size_t i = 0; i < lanes.size(); ++i) converted[i] = static_cast<U>(lanes[i]);
  return load_register<U>(converted.data());
}

enum class Part { low, high };

}  // namespace weft::detail::inline WEFT_ISA
