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

/// `t` with `value`, a scalar or a tensor that broadcasts, in the given slice.
template <detail::Source A, detail::Value V>
[[nodiscard]] auto slice_assign(A&& t, const SliceList& items, V&& value) {
  const detail::LetGoOnReturn<A, V> operands(t, value);
  detail::detach<A, V>(t, value);
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    detail::write_view("slice_assign", detail::Access::output_view(result).slice(items), value);
  };
  return detail::updated(tensor_of(std::forward<A>(t)), write, value);
}

/// The elements of `t` at `index` along `axis`: for axis 1, `t(i, index(i, j))`. The index has the
/// rank of `t`, and along the other axes its sizes or 1.
template <detail::Source A, detail::Source Index, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> gather(A&& t, detail::Axis axis, Index&& index, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(t, index);
  return detail::gathered(
      tensor_of(t),
      detail::Indexing("gather", t.shape(), axis, tensor_of(index), detail::Reach::elements),
      policy);
}

/// The whole slices of `t` along `axis` that a 1-D `index` names. Here, in `take` and in the
/// `select_` ops, it may be a braced list or a `std::vector`.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> select(A&& t, detail::Axis axis, Index&& index, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(t, index);
  return detail::gathered(
      tensor_of(t),
      detail::Indexing("select", t.shape(), axis, detail::index_on(t.device(), index),
                       detail::Reach::slices),
      policy);
}

/// `select` with an index of any rank, whose axes take the place of `axis`.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> take(A&& t, detail::Axis axis, Index&& indices, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(t, indices);
  const auto& index = detail::index_on(t.device(), indices);
  const detail::Indexing by("take", t.shape(), axis, index.flatten(), detail::Reach::slices);
  Shape shape;
  for (int i = 0; i < t.rank(); ++i) {
    for (const std::int64_t size : i == by.axis ? index.shape() : Shape{t.size(i)})
      shape.push_back(size);
  }
  return detail::gathered(tensor_of(t), by, policy).reshape(shape);
}

/// The elements at some row-major positions, in the shape of `indices`.
template <detail::Source A, detail::IndexList Index = Position,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> take(A&& input, Index&& indices, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index> operands(input, indices);
  const auto& t = tensor_of(input);
  const auto& index = detail::index_on(t.device(), indices);
  // Finding an element by its coordinates costs about as much as copying this many.
  constexpr std::int64_t copies_per_index = 8;
  // A broadcast is written out only if that is no larger than the result.
  const bool repeats = detail::distinct(t).size() < t.size();
  if (index.size() < t.size() / (repeats ? 1 : copies_per_index) &&
      !detail::reshaped(t.layout(), Shape{t.size()})) {
    return detail::taken_in_place(t, index, policy);
  }
  return take(t.flatten(), 0, index, policy);
}

/// `t` with `value` written where `gather` would read. Of repeated indices, the last wins.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter(A&& t, detail::Axis axis, Index&& index, V&& value, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Overwrite, detail::Takes::anything>(
      "scatter", detail::Reach::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t` with `value` added where `gather` would read. Repeated indices accumulate.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_add(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Add, detail::Takes::numbers>(
      "scatter_add", detail::Reach::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t` multiplied by `value` where `gather` would read.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_mul(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Multiply, detail::Takes::numbers>(
      "scatter_mul", detail::Reach::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t` lowered to `value` where `gather` would read. A NaN is passed on.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_min(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Minimum, detail::Takes::anything>(
      "scatter_min", detail::Reach::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t` raised to `value` where `gather` would read. A NaN is passed on.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_max(A&& t, detail::Axis axis, Index&& index, V&& value,
                               Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Maximum, detail::Takes::anything>(
      "scatter_max", detail::Reach::elements, tensor_of(std::forward<A>(t)), axis, tensor_of(index),
      value, policy);
}

/// `t` with `value` or-ed in where `gather` would read.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_or(A&& t, detail::Axis axis, Index&& index, V&& value,
                              Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Or, detail::Takes::bits>("scatter_or", detail::Reach::elements,
                                                            tensor_of(std::forward<A>(t)), axis,
                                                            tensor_of(index), value, policy);
}

/// `t` with `value` written where `select` would read. Of repeated indices, the last wins.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_assign(A&& t, detail::Axis axis, Index&& index, V&& value,
                                 Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Overwrite, detail::Takes::anything>(
      "select_assign", detail::Reach::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// `t` with `value` added where `select` would read. Repeated indices accumulate.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_add(A&& t, detail::Axis axis, Index&& index, V&& value,
                              Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Add, detail::Takes::numbers>(
      "select_add", detail::Reach::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// `t` with `value` or-ed in where `select` would read.
template <detail::Source A, detail::IndexList Index = Position, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto select_or(A&& t, detail::Axis axis, Index&& index, V&& value,
                             Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::scattered<detail::Or, detail::Takes::bits>(
      "select_or", detail::Reach::slices, tensor_of(std::forward<A>(t)), axis,
      detail::index_on(t.device(), index), value, policy);
}

/// For each index, a line of `classes` zeros with a one at that index. The new axis goes last.
template <Element T, detail::Source A, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] Tensor<T, detail::DeviceOf<A>> one_hot(A&& index, detail::Amount classes,
                                                     Policy policy = {}) {
  const detail::LetGoOnReturn<A> operands(index);
  if (classes < 0)
    detail::fail<ValueError>("one_hot: the count of classes {} is negative", classes);
  Shape shape = index.shape();
  shape.push_back(classes);
  return detail::scattered<detail::Overwrite, detail::Takes::anything>(
      "one_hot", detail::Reach::elements, detail::filled("one_hot", shape, T{0}, index.device()),
      -1, tensor_of(index).unsqueeze(-1), T{1}, policy);
}

}  // namespace weft::inline WEFT_ISA
