#pragma once

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/formula/functors/random.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The inside-out form of Fisher and Yates' shuffle. Each random word is read just before the
/// permutation grows over it, so both share one array.
template <class Word>
void scalar_kernel(const Shuffling<Word>& job) {
  Word* const items = job.items;
  for (Word i = 0, count = static_cast<Word>(job.count); i < count; ++i) {
    const Word place = multiply_high(Lane(items[i]), Lane(i + 1)).value;
    items[i] = items[place];
    items[place] = i;
  }
}

}  // namespace weft::detail::inline WEFT_ISA
