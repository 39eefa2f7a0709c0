#pragma once

// Reading and writing through slices and index tensors. An index may be of any integer type, and a
// negative one counts from the end.

#include <utility>

#include "weft/ops/create.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Throws for the first index that is out of range, if there is one. This is the slow way, for
/// when a kernel has met one or has nothing to do.
template <class I, class D>
WEFT_COLD void name_bad_index(const char* op, const Tensor<I, D>& index, int axis,
                              std::int64_t size) {
  for (const I value : index.to(Cpu{})) {
    if (wrap_index(value, size) < static_cast<std::uint64_t>(size)) continue;
    fail<IndexError>("{}: index {} is out of range for axis {} of size {}", op, value, axis, size);
  }
}

struct IsOutOfRange {
  template <class V>
  WEFT_INLINE auto operator()(const V& index) const {
    const auto wide = convert<Resized<ValueOf<V>, sizeof(std::int64_t)>>(index);
    const std::uint64_t below_zero = std::is_signed_v<ValueOf<V>> ? size : 0;
    return bits_of(wide) + below_zero >= size + below_zero;
  }

  std::uint64_t size;
};

/// A 1-D tensor as one of `rank` axes that lies along `axis`.
template <class T, class D>
Tensor<T, D> along_axis(const Tensor<T, D>& line, int axis, int rank) {
  Placement placement;
  for (int i = 0; i < rank; ++i) placement.add_axis(i == axis ? line.size() : 1, line.strides()[0]);
  return Access::wrap(Access::buffer(line), Access::input(line).data,
                      Layout(placement.shape, placement.strides), line.device());
}

/// What one index stands for.
enum class Reach { elements, slices };

/// An index tensor, checked against the shape of the tensor that it goes with.
template <class Index>
struct Indexing {
  Indexing(const char* name, const Shape& indexed, int given_axis, Index indices, Reach reach)
      : op(name),
        axis(normalize_axis(name, given_axis, indexed.rank())),
        size(indexed[axis]),
        index(std::move(indices)),
        shape(indexed) {
    static_assert(IntegerElement<ElementOf<Index>>, "weft: an index tensor must hold integers");
    if (reach == Reach::slices) {
      if (index.rank() != 1) {
        fail<ShapeError>("{}: the index must have one axis, but has shape {}", op, index.shape());
      }
      index = along_axis(index, axis, shape.rank());
    }
    bool fits = index.rank() == shape.rank();
    for (int i = 0; fits && i < shape.rank(); ++i) {
      fits = i == axis || index.shape()[i] == shape[i] || index.shape()[i] == 1;
    }
    if (!fits) {
      fail<ShapeError>(
          "{}: the index has shape {}, but needs the sizes of {}, or 1, outside axis {}", op,
          index.shape(), indexed, axis);
    }
    shape[axis] = index.shape()[axis];
    require_valid_shape(op, shape, 1);
  }

  /// Calls `kernel`, which returns whether all the indices were in range, if it has work to do.
  template <class Kernel>
  void run(Kernel kernel) const {
    if (size == 0 || AxisSet::all().count(shape) == 0 || !kernel())
      name_bad_index(op, index, axis, size);
  }

  const char* op;
  int axis;
  std::int64_t size;
  Index index;
  /// The shape of the elements that the index reaches.
  Shape shape;
};

template <class T, class D, class Index>
Tensor<T, D> gathered(const Tensor<T, D>& t, const Indexing<Index>& by) {
  const D& device = common_device(by.op, t, by.index);
  auto result = Access::allocate<T>(by.op, by.shape, device);
  by.run([&] {
    return device.gather(by.axis, Access::output(result), Access::input(t),
                         Access::input(by.index));
  });
  return result;
}

template <class Op, Takes Kinds, TensorArg A, TensorArg Index, Value V>
auto scattered(const char* op, Reach reach, A&& t, int axis, const Index& index, const V& value) {
  using T = ElementOf<A>;
  require_element<Kinds, T>();
  if constexpr (Scalar<V>) {
    return scattered<Op, Kinds>(op, reach, std::forward<A>(t), axis, index,
                                filled(op, {}, to_element<T>(op, value), t.device()));
  } else {
    static_assert(SameDType<T, ElementOf<V>>,
                  "weft: the value has another element type; convert it with cast<T>()");
    const auto device = common_device(op, t, index, value);
    const Indexing by(op, t.shape(), axis, index, reach);
    require_broadcast_to(op, value.shape(), by.shape);
    const auto write = [&](const auto& result, [[maybe_unused]] bool is_donated) {
      by.run([&] {
        if constexpr (Donor<A>) {
          const auto is_bad =
              formula_of<ElementOf<Index>>(IsOutOfRange{static_cast<std::uint64_t>(by.size)});
          if (is_donated && holds_anywhere(op, is_bad, index.shape(), index)) return false;
        }
        return device.scatter(Combiner<Op>{}, by.axis, by.shape, Access::output(result),
                              Access::input(by.index), Access::input_as<T>(value));
      });
    };
    return updated(std::forward<A>(t), write, index, value);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `t` with `value`, a scalar or a tensor that broadcasts, in the given slice.
template <detail::TensorArg A, detail::Value V>
[[nodiscard]] auto slice_assign(A&& t, const SliceList& items, const V& value) {
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    detail::write_view("slice_assign", detail::Access::output_view(result).slice(items), value);
  };
  return detail::updated(std::forward<A>(t), write, value);
}

/// The elements of `t` at `index` along `axis`: for axis 1, `t(i, index(i, j))`. The index has the
/// rank of `t`, and along the other axes its sizes or 1.
template <class T, class D, detail::TensorArg Index>
[[nodiscard]] Tensor<T, D> gather(const Tensor<T, D>& t, int axis, const Index& index) {
  return detail::gathered(
      t, detail::Indexing("gather", t.shape(), axis, index, detail::Reach::elements));
}

/// The whole slices of `t` along `axis` that a 1-D `index` names.
template <class T, class D, detail::TensorArg Index>
[[nodiscard]] Tensor<T, D> select(const Tensor<T, D>& t, int axis, const Index& index) {
  return detail::gathered(
      t, detail::Indexing("select", t.shape(), axis, index, detail::Reach::slices));
}

/// `t` with `value` written where `gather` would read. Of repeated indices, the last wins.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto scatter(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Overwrite, detail::Takes::anything>(
      "scatter", detail::Reach::elements, std::forward<A>(t), axis, index, value);
}

/// `t` with `value` added where `gather` would read. Repeated indices accumulate.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto scatter_add(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Add, detail::Takes::numbers>(
      "scatter_add", detail::Reach::elements, std::forward<A>(t), axis, index, value);
}

/// `t` with `value` or-ed in where `gather` would read.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto scatter_or(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Or, detail::Takes::bits>("scatter_or", detail::Reach::elements,
                                                            std::forward<A>(t), axis, index, value);
}

/// `t` with `value` written where `select` would read. Of repeated indices, the last wins.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto select_assign(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Overwrite, detail::Takes::anything>(
      "select_assign", detail::Reach::slices, std::forward<A>(t), axis, index, value);
}

/// `t` with `value` added where `select` would read. Repeated indices accumulate.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto select_add(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Add, detail::Takes::numbers>(
      "select_add", detail::Reach::slices, std::forward<A>(t), axis, index, value);
}

/// `t` with `value` or-ed in where `select` would read.
template <detail::TensorArg A, detail::TensorArg Index, detail::Value V>
[[nodiscard]] auto select_or(A&& t, int axis, const Index& index, const V& value) {
  return detail::scattered<detail::Or, detail::Takes::bits>("select_or", detail::Reach::slices,
                                                            std::forward<A>(t), axis, index, value);
}

}  // namespace weft::inline WEFT_ISA
