#pragma once

// The family of the solvers, and their kernels as a file with WEFT_COMPILED has them. The family is
// apart from the others, so that only linalg/solvers.hpp reads it.

#include <complex>

#include "weft/cpu/compiled/dispatch.hpp"
#include "weft/cpu/kernels/solver_jobs.hpp"

namespace weft::detail::library {

template <class Job>
struct EntryFor {
  void (*run)(const Job& job);
};

template <template <class> class... Jobs>
struct EntriesFor : EntryFor<Jobs<float>>...,
                    EntryFor<Jobs<double>>...,
                    EntryFor<Jobs<std::complex<float>>>...,
                    EntryFor<Jobs<std::complex<double>>>... {};

struct Solvers : EntriesFor<SolveJob, DeterminantJob, CholeskyJob, QrJob, SvdJob, EighJob> {};

}  // namespace weft::detail::library

#if !defined(WEFT_LIBRARY)
namespace weft::detail::dense::inline WEFT_ISA {

template <class Job>
void solver_kernel(const Job& job) {
  const library::EntryFor<Job>& entry = library::loaded<library::Solvers>();
  entry.run(job);
}

}  // namespace weft::detail::dense::inline WEFT_ISA
#endif
