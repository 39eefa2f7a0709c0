#pragma once

#include "weft/cpu/primitives/elements.hpp"
#include "weft/primitives/creation.hpp"
#include "weft/tensor/access.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Kernel<primitive::Shuffle, Cpu> {
  template <class Word>
  static Tensor<Signed<sizeof(Word)>> run(primitive::Shuffle /*shuffle*/, Cpu /*device*/,
                                          const Tensor<Word>& bits) {
    scalar_kernel(Shuffling<Word>{Access::output(bits).data, bits.size()});
    return Access::reinterpret<Signed<sizeof(Word)>>(bits);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
