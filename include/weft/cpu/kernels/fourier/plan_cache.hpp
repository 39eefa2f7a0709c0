#pragma once

// A plan takes several times as long to make as to run, so the cache keeps it for all threads.

#include <new>
#include <type_traits>

#include "weft/cpu/kernels/fourier/problem.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Shared ownership of the plan for a problem, which stays valid when the cache drops it.
template <class Plan>
class Cached {
  static_assert(std::is_trivially_destructible_v<Plan>);

 public:
  WEFT_NOINLINE explicit Cached(const Problem& problem)
      : plan_(runtime().cached_plan(key_of(problem), [&]() -> void* {
          return new (runtime().allocate_table(sizeof(Plan))) Plan(problem);
        })) {}

  const Plan& operator*() const { return *static_cast<const Plan*>(plan_.data()); }

 private:
  static PlanKey key_of(const Problem& problem) {
    // The address of `type` identifies `Plan`. The variable is not constant, so that the linker
    // cannot merge it with that of another type.
    static char type = 0;
    const int is_negative = problem.exponent == Exponent::negative ? 1 : 0;
    return {&type, problem.length, 2 * static_cast<int>(problem.kind) + is_negative};
  }

  Buffer plan_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
