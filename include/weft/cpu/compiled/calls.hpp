#pragma once

// The kernels as a file with WEFT_COMPILED has them: each erases its types and calls the library.

#include <array>
#include <cstdint>

#include "weft/core/overlap.hpp"
#include "weft/cpu/compiled/lowering.hpp"
#include "weft/cpu/kernels/map_plainly.hpp"

namespace weft::detail::inline WEFT_ISA {

/// An operand without its type. A sanitizer cannot see into the library, so in a sanitized file
/// this reads both ends of the operand.
template <class Typed>
WEFT_HOST_INLINE RawOperand erased(const Typed& operand) {
  const RawOperand raw(operand);
#if defined(WEFT_SANITIZED)
  for (const int direction : {-1, 1}) {
    const std::int64_t offset = farthest_offset(operand.layout, direction) * raw.element_size;
    if (operand.layout.size() > 0)
      static_cast<void>(std::byte{*static_cast<volatile std::byte*>(raw.data + offset)});
  }
#endif
  return raw;
}

template <std::size_t Operands, std::size_t Most = library::most_operands>
WEFT_HOST_INLINE void require_few_enough() {
  static_assert(Operands <= Most,
                "weft: with weft::compiled an op takes at most 63 tensors; split it in two");
}

template <class... Ts>
WEFT_HOST_INLINE std::array<RawOperand, sizeof...(Ts)> all_erased(const Ts&... operands) {
  require_few_enough<sizeof...(Ts)>();
  return {erased(operands)...};
}

template <class T>
WEFT_HOST_INLINE void copy_kernel(Operand<T> out, Operand<const T> in) {
  library::loaded<library::Maps>().copy(erased(out), erased(in));
}

inline void copy_kernel(const RawOperand& out, const RawOperand& in) {
  library::loaded<library::Maps>().copy(out, in);
}

WEFT_NOINLINE inline void defer_or_map(const Program& program, library::Operands operands) {
  Recording* const recording = Recording::active();
  if (recording == nullptr || !recording->defer(program, operands.back().layout->shape(), operands))
    library::loaded<library::Maps>().run_program(program, operands);
}

WEFT_NOINLINE inline void defer_or_reduce(const Program& program, const Shape& shape,
                                          library::Operands operands) {
  Recording* const recording = Recording::active();
  if (recording == nullptr || !recording->defer(program, shape, operands))
    library::loaded<library::Reductions>().run_program(program, shape, operands);
}

template <class F, template <class> class Output, class R, class... Ts>
WEFT_HOST_INLINE void map_kernel(const F& f, Output<R> out, Operand<const Ts>... inputs) {
  const auto operands = all_erased(inputs..., out);
  if constexpr (is_formula<F>) {
    Program program;
    lower_into(program, f);
    defer_or_map(program, operands);
  } else {
    library::loaded<library::Maps>().run_kernel(make_map_kernel<R, Ts...>(f), operands);
  }
}

template <class R, class Result, class... Ts>
WEFT_HOST_INLINE void reduce_kernel(const R& reduction, const Shape& shape, Operand<Result> out,
                                    Operand<const Ts>... inputs) {
  Program program;
  lower_into(program, reduction);
  defer_or_reduce(program, shape, all_erased(inputs..., out));
}

template <class... Ts>
WEFT_HOST_INLINE void passes_kernel(const PassProgram& program, Operand<Ts>... operands) {
  require_few_enough<sizeof...(Ts), library::most_pass_operands>();
  (erased(operands), ...);
  library::run_passes(program);
}

template <class Rank, class T>
WEFT_HOST_INLINE void arg_reduce_kernel(Operand<std::int64_t> out, Operand<const T> in) {
  entry<library::Rankings, T, typename Rank::Combine()>()(erased(out), erased(in));
}

template <class T, class I>
WEFT_HOST_INLINE bool gather_kernel(int axis, Operand<T> out, Operand<const T> source,
                                    Operand<const I> index) {
  return entry<library::Gathers, I>()(axis, erased(out), erased(source), erased(index));
}

template <class Op, class T, class I>
WEFT_HOST_INLINE bool scatter_kernel(int axis, const Shape& shape, Operand<T> target,
                                     Operand<const I> index, Operand<const T> values) {
  return entry<library::Scatters, T, Op()>()(axis, shape, erased(target), erased(index),
                                             dtype_of<I>, erased(values));
}

template <class T>
WEFT_HOST_INLINE void compact_kernel(const Shape& shape, Operand<const bool> mask,
                                     Operand<const T> values,
                                     FunctionRef<T*(std::int64_t)> allocate) {
  entry<library::Compactions, T>()(shape, erased(mask), erased(values), allocate);
}

template <Boolean Mask>
WEFT_HOST_INLINE void expand_kernel(std::byte* out, Operand<const Mask> mask,
                                    const std::byte* entries, std::int64_t step, std::int64_t bytes,
                                    FunctionRef<void(std::int64_t)> check) {
  entry<library::Expansions, Mask>()(out, mask, entries, step, bytes, check);
}

template <class T>
WEFT_HOST_INLINE void find_kernel(Operand<const T> values,
                                  FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  entry<library::Finds, T>()(erased(values), allocate);
}

template <class Op, class Total, class R, class T>
WEFT_HOST_INLINE void scan_kernel(Total /*identity*/, int axis, Operand<R> out,
                                  Operand<const T> in) {
  entry<library::Scans, T, Op(Total, Canonical<R>)>()(axis, erased(out), erased(in));
}

template <class K>
WEFT_HOST_INLINE void sort_kernel(Operand<K> keys, std::int64_t first, std::int64_t last) {
  entry<library::Sorts, K>()(erased(keys), first, last);
}

template <class K>
WEFT_HOST_INLINE void argsort_kernel(Operand<std::int64_t> out, Operand<K> keys) {
  entry<library::Argsorts, K>()(erased(out), erased(keys));
}

template <class Word>
WEFT_HOST_INLINE bool tally_kernel(Operand<Word> listed, std::int64_t* counts, std::int32_t* places,
                                   Operand<const Word> values) {
  return entry<library::Tallies, Word>()(erased(listed), counts, places, erased(values));
}

template <template <class...> class Job, class T, class... Others>
WEFT_HOST_INLINE void scalar_kernel(const Job<T, Others...>& job) {
  entry<library::ScalarJobs, T, Job<T, Others...>()>()(&job);
}

template <class C, class T>
WEFT_HOST_INLINE void matmul_kernel(Operand<C> out, Operand<const T> a, Operand<const T> b,
                                    ThisIsa /*isa*/) {
  entry<library::Products, T>()(erased(out), erased(a), erased(b));
}

template <class T>
WEFT_HOST_INLINE void correlate_kernel(Operand<T> out, Operand<const T> weights,
                                       Operand<const T> images, const std::int64_t* offsets,
                                       ThisIsa /*isa*/) {
  entry<library::Correlations, T>()(erased(out), erased(weights), erased(images), offsets);
}

}  // namespace weft::detail::inline WEFT_ISA
