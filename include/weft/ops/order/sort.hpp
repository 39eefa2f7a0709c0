#pragma once

// Order along an axis. NaN counts as the largest value.

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/formula/functors/order.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// The direction of a sort.
enum class Order { ascending, descending };

/// Asks `sort`, `argsort` or `topk` for the least elements first.
inline constexpr Order ascending = Order::ascending;
/// Asks `sort`, `argsort` or `topk` for the largest elements first.
inline constexpr Order descending = Order::descending;

/// Some elements of a tensor, and where along the axis each was found.
template <Element T, Device D = Cpu>
struct ValuesAndIndices {
  /// The chosen elements.
  Tensor<T, D> values;
  /// The index of each along the axis, in the shape of `values`.
  Tensor<std::int64_t, D> indices;
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// The sort keys of `t`, which are integers in the order of its elements, row-major and with `axis`
/// moved to the end. Nothing else owns them, so they can be sorted in place.
template <Ties Policy, class T, class D>
Tensor<SortKey<T>, D> keys_of(const char* op, const Tensor<T, D>& t, int axis, Order order) {
  return evaluate<SortKey<T>>(op, formula_of<T>(ToKey<Policy>{order == descending}),
                              t.movedim(axis, -1));
}

/// The element that a traced key stands for.
template <class T, Traced E>
auto from_key(const E& key, Order order = ascending) {
  return expression<T>(call(FromKey<Canonical<Computed<T>>>{order == descending}, key.node));
}

/// Where along `axis` the first `count` elements in the given order are.
template <class T, class D>
Tensor<std::int64_t, D> leading_positions(const char* op, const Tensor<T, D>& t, std::int64_t count,
                                          int axis, Order order) {
  // Positions travel in lanes as wide as the keys.
  constexpr auto longest = Limits<Unsigned<sizeof(SortKey<T>)>>::max();
  if (std::cmp_greater(t.size(axis), longest)) {
    fail<ShapeError>("{}: axis {} of shape {} is longer than {}; cast to 64 bits", op, axis,
                     t.shape(), longest);
  }
  // Of a broadcast, each line is ranked once. Along a broadcast axis all elements tie, so the first
  // ones lead.
  const auto lines = distinct(t, AxisSet(op, axis, t.rank()).others());
  const auto keys = keys_of<Ties::merged>(
      op, t.strides()[axis] == 0 ? lines.narrow(axis, 0, count) : lines, axis, order);
  Shape shape = keys.shape();
  shape[-1] = count;
  auto positions = Access::allocate<std::int64_t>(op, shape, t.device());
  if (positions.size() > 0 && count == 1) {
    run_primitive(primitive::ArgReduce<Minimum>{}, t.device(), Access::output(positions),
                  Access::input(keys));
  } else if (positions.size() > 0) {
    run_primitive(primitive::Argsort{}, t.device(), Access::output(positions),
                  Access::output(keys));
  }
  if (axis == t.rank() - 1 && keys.shape() == t.shape()) return positions;
  shape = t.shape();
  shape[axis] = count;
  return positions.movedim(-1, axis).expand(shape).contiguous();
}

template <class Combine, class T, class D>
ValuesAndIndices<T, D> extreme_with_indices(const char* op, const Tensor<T, D>& t, int axis,
                                            std::optional<KeepDims> keep) {
  auto indices = position_of<Combine>(op, t, axis, keepdims);
  const OpScope<D> scope(op, BadIndex::ignored);
  ValuesAndIndices<T, D> result{gather(t, axis, indices), std::move(indices)};
  if (!keep) {
    const Shape shape = squeezed(result.values.layout(), axis).shape;
    Access::set_shape(result.values, shape);
    Access::set_shape(result.indices, shape);
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The elements in order along `axis`, in the type and shape of `input`. NaN counts as the largest.
/// Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] detail::Like<A> sort(A&& input, detail::Axis axis = -1, Order order = ascending) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, input);
  using detail::Access;
  detail::require_order<T>();
  const auto& t = tensor_of(input);
  axis = detail::normalize_axis("sort", axis, t.rank());
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("sort", detail::rule::Sort{}, t, int{axis}, order);
  const auto keys = detail::keys_of<detail::Ties::kept>("sort", t, axis, order);
  if (keys.size() > 0)
    detail::run_primitive(detail::primitive::Sort{0, t.size(axis)}, t.device(),
                          Access::output(keys));
  // Where the keys have the size and the order of the result, they turn into it in place.
  const bool reuses_keys = sizeof(T) == sizeof(detail::SortKey<T>) && axis == t.rank() - 1;
  auto result = reuses_keys ? Access::reinterpret<T>(keys)
                            : Access::allocate<T>("sort", t.shape(), t.device());
  fuse_into(
      Access::output_view(result), [order](auto key) { return detail::from_key<T>(key, order); },
      keys.movedim(-1, axis));
  return result;
}

/// The `int64_t` indices that put the elements in order along `axis`, in the shape of `t`. Equal
/// elements keep their order. Throws `IndexError` for a bad axis, and `ShapeError` for 2^32 or more
/// elements of up to 32 bits along it.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argsort(A&& t, detail::Axis axis = -1,
                                                                Order order = ascending) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_order<detail::ElementOf<A>>();
  axis = detail::normalize_axis("argsort", axis, t.rank());
  return detail::leading_positions("argsort", tensor_of(t), t.size(axis), axis, order);
}

/// The `k` largest elements along `axis`, largest first, or with `ascending` the least, and their
/// `int64_t` indices; both have size `k` there. A tie goes to the lower index. Throws what
/// `argsort` does, and `ValueError` unless `k` is from 0 to the size of the axis.
template <detail::Source A>
[[nodiscard]] ValuesAndIndices<detail::ElementOf<A>, detail::DeviceOf<A>> topk(
    A&& t, detail::Amount k, detail::Axis axis = -1, Order order = descending) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_order<detail::ElementOf<A>>();
  axis = detail::normalize_axis("topk", axis, t.rank());
  if (k < 0 || k > t.size(axis)) {
    detail::fail<ValueError>("topk: k is {}, but axis {} of shape {} allows 0 to {}", k, axis,
                             t.shape(), t.size(axis));
  }
  const auto indices = detail::leading_positions("topk", tensor_of(t), k, axis, order);
  const detail::OpScope<detail::DeviceOf<A>> scope("topk", detail::BadIndex::ignored);
  return {gather(t, axis, indices), indices};
}

/// `min` and `argmin` along one axis, with their types and shapes. Throws `IndexError` for a bad
/// axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] ValuesAndIndices<detail::ElementOf<A>, detail::DeviceOf<A>> min_with_indices(
    A&& t, detail::Axis axis, std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::extreme_with_indices<detail::Minimum>("min_with_indices", tensor_of(t), axis,
                                                       keep);
}

/// `max` and `argmax` along one axis, with their types and shapes. Throws `IndexError` for a bad
/// axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] ValuesAndIndices<detail::ElementOf<A>, detail::DeviceOf<A>> max_with_indices(
    A&& t, detail::Axis axis, std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::extreme_with_indices<detail::Maximum>("max_with_indices", tensor_of(t), axis,
                                                       keep);
}

}  // namespace weft::inline WEFT_ISA
