#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/ops/shape/join.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// Where `pad` takes its values from, if not from a constant.
enum class Pad {
  /// The nearest element: a a | a b c | c c.
  edge,
  /// The mirror image about the end element: c b | a b c | b a.
  reflect,
  /// The mirror image with the end element: b a | a b c | c b.
  symmetric,
  /// The other end: b c | a b c | a b.
  wrap
};

/// The elements to add at the two ends of one axis.
struct PadWidth {
  detail::Extent before;
  detail::Extent after;
};

/// The parameter type of `pad`: a braced list or a `std::vector` of widths, which it refers to.
struct PadWidths : std::span<const PadWidth> {
  /// Refers to a braced list of `{before, after}` pairs.
  PadWidths(std::initializer_list<PadWidth> widths) : span(widths) {}
  /// Refers to a vector of widths.
  PadWidths(const std::vector<PadWidth>& widths) : span(widths) {}

#define WEFT_NEEDS_PAIRS \
  WEFT_UNAVAILABLE("weft: pad takes a list of pairs; write pad(t, {{before, after}, ...})")
  /// A flat list of numbers is a compile error, which says to write pairs.
  template <std::integral I>
  WEFT_NEEDS_PAIRS PadWidths(std::initializer_list<I>) WEFT_OR_DELETED;
  /// A bare number is a compile error, which says to write pairs.
  WEFT_NEEDS_PAIRS PadWidths(std::integral auto) WEFT_OR_DELETED;
#undef WEFT_NEEDS_PAIRS
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// Fills the `gap` at the start of an axis, which is followed by `filled` original elements.
template <class T, class D, Scalar S>
void extend_to_start(const View<T, D>& line, int axis, std::int64_t gap, std::int64_t /*filled*/,
                     S value) {
  write_view("pad", line.narrow(axis, 0, gap), value);
}

template <class T, class D>
void extend_to_start(const View<T, D>& line, int axis, std::int64_t gap, std::int64_t filled,
                     Pad mode) {
  if (gap == 0) return;
  if (mode == Pad::edge || filled == 1) {
    return write_view("pad", line.narrow(axis, 0, gap), line.narrow(axis, gap, 1));
  }
  // Each copy begins at an image of one of the original ends, and doubles what there is to copy.
  const std::int64_t skipped = mode == Pad::reflect ? 1 : 0;
  for (std::int64_t reach = filled - skipped; gap > 0; reach *= 2) {
    const std::int64_t count = std::min(gap, reach);
    write_view("pad", line.narrow(axis, gap - count, count),
               mode == Pad::wrap ? line.narrow(axis, gap + reach - count, count)
                                 : line.narrow(axis, gap + skipped, count).flip(axis));
    gap -= count;
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A tensor with elements added at the ends of its axes, in its own type: a constant, or those that
/// a `Pad` says. Throws `ShapeError` unless there is one width for each axis or one for all, and
/// `ValueError` for a negative width or for a `Pad` that extends an empty axis.
template <detail::Source A, class Fill = detail::ElementOf<A>>
  requires(detail::Scalar<Fill> || std::is_same_v<Fill, Pad>)
[[nodiscard]] detail::Like<A> pad(A&& given, const PadWidths& widths, Fill fill = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, given);
  const detail::Like<A>& t = tensor_of(given);
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("pad", detail::rule::Pad{}, t, widths, fill);
  if (widths.size() != 1 && widths.size() != t.shape().size()) {
    detail::fail<ShapeError>("pad: {} widths are given for shape {}", widths.size(), t.shape());
  }
  const auto width_of = [&](int axis) {
    const PadWidth& width = widths[widths.size() == 1 ? 0 : static_cast<std::size_t>(axis)];
    return std::pair<std::int64_t, std::int64_t>(width.before, width.after);
  };
  Shape shape = t.shape();
  for (int axis = 0; axis < t.rank(); ++axis) {
    const auto [before, after] = width_of(axis);
    if (before < 0 || after < 0) {
      detail::fail<ValueError>("pad: the widths {} and {} of axis {} must not be negative", before,
                               after, axis);
    }
    shape[axis] = detail::add_sizes(detail::add_sizes(shape[axis], before), after);
  }
  auto result = detail::Access::allocate<detail::ElementOf<A>>("pad", shape, t.device());
  std::int64_t offset = 0;
  for (int axis = 0; axis < t.rank(); ++axis) {
    if (std::is_same_v<Fill, Pad> && t.size(axis) == 0 && shape[axis] > 0)
      detail::fail<ValueError>("pad: axis {} is empty, so only a constant can extend it", axis);
    offset += width_of(axis).first * result.strides()[axis];
  }
  // The part that is written so far. It grows along the innermost axis first, so that the later,
  // larger copies have long runs.
  Shape written = t.shape();
  const auto part = [&] {
    return detail::make_view(detail::Access::output(result).data + (t.empty() ? 0 : offset),
                             Layout(written, result.strides()), t.device());
  };
  if constexpr (detail::Scalar<Fill>) {
    // A constant is quicker to write everywhere than in many short runs.
    if (result.size() <= detail::tuning::short_path_elements || result.size() / 2 >= t.size()) {
      detail::write_view("pad", detail::Access::output_view(result), fill);
      detail::write_view("pad", part(), t);
      return result;
    }
  }
  if (t.empty()) return result;
  detail::write_view("pad", part(), t);
  for (int axis = t.rank() - 1; axis >= 0; --axis) {
    const auto [before, after] = width_of(axis);
    offset -= before * result.strides()[axis];
    written[axis] = shape[axis];
    const auto line = part();
    detail::extend_to_start(line, axis, before, t.size(axis), fill);
    detail::extend_to_start(line.flip(axis), axis, after, t.size(axis), fill);
  }
  return result;
}

}  // namespace weft::inline WEFT_ISA
