#pragma once

// The operations that xsimd lacks, or does slowly or differently in some version. A strip is 16
// bytes of a register, within which shuffles are cheap. Each header below defines:
//
//   widen<U, half>(a)            half of the lanes, converted to a type of twice the size
//   narrow<U>(a, b)              the lanes of both, converted to a type of half the size
//   convert_register<U>(a)       the lanes, converted between an integer and a float of one size
//   widen_float16<half>(a)       and `narrow_float16(a, b)`, if it defines WEFT_CONVERTS_FLOAT16
//   widen_bytes<quarter>(a)      and `widen_upward<half>(a)`, if it defines WEFT_WIDENS_IN_STRIPS
//   widen_mask<Width, half>(m)   half of a mask for lanes of `Width` bytes, for lanes of twice that
//   narrow_mask<Width>(a, b)     two masks for lanes of `Width` bytes, for lanes of half that
//   mask_bits<Width>(m)          one bit for each lane
//   swap_groups<Count>(bytes)    each group of `Count` bytes, 4 or more, swapped with the next
//   load_strips(from, step)      each strip of a register from its own address
//   zip<Size, half>(a, b)        half the elements of each strip of both, alternating
//   stream_register(to, bytes)   an aligned store that bypasses the cache, and `finish_streaming()`
//
// `widen` and `narrow` cover integers, float with double, and int32 with double. Each header also
// overloads `on_registers` where it has a better instruction. That includes `Fma`, which xsimd
// rounds twice wherever it does not know the instruction, as version 8 on AVX-512.

#include "weft/core/config.hpp"

#if defined(WEFT_SIMD_AVX512)
#include "weft/cpu/simd/isa/avx512.hpp"
#elif defined(WEFT_SIMD_AVX2)
#include "weft/cpu/simd/isa/avx2.hpp"
#elif defined(WEFT_SIMD_SSE)
#include "weft/cpu/simd/isa/sse2.hpp"
#elif defined(WEFT_SIMD_NEON)
#include "weft/cpu/simd/isa/neon.hpp"
#else
#include "weft/cpu/simd/isa/portable.hpp"
#endif
