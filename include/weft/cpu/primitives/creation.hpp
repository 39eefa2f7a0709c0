#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/cpu/primitives/elements.hpp"
#include "weft/ops/create/create.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class W, class F>
struct Kernel<primitive::Enumerate<W, F>, Cpu> {
  template <class T>
  static void run(const primitive::Enumerate<W, F>& enumerate, Cpu device,
                  const Tensor<T>& result) {
    const Formula formula{cast<T>(trace<Tensor<W>>(enumerate.f)).node};
    if constexpr (is_cheap<std::remove_const_t<decltype(formula)>>) {
      if (const std::int64_t count = result.size(); count <= tuning::few_results) {
        T* const out = Access::output(result).data;
        for (std::int64_t i = 0; i < count; ++i) out[i] = formula(static_cast<W>(i));
        return;
      }
    }
    by_default(enumerate, device, result);
  }
};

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
