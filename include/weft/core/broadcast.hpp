#pragma once

// NumPy's rule for the shapes of operands that broadcast.

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <new>

#include "weft/core/shape.hpp"

namespace weft::detail {

/// Whether `from` broadcasts to `to` by NumPy's rule, with no change to `to`.
WEFT_UNTYPED_NOINLINE bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  for (int axis = -from.rank(); axis < 0; step_scalar(axis)) {
    if (from.end()[axis] != to.end()[axis] && from.end()[axis] != 1) return false;
  }
  return true;
}

/// A quick test that is true only of equal shapes. A shape has two values whatever its rank.
WEFT_HOST_INLINE bool are_surely_equal(const Shape& a, const Shape& b) {
  return a.rank() == b.rank() && a.rank() <= 2 && a.begin()[0] == b.begin()[0] &&
         a.begin()[1] == b.begin()[1];
}

/// The shape that both `a` and `b` broadcast to.
WEFT_UNTYPED_NOINLINE Shape broadcast_pair(const char* op, const Shape& a, const Shape& b) {
  Shape result;
  for (int axis = -std::max(a.rank(), b.rank()); axis < 0; step_scalar(axis)) {
    const std::int64_t of_a = axis < -a.rank() ? 1 : a.end()[axis];
    const std::int64_t of_b = axis < -b.rank() ? 1 : b.end()[axis];
    if (of_a != of_b && of_a != 1 && of_b != 1)
      fail<ShapeError>("{}: shapes {} and {} do not broadcast together", op, a, b);
    result.push_back(of_a == 1 ? of_b : of_a);
  }
  return result;
}

/// The shape that all the given ones broadcast to.
template <std::same_as<Shape>... Shapes>
Shape broadcast([[maybe_unused]] const char* op, const Shape& first, const Shapes&... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return copy_of(first);
  } else if constexpr (sizeof...(rest) == 1) {
    return broadcast_pair(op, first, rest...);
  } else {
    Shape shape = first;
    ((shape = broadcast_pair(op, shape, rest)), ...);
    return shape;
  }
}

/// What `broadcast` gives, but with no copy where that is the first shape, which must outlive it.
class BroadcastShape {
 public:
  template <std::same_as<Shape>... Shapes>
  WEFT_HOST_INLINE BroadcastShape(const char* op, const Shape& first, const Shapes&... rest)
      : shape_(&first) {
    if (!((are_surely_equal(rest, first) || broadcasts_to(rest, first)) && ...))
      widen(op, first, rest...);
  }
  BroadcastShape(const BroadcastShape&) = delete;
  BroadcastShape& operator=(const BroadcastShape&) = delete;
  ~BroadcastShape() = default;

  const Shape& operator*() const { return *shape_; }

  /// The number of elements if the shape is not the first, and otherwise 0. The shape may not be
  /// valid, so the count saturates.
  std::int64_t widened_count = 0;

 private:
  template <class... Shapes>
  WEFT_NOINLINE void widen(const char* op, const Shapes&... shapes) {
    shape_ = new (&widened) Shape(broadcast(op, shapes...));
    widened_count = saturated_count(widened);
  }

  const Shape* shape_;
  // A `std::optional` would copy the shape into place.
  union {
    Shape widened;
  };
};

[[noreturn]] WEFT_UNTYPED_NOINLINE void reject_broadcast(const char* op, const Shape& from,
                                                         const Shape& to) {
  fail<ShapeError>("{}: shape {} does not broadcast to {}", op, from, to);
}

WEFT_UNTYPED void require_broadcast_to(const char* op, const Shape& from, const Shape& to) {
  if (!are_surely_equal(from, to) && !broadcasts_to(from, to)) reject_broadcast(op, from, to);
}

}  // namespace weft::detail
