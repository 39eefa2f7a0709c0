#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "weft/ops/index/index.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/order.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> repeat_evenly(const Tensor<T, D>& t, std::int64_t count, int axis) {
  return repeat_along("repeat", t, axis, count, Repeats::slices);
}

template <class D, class T>
Tensor<T, D> by_default(const primitive::Repeat& repeat, const D& device, const Tensor<T, D>& t,
                        const Tensor<std::int64_t, D>& ends) {
  const auto places = arange<std::int64_t>(repeat.shape[repeat.axis], device);
  return select(t, repeat.axis, searchsorted(ends, places, Side::right));
}

template <class T, class D, class I>
Tensor<T, D> repeat_by_counts(const Tensor<T, D>& t, const Tensor<I, D>& counts, int axis) {
  constexpr const char* op = "repeat";
  require_element<Takes::integers, I>();
  const D& device = common_device(op, t, counts);
  const OpScope<D> scope(op, BadIndex::ignored);
  if (counts.rank() > 1 || (counts.size() != 1 && counts.size() != t.size(axis))) {
    fail<ShapeError>("{}: the counts have shape {}, but axis {} of shape {} needs [{}] or [1]", op,
                     counts.shape(), axis, t.shape(), t.size(axis));
  }
  if (counts.size() <= 1) {
    return repeat_evenly(t, counts.size() == 0 ? 0 : std::int64_t{Extent(counts.item())}, axis);
  }
  if (const I least = (min)(counts).item(); std::cmp_less(least, 0))
    fail<ValueError>("{}: the count {} is negative", op, least);
  if (sum<double>(counts).item() >= byte_limit)
    fail<ShapeError>("{}: the sum of the counts overflows", op);
  const auto ends = Access::reinterpret<std::int64_t>(cumsum(counts));
  Shape shape = t.shape();
  shape[axis] = ends(-1);
  if (element_count(t.shape()) == 0 || shape[axis] == 0)
    return Access::allocate<T>(op, shape, device);
  return run_differentiably(op, primitive::Repeat{axis, shape}, device, t, ends);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each slice along `axis`, `count` times in a row (a a b b), in the type of `t`. Without an axis,
/// `t` is flattened first. Throws `IndexError` for a bad axis, and `ValueError` for a negative
/// count.
template <detail::Source A>
[[nodiscard]] detail::Like<A> repeat(A&& t, detail::Amount count, detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (!axis.given) return detail::repeat_evenly(tensor_of(t).flatten(), count, 0);
  return detail::repeat_evenly(tensor_of(t), count,
                               detail::normalize_axis("repeat", *axis.given, t.rank()));
}

/// Each slice along `axis` as many times in a row as a tensor of `counts` says, in the type of `t`.
/// Without an axis, `t` is flattened first. Throws `ShapeError` unless there is one count for each
/// slice or one for all, `IndexError` for a bad axis, and `ValueError` for a negative count.
template <detail::Source A, detail::Source Counts>
[[nodiscard]] detail::Like<A> repeat(A&& t, Counts&& counts, detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A, Counts> operands(__func__, t, counts);
  if (!axis.given) return detail::repeat_by_counts(tensor_of(t).flatten(), tensor_of(counts), 0);
  return detail::repeat_by_counts(tensor_of(t), tensor_of(counts),
                                  detail::normalize_axis("repeat", *axis.given, t.rank()));
}

/// Each slice along `axis` as many times in a row as a vector of `counts` says, in the type of `t`.
/// Throws as `repeat` with a tensor of counts does.
template <detail::Source A, IntegerElement I>
[[nodiscard]] detail::Like<A> repeat(A&& t, const std::vector<I>& counts,
                                     detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return repeat(t, detail::line_of(counts, t.device()), axis);
}

/// Each slice along `axis` as many times in a row as a braced list of `counts` says, in the type of
/// `t`. Throws as `repeat` with a tensor of counts does.
template <detail::Source A>
[[nodiscard]] detail::Like<A> repeat(A&& t, std::initializer_list<detail::Extent> counts,
                                     detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return repeat(t, detail::integers_on("repeat", counts, t.device()), axis);
}

}  // namespace weft::inline WEFT_ISA
