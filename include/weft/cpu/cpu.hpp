#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "weft/backend/device.hpp"
#include "weft/cpu/kernels/few.hpp"
#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/no_allocation_scope.hpp"
#include "weft/cpu/runtime/threads.hpp"

// Either branch defines the kernels that `Cpu` calls.
#if defined(WEFT_COMPILED)
#include "weft/cpu/compiled/calls.hpp"
#else
#include "weft/cpu/kernels/arg_reduce.hpp"
#include "weft/cpu/kernels/compact.hpp"
#include "weft/cpu/kernels/gather.hpp"
#include "weft/cpu/kernels/map.hpp"
#include "weft/cpu/kernels/reduce.hpp"
#include "weft/cpu/kernels/scalar.hpp"
#include "weft/cpu/kernels/scan.hpp"
#include "weft/cpu/kernels/scatter.hpp"
#include "weft/cpu/kernels/sort.hpp"
#include "weft/cpu/kernels/tally.hpp"
#include "weft/cpu/plan/copy.hpp"
#endif

namespace weft {

namespace detail {
WEFT_NOINLINE inline bool defer_copy(const RawOperand& out, const RawOperand& in) {
  Recording* const recording = Recording::active();
  return recording != nullptr && recording->defer_copy(std::array<RawOperand, 2>{in, out});
}
}  // namespace detail

/// The default device: host memory, vector kernels and a thread pool. Its members are the entries
/// of a `Device`, whose contracts are in docs/architecture.md.
struct Cpu {
  // The entries are always inlined, since for a call GCC would store each operand in halves and
  // then stall on loading it whole. `ThisIsa` gives each instruction set's copy its own symbol.

  static constexpr bool is_host = true;

  friend bool operator==(Cpu, Cpu) = default;

  [[nodiscard]] WEFT_TAGGED static Buffer allocate(std::size_t bytes) {
    return detail::allocate_block(bytes);
  }
  static void upload(void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }
  static void download(void* to, const void* from, std::size_t bytes) { upload(to, from, bytes); }

  template <class T, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void copy(Operand<T> out, Operand<const T> in) {
    if (detail::Recording::may_exist() && detail::defer_copy(out, in)) [[unlikely]]
      return;
#if defined(__OPTIMIZE__)
    if (detail::copy_few(out, in)) return;
#endif
    detail::copy_kernel(out, in);
  }

  template <class F, template <class> class Output, class R, class... Ts, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void map(const F& f, Output<R> out, Operand<const Ts>... inputs) {
#if defined(__OPTIMIZE__)
    // The vector kernel gives the same bits, and in a debug build is the quicker of the two.
    if constexpr (detail::is_cheap<F> && std::is_same_v<Output<R>, Operand<R>>) {
      if (detail::Recording::active() == nullptr && detail::map_few(f, out, inputs...)) return;
    }
#endif
    detail::map_kernel(f, out, inputs...);
  }

  template <class Reduction, class R, class... Ts, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void reduce(const Reduction& reduction, const Shape& shape,
                                      Operand<R> out, Operand<const Ts>... inputs) {
    if constexpr (detail::has_short_path && detail::is_cheap<decltype(reduction.element)>) {
      if (detail::Recording::active() == nullptr &&
          detail::reduce_few(reduction, shape, out, inputs...))
        return;
    }
    detail::reduce_kernel(reduction, shape, out, inputs...);
  }

  template <class Ranking, class T, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void arg_reduce(Ranking /*beats*/, Operand<std::int64_t> out,
                                          Operand<const T> in) {
    detail::arg_reduce_kernel<Ranking>(out, in);
  }

  template <class T, class I, class = detail::ThisIsa>
  [[nodiscard]] WEFT_HOST_INLINE static bool gather(int axis, Operand<T> out,
                                                    Operand<const T> source,
                                                    Operand<const I> index) {
    return detail::gather_kernel(axis, out, source, index);
  }

  template <class Op, class T, class I, class = detail::ThisIsa>
  [[nodiscard]] WEFT_HOST_INLINE static bool scatter(detail::Combiner<Op> /*combine*/, int axis,
                                                     const Shape& shape, Operand<T> target,
                                                     Operand<const I> index,
                                                     Operand<const T> values) {
    return detail::scatter_kernel<Op>(axis, shape, target, index, values);
  }

  template <class T, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void compact(const Shape& shape, Operand<const bool> mask,
                                       Operand<const T> values,
                                       FunctionRef<T*(std::int64_t)> allocate_result) {
    detail::compact_kernel(shape, mask, values, allocate_result);
  }

  template <class T, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void find(Operand<const T> values,
                                    FunctionRef<std::int64_t*(std::int64_t)> allocate_result) {
    detail::find_kernel(values, allocate_result);
  }

  template <class Op, class Total, class R, class T, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void scan(detail::Combiner<Op> /*combine*/, Total identity, int axis,
                                    Operand<R> out, Operand<const T> in) {
    detail::scan_kernel<Op>(identity, axis, out, in);
  }

  template <class K, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void sort(Operand<K> keys, std::int64_t first, std::int64_t last) {
    detail::sort_kernel(keys, first, last);
  }

  template <class K, class = detail::ThisIsa>
  WEFT_HOST_INLINE static void argsort(Operand<std::int64_t> out, Operand<K> keys) {
    detail::argsort_kernel(out, keys);
  }

  /// `matmul_kernel` comes with linalg.hpp, and is found by argument-dependent lookup on `Isa`.
  /// Beyond the contract, it takes any strides, and widens halves and bytes as it reads them.
  template <class T, class S, class Isa = detail::ThisIsa>
  WEFT_HOST_INLINE static void matmul(Operand<T> out, Operand<const S> a, Operand<const S> b) {
    matmul_kernel(out, a, b, Isa{});
  }
};

inline namespace WEFT_ISA {

#if defined(WEFT_COMPILED)
/// The instruction set that the library has picked for the CPU kernels, such as "avx2".
[[nodiscard]] inline std::string_view instruction_set() {
  return detail::library::instruction_set_name();
}
#else
/// The instruction set that this file's compiler flags give the CPU kernels, such as "avx2".
[[nodiscard]] constexpr std::string_view instruction_set() {
  return WEFT_QUOTE(WEFT_ISA_NAME);
}
#endif

}  // namespace WEFT_ISA
}  // namespace weft
