#pragma once

// The CUDA C++ that every generated kernel starts with. It includes nothing, which keeps NVRTC
// quick.

namespace weft::detail::lazy {

/// The lane ops that are more than an operator. Each has the bits of formula/lane_ops.hpp.
inline constexpr const char* lane_prelude = R"(
#define INLINED __device__ __forceinline__
#define CALLED __device__ __noinline__
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

INLINED float f32(u32 w) { return __uint_as_float(w); }
INLINED double f64(u64 w) { return __longlong_as_double(w); }
INLINED u32 word(float x) { return __float_as_uint(x); }
INLINED u64 word(double x) { return __double_as_longlong(x); }
INLINED float bf16(u16 w) { return f32(u32(w) << 16); }
INLINED float f16(u16 w) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(w)); return x; }
INLINED u16 to_f16(float x) { u16 w; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(w) : "f"(x)); return w; }
INLINED u16 to_bf16(float x) {
#if __CUDA_ARCH__ >= 800
  // Paired with a zero, the result is already the float that the next op reads.
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.F));
  __builtin_assume((pair & 0xFFFF) == 0);
  return pair >> 16;
#else
  return x != x ? 0x7FFF : (word(x) + 0x7FFF + (word(x) >> 16 & 1)) >> 16;
#endif
}

// A float that is rounded to odd, and so can be rounded again to a half.
template <class T> INLINED float odd(float cut, T x) { return f32(word(cut) | (T(cut) != x)); }
INLINED float single(float x) { return x; }
INLINED float single(double x) { return odd(__double2float_rz(x), x); }
INLINED float single(i64 x) { return odd(__ll2float_rz(x), x); }
INLINED float single(u64 x) { return odd(__ull2float_rz(x), x); }
template <class T> INLINED float single(T x) { return single(i64(x)); }

INLINED float product(float a, float b) { return __fmul_rn(a, b); }
INLINED double product(double a, double b) { return __dmul_rn(a, b); }
template <class T> INLINED T product(T a, T b) { return a * b; }
template <class T> INLINED T high_product(T a, T b) { return u64(a) * b >> 8 * sizeof(T); }
template <class T> INLINED T lesser(T a, T b) { return a < b ? a : b; }
template <class T> INLINED T larger(T a, T b) { return b < a ? a : b; }

// A dividend of zero would send its whole warp down the slow path of division.
template <class T> INLINED T divided(T a, T b, T stand_in) {
  const T q = (a == 0 ? stand_in : a) / b;
  return a == 0 ? product(a, q) : q;
}
INLINED float quotient(float a, float b) { return divided(a, b, 0x1p-30F); }
INLINED double quotient(double a, double b) { return divided(a, b, 0x1p-60); }
template <class T> INLINED T quotient(T a, T b) { return a / b; }

template <class T> CALLED T sine(T x) { return sin(x); }
template <class T> CALLED T cosine(T x) { return cos(x); }
template <class T> CALLED T tangent(T x) { return tan(x); }
)";

/// How threads find their elements and merge their totals. It comes after the definitions of
/// `Index` and of the numbers in `Sharing`.
inline constexpr const char* team_prelude = R"(
// Returns the remainder by a size, and leaves the quotient. The size is followed by its `divisor`.
INLINED Index peel(Index& rest, const u64* size) {
  const Index whole = rest;
  if constexpr (sizeof(Index) == 4) {
    rest = (__umulhi(whole, u32(size[1])) + whole) >> u32(size[1] >> 32);
  } else {
    rest = whole / Index(size[0]);
  }
  return whole - rest * Index(size[0]);
}

INLINED i64 offset(Index i, const u64* step) { return i64(i) * *(const Index*)step; }
INLINED bool within(Index i, const u64* range) { return i >= Index(range[0]) & i < Index(range[1]); }

INLINED int member() { return gap == 1 ? threadIdx.x % team : threadIdx.x / gap; }

// The row of a thread's team, and the thread's groups in it.
struct Share {
  INLINED Share(const u64* a) : row(blockIdx.x) {
    const Index rows = a[0], groups = a[1], span = a[2];
    if (is_split) split = peel(row, a + 3);
    if (has_rows) row = row * (block / team) + (gap == 1 ? threadIdx.x / team : threadIdx.x % gap);
    const bool is_inside = has_rows ? row < rows : team == block || threadIdx.x < team;
    if (!has_rows || !is_inside) row = 0;
    first = split * span + member();
    end = is_inside ? lesser(split * span + span, groups) : 0;
    leads = is_inside && member() == 0;
  }

  Index row, split = 0, first, end;
  bool leads;
};

#define EACH_GROUP _Pragma("unroll") for (int u = 0; u < unroll; ++u) \
  if (Index rest = from + u * team; rest < share.end)
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < lanes; ++lane)

template <int Bytes> struct Sized { using Word = u64; };
template <> struct Sized<1> { using Word = u8; };
template <> struct Sized<2> { using Word = u16; };
template <> struct Sized<4> { using Word = u32; };

// A group of elements. They stay packed until they are used, so that no load waits for another.
template <class W, int Bytes = sizeof(W) * lanes>
struct alignas(Bytes < 16 ? Bytes : 16) Group {
  using Word = typename Sized<(sizeof(W) == 8 ? 8 : Bytes < 4 ? Bytes : 4)>::Word;
  static constexpr int per_word = sizeof(Word) / sizeof(W);

  static INLINED Group splat(W w) { Group group{}; EACH_LANE group.put(lane, w); return group; }
  INLINED W operator[](int lane) const { return words[lane / per_word] >> lane % per_word * 8 * sizeof(W); }
  INLINED void put(int lane, W w) { words[lane / per_word] |= Word(w) << lane % per_word * 8 * sizeof(W); }

  Word words[lanes / per_word];
};

template <class W> using Carried = typename Sized<(sizeof(W) < 4 ? 4 : sizeof(W))>::Word;

// The total of a team, with the same bits in every member. The loads before it are done after it.
template <int Id, class Combine, class W, int Count>
INLINED W merged(const W (&totals)[Count]) {
  W total = totals[0];
  _Pragma("unroll") for (int i = 1; i < Count; ++i) total = Combine::run(total, totals[i]);
  if constexpr (team == 1) return total;
  constexpr int in_warp = gap * team < 32 ? gap * team : 32, warps = gap * team / in_warp;
  _Pragma("unroll") for (int distance = in_warp / 2; distance >= gap; distance /= 2)
    total = Combine::run(total, W(__shfl_down_sync(~0U, Carried<W>(total), distance)));
  const int leader = threadIdx.x - member() * gap;
  if constexpr (warps == 1) {
    __syncwarp();
    return __shfl_sync(~0U, Carried<W>(total), leader % 32);
  } else {
    __shared__ W of_warps[block / 32][gap];
    if (threadIdx.x % 32 < gap) of_warps[threadIdx.x / 32][threadIdx.x % 32] = total;
    __syncthreads();
    total = of_warps[leader / 32][leader % 32];
    _Pragma("unroll") for (int i = 1; i < warps; ++i)
      total = Combine::run(total, of_warps[leader / 32 + i][leader % 32]);
    return total;
  }
}
)";

}  // namespace weft::detail::lazy
