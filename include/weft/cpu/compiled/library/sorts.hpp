#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/sort.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Sorts> {
  template <class K>
  static void run(const RawOperand& keys, std::int64_t first, std::int64_t last) {
    sort_kernel(keys.as<K>(), first, last);
  }

  template <class K>
  static constexpr auto of(Only* /*signature*/) {
    return &run<K>;
  }
};

template <>
struct Build<library::Argsorts> {
  template <class K>
  static void run(const RawOperand& out, const RawOperand& keys) {
    argsort_kernel(out.as<std::int64_t>(), keys.as<K>());
  }

  template <class K>
  static constexpr auto of(Only* /*signature*/) {
    return &run<K>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
