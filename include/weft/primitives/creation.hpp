#pragma once

// The primitives that make a tensor from positions alone.

#include <cstdint>
#include <memory>

#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// Writes to a row-major tensor the traced `f` of each element's position, which it gets as a `W`.
template <class W, class F>
struct Enumerate {
  const char* op;
  const F& f;
};

/// Returns a tensor of `T` from the `Drawn` values of a functor, which `draw`s the element at each
/// `position` of a generator. `seeding` is that generator's.
template <class T, class Drawn, class Draw>
struct Random {
  const char* op;
  const Shape& shape;
  Draw draw;
  std::uint64_t position;
  const std::shared_ptr<const void>& seeding;
};

/// Takes a line of random 64-bit words, which it may overwrite, and returns the permutation that
/// Fisher and Yates' shuffle makes of them.
struct Shuffle {};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
