#pragma once

// The short path of the ops that give one result for each TAD (the sub-tensor that spans the
// reduced axes), but are no plain reduction.

#include <cstdint>

#include "weft/cpu/kernels/few.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Writes `f(elements, counts)` of each TAD of `in` to `out`, which has size 1 along the TADs'
/// axes. Returns whether the operands suit the short path, and otherwise writes nothing.
template <class R, class T, class F>
WEFT_HOST_INLINE bool map_few_tads(Operand<R> out, Operand<const T> in, F f) {
  const std::int64_t count = in.layout.size();
  const std::int64_t results = out.layout.size();
  if (!has_short_path || count <= results || count > tuning::few_strided_elements) return false;
  const bool is_flat = results == 1 && in.layout.is_contiguous();
  FewCounts counts = is_flat ? FewCounts{1, count} : few_counts(in.layout.shape(), count, false);
  if (counts.rows == 0) return false;
  const bool is_by_col = out.layout.shape().end()[-1] > 1;
  const FewElements<const T> elements = few_of(in, is_flat).transposed_if(is_by_col);
  const FewElements<R> places = few_of(out, is_flat).transposed_if(is_by_col);
  if (results > 1) counts = {1, is_by_col ? counts.rows : counts.cols};
  for (std::int64_t i = 0; i < results; step_scalar(i))
    places(i, 0) =
        f(FewElements<const T>{&elements(i, 0), elements.row_step, elements.col_step}, counts);
  return true;
}

}  // namespace weft::detail::inline WEFT_ISA
