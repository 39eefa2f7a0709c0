#pragma once

// WEFT_ISA names the inline namespace of all code that depends on the instruction set, so that the
// linker never swaps one file's kernels, or their callers, for those of a file with other flags.
#if defined(__CUDACC__)
#define WEFT_ISA_NAME nvcc
#elif defined(WEFT_NO_SIMD)
#define WEFT_ISA_NAME plain
#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define WEFT_SIMD_AVX512
#if defined(__AVX512VBMI__) && defined(__AVX512VBMI2__)
#define WEFT_SIMD_VBMI
#define WEFT_ISA_NAME avx512vbmi2
#else
#define WEFT_ISA_NAME avx512
#endif
#elif defined(__AVX2__)
#define WEFT_SIMD_AVX2
#define WEFT_ISA_NAME avx2
#elif defined(__SSE2__) || defined(_M_X64)
#define WEFT_SIMD_SSE
#if defined(__AVX__)
#define WEFT_ISA_NAME avx
#elif defined(__SSE4_2__)
#define WEFT_ISA_NAME sse4_2
#else
#define WEFT_ISA_NAME sse2
#endif
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define WEFT_SIMD_NEON
#define WEFT_ISA_NAME neon
#else
#define WEFT_ISA_NAME plain
#endif

#if defined(WEFT_SIMD_AVX512) || defined(WEFT_SIMD_AVX2) || defined(WEFT_SIMD_SSE)
#define WEFT_SIMD_X86
#endif

#define WEFT_JOIN_TOKENS(a, b) a##b
#define WEFT_JOIN(a, b) WEFT_JOIN_TOKENS(a, b)
#define WEFT_QUOTE_TOKEN(a) #a
#define WEFT_QUOTE(a) WEFT_QUOTE_TOKEN(a)

#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
#define WEFT_HAS_FMA
#define WEFT_ISA WEFT_JOIN(isa_fma_, WEFT_ISA_NAME)
#else
#define WEFT_ISA WEFT_JOIN(isa_, WEFT_ISA_NAME)
#endif

// What a CUDA kernel may call too.
#if defined(__CUDACC__)
#define WEFT_HOST_DEVICE __host__ __device__
#else
#define WEFT_HOST_DEVICE
#endif

// Untyped code and the bodies of ops are kept out of line, and uncloned, so that a file compiles
// each once.
#if defined(__clang__) || (defined(__CUDACC__) && defined(__GNUC__))
#define WEFT_NOINLINE __attribute__((noinline))
#define WEFT_COLD __attribute__((noinline, cold))
#elif defined(__GNUC__)
#define WEFT_NOINLINE __attribute__((noinline, noclone))
#define WEFT_COLD __attribute__((noinline, noclone, cold))
#else
#define WEFT_NOINLINE __declspec(noinline)
#define WEFT_COLD __declspec(noinline)
#endif

// A type that is thrown from one shared library to another must be one type to both.
#if defined(__GNUC__) && !defined(_WIN32)
#define WEFT_VISIBLE __attribute__((visibility("default")))
#else
#define WEFT_VISIBLE
#endif

// Lanes stay in registers only if everything that touches them is inlined and unrolled.
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define WEFT_HOST_INLINE inline __attribute__((always_inline))
#else
#define WEFT_HOST_INLINE inline
#endif
#define WEFT_INLINE WEFT_HOST_INLINE WEFT_HOST_DEVICE

#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define WEFT_UNROLL _Pragma("GCC unroll 16")
#else
#define WEFT_UNROLL
#endif

namespace weft::detail::inline WEFT_ISA {

/// Members of the shared types take this as a defaulted template argument, which puts the
/// instruction set in their symbol names.
struct ThisIsa {};

}  // namespace weft::detail::inline WEFT_ISA
