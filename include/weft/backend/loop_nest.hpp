#pragma once

// The loop planner, which knows sizes and byte strides but no element types, and never allocates.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>

#include "weft/backend/raw_operand.hpp"
#include "weft/core/rearrange.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The index of the operand with the most elements.
inline std::size_t largest_of(std::span<const RawOperand> operands) {
  std::size_t largest = 0;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (operands[i].layout->size() > operands[largest].layout->size()) largest = i;
  }
  return largest;
}

/// A layout whose offsets are the row-major positions over the axes where `out` has size 1.
inline Layout reduced_positions(const Shape& shape, const Layout& out) {
  return Layout(AxisSet::collapsed_in(out.shape()).others().collapse(shape));
}

/// The least `MaxOperands` of a nest, so that nearly all ops share one instantiation of the
/// planner.
inline constexpr std::size_t usual_operands = 4;

/// The `MaxOperands` to use for a nest over so many operands.
constexpr std::size_t max_operands_for(std::size_t operands) {
  return std::max(operands, usual_operands);
}

template <std::size_t MaxOperands>
using Offsets = std::array<std::int64_t, MaxOperands>;

/// One loop: its trip count, and how many bytes each operand moves in a trip.
template <std::size_t MaxOperands>
struct Loop {
  std::int64_t size;
  Offsets<MaxOperands> strides;
};

/// Nested loops over some operands, innermost first. Loops past `depth()` run once.
template <std::size_t MaxOperands>
class LoopNest {
 public:
  /// Kernels work on two loops at once, so there are always two to look at.
  static constexpr int block_depth = 2;

  /// The loops over the given axes of `shape`, to which all the operands broadcast.
  WEFT_NOINLINE LoopNest(const Shape& shape, std::span<const RawOperand> operands,
                         AxisSet axes = AxisSet::all()) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      const std::int64_t size = shape.begin()[axis];
      if (size == 1 || !axes.contains(axis)) continue;
      Loop<MaxOperands>& loop = (*this)[depth_++] = {size, {}};
      for (std::size_t i = 0; i < operands.size(); ++i) {
        loop.strides[i] =
            broadcast_stride(*operands[i].layout, axis, shape.rank()) * operands[i].element_size;
      }
    }
    pad();
  }

  [[nodiscard]] int depth() const { return depth_; }
  Loop<MaxOperands>& operator[](int level) { return loops_[static_cast<std::size_t>(level)]; }
  const Loop<MaxOperands>& operator[](int level) const {
    return loops_[static_cast<std::size_t>(level)];
  }

  /// The number of trips through the innermost body.
  [[nodiscard]] std::int64_t count() const {
    std::int64_t trips = 1;
    for (int level = 0; level < depth_; ++level) trips *= (*this)[level].size;
    return trips;
  }

  /// The level of the loop with the most trips.
  [[nodiscard]] int longest() const {
    int best = 0;
    for (int level = 1; level < depth_; ++level) {
      if ((*this)[level].size > (*this)[best].size) best = level;
    }
    return best;
  }

  /// How many bytes a trip moves an operand, less one. A stride of 0 wraps around to the largest
  /// distance, so that loops which broadcast the operand sort outermost.
  [[nodiscard]] std::uint64_t distance(int level, std::size_t operand) const {
    return static_cast<std::uint64_t>(std::abs((*this)[level].strides[operand]) - 1);
  }

  /// Orders the loops so that one operand's nearest neighbours are innermost.
  WEFT_NOINLINE void sort_by(std::size_t operand) {
    for (int sorted = 1; sorted < depth_; ++sorted) {
      for (int i = sorted; i > 0 && distance(i, operand) < distance(i - 1, operand); --i) {
        std::swap((*this)[i], (*this)[i - 1]);
      }
    }
  }

  /// Reverses the loops along which one operand runs backward, and adds the move to `origins`.
  WEFT_NOINLINE void run_forward(std::size_t operand, Offsets<MaxOperands>& origins) {
    for (int level = 0; level < depth_; ++level) {
      Loop<MaxOperands>& loop = (*this)[level];
      if (loop.strides[operand] >= 0) continue;
      for (std::size_t i = 0; i < MaxOperands; ++i) {
        origins[i] += (loop.size - 1) * loop.strides[i];
        loop.strides[i] = -loop.strides[i];
      }
    }
  }

  /// Coalesces neighbouring loops wherever every operand's outer stride continues its inner one.
  WEFT_NOINLINE void merge() {
    if (depth_ == 0) return;
    int last = 0;
    for (int level = 1; level < depth_; ++level) {
      Loop<MaxOperands>& inner = (*this)[last];
      const Loop<MaxOperands>& outer = (*this)[level];
      bool continues = true;
      for (std::size_t i = 0; i < MaxOperands; ++i) {
        continues &= outer.strides[i] == inner.size * inner.strides[i];
      }
      if (continues) {
        inner.size *= outer.size;
      } else {
        (*this)[++last] = outer;
      }
    }
    depth_ = last + 1;
    pad();
  }

  /// Strip-mines the innermost loop: shortens it to `size`, which must divide its trip count, and
  /// adds an outermost loop over the strips.
  void strip_innermost(std::int64_t size) {
    Loop<MaxOperands>& outer = (*this)[depth_++] = (*this)[0];
    outer.size /= size;
    for (std::int64_t& stride : outer.strides) stride *= size;
    (*this)[0].size = size;
  }

 private:
  void pad() {
    for (int level = depth_; level < block_depth; ++level) (*this)[level] = {1, {}};
  }

  // Only the loops in use are initialised: zeroing the rest would double a small op's planning.
  std::array<Loop<MaxOperands>, max_rank> loops_;
  int depth_ = 0;
};

/// A loop cut into pieces of `step` trips. The last piece has `last` trips, which may be more.
struct Cut {
  Cut() = default;

  /// Cuts a loop of `nest` in place, so that it runs over the pieces. A remainder of fewer than
  /// `shortest` trips joins the piece before it.
  template <std::size_t MaxOperands>
  WEFT_NOINLINE Cut(LoopNest<MaxOperands>& nest, int loop_level, std::int64_t piece,
                    std::int64_t shortest = 1)
      : level(loop_level) {
    Loop<MaxOperands>& loop = nest[level];
    step = std::min(piece, loop.size);
    count = loop.size < step + shortest ? 1 : (loop.size - shortest) / step + 1;
    last = loop.size - (count - 1) * step;
    loop.size = count;
    for (std::int64_t& stride : loop.strides) stride *= step;
  }

  [[nodiscard]] std::int64_t longest() const { return std::max(step, last); }

  int level = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
  std::int64_t last = 1;
};

/// A position in a nest, and each operand's offset there.
template <std::size_t MaxOperands>
class Cursor {
 public:
  WEFT_NOINLINE Cursor(const LoopNest<MaxOperands>& nest, std::int64_t trip,
                       const Offsets<MaxOperands>& origins = {})
      : nest_(nest), offsets_(origins) {
    index_[0] = index_[1] = 0;
    for (int level = 0; level < nest.depth(); ++level) {
      index_[static_cast<std::size_t>(level)] = 0;
      if (trip == 0) continue;
      move(level, trip % nest[level].size);
      trip /= nest[level].size;
    }
  }

  [[nodiscard]] const Offsets<MaxOperands>& offsets() const { return offsets_; }

  /// The number of trips in the piece of a cut loop that this position stands for.
  [[nodiscard]] std::int64_t length(const Cut& cut) const {
    return index_[static_cast<std::size_t>(cut.level)] + 1 < cut.count ? cut.step : cut.last;
  }

  WEFT_NOINLINE void advance() {
    for (int level = 0; level < nest_.depth(); ++level) {
      const std::int64_t index = index_[static_cast<std::size_t>(level)];
      const bool wraps = index + 1 == nest_[level].size;
      move(level, wraps ? -index : 1);
      if (!wraps) return;
    }
  }

 private:
  void move(int level, std::int64_t trips) {
    index_[static_cast<std::size_t>(level)] += trips;
    for (std::size_t i = 0; i < MaxOperands; ++i) offsets_[i] += trips * nest_[level].strides[i];
  }

  const LoopNest<MaxOperands>& nest_;
  Offsets<MaxOperands> offsets_;
  std::array<std::int64_t, max_rank> index_;
};

}  // namespace weft::detail::inline WEFT_ISA
