#pragma once

#include <complex>

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/compiled/solvers.hpp"
#include "weft/cpu/kernels/solvers/direct.hpp"
#include "weft/cpu/kernels/solvers/orthogonal.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Job>
inline constexpr library::EntryFor<Job> solver_entry{&dense::solver_kernel};

template <template <class> class... Jobs>
constexpr library::EntriesFor<Jobs...> solver_entries(
    const library::EntriesFor<Jobs...>& /*family*/) {
  return {solver_entry<Jobs<float>>..., solver_entry<Jobs<double>>...,
          solver_entry<Jobs<std::complex<float>>>..., solver_entry<Jobs<std::complex<double>>>...};
}

template <>
struct Build<library::Solvers> {
  static constexpr library::Solvers table{solver_entries(library::Solvers{})};
};

}  // namespace weft::detail::inline WEFT_ISA
