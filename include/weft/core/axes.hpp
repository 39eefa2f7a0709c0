#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "weft/core/arguments.hpp"
#include "weft/core/shape.hpp"

namespace weft {

namespace detail {
class AxisSet;
}

/// A list of axes, each of which may be negative: an int, a braced list or a `std::vector<int>`.
/// The op that takes the list checks it against the tensor's rank.
class Axes {
 public:
  /// An empty list.
  Axes() = default;
  /// One axis.
  Axes(int axis) { axes_.push_back(axis); }
  /// One axis, passed on from another function's axis parameter.
  template <std::same_as<detail::Axis> A>
  Axes(A axis) : Axes(int{axis}) {}
  template <std::floating_point S>
  WEFT_NOT_AN_AXIS Axes(S) WEFT_OR_DELETED;
  template <detail::Boolean S>
  WEFT_NOT_A_FLAG Axes(S) WEFT_OR_DELETED;
  /// The axes in a braced list. More than `max_rank` throw `IndexError`.
  Axes(std::initializer_list<int> axes) { append(axes); }
  /// The axes in a vector. More than `max_rank` throw `IndexError`.
  Axes(const std::vector<int>& axes) { append(axes); }

  /// Every axis of whatever tensor this is used with.
  [[nodiscard]] static Axes all() {
    Axes axes;
    axes.is_all_ = true;
    return axes;
  }

  /// Whether this list is `Axes::all()`, which as a range is empty.
  [[nodiscard]] bool is_all() const { return is_all_; }
  /// The start of the axes as they were given, negative ones included.
  [[nodiscard]] const std::int64_t* begin() const { return axes_.begin(); }
  /// The end of the axes.
  [[nodiscard]] const std::int64_t* end() const { return axes_.end(); }
  /// The number of axes listed, which is 0 for `Axes::all()`.
  [[nodiscard]] std::size_t size() const { return axes_.size(); }

 private:
  friend class detail::AxisSet;

  template <class Range>
  void append(const Range& axes) {
    if (axes.size() > max_rank) {
      detail::fail<IndexError>("axes: {} axes are more than any tensor has", axes.size());
    }
    for (const int axis : axes) axes_.push_back(axis);
  }

  Shape axes_;
  bool is_all_ = false;
};

/// The type of `keepdims`.
struct KeepDims {
  explicit KeepDims() = default;

  /// Exists only to give `sum(t, 0, true)` a compile error that says what to write.
  template <detail::Boolean Flag>
  constexpr KeepDims(Flag /*flag*/) {
    WEFT_REQUIRE(detail::never<Flag>,
                 "weft: in place of true, write weft::keepdims; in place of false, nothing");
  }
};

/// Asks a reduction to keep the reduced axes, with size 1.
inline constexpr KeepDims keepdims{};

namespace detail {

inline WEFT_HOST_DEVICE int normalize_axis(const char* op, std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail<IndexError>("{}: axis {} is out of range for rank {}", op, axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline std::int64_t normalize_index(const char* op, std::int64_t index, int axis,
                                    std::int64_t size) {
  if (index < -size || index >= size) {
    fail<IndexError>("{}: index {} is out of range for axis {} of size {}", op, index, axis, size);
  }
  return index < 0 ? index + size : index;
}

/// A set of axes of one tensor, checked to be in range and distinct.
class AxisSet {
 public:
  AxisSet(const char* op, const Axes& axes, int rank) : bits_(axes.is_all() ? ~0U : 0U) {
    for (const std::int64_t given : axes) {
      const int axis = normalize_axis(op, given, rank);
      if (contains(axis)) fail<IndexError>("{}: axis {} is listed twice", op, axis);
      bits_ |= 1U << axis;
    }
  }

  static AxisSet all() { return AxisSet(~0U); }
  static AxisSet none() { return AxisSet(0U); }
  static AxisSet before(int axis) { return AxisSet((1U << axis) - 1); }

  /// The axes of `shape` that have size 1.
  static AxisSet collapsed_in(const Shape& shape) {
    unsigned bits = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) bits |= (shape[axis] == 1 ? 1U : 0U) << axis;
    return AxisSet(bits);
  }

  [[nodiscard]] bool contains(int axis) const { return (bits_ >> axis & 1U) != 0; }
  [[nodiscard]] AxisSet others() const { return AxisSet(~bits_); }

  /// These axes of a tensor of `rank`, in rising order.
  [[nodiscard]] Axes listed(int rank) const {
    Axes axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (contains(axis)) axes.axes_.push_back(axis);
    }
    return axes;
  }

  /// The entries of `values` that belong to these axes.
  [[nodiscard]] Shape pick(const Shape& values) const {
    Shape picked;
    for (int axis = 0; axis < values.rank(); step_scalar(axis)) {
      if (contains(axis)) picked.push_back(values.begin()[axis]);
    }
    return picked;
  }

  /// `shape` with these axes shrunk to size 1.
  [[nodiscard]] Shape collapse(const Shape& shape) const {
    Shape collapsed;
    for (int axis = 0; axis < shape.rank(); step_scalar(axis))
      collapsed.push_back(contains(axis) ? 1 : shape.begin()[axis]);
    return collapsed;
  }

  /// The number of elements that these axes of `shape` span.
  [[nodiscard]] std::int64_t count(const Shape& shape) const {
    std::int64_t product = 1;
    for (int axis = 0; axis < shape.rank(); step_scalar(axis)) {
      if (contains(axis)) product *= shape.begin()[axis];
    }
    return product;
  }

 private:
  explicit AxisSet(unsigned bits) : bits_(bits) {}

  unsigned bits_;
};

}  // namespace detail
}  // namespace weft
