#pragma once

// What the ops that take an index tensor share: its checks, and the calls to the device.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/ops/create/create.hpp"
#include "weft/ops/elementwise/bits.hpp"

namespace weft {

/// What an op does with an index outside its axis, instead of throwing. With either, a negative
/// index is outside too.
enum class OutOfRange {
  /// It stands for the nearest end of the axis.
  clamp,
  /// A read gives 0, and a write is left out.
  drop
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

/// The default instead of an `OutOfRange`. It is a type of its own, so it compiles no more kernels.
struct Strict {};

template <class P>
concept IndexPolicy = OneOf<P, Strict, OutOfRange>;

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

/// A 1-D tensor as one of `rank` axes that lies along `axis`.
template <class T, class D>
Tensor<T, D> along_axis(const Tensor<T, D>& line, int axis, int rank) {
  Placement placement;
  for (int i = 0; i < rank; ++i) placement.add_axis(i == axis ? line.size() : 1, line.strides()[0]);
  return Access::rearranged(line, placement);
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

/// A traced index as one of 64 bits: the nearest valid one, or for `drop` one that is past the end.
template <Traced E>
auto confined(const E& index, std::int64_t size, OutOfRange policy) {
  const std::int64_t below = policy == OutOfRange::clamp ? 0 : size;
  const std::int64_t above = policy == OutOfRange::clamp ? size - 1 : size;
  return where(index < 0, below, where(index < size, cast<std::int64_t>(index), above));
}

template <class I, class D>
Tensor<std::int64_t, D> confined(const char* op, const Tensor<I, D>& index, std::int64_t size,
                                 OutOfRange policy) {
  if (size == 0 && index.size() > 0 && policy == OutOfRange::clamp) {
    fail<IndexError>("{}: an index cannot be clamped to an empty axis", op);
  }
  return fused(
             op, [&](auto i) { return confined(i, size, policy); }, distinct(index))
      .expand(index.shape());
}

template <class T, class D, class Index>
WEFT_NOINLINE Tensor<T, D> gathered(const Tensor<T, D>& t, const Indexing<Index>& by,
                                    Strict /*policy*/) {
  const D& device = common_device(by.op, t, by.index);
  auto result = Access::allocate<T>(by.op, by.shape, device);
  by.run([&] {
    return device.gather(by.axis, Access::output(result), Access::input(t),
                         Access::input(by.index));
  });
  return result;
}

template <class T, class D, class Index>
WEFT_NOINLINE Tensor<T, D> gathered(const Tensor<T, D>& t, const Indexing<Index>& by,
                                    OutOfRange policy) {
  const bool drops = policy == OutOfRange::drop;
  if (drops && by.size == 0) return filled(by.op, by.shape, T{}, t.device());
  const auto nearest = confined(by.op, by.index, by.size, OutOfRange::clamp);
  auto result =
      gathered(t, Indexing(by.op, t.shape(), by.axis, nearest, Reach::elements), Strict{});
  return drops ? where(nearest == by.index, std::move(result), T{}) : result;
}

template <class Op, TensorArg A, class Index, Source V>
auto scattered_by(A&& t, const Indexing<Index>& by, const V& value, Strict /*policy*/) {
  const auto write = [&](const auto& result, [[maybe_unused]] bool is_donated) {
    by.run([&] {
      if constexpr (Donor<A>) {
        const auto is_bad =
            formula_of<ElementOf<Index>>(IsOutOfRange{static_cast<std::uint64_t>(by.size)});
        if (is_donated && holds_anywhere(by.op, is_bad, by.index.shape(), by.index)) return false;
      }
      return result.device().scatter(Combiner<Op>{}, by.axis, by.shape, Access::output(result),
                                     Access::input(by.index),
                                     Access::input_as<ElementOf<A>>(value));
    });
  };
  return updated(std::forward<A>(t), write, by.index, value);
}

template <class Op, TensorArg A, class Index, Source V>
auto scattered_by(A&& t, const Indexing<Index>& by, const V& value, OutOfRange policy) {
  const auto index = confined(by.op, by.index, by.size, policy);
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    if (result.size() == 0 || AxisSet::all().count(by.shape) == 0) return;
    static_cast<void>(result.device().scatter(Combiner<Op>{}, by.axis, by.shape,
                                              Access::output(result), Access::input(index),
                                              Access::input_as<ElementOf<A>>(value)));
  };
  return updated(std::forward<A>(t), write, value);
}

template <class Op, Takes Kinds, TensorArg A, TensorArg Index, Value V, IndexPolicy Policy>
WEFT_NOINLINE auto scattered(const char* op, Reach reach, A&& t, int axis, const Index& index,
                             const V& value, Policy policy) {
  require_element<Kinds, ElementOf<A>>();
  const auto source = as_source<ElementOf<A>>(op, value, t.device());
  common_device(op, t, index, source);
  const Indexing by(op, t.shape(), axis, index, reach);
  require_broadcast_to(op, source.shape(), by.shape);
  return scattered_by<Op>(std::forward<A>(t), by, source, policy);
}

}  // namespace weft::detail::inline WEFT_ISA
