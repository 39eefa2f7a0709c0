#pragma once

// Reading and writing through slices and index tensors. An index may be of any integer type, and a
// negative one counts from the end, unless an `OutOfRange` is given.

#include <cstdint>
#include <utility>

#include "weft/ops/index/rows.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class A>
concept IndexList = Source<A> || IntegerList<A>;

template <IndexList Index, class D>
decltype(auto) index_on(const D& device, const Index& index) {
  if constexpr (Source<Index>) {
    return tensor_of(index);
  } else {
    return integers_on("index", index, device);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `t`, in its type and shape, with `value` in the given slice; a moved-in `t` donates its buffer.
/// Throws `IndexError` for an index out of range, and `ShapeError` unless `value` is a scalar or
/// broadcasts to the slice.
template <detail::Source A, detail::Value V>
[[nodiscard]] auto slice_assign(A&& t, const SliceList& items, V&& value) {
  const detail::LetGoOnReturn<A, V> operands(__func__, detail::by_index, t, value);
  detail::detach<A, V>(t, value);
  if constexpr (detail::Inexact<detail::ElementOf<A>>) {
    if (detail::is_differentiated(t, value)) {
      detail::Like<A> result = tensor_of(std::forward<A>(t));
      detail::recorded<void>("slice_assign", detail::rule::Assign{}, &result, items, value);
      return result;
    }
  }
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    detail::write_view("slice_assign", detail::Access::output_view(result).slice(items), value);
  };
  return detail::updated(tensor_of(std::forward<A>(t)), write, value);
}

/// The elements of `t` at `index` along `axis`: for axis 1, `t(i, index(i, j))`. The index has the
/// rank of `t`, and along the other axes its sizes or 1; the result has the type and shape of `t`,
/// but the index's size along `axis`. Throws `IndexError` for a bad axis or index, and `ShapeError`
/// if the shapes do not fit.
template <detail::Source A, detail::Source Index, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> gather(A&& t, detail::Axis axis, Index&& index, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(__func__, detail::by_index, t, index);
  return detail::run_gather(
      tensor_of(t),
      detail::Indexing("gather", t.shape(), axis, tensor_of(index), detail::IndexUnit::elements),
      policy);
}

/// The whole slices of `t` along `axis` that a 1-D `index` names: a tensor, a braced list or a
/// `std::vector`. The result has the type and shape of `t`, but the index's size along `axis`.
/// Throws `IndexError` for a bad axis or index, and `ShapeError` unless the index is 1-D.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> select(A&& t, detail::Axis axis, Index&& index, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(__func__, detail::by_index, t, index);
  return detail::run_gather(
      tensor_of(t),
      detail::Indexing("select", t.shape(), axis, detail::index_on(t.device(), index),
                       detail::IndexUnit::slices),
      policy);
}

/// The slices of `t` along `axis` that `indices` of any rank name, in the type of `t`. The axes of
/// `indices` take the place of `axis`. Throws `IndexError` for a bad axis or index.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> take(A&& t, detail::Axis axis, Index&& indices, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(__func__, detail::by_index, t, indices);
  const auto& index = detail::index_on(t.device(), indices);
  const detail::Indexing by("take", t.shape(), axis, index.flatten(), detail::IndexUnit::slices);
  if (index.rank() == 1) return detail::run_gather(tensor_of(t), by, policy);
  Shape shape;
  for (int i = 0; i < t.rank(); ++i) {
    for (const std::int64_t size : i == by.axis ? index.shape() : Shape{t.size(i)})
      shape.push_back(size);
  }
  detail::require_valid_shape("take", shape, sizeof(detail::ElementOf<A>));
  auto result = detail::run_gather(tensor_of(t), by, policy);
  detail::Access::set_shape(result, shape);
  return result;
}

/// The elements at some row-major positions, in the type of `input` and the shape of `indices`.
/// Throws `IndexError` for a position out of range.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> take(A&& input, Index&& indices, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(__func__, detail::by_index, input, indices);
  const auto& t = tensor_of(input);
  const auto& index = detail::index_on(t.device(), indices);
  if (t.rank() == 1) return take(t, 0, index, policy);
  // Finding an element by its coordinates costs about as much as copying this many.
  constexpr std::int64_t copies_per_index = 8;
  // A broadcast is written out only if that is no larger than the result.
  const bool repeats = detail::distinct(t).size() < t.size();
  if (index.size() < t.size() / (repeats ? 1 : copies_per_index) &&
      !detail::reshaped(t.layout(), Shape{t.size()})) {
    return detail::take_strided(t, index, policy);
  }
  return take(t.flatten(), 0, index, policy);
}

/// `t`, in its type and shape, with `value` written where `gather` would read. Of repeated indices,
/// the last wins. Throws `IndexError` for a bad axis or index, and `ShapeError` if the shapes do
/// not fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter(A&& t, detail::Axis axis, Index&& index, V&& value, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Overwrite, detail::Takes::anything>(
      "scatter", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t`, in its type and shape, with `value` added where `gather` would read. Repeated indices
/// accumulate. Throws `IndexError` for a bad axis or index, and `ShapeError` if the shapes do not
/// fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_add(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Add, detail::Takes::numbers>(
      "scatter_add", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis,
      tensor_of(index), value, policy);
}

/// `t`, in its type and shape, multiplied by `value` where `gather` would read. Throws `IndexError`
/// for a bad axis or index, and `ShapeError` if the shapes do not fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_mul(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Multiply, detail::Takes::numbers>(
      "scatter_mul", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis,
      tensor_of(index), value, policy);
}

/// `t`, in its type and shape, with the lesser of each element and `value` where `gather` would
/// read. A NaN is passed on. Throws `IndexError` for a bad axis or index, and `ShapeError` if the
/// shapes do not fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_min(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Minimum, detail::Takes::anything>(
      "scatter_min", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis,
      tensor_of(index), value, policy);
}

/// `t`, in its type and shape, with the larger of each element and `value` where `gather` would
/// read. A NaN is passed on. Throws `IndexError` for a bad axis or index, and `ShapeError` if the
/// shapes do not fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_max(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Maximum, detail::Takes::anything>(
      "scatter_max", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis,
      tensor_of(index), value, policy);
}

/// `t`, in its type and shape, with `value` or-ed in where `gather` would read. Throws `IndexError`
/// for a bad axis or index, and `ShapeError` if the shapes do not fit.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_or(A&& t, detail::Axis axis, Index&& index, V&& value,
                              Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Or, detail::Takes::bits>(
      "scatter_or", detail::IndexUnit::elements, tensor_of(std::forward<A>(t)), axis,
      tensor_of(index), value, policy);
}

/// `t`, in its type and shape, with `value` written where `select` would read. Of repeated indices,
/// the last wins. Throws `IndexError` for a bad axis or index, and `ShapeError` if the shapes do
/// not fit.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_assign(A&& t, detail::Axis axis, Index&& index, V&& value,
                                 Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Overwrite, detail::Takes::anything>(
      "select_assign", detail::IndexUnit::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// `t`, in its type and shape, with `value` added where `select` would read. Repeated indices
/// accumulate. Throws `IndexError` for a bad axis or index, and `ShapeError` if the shapes do not
/// fit.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_add(A&& t, detail::Axis axis, Index&& index, V&& value,
                              Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Add, detail::Takes::numbers>(
      "select_add", detail::IndexUnit::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// `t`, in its type and shape, with `value` or-ed in where `select` would read. Throws `IndexError`
/// for a bad axis or index, and `ShapeError` if the shapes do not fit.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_or(A&& t, detail::Axis axis, Index&& index, V&& value,
                             Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter<detail::Or, detail::Takes::bits>(
      "select_or", detail::IndexUnit::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// For each index, a line of `classes` zeros of `T` with a one at that index, as a new last axis.
/// Throws `IndexError` for an index out of range, and `ValueError` if `classes` is negative.
template <Element T, detail::Source A, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] Tensor<T, detail::DeviceOf<A>> one_hot(A&& index, detail::Amount classes,
                                                     Policy policy = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, index);
  if (classes < 0)
    detail::fail<ValueError>("one_hot: the count of classes {} is negative", classes);
  Shape shape = index.shape();
  shape.push_back(classes);
  return detail::run_scatter<detail::Overwrite, detail::Takes::anything>(
      "one_hot", detail::IndexUnit::elements,
      detail::filled("one_hot", shape, T{0}, index.device()), -1, tensor_of(index).unsqueeze(-1),
      T{1}, policy);
}

}  // namespace weft::inline WEFT_ISA
