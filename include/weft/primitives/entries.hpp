#pragma once

// The simplest primitives, which all others are built on. Each takes `Operand`s, and by default
// calls the device's entry of the same name. docs/architecture.md gives their contracts.

#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/core/slips.hpp"
#include "weft/formula/reduction.hpp"
#include "weft/primitives/run.hpp"

// Returns `device.entry(...)`, or fails to compile with one error that names the entry.
#define WEFT_RETURN_ENTRY(entry, ...)                                                      \
  constexpr bool has_entry = requires {                                                    \
    device.entry(__VA_ARGS__);                                                             \
  };                                                                                       \
  WEFT_REQUIRE(has_entry, "weft: this op needs a device with the entry `" #entry           \
                          "`; docs/architecture.md gives its arguments and its contract"); \
  if constexpr (has_entry) return device.entry(__VA_ARGS__)

namespace weft::detail::inline WEFT_ISA {
namespace primitive {

struct Copy {};

template <class D, class T>
WEFT_HOST_INLINE void by_default(Copy /*copy*/, const D& device, Operand<T> out,
                                 Operand<const T> in) {
  WEFT_RETURN_ENTRY(copy, out, in);
}

template <class F>
struct Map {
  /// A user's callable may read any tensor that it has captured.
  static constexpr bool is_eager_entry = !is_formula<F>;
  const F& f;
};

template <class F>
Map(F) -> Map<F>;

/// `Output` is an `Operand`, or a `PartOfResult` with a hint for the CPU.
template <class F, class D, class Output, class... Ts>
WEFT_HOST_INLINE void by_default(Map<F> map, const D& device, const Output& out,
                                 Operand<const Ts>... inputs) {
  WEFT_RETURN_ENTRY(map, map.f, out, inputs...);
}

template <class Reduction>
struct Reduce {
  const Reduction& reduction;
  const Shape& shape;
};

template <class Reduction>
Reduce(Reduction, Shape) -> Reduce<Reduction>;

template <class Reduction, class D, class R, class... Ts>
WEFT_HOST_INLINE void by_default(Reduce<Reduction> reduce, const D& device, Operand<R> out,
                                 Operand<const Ts>... inputs) {
  WEFT_RETURN_ENTRY(reduce, reduce.reduction, reduce.shape, out, inputs...);
}

template <class Extremum>
struct ArgReduce {
  static constexpr bool is_eager_entry = true;
};

template <class Extremum, class D, class T>
WEFT_HOST_INLINE void by_default(ArgReduce<Extremum> /*arg_reduce*/, const D& device,
                                 Operand<std::int64_t> out, Operand<const T> in) {
  WEFT_RETURN_ENTRY(arg_reduce, Ranking<Extremum>{}, out, in);
}

struct Gather {
  static constexpr bool is_eager_entry = true;
  int axis;
};

template <class D, class T, class I>
WEFT_HOST_INLINE bool by_default(Gather gather, const D& device, Operand<T> out,
                                 Operand<const T> source, Operand<const I> index) {
  WEFT_RETURN_ENTRY(gather, gather.axis, out, source, index);
}

template <class Combine>
struct Scatter {
  static constexpr bool is_eager_entry = true;
  int axis;
  const Shape& shape;
};

template <class Combine, class D, class T, class I>
WEFT_HOST_INLINE bool by_default(Scatter<Combine> scatter, const D& device, Operand<T> target,
                                 Operand<const I> index, Operand<const T> values) {
  WEFT_RETURN_ENTRY(scatter, Combiner<Combine>{}, scatter.axis, scatter.shape, target, index,
                    values);
}

struct Compact {
  static constexpr bool is_eager_entry = true;
  const Shape& shape;
};

template <class D, class T>
WEFT_HOST_INLINE void by_default(Compact compact, const D& device, Operand<const bool> mask,
                                 Operand<const T> values, FunctionRef<T*(std::int64_t)> allocate) {
  WEFT_RETURN_ENTRY(compact, compact.shape, mask, values, allocate);
}

struct Find {
  static constexpr bool is_eager_entry = true;
};

template <class D, class T>
WEFT_HOST_INLINE void by_default(Find /*find*/, const D& device, Operand<const T> values,
                                 FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  WEFT_RETURN_ENTRY(find, values, allocate);
}

template <class Combine, class Total>
struct Scan {
  static constexpr bool is_eager_entry = true;
  int axis;
};

template <class Combine, class Total, class D, class R, class T>
WEFT_HOST_INLINE void by_default(Scan<Combine, Total> scan, const D& device, Operand<R> out,
                                 Operand<const T> in) {
  constexpr auto identity = identity_of<Combine, Canonical<Total>>;
  WEFT_RETURN_ENTRY(scan, Combiner<Combine>{}, identity, scan.axis, out, in);
}

struct Sort {
  static constexpr bool is_eager_entry = true;
  std::int64_t first;
  std::int64_t last;
};

template <class D, class K>
WEFT_HOST_INLINE void by_default(Sort sort, const D& device, Operand<K> keys) {
  WEFT_RETURN_ENTRY(sort, keys, sort.first, sort.last);
}

struct Argsort {
  static constexpr bool is_eager_entry = true;
};

template <class D, class K>
WEFT_HOST_INLINE void by_default(Argsort /*argsort*/, const D& device, Operand<std::int64_t> out,
                                 Operand<K> keys) {
  WEFT_RETURN_ENTRY(argsort, out, keys);
}

struct Matmul {
  static constexpr bool is_eager_entry = true;
};

/// A user's device is given only factors of the result's type. `Cpu` and `Cuda` take narrower ones
/// too.
template <class D, class R, class T>
WEFT_HOST_INLINE void by_default(Matmul /*matmul*/, const D& device, Operand<R> out,
                                 Operand<const T> a, Operand<const T> b) {
  WEFT_RETURN_ENTRY(matmul, out, a, b);
}

}  // namespace primitive
}  // namespace weft::detail::inline WEFT_ISA

#undef WEFT_RETURN_ENTRY
