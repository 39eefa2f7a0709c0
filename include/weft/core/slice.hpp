#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/core/placed.hpp"
#include "weft/core/rearrange.hpp"

namespace weft {

/// NumPy's `start:stop:step`. A bound of `{}` is an open end, and `Slice()` is the whole axis.
struct Slice {
  /// The whole axis.
  Slice() = default;
  /// Every `by`-th element from `from` up to, but not including, `to`. A negative bound counts from
  /// the end, and bounds are clamped to the axis. Slicing with a step of 0 throws `ValueError`.
  Slice(detail::OptionalWhole<std::int64_t> from, detail::OptionalWhole<std::int64_t> to,
        detail::Amount by = 1)
      : start(0), stop(0), step(by) {
    // An open end has had a value, or GCC 12 would warn that it may be used uninitialised.
    from.given ? void(start = *from.given) : start.reset();
    to.given ? void(stop = *to.given) : stop.reset();
  }

  /// The first index, or nothing for an open end.
  std::optional<std::int64_t> start;
  /// The index to stop before, or nothing for an open end.
  std::optional<std::int64_t> stop;
  /// The distance between the indices taken. A negative step runs backward.
  std::int64_t step = 1;
};

namespace detail {

enum class SliceKind { range, index, ellipsis, new_axis };

/// A mask or a list of indices, which NumPy takes between brackets but `slice` does not.
template <class A>
concept Selector = Source<A> || is_integer_vector<A>;

}  // namespace detail

/// One entry of a slice list: a `Slice`, an integer that drops its axis, `ellipsis` or `new_axis`.
class SliceItem {
 public:
  /// Keeps a range of an axis.
  SliceItem(const Slice& slice)
      : start_(slice.start.value_or(slice.step < 0 ? highest : 0)),
        stop_(slice.stop.value_or(slice.step < 0 ? -highest : highest)),
        step_(slice.step) {}
  /// Keeps one index and drops the axis. A negative index counts from the end.
  template <std::integral I>
  SliceItem(I index) : kind_(detail::SliceKind::index), start_(detail::Extent(index)) {}
  /// Makes the constants `ellipsis` and `new_axis`.
  constexpr explicit SliceItem(detail::SliceKind kind) : kind_(kind) {}

  template <detail::Fraction S>
  WEFT_NOT_A_COUNT SliceItem(S) WEFT_OR_DELETED;
  template <detail::Selector A>
  WEFT_NOT_A_SLICE SliceItem(const A&) WEFT_OR_DELETED;

 private:
  friend class SliceList;

  /// An open end is a bound that lies past that end of any axis.
  static constexpr std::int64_t highest = detail::Limits<std::int64_t>::max();

  WEFT_TAGGED WEFT_HOST_INLINE void add_range_to(detail::Placement& result, std::int64_t size,
                                                 std::int64_t stride) const {
    // A backward slice ends just before the first element, so its bounds sit one lower.
    const auto clamped = [size](std::int64_t bound, std::int64_t lowest) {
      return bound < 0 ? std::max(bound + size, lowest) : std::min(bound, size + lowest);
    };
    // The usual step is spared a division, which takes as long as all the rest.
    if (step_ == 1) {
      const std::int64_t first = clamped(start_, 0);
      result.offset += first * stride;
      return result.add_axis(std::max<std::int64_t>(clamped(stop_, 0) - first, 0), stride);
    }
    if (step_ == 0) detail::fail<ValueError>("slice: the step is 0");
    const bool is_backward = step_ < 0;
    const std::int64_t first = clamped(start_, is_backward ? -1 : 0);
    const std::int64_t span = clamped(stop_, is_backward ? -1 : 0) - first;
    const bool is_empty = is_backward ? span >= 0 : span <= 0;
    const std::int64_t count = is_empty ? 0 : (span + (is_backward ? 1 : -1)) / step_ + 1;
    result.offset += first * stride;
    result.add_axis(count, count > 1 ? stride * step_ : stride);
  }

  detail::SliceKind kind_ = detail::SliceKind::range;
  std::int64_t start_ = 0;
  std::int64_t stop_ = 0;
  std::int64_t step_ = 1;
};

/// Stands for all the axes that the other items of a slice list leave out.
inline constexpr SliceItem ellipsis{detail::SliceKind::ellipsis};

/// Inserts an axis of size 1 at its place in a slice list.
inline constexpr SliceItem new_axis{detail::SliceKind::new_axis};

namespace detail {

template <class Item>
concept LoneSliceItem = OneOf<Item, Slice, SliceItem> || IntegerElement<Item>;

}  // namespace detail

/// The parameter type of `slice`: one item, or a braced list or a `std::vector` of them. The list
/// only refers to its items, so it must not outlive the expression that it is written in.
class SliceList {
 public:
  /// The items in a braced list.
  SliceList(std::initializer_list<SliceItem> items) : items_(items) {}
  /// The items in a vector, for a list that is built at run time.
  SliceList(const std::vector<SliceItem>& items) : items_(items) {}
  /// One item, with no braces. Never pass `held`: it is storage for the item, and as a default
  /// argument lasts until the end of the caller's expression, as the array behind a braced list
  /// does.
  template <detail::LoneSliceItem Item>
  SliceList(const Item& item, SliceItem&& held = Slice()) : items_(&(held = item), 1) {}

  template <detail::Fraction S>
  WEFT_NOT_A_COUNT SliceList(S) WEFT_OR_DELETED;
  template <detail::Boolean S>
  WEFT_NOT_A_SLICE SliceList(S) WEFT_OR_DELETED;
  template <detail::Selector A>
  WEFT_NOT_A_SLICE SliceList(const A&) WEFT_OR_DELETED;

 private:
  using Kind = detail::SliceKind;

  friend detail::Placement placement_of(const SliceList& list, const Layout& layout) {
    return list.apply(layout);
  }

  /// The number of axes that an ellipsis stands for. Throws if the items do not fit `layout`.
  [[nodiscard]] WEFT_NOINLINE int axes_left_over(const Layout& layout) const {
    int used = 0;
    int ellipses = 0;
    for (const SliceItem& item : items_) {
      used += item.kind_ == Kind::range || item.kind_ == Kind::index ? 1 : 0;
      ellipses += item.kind_ == Kind::ellipsis ? 1 : 0;
    }
    if (ellipses > 1) detail::fail<IndexError>("slice: there is more than one ellipsis");
    if (used > layout.rank()) {
      detail::fail<IndexError>("slice: {} indices are too many for shape {}", used, layout.shape());
    }
    return layout.rank() - used;
  }

  [[nodiscard]] WEFT_TAGGED detail::Placement apply(const Layout& layout) const {
    detail::Placement result;
    int axis = 0;
    for (const SliceItem& item : items_) {
      if (item.kind_ == Kind::new_axis) {
        result.add_axis(1, 0);
      } else if (item.kind_ == Kind::ellipsis || axis == layout.rank()) {
        const int end = axis + axes_left_over(layout);
        result.copy_axes(layout, std::exchange(axis, end), end);
      } else {
        const std::int64_t size = layout.shape().begin()[axis];
        const std::int64_t stride = layout.strides().begin()[axis];
        if (item.kind_ == Kind::range) {
          item.add_range_to(result, size, stride);
        } else {
          result.offset += detail::normalize_index("slice", item.start_, axis, size) * stride;
        }
        ++axis;
      }
    }
    result.copy_axes(layout, axis, layout.rank());
    return result;
  }

  std::span<const SliceItem> items_;
};

namespace detail {

WEFT_UNTYPED_NOINLINE Placement sliced(const Layout& layout, const SliceList& list) {
  return placement_of(list, layout);
}

}  // namespace detail
}  // namespace weft
