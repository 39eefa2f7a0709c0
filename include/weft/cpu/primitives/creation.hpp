#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/primitives/elements.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/random/draws.hpp"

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

// The library may have FMA where its caller has not, so there every draw takes the library's loop.
#if !defined(WEFT_COMPILED)
template <class T, class Group, class Draw>
  requires(Draw::group_size > 1)
struct Kernel<primitive::Random<T, Group, Draw>, Cpu> {
  static constexpr std::size_t size = Draw::group_size;
  /// Up to this many elements are quicker to draw a group at a time than in whole registers.
  static constexpr std::int64_t few = 12;

  static Tensor<T> run(const primitive::Random<T, Group, Draw>& random, Cpu device) {
    require_valid_shape(random.op, random.shape, sizeof(T));
    const std::int64_t count = element_count(random.shape);
    if (count > few) return by_default(random, device);
    auto result = Access::allocate<T>(random.op, random.shape, device);
    T* const out = Access::output(result).data;
    std::array<T, size> group{};
    std::uint64_t position = random.position;
    for (std::int64_t i = 0; i < count; ++i, ++position) {
      if (i == 0 || position % size == 0)
        group = std::bit_cast<decltype(group)>(random.draw(Lane(position / size)).value);
      out[i] = group[position % size];
    }
    return result;
  }
};
#endif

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
