#pragma once

// A reduction is first done in the quickest way. The few results that may have overflowed, vanished
// or lost their digits are then done again, with more care.

#include <algorithm>
#include <cstdint>

#include "weft/core/slabs.hpp"
#include "weft/ops/detail/reduction_shapes.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/fused/fuse.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Calls `redo` with slabs of the results that cover all the doubtful ones. Many narrow slabs take
/// longer than one whole.
WEFT_NOINLINE inline void redo_slabs(const ReductionShapes& over,
                                     FunctionRef<bool(const Slab&)> has_doubt,
                                     FunctionRef<void(const Slab&)> redo) {
  constexpr std::int64_t wanted_slabs = 32;
  const Shape& results = over.kept.shape();
  const std::int64_t limit =
      std::max(ceil_div(over.kept.size(), wanted_slabs), ceil_div(slab_elements<Cpu>, over.count));
  std::int64_t doubtful = 0;
  Slab::for_each(results, limit, [&](const Slab& slab) { doubtful += has_doubt(slab) ? 1 : 0; });
  if (4 * doubtful > Slab::count(results, limit)) return redo(Slab(results, over.kept.size(), 0));
  Slab::for_each(results, limit, [&](const Slab& slab) {
    if (has_doubt(slab)) redo(slab);
  });
}

/// Whether a formula is true anywhere over some row-major views of one shape in host memory.
template <class Node, class First, class... Rest>
bool holds_on_host(const char* op, const Formula<Node>& test, const First& results,
                   const Rest&... others) {
  constexpr std::int64_t fewest_for_a_kernel = 64;
  if (results.size() >= fewest_for_a_kernel)
    return holds_anywhere(op, test, results.shape(), results, others...);
  bool holds = false;
  for (std::int64_t i = 0; i < results.size(); ++i)
    holds |= test(results.data()[i], others.data()[i]...);
  return holds;
}

/// Replaces each of the `results` for which `is_doubtful(result, others...)` with that of
/// `careful(shapes, input, results, others...)`, which is given a part of each. The views have the
/// reduced axes in place. A device that is not the host redoes all, since asking it would wait.
template <class T, class D, class Test, class Careful, class R, class... Others>
void redo_where(const ReductionShapes& over, const Tensor<T, D>& t, Test is_doubtful,
                Careful careful, const View<R, D>& results, const Others&... others) {
  if (t.size() == 0) return;
  const auto redo = [&](const Slab& slab) {
    const Tensor<T, D> part = slab.of(t);
    const auto better =
        careful(ReductionShapes(over, part.shape()), part, slab.of(results), slab.of(others)...);
    const auto pick = [&](auto redone, auto first, auto... rest) {
      return where(is_doubtful(first, rest...), redone, first);
    };
    fuse_into(slab.of(results), pick, better, slab.of(results), slab.of(others)...);
  };
  if constexpr (D::is_host) {
    const Formula test{trace<View<R, D>, Others...>(is_doubtful).node};
    if (!holds_on_host(over.op, test, results, others...)) [[likely]]
      return;
    const auto has_doubt = [&](const Slab& slab) {
      return holds_on_host(over.op, test, slab.of(results), slab.of(others)...);
    };
    redo_slabs(over, has_doubt, redo);
  } else {
    redo(Slab(results.shape(), results.size(), 0));
  }
}

/// Doubles between this and its inverse have squares that can be summed.
inline constexpr double largest_to_square = 0x1p400;

/// The power of two that brings a magnitude into that range.
inline constexpr auto scale_for_squares = [](auto magnitude) {
  constexpr double jump = 0x1p600;
  return where(magnitude > largest_to_square, 1 / jump,
               where(magnitude < 1 / largest_to_square, jump, 1.0));
};

}  // namespace weft::detail::inline WEFT_ISA
