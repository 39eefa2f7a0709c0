#pragma once

// The checks of an index tensor.

#include <cstdint>

#include "weft/ops/create/create.hpp"
#include "weft/ops/elementwise/bits.hpp"

namespace weft {

/// What an op does with an index outside its axis, instead of throwing. With either, a negative
/// index is outside too.
enum class OutOfRange {
  /// The index stands for the nearest end of the axis.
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

/// A 1-D tensor as one of `rank` axes that lies along `axis`.
template <class T, class D>
Tensor<T, D> along_axis(const Tensor<T, D>& line, int axis, int rank) {
  Placement placement;
  for (int i = 0; i < rank; ++i) placement.add_axis(i == axis ? line.size() : 1, line.strides()[0]);
  return Access::rearranged(line, placement);
}

/// What one index stands for: an element, as in `gather`, or a whole slice, as in `select`.
enum class IndexUnit { elements, slices };

/// An index tensor, checked against the shape of the tensor that it goes with.
template <class Index>
struct Indexing {
  Indexing(const char* name, const Shape& indexed, int given_axis, const Index& indices,
           IndexUnit unit)
      : op(name),
        axis(normalize_axis(name, given_axis, indexed.rank())),
        size(indexed[axis]),
        index(unit == IndexUnit::slices ? as_line(indices, indexed.rank()) : Index(indices)),
        shape(copy_of(indexed)) {
    WEFT_REQUIRE(IntegerElement<ElementOf<Index>>, "weft: an index tensor must hold integers");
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
  /// Throws `IndexError` for an index that is not in range.
  template <class Kernel>
  void run(Kernel kernel) const {
    const OpScope<DeviceOf<Index>> scope(op);
    if (size > 0 && element_count(shape) == 0 && defers_checks(index.device())) return;
    if (size == 0 || element_count(shape) == 0 || !kernel()) name_bad_index(op, index, axis, size);
  }

  const char* op;
  int axis;
  std::int64_t size;
  Index index;
  /// The shape of the elements that the index reaches.
  Shape shape;

 private:
  [[nodiscard]] Index as_line(const Index& indices, int rank) const {
    if (indices.rank() != 1)
      fail<ShapeError>("{}: the index must have one axis, but has shape {}", op, indices.shape());
    return along_axis(indices, axis, rank);
  }
};

/// A traced index as one of 64 bits: the nearest valid one, or for `drop` one that is past the end.
template <Traced E>
auto confine_index(const E& index, std::int64_t size, OutOfRange policy) {
  const std::int64_t below = policy == OutOfRange::clamp ? 0 : size;
  const std::int64_t above = policy == OutOfRange::clamp ? size - 1 : size;
  return where(index < 0, below, where(index < size, cast<std::int64_t>(index), above));
}

template <class I, class D>
Tensor<std::int64_t, D> confine_index(const char* op, const Tensor<I, D>& index, std::int64_t size,
                                      OutOfRange policy) {
  if (size == 0 && index.size() > 0 && policy == OutOfRange::clamp) {
    fail<IndexError>("{}: an index cannot be clamped to an empty axis", op);
  }
  return fused(
             op, [&](auto i) { return confine_index(i, size, policy); }, distinct(index))
      .expand(index.shape());
}

}  // namespace weft::detail::inline WEFT_ISA
