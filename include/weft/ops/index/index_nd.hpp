#pragma once

// Indexing by coordinates. The last axis of the index lists those of the first axes of the tensor,
// so each of its lines names an element, or a slice over the remaining axes.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/shape/split.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op, TensorArg A, TensorArg Index, Value V, IndexPolicy Policy>
auto run_scatter_nd(const char* op, A&& t, const Index& index, const V& value, Policy policy) {
  using T = ElementOf<A>;
  const auto source = as_source<T>(op, value, t.device());
  const auto device = common_device(op, t, index, source);
  const Rows<DeviceOf<A>> rows(op, Layout(t.shape()), index, policy);
  require_broadcast_to(op, source.shape(), rows.reached);
  if (is_differentiated(t, source))
    return recorded<Like<A>>(op, rule::ScatterRows<Op>{}, t, rows, source);
  Shape shape = rows.table.shape;
  shape[0] = rows.numbers.size();
  // Only the axes of the index are merged, so a broadcast within the slices stays one.
  const auto given = borrow(make_view(Access::input_as<T>(source).data, source.layout(), device));
  Shape spread = rows.reached;
  Shape merged = shape;
  for (int axis = -1; axis > -shape.rank(); --axis) {
    if (axis < -given.rank() || given.size(axis) == 1 || given.strides()[axis] == 0) {
      spread[axis] = merged[axis] = std::min<std::int64_t>(shape[axis], 1);
    }
  }
  const auto values = distinct(given).expand(spread).reshape(merged);
  const auto numbers = along_axis(
      confine_index(op, rows.numbers, rows.table.shape[0], OutOfRange::drop), 0, shape.rank());
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    if (result.size() == 0 || values.size() == 0) return;
    const OpScope<DeviceOf<A>> scope(op, BadIndex::ignored);
    run_primitive(primitive::Scatter<Op>{0, shape}, device,
                  Operand<T>{Access::output(result).data, Layout(rows.table.shape)},
                  Access::input(numbers), Access::input(values));
  };
  return updated(std::forward<A>(t), write, values);
}

/// The transpose of `argwhere`, of which only a slab is held at a time.
template <class T, class D>
Tensor<std::int64_t, D> coordinates_by_axis(const Tensor<T, D>& t) {
  const OpScope<D> scope("nonzero");
  if (t.rank() == 1 || t.size() <= slab_elements<D>) return argwhere(t).transpose().contiguous();
  auto result =
      Access::allocate<std::int64_t>("nonzero", {t.rank(), count_nonzero(t).item()}, t.device());
  std::int64_t done = 0;
  Slab::for_each(t.shape(), slab_elements<D>, [&](const Slab& slab) {
    const auto found = argwhere(slab.of(t));
    for (int axis = 0; axis < t.rank(); ++axis) {
      fuse_into(
          Access::output_view(result).slice({axis, Slice(done, done + found.size(0))}),
          [start = slab.start(axis)](auto i) { return i + start; }, found.slice({Slice(), axis}));
    }
    done += found.size(0);
  });
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The elements or slices of `t` that the lines of `index` give the coordinates of, in the type of
/// `t` and shape `index.shape[:-1] + t.shape[index.shape[-1]:]`. Throws `IndexError` for a
/// coordinate out of range, and `ShapeError` if `index` has rank 0 or lists more axes than `t` has.
template <detail::Source A, detail::Source Index, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] detail::Like<A> gather_nd(A&& t, Index&& index, Policy policy = {}) {
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A, Index> operands(__func__, t, index);
  detail::common_device("gather_nd", tensor_of(t), index);
  const detail::Rows<D> rows("gather_nd", t.layout(), tensor_of(index), policy);
  const detail::OpScope<D> scope("gather_nd", detail::BadIndex::ignored);
  return select(detail::Access::rearranged(tensor_of(t), rows.table), 0, rows.numbers, policy)
      .reshape(rows.reached);
}

/// `t`, in its type and shape, with `value` written where `gather_nd` would read. Of repeated
/// coordinates, the last wins. Throws what `gather_nd` does, and `ShapeError` unless `value`
/// broadcasts to its result.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_nd(A&& t, Index&& index, V&& value, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  return detail::run_scatter_nd<detail::Overwrite>("scatter_nd", tensor_of(std::forward<A>(t)),
                                                   tensor_of(index), value, policy);
}

/// `t`, in its type and shape, with `value` added where `gather_nd` would read. Repeated
/// coordinates accumulate. Throws what `gather_nd` does, and `ShapeError` unless `value` broadcasts
/// to its result.
template <detail::Source A, detail::Source Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_nd_add(A&& t, Index&& index, V&& value, Policy policy = {}) {
  const detail::LetGoOnReturn<A, Index, V> operands(__func__, t, index, value);
  detail::detach<A, Index, V>(t, index, value);
  detail::require_element<detail::Takes::numbers, detail::ElementOf<A>>();
  return detail::run_scatter_nd<detail::Add>("scatter_nd_add", tensor_of(std::forward<A>(t)),
                                             tensor_of(index), value, policy);
}

/// The coordinates of the non-zero elements, as a vector with a 1-D tensor of `int64_t` for each
/// axis: the columns of `argwhere`.
template <detail::Source A>
[[nodiscard]] std::vector<Tensor<std::int64_t, detail::DeviceOf<A>>> nonzero(A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::cut_into_slices(
      detail::piece_list<std::int64_t, detail::DeviceOf<A>>("nonzero", t.rank()),
      detail::coordinates_by_axis(constant_of(t)), 0);
}

/// The coordinates of the non-zero elements, as an array with a 1-D tensor of `int64_t` for each
/// axis, for structured bindings. Throws `ShapeError` unless `t` has rank `Rank`.
template <std::size_t Rank, detail::Source A>
[[nodiscard]] std::array<Tensor<std::int64_t, detail::DeviceOf<A>>, Rank> nonzero(A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (t.shape().size() != Rank)
    detail::fail<ShapeError>("nonzero: shape {} does not have rank {}", t.shape(), Rank);
  return unstack<Rank>(detail::coordinates_by_axis(constant_of(t)));
}

}  // namespace weft::inline WEFT_ISA
