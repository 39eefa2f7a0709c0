#pragma once

// The host's work on the elements of an op's arguments: reading them, making a short table, and
// wording an error.

#include <cstdint>
#include <iterator>

#include "weft/formula/reduction.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The elements of a tensor or a view, ready for the host to read. The result must not outlive the
/// op. A `tensor_of` has no buffer to wait for, so all that is pending is evaluated.
template <Source A>
Tensor<ElementOf<A>> host_input(const char* op, const A& source) {
  require_constant(op, source);
  if constexpr (TensorArg<A>) settle(Access::buffer(source), op);
  const Eagerly eagerly;
  return tensor_of(source).to(Cpu{});
}

/// A 1-D host tensor of `f(i)`, for each `i` below `count`.
template <class T, class F>
Tensor<T> tabulated(const char* op, std::int64_t count, F f) {
  auto table = Access::allocate<T>(op, {count}, Cpu{});
  T* const values = Access::host_output(op, table);
  for (std::int64_t i = 0; i < count; ++i) values[i] = f(i);
  return table;
}

/// A list of integers of any type as a 1-D tensor on `device`.
template <class List, class D>
Tensor<std::int64_t, D> integers_on(const char* op, const List& list, const D& device) {
  const auto entry = [&](std::int64_t i) { return Extent(std::begin(list)[i]); };
  return tabulated<std::int64_t>(op, std::ssize(list), entry).to(device);
}

/// Throws `IndexError` for the first index that is out of range, if there is one. The search is
/// slow, so ops call it only when a kernel has met a bad index, or when there is no kernel to run.
template <class I, class D>
WEFT_COLD void name_bad_index(const char* op, const Tensor<I, D>& index, int axis,
                              std::int64_t size) {
  const OpScope<D> scope(op);
  for (const I value : host_input(op, index)) {
    if (wrap_index(value, size) < static_cast<std::uint64_t>(size)) continue;
    fail<IndexError>("{}: index {} is out of range for axis {} of size {}", op, value, axis, size);
  }
}

}  // namespace weft::detail::inline WEFT_ISA
