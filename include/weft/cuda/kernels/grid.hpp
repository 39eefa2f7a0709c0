#pragma once

// How a thread finds its elements: a loop nest in the form that a kernel takes by value.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/loop_nest.hpp"
#include "weft/cuda/runtime/queue.hpp"
#include "weft/formula/functors/division.hpp"

namespace weft::detail::gpu {

/// The size of a group or a tile that may be cut short: `full`, or what is `left` if that is less.
template <class Count>
WEFT_INLINE int at_most(Count left, int full) {
  return left < full ? static_cast<int>(left) : full;
}

/// One thread's group: `count` neighbouring elements along the innermost loop, from the byte
/// `offsets` on.
template <std::size_t MaxOperands>
struct Place {
  Offsets<MaxOperands> offsets;
  int count;
};

/// A loop nest whose innermost loop is cut into groups of `lanes` elements. The groups are numbered
/// in the nest's order, and each is the item of work of one thread.
template <std::size_t MaxOperands>
class Grid {
 public:
  explicit Grid(const LoopNest<MaxOperands>& nest, int lanes = 1)
      : steps_(nest[0].strides),
        length_(nest[0].size),
        lanes_(lanes),
        depth_(std::max(nest.depth(), 1)) {
    for (int level = 0; level < depth_; ++level) {
      add_level(level, level == 0 ? ceil_div(length_, lanes) : nest[level].size);
      levels_[level].strides = nest[level].strides;
    }
    for (std::int64_t& stride : levels_[0].strides) stride *= lanes;
  }

  /// A loop for every axis of a shape, over no operands.
  explicit Grid(const Shape& shape)
      : steps_{}, length_(shape[-1]), lanes_(1), depth_(shape.rank()) {
    for (int level = 0; level < depth_; ++level) add_level(level, shape[-1 - level]);
  }

  [[nodiscard]] WEFT_INLINE std::int64_t items() const { return items_; }

  [[nodiscard]] __device__ bool is_one_loop() const { return depth_ == 1; }

  /// The number of items in the innermost loop that have all their lanes.
  [[nodiscard]] __device__ std::int64_t whole_items() const {
    return levels_[0].size - (levels_[0].size * lanes_ > length_ ? 1 : 0);
  }

  /// The bytes that the operands move over some items of the innermost loop.
  [[nodiscard]] __device__ Offsets<MaxOperands> hop(int items) const {
    Offsets<MaxOperands> bytes = levels_[0].strides;
    for (std::int64_t& stride : bytes) stride *= items;
    return bytes;
  }

  /// The bytes between an operand's elements in a group.
  [[nodiscard]] WEFT_INLINE std::int64_t step(std::size_t operand) const { return steps_[operand]; }

  [[nodiscard]] __device__ Place<MaxOperands> operator[](std::int64_t item) const {
    Place<MaxOperands> place{};
    std::int64_t index = split(0, item);
    place.count = at_most(length_ - index * lanes_, lanes_);
    for (std::size_t i = 0; i < MaxOperands; ++i) place.offsets[i] = index * levels_[0].strides[i];
#pragma unroll 1
    for (int level = 1; level < depth_; ++level) {
      index = split(level, item);
      for (std::size_t i = 0; i < MaxOperands; ++i)
        place.offsets[i] += index * levels_[level].strides[i];
    }
    return place;
  }

  /// Returns the index along one loop, and divides `rest` by that loop's size. Call it for each
  /// level in turn, from 0. A GPU has no instruction for integer division, so a grid whose items
  /// fit 32 bits multiplies instead.
  __device__ std::int64_t split(int level, std::int64_t& rest) const {
    if (level + 1 == depth_) return rest;
    const Level& own = levels_[level];
    const std::int64_t whole = rest;
    if (items_ <= short_limit) {
      rest = own.divide(Lane(static_cast<std::uint32_t>(whole)), Lane(0U)).value;
    } else {
      rest = whole / own.size;
    }
    return whole - rest * own.size;
  }

 private:
  static constexpr std::int64_t short_limit = Limits<std::uint32_t>::max();

  struct Level {
    std::int64_t size = 1;
    Offsets<MaxOperands> strides{};
    FixedDivisor<std::uint32_t> divide{1};
  };

  void add_level(int level, std::int64_t size) {
    levels_[level].size = size;
    items_ *= size;
    if (level + 1 < depth_ && items_ <= short_limit)
      levels_[level].divide = FixedDivisor(static_cast<std::uint32_t>(size));
  }

  Level levels_[max_rank];
  Offsets<MaxOperands> steps_;
  std::int64_t length_;
  std::int64_t items_ = 1;
  int lanes_;
  int depth_;
};

/// The merged loops over some axes of a shape, in row-major order.
template <std::size_t Count, std::size_t MaxOperands = max_operands_for(Count)>
LoopNest<MaxOperands> nest_of(const Shape& shape, const std::array<RawOperand, Count>& operands,
                              AxisSet axes = AxisSet::all()) {
  LoopNest<MaxOperands> nest(shape, operands, axes);
  nest.merge();
  return nest;
}

/// The merged loops of an op that may visit its elements in any order. The output comes last.
template <std::size_t Count, std::size_t MaxOperands = max_operands_for(Count)>
LoopNest<MaxOperands> nest_by_output(const std::array<RawOperand, Count>& operands) {
  LoopNest<MaxOperands> nest(operands.back().layout->shape(), operands);
  if (!operands.back().layout->is_contiguous()) nest.sort_by(Count - 1);
  nest.merge();
  return nest;
}

/// A pointer plus some bytes.
template <class T>
WEFT_INLINE T* moved_by(T* pointer, std::int64_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + bytes);
}

}  // namespace weft::detail::gpu
