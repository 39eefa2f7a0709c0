#pragma once

// Indexing by coordinates. The last axis of the index lists those of the first axes of the tensor,
// so each of its lines names an element, or a slice over the remaining axes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/shape/split.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Coordinates as the numbers of rows, in a tensor whose indexed axes are merged into one.
template <class D>
struct Rows {
  template <class I, IndexPolicy Policy>
  Rows(const char* op, const Shape& shape, const Tensor<I, D>& index, Policy policy) {
    require_element<Takes::integers, I>();
    if (index.rank() == 0 || index.size(-1) > shape.rank()) {
      fail<ShapeError>(
          "{}: the last axis of index shape {} must list at most the {} axes of shape {}", op,
          index.shape(), shape.rank(), shape);
    }
    for (int axis = 0; axis < index.rank() - 1; ++axis) reached.push_back(index.size(axis));
    numbers = filled(op, reached, std::int64_t{0}, index.device());
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const bool is_indexed = axis < index.size(-1);
      merged[is_indexed ? 0 : 1] *= shape[axis];
      if (is_indexed) {
        append(op, index.slice({ellipsis, axis}), axis, shape[axis], policy);
      } else {
        reached.push_back(shape[axis]);
      }
    }
    numbers = numbers.flatten();
  }

  /// The tensor as a matrix of those rows.
  Shape merged{1, 1};
  /// The shape of what the index names.
  Shape reached;
  /// It is -1 where a coordinate is dropped.
  Tensor<std::int64_t, D> numbers;

 private:
  template <class I>
  void append(const char* op, const Tensor<I, D>& coordinates, int axis, std::int64_t size,
              Strict /*policy*/) {
    const auto is_bad = formula_of<I>(IsOutOfRange{static_cast<std::uint64_t>(size)});
    if (holds_anywhere(op, is_bad, coordinates.shape(), coordinates))
      name_bad_index(op, coordinates, axis, size);
    const auto step = [size](auto row, auto i) {
      return row * size + cast<std::int64_t>(i) + where(i < 0, size, 0);
    };
    numbers = fused(op, step, std::move(numbers), coordinates);
  }

  template <class I>
  void append(const char* op, const Tensor<I, D>& coordinates, int /*axis*/, std::int64_t size,
              OutOfRange policy) {
    const auto step = [size](auto row, auto i) {
      return where((row < 0) | (i == size), -1, row * size + i);
    };
    numbers = fused(op, step, std::move(numbers), confined(op, coordinates, size, policy));
  }
};

template <class Op, TensorArg A, TensorArg Index, Value V, IndexPolicy Policy>
auto scattered_at(const char* op, A&& t, const Index& index, const V& value, Policy policy) {
  using T = ElementOf<A>;
  const auto source = as_source<T>(op, value, t.device());
  const auto device = common_device(op, t, index, source);
  const Rows<DeviceOf<A>> rows(op, t.shape(), index, policy);
  require_broadcast_to(op, source.shape(), rows.reached);
  const Shape shape{rows.numbers.size(), rows.merged[1]};
  const auto values = borrow(make_view(Access::input_as<T>(source).data, source.layout(), device))
                          .expand(rows.reached)
                          .reshape(shape);
  const auto numbers = confined(op, rows.numbers.unsqueeze(1), rows.merged[0], OutOfRange::drop);
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    if (result.size() == 0 || values.size() == 0) return;
    static_cast<void>(device.scatter(Combiner<Op>{}, 0, shape,
                                     Operand<T>{Access::output(result).data, Layout(rows.merged)},
                                     Access::input(numbers), Access::input(values)));
  };
  return updated(std::forward<A>(t), write, values);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// What each line of `index` names, in shape `index.shape[:-1] + t.shape[index.shape[-1]:]`.
template <class T, class D, detail::TensorArg Index, detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] Tensor<T, D> gather_nd(const Tensor<T, D>& t, const Index& index,
                                     Policy policy = {}) {
  detail::common_device("gather_nd", t, index);
  const detail::Rows<D> rows("gather_nd", t.shape(), index, policy);
  return select(t.reshape(rows.merged), 0, rows.numbers, policy).reshape(rows.reached);
}

/// `t` with `value` written where `gather_nd` would read. Of repeated coordinates, the last wins.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_nd(A&& t, const Index& index, const V& value, Policy policy = {}) {
  return detail::scattered_at<detail::Overwrite>("scatter_nd", std::forward<A>(t), index, value,
                                                 policy);
}

/// `t` with `value` added where `gather_nd` would read. Repeated coordinates accumulate.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V,
          detail::IndexPolicy Policy = detail::Strict>
[[nodiscard]] auto scatter_nd_add(A&& t, const Index& index, const V& value, Policy policy = {}) {
  detail::require_element<detail::Takes::numbers, detail::ElementOf<A>>();
  return detail::scattered_at<detail::Add>("scatter_nd_add", std::forward<A>(t), index, value,
                                           policy);
}

/// The coordinates of the non-zero elements, as one tensor for each axis: the columns of
/// `argwhere`.
template <class T, class D>
[[nodiscard]] std::vector<Tensor<std::int64_t, D>> nonzero(const Tensor<T, D>& t) {
  return unstack(argwhere(t).transpose().contiguous());
}

/// Likewise for a tensor of rank `Rank`, for structured bindings.
template <std::size_t Rank, class T, class D>
[[nodiscard]] std::array<Tensor<std::int64_t, D>, Rank> nonzero(const Tensor<T, D>& t) {
  if (t.shape().size() != Rank)
    detail::fail<ShapeError>("nonzero: shape {} does not have rank {}", t.shape(), Rank);
  return unstack<Rank>(argwhere(t).transpose().contiguous());
}

}  // namespace weft::inline WEFT_ISA
