#pragma once

// The kernels that pick elements by an index or a mask.

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/compact.hpp"
#include "weft/cpu/kernels/gather.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Gathers> {
  template <class I>
  static bool run(int axis, const RawOperand& out, const RawOperand& source,
                  const RawOperand& index) {
    return with_word(out.element_size, [&]<class Word>(Word) {
      return gather_kernel(axis, out.as<Word>(), source.as<const Word>(), index.as<const I>());
    });
  }

  template <class I>
  static constexpr auto of(Only* /*signature*/) {
    return &run<I>;
  }
};

template <>
struct Build<library::Compactions> {
  template <class T>
  static void run(const Shape& shape, const RawOperand& mask, const RawOperand& values,
                  FunctionRef<void*(std::int64_t)> allocate) {
    compact_kernel<T>(shape, mask.as<const bool>(), values.as<const T>(),
                      [&](std::int64_t count) { return static_cast<T*>(allocate(count)); });
  }

  template <class T>
  static constexpr auto of(Only* /*signature*/) {
    return &run<AsWord<T>>;
  }
};

template <>
struct Build<library::Expansions> {
  template <class Mask>
  static constexpr auto of(Only* /*signature*/) {
    return &expand_kernel<Mask>;
  }
};

template <>
struct Build<library::Finds> {
  template <class T>
  static void run(const RawOperand& values, FunctionRef<std::int64_t*(std::int64_t)> allocate) {
    find_kernel(values.as<const T>(), allocate);
  }

  template <class T>
  static constexpr auto of(Only* /*signature*/) {
    return &run<Signless<T>>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
