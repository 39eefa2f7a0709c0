#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "weft/core/arguments.hpp"
#include "weft/core/error.hpp"
#include "weft/core/strict_float.hpp"

namespace weft {

/// The most axes that a tensor can have.
inline constexpr int max_rank = 12;

namespace detail {

struct Placement;

/// Any integer as an `int64_t`, so that a braced list can mix integer types. A huge unsigned value
/// saturates instead of turning negative, where it would count from the end.
class Extent {
 public:
  template <std::integral I>
  constexpr Extent(I value) : value_(static_cast<std::int64_t>(value)) {
    if (std::is_unsigned_v<I> && value_ < 0) value_ = Limits<std::int64_t>::max();
  }
  template <class I>
  constexpr Extent(Whole<I> value) : value_(static_cast<I>(value)) {}
  template <Fraction S>
  WEFT_NOT_A_COUNT Extent(S) WEFT_OR_DELETED;
  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a / b + (a % b > 0 ? 1 : 0);
}

/// The step of a loop that has only a few turns, such as one over axes. A compiler would otherwise
/// vectorise the loop or call `memcpy`. Setting that up takes longer than the turns do, and a wide
/// load stalls on sizes that were just stored one at a time.
template <std::integral I>
WEFT_INLINE constexpr void step_scalar(I& counter, I step = 1) {
#if defined(__OPTIMIZE__)
  counter = hidden(counter + step);
#else
  counter += step;
#endif
}

[[noreturn]] WEFT_UNTYPED_NOINLINE WEFT_HOST_DEVICE void reject_rank(std::size_t rank) {
  fail<ShapeError>("shape: rank {} is over the limit of {}", rank, max_rank);
}

[[noreturn]] WEFT_UNTYPED_NOINLINE WEFT_HOST_DEVICE void reject_axis(std::int64_t axis, int rank) {
  fail<IndexError>("shape: axis {} is out of range for rank {}", axis, rank);
}

}  // namespace detail

/// The coordinates of one element, written as a braced list of integers.
using Position = std::initializer_list<detail::Extent>;

namespace detail {

template <class A>
inline constexpr bool is_integer_vector = false;
template <IntegerElement I>
inline constexpr bool is_integer_vector<std::vector<I>> = true;

/// A `std::vector` of integers, or a braced list of them. Braces deduce no type, so a function that
/// is to accept them defaults its template parameter to `Position`.
template <class A>
concept IntegerList =
    std::is_same_v<std::remove_cvref_t<A>, Position> || is_integer_vector<std::remove_cvref_t<A>>;

}  // namespace detail

/// The size of each axis: a range of up to `max_rank` values of `int64_t`.
class Shape {
 public:
  using value_type = std::int64_t;

#if defined(__OPTIMIZE__)
  /// The shape of rank 0.
  constexpr Shape() : Shape(std::make_index_sequence<max_rank>{}) {}
#else
  /// The shape of rank 0.
  constexpr Shape() : values_{} {}
#endif
  /// The sizes in a braced list of any integers. More than `max_rank` throw `ShapeError`.
  constexpr Shape(std::initializer_list<detail::Extent> sizes) : Shape() {
    append(sizes);
  }
  /// The sizes in a vector. More than `max_rank` throw `ShapeError`.
  template <std::integral I>
  Shape(const std::vector<I>& sizes) : Shape() {
    append(sizes);
  }

  /// The number of axes.
  [[nodiscard]] constexpr int rank() const {
    return rank_;
  }
  /// The number of axes, as a range gives it. This is not the number of elements.
  [[nodiscard]] constexpr std::size_t size() const {
    return static_cast<std::size_t>(rank_);
  }
  /// Whether the rank is 0.
  [[nodiscard]] constexpr bool empty() const {
    return rank_ == 0;
  }

  /// The start of the values, outermost axis first.
  [[nodiscard]] constexpr const std::int64_t* begin() const {
    return values_;
  }
  /// The end of the values.
  [[nodiscard]] constexpr const std::int64_t* end() const {
    return values_ + rank_;
  }
  /// The start of the values, for writing.
  [[nodiscard]] constexpr std::int64_t* begin() {
    return values_;
  }
  /// The end of the values, for writing.
  [[nodiscard]] constexpr std::int64_t* end() {
    return values_ + rank_;
  }

  /// The value for an axis. A negative axis counts from the end, and one out of range throws
  /// `IndexError`.
  [[nodiscard]] constexpr std::int64_t operator[](detail::Extent axis) const {
    return values_[slot(axis)];
  }
  /// A reference to the value for an axis. A negative axis counts from the end, and one out of
  /// range throws `IndexError`.
  [[nodiscard]] constexpr std::int64_t& operator[](detail::Extent axis) {
    return values_[slot(axis)];
  }

  /// Adds an axis at the end. Going over `max_rank` throws `ShapeError`.
  constexpr void push_back(std::int64_t value) {
    if (rank_ == max_rank) detail::reject_rank(max_rank + 1);
    values_[rank_++] = value;
  }

  /// Whether two shapes have the same rank and the same values.
  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int i = 0; i < a.rank_; ++i) {
      if (a.values_[i] != b.values_[i]) return false;
    }
    return true;
  }

  /// The shape as text, such as `[2, 3]`.
  WEFT_COLD friend std::string to_string(const Shape& shape) {
    std::string text = "[";
    for (const std::int64_t value : shape) {
      if (text.size() > 1) text += ", ";
      text += std::to_string(value);
    }
    return text + "]";
  }

  /// Prints the shape, as in `[2, 3]`. Being a template, this needs no `<ostream>` until it is
  /// used.
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const Shape& shape) {
    return out << to_string(shape);
  }

 private:
  friend class Layout;
  friend struct detail::Placement;

  /// GCC would clear a block or a loop with a string instruction or a call, which outlasts a small
  /// op.
  template <std::size_t... Axes>
  WEFT_HOST_INLINE constexpr explicit Shape(std::index_sequence<Axes...> /*axes*/) {
    ((values_[Axes] = 0), ...);
  }

  template <class Range>
  constexpr void append(const Range& sizes) {
    if (sizes.size() > max_rank) detail::reject_rank(sizes.size());
    for (const detail::Extent size : sizes) push_back(size);
  }

  [[nodiscard]] constexpr std::size_t slot(std::int64_t axis) const {
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis);
    if (index >= static_cast<std::size_t>(rank_)) detail::reject_axis(axis, rank_);
    return index;
  }

  // A debug build would make two calls to index a `std::array`.
  std::int64_t values_[max_rank];  // NOLINT(modernize-avoid-c-arrays)
  int rank_ = 0;
};

/// The distance in elements between neighbours along each axis. A stride may be zero or negative.
using Strides = Shape;

namespace detail {

/// The number of elements of a valid shape.
WEFT_HOST_INLINE std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank(); step_scalar(axis)) count *= shape.begin()[axis];
  return count;
}

/// The number of elements of any shape, or a large number in place of an overflow.
WEFT_UNTYPED_NOINLINE std::int64_t saturated_count(const Shape& shape) {
  constexpr std::int64_t plenty = INT32_MAX;
  std::int64_t count = 1;
  for (int axis = 0; axis < shape.rank(); step_scalar(axis))
    count = std::min(count * std::clamp<std::int64_t>(shape.begin()[axis], 0, plenty), plenty);
  return count;
}

/// A copy of a shape that may just have been written, which copying it whole would stall on.
WEFT_HOST_INLINE Shape copy_of(const Shape& shape) {
  Shape copy;
  for (int axis = 0; axis < shape.rank(); step_scalar(axis)) copy.push_back(shape.begin()[axis]);
  return copy;
}

}  // namespace detail
}  // namespace weft
