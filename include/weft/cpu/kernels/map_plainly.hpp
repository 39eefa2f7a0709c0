#pragma once

#include <cstdint>

#include "weft/cpu/kernels/rows.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The scalar loop for a user's plain C++ callable, which is called exactly once for each element.
template <class F, class R, class... Ts>
void map_block_plainly(const void* function, const Block& block) {
  const F& f = *static_cast<const F*>(function);
  const Run out = block.runs[sizeof...(Ts)];
  const std::int64_t cols = block.cols;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const InputRow<Ts...> inputs(block.runs, row);
    R* const to = reinterpret_cast<R*>(out.data + row * out.row_step);
    for (std::int64_t col = 0; col < cols; ++col) to[col] = inputs.invoke(f, col);
  }
}

template <class R, class... Ts, class F>
WEFT_HOST_INLINE MapKernel make_map_kernel(const F& f) {
  return {&map_block_plainly<F, R, Ts...>, &f, 1, tuning::plain_callable_cost};
}

}  // namespace weft::detail::inline WEFT_ISA
