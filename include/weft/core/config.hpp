#pragma once

#include "weft/version.hpp"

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

// A file with WEFT_COMPILED leaves the kernels to the library, whose own files add WEFT_LIBRARY.
// One function has a different body in each of the three modes, so the mode is part of WEFT_ISA.
#if defined(WEFT_LIBRARY)
#define WEFT_KERNELS WEFT_JOIN(library_, WEFT_ISA_NAME)
#elif defined(WEFT_COMPILED)
#define WEFT_KERNELS WEFT_JOIN(compiled_, WEFT_ISA_NAME)
#else
#define WEFT_KERNELS WEFT_ISA_NAME
#endif

#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
#define WEFT_HAS_FMA
#define WEFT_TARGET WEFT_JOIN(fma_, WEFT_KERNELS)
#else
#define WEFT_TARGET WEFT_KERNELS
#endif

// WEFT_FAST_MATH is set if flags such as -ffast-math let the compiler rewrite arithmetic on floats.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define WEFT_FAST_MATH
#define WEFT_BUILD WEFT_JOIN(fast_, WEFT_TARGET)
#else
#define WEFT_BUILD WEFT_TARGET
#endif
#define WEFT_ISA WEFT_JOIN(isa_, WEFT_BUILD)

// WEFT_HIDES_FLOATS turns on the optimisation barriers of core/strict_float.hpp. clang has no macro
// for some of the fast-math flags, so under clang only the library, whose flags are known, can do
// without the barriers.
#if defined(__GNUC__) && !defined(__CUDA_ARCH__) && \
    (defined(WEFT_FAST_MATH) || (defined(__clang__) && !defined(WEFT_LIBRARY)))
#define WEFT_HIDES_FLOATS
#endif

// The library compiles Eigen and xsimd once for each instruction set. The linker keeps just one
// copy of each inline function, and a program would crash on an older CPU if that copy were the
// AVX-512 one. These macros rename the two namespaces, so each copy has symbols of its own.
#if defined(WEFT_LIBRARY)
#define Eigen WEFT_JOIN(weft_eigen_, WEFT_ISA)
#define xsimd WEFT_JOIN(weft_xsimd_, WEFT_ISA)
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define WEFT_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || \
    __has_feature(memory_sanitizer)
#define WEFT_SANITIZED
#endif
#endif

// WEFT_HOST_DEVICE marks a function that a CUDA kernel may call too.
#if defined(__CUDACC__)
#define WEFT_HOST_DEVICE __host__ __device__
#else
#define WEFT_HOST_DEVICE
#endif

// WEFT_VISIBLE exports a name even under -fvisibility=hidden. An exception needs that to be caught
// by its type in another shared library.
#if defined(__GNUC__) && !defined(_WIN32)
#define WEFT_VISIBLE __attribute__((visibility("default")))
#else
#define WEFT_VISIBLE
#endif

// WEFT_UNAVAILABLE marks a function that is declared only to give its callers a helpful error. GCC
// drops the message of a function that is also deleted, so WEFT_OR_DELETED deletes a constructor
// only on compilers that cannot show the message.
#if defined(__has_attribute) && !defined(__CUDACC__)
#if __has_attribute(unavailable)
#define WEFT_UNAVAILABLE(message) __attribute__((unavailable(message)))
#define WEFT_OR_DELETED
#endif
#endif
#if !defined(WEFT_UNAVAILABLE)
#define WEFT_UNAVAILABLE(message)
#define WEFT_OR_DELETED = delete
#endif

// WEFT_TAGGED puts the instruction set in the symbol of a function outside the namespace WEFT_ISA.
// It is empty under nvcc, which warns of a tag on a member template. WEFT_EXPORTED marks what the
// library offers, and puts the version in the symbol, so that another release's headers fail to
// link.
#if defined(__GNUC__) && !defined(__CUDACC__)
#define WEFT_TAGGED __attribute__((abi_tag(WEFT_QUOTE(WEFT_BUILD))))
#else
#define WEFT_TAGGED
#endif
#if defined(__GNUC__)
#define WEFT_EXPORTED          \
  WEFT_VISIBLE __attribute__(( \
      abi_tag("weft_" WEFT_QUOTE(WEFT_VERSION_MAJOR) "_" WEFT_QUOTE(WEFT_VERSION_MINOR))))
#else
#define WEFT_EXPORTED
#endif

// WEFT_NOINLINE keeps code with no element type, and the bodies of ops, out of line and uncloned,
// so that a file compiles each function once.
#if defined(__clang__) || (defined(__CUDACC__) && defined(__GNUC__))
#define WEFT_OUT_OF_LINE __attribute__((noinline))
#elif defined(WEFT_FLATTENS_LANES)
#define WEFT_OUT_OF_LINE __attribute__((noinline, noclone, flatten))
#elif defined(__GNUC__)
#define WEFT_OUT_OF_LINE __attribute__((noinline, noclone))
#else
#define WEFT_OUT_OF_LINE __declspec(noinline)
#endif
#define WEFT_NOINLINE WEFT_OUT_OF_LINE WEFT_TAGGED

#if defined(__GNUC__) && !defined(__CUDACC__)
#define WEFT_FLATTEN __attribute__((flatten))
#else
#define WEFT_FLATTEN
#endif

// WEFT_COLD marks the code that builds error messages. In the library it also inlines every callee:
// functions of `std::string` have no tag, so the linker could otherwise keep a copy of one that was
// compiled for a newer instruction set than the CPU has.
#if defined(__GNUC__) && defined(WEFT_LIBRARY)
#define WEFT_COLD WEFT_NOINLINE WEFT_FLATTEN __attribute__((cold))
#elif defined(__GNUC__)
#define WEFT_COLD WEFT_NOINLINE __attribute__((cold))
#else
#define WEFT_COLD WEFT_NOINLINE
#endif

// WEFT_UNTYPED marks an inline function on shapes and layouts, of which the library holds an
// optimised copy (`used` makes the library emit it). In a user's file it is `extern inline` with
// `gnu_inline`, which means that the body serves only for inlining and is never emitted. So a call
// that is not inlined, like every call in a debug build, goes to the library's copy. A file without
// exceptions compiles its own copy, since the library's would throw.
#if !defined(WEFT_COMPILED) || !defined(__GNUC__) || defined(__CUDACC__) || \
    !defined(__cpp_exceptions)
#define WEFT_UNTYPED WEFT_TAGGED inline
#define WEFT_UNTYPED_NOINLINE WEFT_NOINLINE inline
#elif defined(WEFT_LIBRARY_DEFINES_UNTYPED)
#define WEFT_UNTYPED WEFT_EXPORTED __attribute__((used)) inline
#define WEFT_UNTYPED_NOINLINE WEFT_OUT_OF_LINE WEFT_UNTYPED
#else
#define WEFT_UNTYPED WEFT_EXPORTED __attribute__((gnu_inline)) extern inline
#if defined(__clang__)
#define WEFT_UNTYPED_NOINLINE WEFT_OUT_OF_LINE WEFT_UNTYPED
#else
// GCC refuses `noinline` here, but it does not inline a function that is not to be optimised.
#define WEFT_UNTYPED_NOINLINE __attribute__((optimize(0))) WEFT_UNTYPED
#endif
#endif

// Lanes stay in registers only if everything that touches them is inlined and unrolled. GCC
// inlines none of xsimd into an `always_inline` function, and so optimises those calls again at
// each level above. With WEFT_FLATTENS_LANES each level is simplified once, which about halves the
// time, but every outermost function must then be marked WEFT_KERNEL or WEFT_NOINLINE.
#if defined(WEFT_FLATTENS_LANES)
#define WEFT_KERNEL WEFT_FLATTEN
#else
#define WEFT_KERNEL
#endif
#if defined(WEFT_FLATTENS_LANES)
#define WEFT_HOST_INLINE inline WEFT_FLATTEN
#define WEFT_LAMBDA_INLINE
#elif defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define WEFT_HOST_INLINE inline __attribute__((always_inline))
#define WEFT_LAMBDA_INLINE __attribute__((always_inline))
#else
#define WEFT_LAMBDA_INLINE
#define WEFT_HOST_INLINE inline
#endif
#define WEFT_INLINE WEFT_HOST_INLINE WEFT_HOST_DEVICE

#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__CUDACC__)
#define WEFT_UNROLL _Pragma("GCC unroll 16")
#define WEFT_UNROLL_TWICE _Pragma("GCC unroll 2")
#define WEFT_UNROLL_BY_FOUR _Pragma("GCC unroll 4")
#else
#define WEFT_UNROLL
#define WEFT_UNROLL_TWICE
#define WEFT_UNROLL_BY_FOUR
#endif

// GCC 12 warns about the deliberately undefined registers inside its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
// clang-format off
#define WEFT_BEGIN_INTRINSICS                           \
  _Pragma("GCC diagnostic push")                        \
  _Pragma("GCC diagnostic ignored \"-Wuninitialized\"") \
  _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
// clang-format on
#define WEFT_END_INTRINSICS _Pragma("GCC diagnostic pop")
#else
#define WEFT_BEGIN_INTRINSICS
#define WEFT_END_INTRINSICS
#endif

namespace weft::detail::inline WEFT_ISA {

/// `Tensor` and `View` lie outside WEFT_ISA, so that files with different flags can exchange them.
/// A member of theirs that runs a kernel is declared `template <class = ThisIsa>`. That puts the
/// instruction set in the member's symbol, so the linker cannot merge the versions of two such
/// files.
struct ThisIsa {};

}  // namespace weft::detail::inline WEFT_ISA
