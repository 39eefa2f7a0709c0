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

/// Returns a tensor of `T`. The functor `draw` gives a `Variate` for each position of a generator,
/// from `position` on, or for each `Draw::group_size` of them. `seeding` is `Philox`'s token for a
/// generator made inside a graph.
template <class T, class Variate, class Draw>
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
