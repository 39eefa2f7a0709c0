#pragma once

// A histogram is of all the elements. Each bin holds its left edge, and the last one its right edge
// too. An element that lies in no bin, as NaN does, is left out.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/ops/index/search.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/shape/lines.hpp"

namespace weft {

/// The result of `histogram`. There is one more edge than there are counts.
template <Element T, Device D = Cpu>
struct CountsAndEdges {
  /// The number of elements in each bin.
  Tensor<std::int64_t, D> counts;
  /// The bounds of the bins, in ascending order.
  Tensor<T, D> edges;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

template <class D, class T, class E>
Tensor<std::int64_t, D> by_default(primitive::Histogram /*histogram*/, const D& /*device*/,
                                   const Tensor<T, D>& t, const Tensor<E, D>& edges) {
  using Knot = Computed<std::conditional_t<
      holds_all<E, T>, T, std::conditional_t<holds_all<T, E> || WideInteger<E>, E, double>>>;
  const std::int64_t bins = edges.size() - 1;
  const auto knots = converted<Knot>(edges);
  const auto values = t.flatten();
  const auto slot = [](auto passed, auto x, auto first, auto last) {
    return where(x == last, passed - 1, where(x >= first, passed, 0));
  };
  const auto slots = fuse(slot, searchsorted(knots, search_keys<Knot>(values), Side::right), values,
                          knots.narrow(0, 0, 1), knots.narrow(0, bins, 1));
  return bincount(slots, bins + 2).narrow(0, 1, bins);
}

/// The counts between some edges, which are in order. Elements and edges are compared by true
/// value, whatever their types.
template <class T, class E, class D>
Tensor<std::int64_t, D> counts_between(const Tensor<T, D>& t, const Tensor<E, D>& edges) {
  require_order<T, E>();
  if (t.size() == 0) return zeros<std::int64_t>({edges.size() - 1}, t.device());
  return run_primitive(primitive::Histogram{}, t.device(), t, edges);
}

/// The edges of equal bins as `R`, worked out as NumPy does, in the type `P` of the ends.
template <class R, class P, class D>
Tensor<R, D> even_edges(std::int64_t bins, P low, P high, const D& device) {
  const P margin = low == high ? P{0.5} : P{0};
  const Lane first = Lane(low) - margin;
  const Lane last = Lane(high) + margin;
  // The width of a range may overflow, but not that of its half.
  const P share = is_finite((last - first).value) ? P{1} : P{0.5};
  const auto count = static_cast<P>(bins);
  const P step = ((last * share - first * share) / count).value;
  const auto edge = [&](auto i) {
    return where(i == count, last.value,
                 minimum((i * step + (first * share).value) / share, last.value));
  };
  return from_positions<R, P>("histogram", {bins + 1}, edge, device);
}

/// The histogram with equal bins from `low` to `high`. These have type `P`: that of the elements,
/// as it is computed, or double.
template <class T, class D, class P>
CountsAndEdges<Fractional<T>, D> even_histogram(const Tensor<T, D>& t, std::int64_t bins, P low,
                                                P high) {
  using R = Fractional<T>;
  constexpr const char* op = "histogram";
  const OpScope<D> scope(op);
  if (bins < 1) fail<ValueError>("{}: the count of bins {} is not positive", op, bins);
  require_valid_shape(op, {bins}, sizeof(double));
  const auto from = static_cast<double>(low);
  const auto to = static_cast<double>(high);
  if (!is_finite(from) || !is_finite(to) || low > high) {
    fail<ValueError>("{}: there is no finite range from {} to {}", op, low, high);
  }
  const double size = std::max(std::abs(from), std::abs(to));
  if constexpr (WideInteger<T>) {
    if (size >= exact_doubles) {
      // What the elements have in common cancels before they are rounded.
      const P origin = from > 0 || to < 0 ? low : P{0};
      const auto offsets = fuse([origin](auto x) { return difference(x, constant(origin)); }, t);
      const auto [counts, edges] = even_histogram(offsets, bins, static_cast<double>(low - origin),
                                                  static_cast<double>(high - origin));
      return {counts, edges + static_cast<double>(origin)};
    }
  }
  if constexpr (!std::is_same_v<R, double>) {
    const double step = (from == to ? 1 : to - from) / static_cast<double>(bins);
    const double spacing =
        std::max<double>(size, Limits<R>::min()) * static_cast<double>(Limits<R>::epsilon());
    if (step <= spacing || size > static_cast<double>(Limits<R>::max())) {
      // `R` cannot tell these edges apart. Rounded up, they still have the same elements between
      // them.
      const auto edges = even_edges<double>(bins, from, to, t.device());
      return {counts_between(t, edges),
              fuse([](auto edge) { return -rounded_down<R>(-edge); }, edges)};
    }
  }
  using Place = std::conditional_t<FloatElement<P>, P, double>;
  const auto edges =
      even_edges<R>(bins, static_cast<Place>(low), static_cast<Place>(high), t.device());
  return {counts_between(t, edges), edges};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The `int64_t` counts of the elements in `bins` equal bins over a `range` of `{low, high}`, and
/// the `bins + 1` edges in the type of `mean`. Throws `ValueError` if `bins` is not positive, or
/// the range is reversed or not finite.
template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, detail::Amount bins, std::pair<double, double> range) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  detail::require_order<detail::ElementOf<A>>();
  return detail::even_histogram(tensor_of(t), bins, range.first, range.second);
}

/// The `int64_t` counts in `bins` equal bins from the least element to the largest, and the
/// `bins + 1` edges in the type of `mean`. Throws `ValueError` if `bins` is not positive, or an
/// element is not finite.
template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, detail::Amount bins = 10) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  detail::require_order<detail::ElementOf<A>>();
  using T = detail::ElementOf<A>;
  using P = std::conditional_t<detail::WideInteger<T>, T, detail::Computed<detail::Fractional<T>>>;
  if (t.size() == 0) return detail::even_histogram(tensor_of(t), bins, 0.0, 1.0);
  const detail::OpScope<detail::DeviceOf<A>> scope("histogram");
  return detail::even_histogram(tensor_of(t), bins, static_cast<P>((min)(tensor_of(t)).item()),
                                static_cast<P>((max)(tensor_of(t)).item()));
}

/// The `int64_t` counts of the elements between a tensor of `edges`, and a copy of those. Throws
/// `ShapeError` unless the edges are 1-D and not empty, and `ValueError` if they decrease or have a
/// NaN.
template <detail::Source A, detail::Source Edges>
[[nodiscard]] auto histogram(A&& t, Edges&& edges) {
  const detail::LetGoOnReturn<A, Edges> operands(__func__, t, edges);
  detail::require_constant(__func__, t, edges);
  const detail::OpScope<detail::DeviceOf<A>> scope("histogram");
  detail::common_device("histogram", tensor_of(t), edges);
  detail::require_ascending("histogram", "the edges must ascend, and not be NaN", tensor_of(edges));
  if (edges.rank() != 1) {
    detail::fail<ShapeError>("histogram: the edges have shape {}, not one axis", edges.shape());
  }
  const auto own = tensor_of(edges).clone();
  return CountsAndEdges<detail::ElementOf<Edges>, detail::DeviceOf<Edges>>{
      detail::counts_between(tensor_of(t), own), own};
}

/// The `int64_t` counts of the elements between a vector of `edges`, and those as a tensor. Throws
/// `ShapeError` if there are no edges, and `ValueError` if they decrease or have a NaN.
template <detail::Source A, Element E>
[[nodiscard]] auto histogram(A&& t, const std::vector<E>& edges) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  return histogram(t, detail::line_of(edges, t.device()));
}

/// The `int64_t` counts of the elements between a braced list of `edges`, and those as doubles.
/// Throws `ShapeError` if there are no edges, and `ValueError` if they decrease or have a NaN.
template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, std::initializer_list<double> edges) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_constant(__func__, t);
  return histogram(t, detail::line_of(edges, t.device()));
}

}  // namespace weft::inline WEFT_ISA
