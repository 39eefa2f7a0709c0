#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/scalar.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::ScalarJobs> {
  template <class Job>
  static void run(const void* job) {
    scalar_kernel(*static_cast<const Job*>(job));
  }

  template <class T, class Job>
  static constexpr auto of(Job (* /*signature*/)()) {
    return &run<Job>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
