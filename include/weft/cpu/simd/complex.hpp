#pragma once

// The lane ops on packs of complex numbers. Sums and differences need no overload, since they treat
// both parts alike.

#include <complex>
#include <cstddef>

#include "weft/cpu/simd/convert.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, int N>
using ComplexPack = Pack<std::complex<T>, N>;

/// The registers of `a`, unchanged, as a pack of another type.
template <class Result, class V>
WEFT_INLINE Result repacked(const V& a) {
  Result result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < V::count; ++i) result.parts[i] = a.parts[i];
  return result;
}

template <std::size_t First, class T, int N>
WEFT_INLINE Pack<T, N> alternate_lanes(const ComplexPack<T, N>& z) {
  Pack<T, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < result.count; ++i) {
    result.parts[i] = shuffled<Alternate<First>>(z.parts[2 * i], z.parts[2 * i + 1]);
  }
  return result;
}

template <class T, int N>
WEFT_INLINE Pack<T, N> lanewise(const RealPart& /*op*/, const ComplexPack<T, N>& z) {
  return alternate_lanes<0>(z);
}

template <class T, int N>
WEFT_INLINE Pack<T, N> lanewise(const ImagPart& /*op*/, const ComplexPack<T, N>& z) {
  return alternate_lanes<1>(z);
}

template <class T, int N>
WEFT_INLINE ComplexPack<T, N> lanewise(const JoinParts& /*op*/, const Pack<T, N>& re,
                                       const Pack<T, N>& im) {
  ComplexPack<T, N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < re.count; ++i) {
    result.parts[2 * i] = shuffled<Interleaved<Part::low>>(re.parts[i], im.parts[i]);
    result.parts[2 * i + 1] = shuffled<Interleaved<Part::high>>(re.parts[i], im.parts[i]);
  }
  return result;
}

template <class Op, class T, int N>
WEFT_INLINE ComplexPack<T, N> lanewise(const Partwise<Op>& /*op*/, const ComplexPack<T, N>& a,
                                       const ComplexPack<T, N>& b) {
  return on_parts<ComplexPack<T, N>>(Op{}, a, b);
}

template <std::size_t First, std::size_t Second, class T, int N>
WEFT_INLINE Pack<T, 2 * N> in_pairs(const ComplexPack<T, N>& z) {
  Pack<T, 2 * N> result;
  WEFT_UNROLL
  for (std::size_t i = 0; i < z.count; ++i) {
    result.parts[i] = shuffled<InPairs<First, Second>>(z.parts[i], z.parts[i]);
  }
  return result;
}

/// The complex product. No shuffle moves a lane out of its pair, which is much quicker than
/// separating the real and imaginary parts.
template <class T, int N>
WEFT_INLINE ComplexPack<T, N> lanewise(const Multiply& /*op*/, const ComplexPack<T, N>& a,
                                       const ComplexPack<T, N>& b) {
  using Reals = Pack<T, 2 * N>;
  const auto signs = repacked<Reals>(ComplexPack<T, N>(JoinParts::scalar(T{-1}, T{1})));
  const Reals straight = in_pairs<0, 0>(a) * repacked<Reals>(b);
  const Reals crossed = in_pairs<1, 1>(a) * in_pairs<1, 0>(b);
  // A change of sign is exact, so fusing it changes no bit.
  if constexpr (has_fma) {
    return repacked<ComplexPack<T, N>>(Fma{}(crossed, signs, straight));
  } else {
    return repacked<ComplexPack<T, N>>(crossed * signs + straight);
  }
}

template <Packed Condition, class T, int N>
WEFT_INLINE ComplexPack<T, N> choose(const Condition& condition, const ComplexPack<T, N>& a,
                                     const ComplexPack<T, N>& b) {
  const auto mask = as_mask<sizeof(T)>(condition);
  return JoinParts{}(choose(mask, RealPart{}(a), RealPart{}(b)),
                     choose(mask, ImagPart{}(a), ImagPart{}(b)));
}

template <class U, class T, int N>
WEFT_INLINE Pack<U, N> convert(const ComplexPack<T, N>& z) {
  return repacked<Pack<U, N>>(convert<RealOf<U>>(repacked<Pack<T, 2 * N>>(z)));
}

}  // namespace weft::detail::inline WEFT_ISA
