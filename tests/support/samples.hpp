#pragma once

// Seeded tensors of awkward shapes, layouts and values.

#include <cstdint>
#include <vector>

#include "support/tested.hpp"

namespace weft::test {

enum class Values {
  /// Anything, with the extremes, zeros, infinities and NaN often.
  wild,
  /// `wild`, without zero.
  nonzero,
  /// Whole numbers so small that float sums of them are exact.
  small,
  /// 1 and, if they fit, -1, i and -i.
  units,
  /// Zero, apart from about one in a hundred.
  sparse,
};

/// Shapes around the widths of vectors and blocks, and past the threshold for threads.
const std::vector<Shape>& awkward_shapes();

class Samples {
 public:
  explicit Samples(std::uint64_t seed = 1) : state_(seed) {}

  /// A number from 0 up to `count`.
  std::int64_t below(std::int64_t count);

  /// Often `shape`, and otherwise a smaller one that broadcasts to it.
  Shape broadcastable_to(const Shape& shape);

  /// Some of the axes of a tensor of this rank.
  std::vector<int> axes(int rank);

  /// A tensor that is row-major, or else permuted, stepped, flipped, padded or expanded at random.
  /// Its memory ends where its elements do, so that a sanitizer sees any access past them.
  template <Element T>
  Tensor<T> tensor(const Shape& shape, Values values = Values::wild) {
    return on_tested(host_tensor<T>(shape, values));
  }

  /// Likewise, of valid indices into an axis of `size`.
  template <IntegerElement I>
  Tensor<I> indices(const Shape& shape, std::int64_t size) {
    return on_tested(host_indices<I>(shape, size));
  }

 private:
  template <Element T>
  Tensor<T, Cpu> host_tensor(const Shape& shape, Values values);

  template <IntegerElement I>
  Tensor<I, Cpu> host_indices(const Shape& shape, std::int64_t size);

  std::uint64_t bits();
  Strides strides(const Shape& shape);

  template <class T>
  T value(Values values);

  template <class T>
  Tensor<T, Cpu> generate(const Shape& shape, FunctionRef<T()> next);

  std::uint64_t state_;
};

}  // namespace weft::test
