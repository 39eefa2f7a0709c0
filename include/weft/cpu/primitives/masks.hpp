#pragma once

#include <cstdint>

#include "weft/ops/index/masked_write.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Short slices are written straight from the mask, with no list of their indices.
template <>
struct Kernel<primitive::Expand, Cpu> {
  template <class T, class Mask>
  static void run(const primitive::Expand& expand, Cpu device, const Tensor<T>& rows,
                  const Mask& mask, const Tensor<T>& entries) {
    constexpr std::int64_t size = sizeof(T);
    const std::int64_t width = rows.strides()[0];
    const bool are_dense =
        width == 1 || (entries.is_contiguous() && entries.size() == entries.size(0) * width);
    if (rows.size() == 0 || width * size > tuning::most_expanded_bytes || !are_dense ||
        footprint(rows).overlaps(footprint(mask)))
      return by_default(expand, device, rows, mask, entries);
    expand_kernel(RawOperand(Access::output(rows)).data, Access::input(mask),
                  RawOperand(Access::input(entries)).data, entries.strides()[0] * size,
                  width * size, expand.check);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
