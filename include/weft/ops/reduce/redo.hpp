#pragma once

// A statistic is first computed in the quickest way. The few results that may have overflowed,
// vanished or lost their digits are then computed again, with more care. Results in memory go
// through `redo_where`, and those inside a program over TADs (tensors along dimension), such as
// `fuse_tads`, through `Recorder::redone`.

#include <algorithm>
#include <cstdint>

#include "weft/core/slabs.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/reduce/shapes.hpp"
#include "weft/tensor/local_buffer.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr auto is_not_finite = [](auto x) { return !isfinite(x); };

/// Calls `redo` with slabs no larger than `widest` that cover all the doubtful results, each of
/// which is made of `count` elements. Many narrow slabs take longer than a few wide ones.
WEFT_NOINLINE inline void redo_slabs(const Shape& results, std::int64_t count, std::int64_t widest,
                                     FunctionRef<bool(const Slab&)> has_doubt,
                                     FunctionRef<void(const Slab&)> redo) {
  constexpr std::int64_t wanted_slabs = 32;
  const std::int64_t narrow =
      std::clamp(ceil_div(element_count(results), wanted_slabs), ceil_div(widest, count), widest);
  std::int64_t doubtful = 0;
  Slab::for_each(results, narrow, [&](const Slab& slab) { doubtful += has_doubt(slab) ? 1 : 0; });
  const bool are_many = 4 * doubtful > Slab::count(results, narrow);
  Slab::for_each(results, are_many ? widest : narrow, [&](const Slab& slab) {
    if (has_doubt(slab)) redo(slab);
  });
}

/// Replaces each of the `results` that `is_doubtful`. Each is made of `count` elements, and
/// `careful(slab, view)` writes up to `widest` of them anew to a row-major view. A device that is
/// not the host redoes all, since asking it would wait.
template <class R, class D, class Test, class Careful>
void redo_where(const char* op, const View<R, D>& results, std::int64_t count, Test is_doubtful,
                Careful careful, std::int64_t widest = slab_elements<D>) {
  if (results.size() == 0 || count == 0) return;
  // The memory is taken even if nothing is doubtful, so that a warmed-up loop does not start to
  // allocate at its first NaN.
  const LocalBuffer<tuning::few_results * sizeof(R)> scratch(
      results.device(), static_cast<std::size_t>(std::min(results.size(), widest)) * sizeof(R));
  if (!may_hold(op, is_doubtful, results)) [[likely]]
    return;
  const auto has_doubt = [&](const Slab& slab) {
    return may_hold(op, is_doubtful, slab.of(results));
  };
  const auto redo = [&](const Slab& slab) {
    const auto better =
        make_view(static_cast<R*>(scratch.data()), Layout(slab.shape()), results.device());
    careful(slab, better);
    const auto pick = [&](auto again, auto first) {
      return where(is_doubtful(first), again, first);
    };
    fuse_into(slab.of(results), pick, better, slab.of(results));
  };
  redo_slabs(results.shape(), count, widest, has_doubt, redo);
}

/// Values of type `C` between this bound and its inverse have squares that can be summed.
template <class C>
inline constexpr double largest_to_square = std::is_same_v<C, float> ? 0x1p48 : 0x1p400;

/// A power of two that brings any larger value of type `C` into the range of `largest_to_square`,
/// by division, and any smaller one, by multiplication.
template <class C>
inline constexpr double range_step = std::is_same_v<C, float> ? 0x1p96 : 0x1p600;

/// The factor that brings a magnitude, which is traced as a double, into the range of
/// `largest_to_square`.
template <class C>
struct ScaleForSquares {
  auto operator()(const auto& magnitude) const {
    return where(magnitude > largest_to_square<C>, 1 / range_step<C>,
                 where(magnitude < 1 / largest_to_square<C>, range_step<C>, 1.0));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
