#pragma once

// A histogram is of all the elements. Each bin holds its left edge, and the last one its right edge
// too. What lies in none, as NaN does, is left out.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/ops/detail/lines.hpp"
#include "weft/ops/detail/locator.hpp"
#include "weft/ops/fused/fuse_reduce.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/order/search.hpp"

namespace weft {

/// The result of `histogram`. There is one more edge than there are counts.
template <Element T, Device D = Cpu>
struct CountsAndEdges {
  Tensor<std::int64_t, D> counts;
  Tensor<T, D> edges;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// The counts of the bins, between those of what lies below and above them. Each thread keeps
/// counts of its own.
template <class T, class C>
auto counted_on_host(const Tensor<T>& t, const Tensor<C>& edges) {
  const Locator<C> count_up_to(edges.data(), edges.size(), t.size());
  const std::int64_t slots = edges.size() + 1;
  const std::int64_t work = work_of(t.size(), tuning::indexed_element_cost);
  const auto pieces = std::clamp<std::int64_t>(t.size() / slots, 1, threads_for(work));
  // The gap keeps two threads off one cache line.
  const auto totals = zeros<std::int64_t>({pieces, slots + most_lanes}, t.device());
  const C last_edge = edges(-1);
  Slab::for_each(t.shape(), pieces * slab_elements<Cpu>, [&](const Slab& slab) {
    const auto part = slab.of(t).contiguous();
    const auto start_of = [&](std::int64_t piece) {
      return part.data() + part.size() * piece / pieces;
    };
    parallel_for(pieces, work, [&](std::int64_t first, std::int64_t last) {
      std::int64_t* const counts = Access::output(totals).data + first * totals.size(1);
      std::for_each(start_of(first), start_of(last), [&, last_edge](T element) {
        const auto x = static_cast<C>(element);
        ++counts[count_up_to(x) - std::int64_t{Equal::scalar(x, last_edge)}];
      });
    });
  });
  return sum(totals, 0);
}

/// The edges are in order.
template <class T, class E, class D>
CountsAndEdges<E, D> histogram_by(const Tensor<T, D>& t, const Tensor<E, D>& edges) {
  require_order<T, E>();
  using C = Computed<
      std::conditional_t<holds_all<E, T>, T, std::conditional_t<holds_all<T, E>, E, double>>>;
  const std::int64_t bins = edges.size() - 1;
  if (t.size() == 0) return {zeros<std::int64_t>({bins}, t.device()), edges};
  const auto bounds = converted<C>(edges);
  if constexpr (std::is_same_v<D, Cpu>) {
    return {counted_on_host(t, bounds).narrow(0, 1, bins), edges};
  } else {
    const auto values = converted<C>(t).flatten();
    const auto slots =
        fuse([](auto passed, auto x, auto last) { return where(x == last, passed - 1, passed); },
             searchsorted(bounds, values, Side::right), values, bounds.narrow(0, bins, 1));
    return {bincount(slots, bins + 2).narrow(0, 1, bins), edges};
  }
}

/// The edges are worked out as NumPy does, in the type `P` of the ends.
template <class T, class D, class P>
CountsAndEdges<Fractional<T>, D> even_histogram(const Tensor<T, D>& t, std::int64_t bins, P low,
                                                P high) {
  constexpr const char* op = "histogram";
  const OpScope<D> scope(op);
  if (bins < 1) fail<ValueError>("{}: the count of bins {} is not positive", op, bins);
  require_valid_shape(op, {bins}, sizeof(double));
  if (!is_finite(low) || !is_finite(high) || low > high) {
    fail<ValueError>("{}: there is no finite range from {} to {}", op, low, high);
  }
  const P margin = low == high ? P{0.5} : P{0};
  const Lane first = Lane(low) - margin;
  const Lane last = Lane(high) + margin;
  const auto count = static_cast<P>(bins);
  const auto edge = [&](auto i) {
    return where(i == count, last.value, i * ((last - first) / count).value + first.value);
  };
  const auto edges = enumerated<Fractional<T>, P>(op, {bins + 1}, edge, t.device());
  require_unbroken(op, "the edges of so many bins in this range cannot be told apart",
                   fuse_any([](auto a, auto b) { return !(a < b); }, edges.narrow(0, 0, bins),
                            edges.narrow(0, 1, bins)));
  return histogram_by(t, edges);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The counts of the elements in `bins` equal bins over a `range` of `{low, high}`, and their
/// edges, which have the result type of `mean`.
template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, detail::Amount bins, std::pair<double, double> range) {
  const detail::LetGoOnReturn<A> operands(t);
  detail::require_order<detail::ElementOf<A>>();
  return detail::even_histogram(tensor_of(t), bins, range.first, range.second);
}

/// Likewise from the least element to the largest, which must be finite.
template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, detail::Amount bins = 10) {
  const detail::LetGoOnReturn<A> operands(t);
  detail::require_order<detail::ElementOf<A>>();
  using P = detail::Computed<detail::Fractional<detail::ElementOf<A>>>;
  if (t.size() == 0) return detail::even_histogram(tensor_of(t), bins, 0.0, 1.0);
  const detail::OpScope<detail::DeviceOf<A>> scope("histogram");
  return detail::even_histogram(tensor_of(t), bins, static_cast<P>((min)(tensor_of(t)).item()),
                                static_cast<P>((max)(tensor_of(t)).item()));
}

/// The counts of the elements between some 1-D `edges` in ascending order, and those edges.
template <detail::Source A, detail::Source Edges>
[[nodiscard]] auto histogram(A&& t, Edges&& edges) {
  const detail::LetGoOnReturn<A, Edges> operands(t, edges);
  const detail::OpScope<detail::DeviceOf<A>> scope("histogram");
  detail::common_device("histogram", tensor_of(t), edges);
  detail::require_ascending("histogram", "the edges must ascend, and not be NaN", tensor_of(edges));
  if (edges.rank() != 1) {
    detail::fail<ShapeError>("histogram: the edges have shape {}, not one axis", edges.shape());
  }
  return detail::histogram_by(tensor_of(t), tensor_of(edges).clone());
}

template <detail::Source A, Element E>
[[nodiscard]] auto histogram(A&& t, const std::vector<E>& edges) {
  const detail::LetGoOnReturn<A> operands(t);
  return histogram(t, detail::line_of(edges, t.device()));
}

template <detail::Source A>
[[nodiscard]] auto histogram(A&& t, std::initializer_list<double> edges) {
  const detail::LetGoOnReturn<A> operands(t);
  return histogram(t, detail::line_of(edges, t.device()));
}

}  // namespace weft::inline WEFT_ISA
