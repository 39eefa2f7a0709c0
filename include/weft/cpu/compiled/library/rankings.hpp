#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/arg_reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Rankings> {
  template <class Combine, class T>
  static void run(const RawOperand& out, const RawOperand& in) {
    arg_reduce_kernel<Ranking<Combine>>(out.as<std::int64_t>(), in.as<const T>());
  }

  template <class T, class Combine>
  static constexpr auto of(Combine (* /*signature*/)()) {
    return &run<Combine, Stored<T>>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
