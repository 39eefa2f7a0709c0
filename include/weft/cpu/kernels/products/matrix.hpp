#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/kernels/map.hpp"
#include "weft/cpu/kernels/strided_matrix.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
void copy_matrix(StridedMatrix<T> to, ConstMatrix<T> from) {
  BlockCopy copy;
  copy.plan(size_of<T>, to.steps(), from.steps(), from.rows, from.cols);
  copy(to.bytes(), from.bytes(), from.rows, from.cols);
}

/// Writes `from` to dense rows of `pitch` elements, widened to `C` and padded with zeros. Narrow
/// elements may pass through `spare`, which has room for as many.
template <class C, class S>
WEFT_NOINLINE void stage_matrix(C* to, std::int64_t pitch, StridedMatrix<const S> from, S* spare) {
  const auto copy_to = [&](S* rows) {
    if (pitch > from.cols) std::fill_n(rows, from.rows * pitch, S{});
    copy_matrix<S>({rows, from.rows, from.cols, pitch, 1}, from);
  };
  if constexpr (std::is_same_v<C, S>) {
    copy_to(to);
  } else {
    const Formula formula{call_node(ConvertTo<C>{}, InputNode<0, S>{})};
    const MapKernel widen = make_map_kernel<C, S>(formula);
    if (from.col_stride != 1 || from.cols < std::max(pitch, widen.lanes)) {
      copy_to(spare);
      from = row_major<const S>(spare, 1, from.rows * pitch);
    }
    if (from.cols < widen.lanes) {
      std::transform(from.data, from.data + from.cols, to, formula);
      return;
    }
    const std::array runs{Run{from.bytes(), from.steps().row, false},
                          Run{reinterpret_cast<std::byte*>(to), pitch * size_of<C>, false}};
    widen.run(widen.function, {runs.data(), from.rows, from.cols});
  }
}

}  // namespace weft::detail::inline WEFT_ISA
