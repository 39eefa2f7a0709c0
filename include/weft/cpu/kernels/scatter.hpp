#pragma once

// Threads never share an element of the target, and each applies its updates in order along the
// axis. So there are no atomics, the last write wins, and sums have the same bits on any threads.

#include <array>
#include <atomic>

#include "weft/cpu/kernels/gather.hpp"
#include "weft/cpu/kernels/map.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The indices that one thread is responsible for.
struct IndexRange {
  [[nodiscard]] bool contains(std::uint64_t at) const { return at - first < count; }

  std::uint64_t first;
  std::uint64_t count;
};

template <class Op, class T, class I>
class Scatterer {
  using RowNode = decltype(formula_of<T, T>(Op{}).root);

 public:
  /// Returns false at an index that is out of range.
  static bool run(const IndexedBlock& block, IndexRange own) {
    if (block.index.steps.col == 0 && block.indexed.steps.col == size_of<T> &&
        block.size.cols >= map_lanes<RowNode, T, T, T> &&
        (block.listed.steps.col == 0 || block.listed.steps.col == size_of<T>)) {
      return update_rows(block, own);
    }
    return own.count == static_cast<std::uint64_t>(block.axis_size)
               ? update_elements<false>(block, own)
               : update_elements<true>(block, own);
  }

 private:
  static bool update_rows(const IndexedBlock& block, IndexRange own) {
    const auto& [target, index, values, size, axis_size, axis_step] = block;
    const auto formula = formula_of<T, T>(Op{});
    for (std::int64_t row = 0; row < size.rows; ++row) {
      const std::uint64_t at = wrap_index(load_as<I>(index.data + row * index.steps.row), axis_size);
      if (at >= static_cast<std::uint64_t>(axis_size)) return false;
      if (!own.contains(at)) continue;
      const Run old{target.data + (row * target.steps.row + static_cast<std::int64_t>(at) * axis_step),
                    0, false};
      const std::array runs{old, Run{values.data + row * values.steps.row, 0, values.steps.col == 0}, old};
      map_block<RowNode, T, T, T>(&formula, {runs.data(), 1, size.cols});
    }
    return true;
  }

  /// Where threads share the indices, another's update goes to a spare element instead of round a
  /// branch that could not be predicted.
  template <bool IsShared>
  static bool update_elements(const IndexedBlock& block, IndexRange own) {
    const auto [target, index, values, size, axis_size, axis_step] = block;
    std::array<T, IsShared ? most_lanes : 1> spares{};
    for (std::int64_t row = 0; row < size.rows; ++row) {
      for (std::int64_t col = 0; col < size.cols; ++col) {
        const auto offset = [&](Steps steps) { return row * steps.row + col * steps.col; };
        const std::uint64_t at = wrap_index(load_as<I>(index.data + offset(index.steps)), axis_size);
        if (at >= static_cast<std::uint64_t>(axis_size)) return false;
        std::byte* to = target.data + (offset(target.steps) + static_cast<std::int64_t>(at) * axis_step);
        if constexpr (IsShared) {
          T& spare = spares[static_cast<std::size_t>(col) % spares.size()];
          to = std::array{reinterpret_cast<std::byte*>(&spare), to}[own.contains(at)];
        }
        store_as(to, Combiner<Op>{}(load_as<T>(to), load_as<T>(values.data + offset(values.steps))));
      }
    }
    return true;
  }
};

class ScatterPlan {
  using Nest = LoopNest<usual_operands>;

 public:
  using Kernel = bool (*)(const IndexedBlock&, IndexRange);

  WEFT_NOINLINE static bool run(Kernel kernel, int axis, const Shape& shape, const RawOperand& whole,
                                const RawOperand& index, const RawOperand& values) {
    const IndexedOperand target(whole, axis);
    const std::array operands{target.operand, index, values};
    Nest nest(shape, operands);
    nest.merge();
    const bool takes_rows = nest[0].strides[1] == 0;
    const std::int64_t work =
        work_of(nest.count(), takes_rows ? 3 * whole.element_size : tuning::indexed_element_cost);
    const int threads = threads_for(work);

    std::atomic<bool> is_valid{true};
    const auto update = [&](Nest part, const Offsets<usual_operands>& origins, std::int64_t first,
                            std::int64_t last) {
      const Loop<usual_operands> cols = std::exchange(part[0], {1, {}});
      const Loop<usual_operands> rows = std::exchange(part[1], {1, {}});
      Cursor<usual_operands> at(part, 0, origins);
      for (std::int64_t left = part.count(); left > 0; --left, at.advance()) {
        const auto of = [&](std::size_t i) {
          return StridedBlock{operands[i].data + at.offsets()[i], {rows.strides[i], cols.strides[i]}};
        };
        if (!kernel({of(0), of(1), of(2), {rows.size, cols.size}, target.size, target.step},
                    {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last - first)})) {
          is_valid = false;
        }
      }
    };

    if (const int level = level_to_split(nest, threads, takes_rows); level >= 0) {
      const Loop<usual_operands>& loop = nest[level];
      const std::int64_t unit = ceil_div(tuning::scatter_strip_bytes, loop.strides[0]);
      parallel_for(ceil_div(loop.size, unit), work, [&](std::int64_t first, std::int64_t last) {
        Nest part = nest;
        part[level].size = std::min(last * unit, loop.size) - first * unit;
        Offsets<usual_operands> origins = loop.strides;
        for (std::int64_t& origin : origins) origin *= first * unit;
        update(part, origins, 0, target.size);
      });
    } else {
      // Every thread reads all the indices, so there are no more ranges than threads.
      const std::int64_t range = ceil_div(target.size, threads);
      parallel_for(ceil_div(target.size, range), work, [&](std::int64_t first, std::int64_t last) {
        update(nest, {}, first * range, std::min(last * range, target.size));
      });
    }
    return is_valid;
  }

 private:
  /// The outermost loop off the axis that gives each thread a part of the target, or -1. Whole rows
  /// are not cut: it is better to share them out by index.
  static int level_to_split(const Nest& nest, int threads, bool takes_rows) {
    for (int level = nest.depth() - 1; threads > 1 && level >= (takes_rows ? 1 : 0); --level) {
      const Loop<usual_operands>& loop = nest[level];
      if (loop.size >= threads && loop.size * loop.strides[0] >= threads * tuning::scatter_strip_bytes) {
        return level;
      }
    }
    return -1;
  }
};

/// Combines `values` into a row-major `target`. They and `index` broadcast to `shape`.
template <class Op, class T, class I>
bool scatter_kernel(int axis, const Shape& shape, Operand<T> target, Operand<const I> index,
                    Operand<const T> values) {
  return ScatterPlan::run(&Scatterer<Op, Canonical<T>, Canonical<I>>::run, axis, shape, target,
                          index, values);
}

}  // namespace weft::detail::inline WEFT_ISA
