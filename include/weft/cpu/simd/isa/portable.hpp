#pragma once

// Loops of fixed length, which compilers turn into the matching instructions where there are any.

#include "weft/cpu/simd/registers.hpp"

#if !defined(WEFT_SIMD_X86)
namespace weft::detail::inline WEFT_ISA {

template <class U, Part H, class T>
WEFT_INLINE Register<U> widen(const Register<T>& a) {
  constexpr std::size_t skipped = H == Part::low ? 0 : register_lanes<U>;
  return make_register<U>([lanes = lanes_of(a)](std::size_t i) { return lanes[skipped + i]; });
}

template <class U, class T>
WEFT_INLINE Register<U> narrow(const Register<T>& a, const Register<T>& b) {
  std::array<T, register_lanes<U>> lanes;
  store_register(lanes.data(), a);
  store_register(lanes.data() + register_lanes<T>, b);
  return make_register<U>([&](std::size_t i) { return lanes[i]; });
}

inline constexpr bool converts_every_integer = true;

template <class U, class T>
WEFT_INLINE Register<U> convert_register(const Register<T>& a) {
  return convert_each<U>(a);
}

template <std::size_t Width, Part H>
WEFT_INLINE MaskRegister<2 * Width> widen_mask(const MaskRegister<Width>& mask) {
  return widen<Unsigned<2 * Width>, H>(as_register<Signed<Width>>(mask));
}

template <std::size_t Width>
WEFT_INLINE MaskRegister<Width / 2> narrow_mask(const MaskRegister<Width>& a,
                                                const MaskRegister<Width>& b) {
  return narrow<Unsigned<Width / 2>>(a, b);
}

template <std::size_t Width>
WEFT_INLINE std::uint64_t mask_bits(const MaskRegister<Width>& mask) {
  const auto lanes = lanes_of(mask);
  unsigned bits = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) bits |= static_cast<unsigned>(lanes[i] & 1U) << i;
  return bits;
}

template <int Count>
WEFT_INLINE Bytes swap_groups(const Bytes& a) {
  return make_register<std::uint8_t>(
      [lanes = lanes_of(a)](std::size_t i) { return lanes[i ^ Count]; });
}

WEFT_INLINE Bytes load_strips(const std::byte* from, std::int64_t /*step*/) {
  return load_register<std::uint8_t>(from);
}

template <std::size_t Size, Part H>
WEFT_INLINE Bytes zip(const Bytes& a, const Bytes& b) {
  using T = Unsigned<Size>;
  constexpr std::size_t skipped = H == Part::low ? 0 : register_lanes<T> / 2;
  const std::array both{lanes_of(as_register<T>(a)), lanes_of(as_register<T>(b))};
  return as_register<std::uint8_t>(
      make_register<T>([&](std::size_t i) { return both[i % 2][skipped + i / 2]; }));
}

WEFT_INLINE void stream_register(void* to, const Bytes& a) {
  store_register(to, a);
}

WEFT_INLINE void finish_streaming() {}

}  // namespace weft::detail::inline WEFT_ISA
#endif
