#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/sort.hpp"
#include "weft/cpu/kernels/tally.hpp"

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

template <>
struct Build<library::Tallies> {
  template <class Word>
  static bool run(const RawOperand& listed, std::int64_t* counts, std::int32_t* places,
                  const RawOperand& values) {
    return tally_kernel(listed.as<Word>(), counts, places, values.as<const Word>());
  }

  template <class Word>
  static constexpr auto of(Only* /*signature*/) {
    return &run<Word>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
