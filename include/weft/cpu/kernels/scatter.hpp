#pragma once

// Threads never share an element of the target, and each applies its updates in order along the
// axis. A scatter thus needs no atomics, its last write wins, and its sums have the same bits on
// any number of threads.

#include <array>
#include <atomic>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/cpu/kernels/gather.hpp"
#include "weft/cpu/kernels/map.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The indices that one thread is responsible for.
struct IndexRange {
  [[nodiscard]] bool contains(std::int64_t at) const {
    return static_cast<std::uint64_t>(at - first) < static_cast<std::uint64_t>(count);
  }

  std::int64_t first;
  std::int64_t count;
};

/// The typed loops that combine values into a target of `T` by `Op`, at indices of type `I`.
template <class Op, class T, class I>
class Scatterer {
  using RowNode = decltype(rounded_to<T>(formula_of<T, T>(Op{}).root));

 public:
  /// Applies a block's updates whose indices are in `own`. Returns false if an index is out of
  /// range.
  static bool run(const IndexedBlock& block, IndexRange own) {
    if (block.index.steps.col == 0) return update_rows(block, own);
    return own.count == block.axis_size ? update_elements<false>(block, own)
                                        : update_elements<true>(block, own);
  }

 private:
  /// Updates whole rows, one for each index. The thread's own rows are listed first, since a branch
  /// for each could not be predicted.
  static bool update_rows(const IndexedBlock& given, IndexRange own) {
    const IndexedBlock block = given;
    constexpr std::int64_t batch = 128;
    std::array<std::pair<std::int64_t, std::int64_t>, batch> updates;
    bool is_valid = true;
    for (std::int64_t first = 0; first < block.size.rows; first += batch) {
      std::size_t count = 0;
      is_valid &= for_each_index<I>(block.index.row(first), block.index.steps.row,
                                    std::min(batch, block.size.rows - first), block.axis_size,
                                    [&](std::int64_t row, std::int64_t at) {
                                      updates[count] = {first + row, at};
                                      count += own.contains(at) ? 1U : 0U;
                                    });
      for (const auto& [row, at] : std::span(updates).first(count))
        update_row(block, block.indexed.row(row) + at * block.axis_step, block.listed.row(row));
    }
    return is_valid;
  }

  WEFT_HOST_INLINE static void update_row(const IndexedBlock& block, std::byte* to,
                                          std::byte* values) {
    const std::int64_t to_step = block.indexed.steps.col;
    const std::int64_t step = block.listed.steps.col;
    const std::int64_t cols = block.size.cols;
    if (std::is_same_v<Op, Overwrite> && to_step == size_of<T> && step == size_of<T>) {
      copy_run(to, values, cols * size_of<T>);
    } else if (cols >= map_lanes<RowNode, T, T, T> && to_step == size_of<T> &&
               (step == 0 || step == size_of<T>)) {
      const Formula<RowNode> formula{};
      const std::array runs{Run{to, 0, false}, Run{values, 0, step == 0}, Run{to, 0, false}};
      map_block<RowNode, T, T, T>(&formula, {runs.data(), 1, cols});
    } else {
      for (std::int64_t col = 0; col < cols; ++col)
        combine_into(to + col * to_step, values + col * step);
    }
  }

  WEFT_HOST_INLINE static void combine_into(std::byte* to, const std::byte* value) {
    store_as(to, Combiner<Op>{}(load_as<T>(to), load_as<T>(value)));
  }

  /// Updates single elements. Where threads share the indices, another thread's update goes to a
  /// spare element, since a branch around it could not be predicted.
  template <bool IsShared>
  static bool update_elements(const IndexedBlock& given, IndexRange own) {
    const IndexedBlock block = given;
    const bool is_usual = !IsShared && indexes_lines<T, I>(block);
    std::array<T, IsShared ? most_lanes : 1> spares{};
    bool is_valid = true;
    for (std::int64_t row = 0; row < block.size.rows; ++row) {
      const auto update_line = [&](std::int64_t index_step, Steps target, std::int64_t value_step) {
        return for_each_index<I>(
            block.index.row(row), index_step, block.size.cols, block.axis_size,
            [&, line = block.indexed.row(row), values = block.listed.row(row)](std::int64_t col,
                                                                               std::int64_t at) {
              std::byte* to = line + (at * target.row + col * target.col);
              if constexpr (IsShared) {
                T& spare = spares[static_cast<std::size_t>(col) % spares.size()];
                to = std::array{reinterpret_cast<std::byte*>(&spare), to}[own.contains(at) ? 1 : 0];
              }
              combine_into(to, values + col * value_step);
            });
      };
      if (is_usual) prefetch_next_line(block, row);
      is_valid &=
          is_usual ? update_line(size_of<I>, {size_of<T>, 0}, block.listed.steps.col)
                   : update_line(block.index.steps.col, {block.axis_step, block.indexed.steps.col},
                                 block.listed.steps.col);
    }
    return is_valid;
  }
};

/// The untyped part of a scatter. Threads split a loop off the axis, or else the range of indices.
class ScatterPlan {
  using Nest = LoopNest<usual_operands>;

 public:
  using Kernel = FunctionRef<bool(const IndexedBlock&, IndexRange)>;

  WEFT_NOINLINE static bool run(Kernel kernel, int axis, const Shape& shape,
                                const RawOperand& whole, const RawOperand& index,
                                const RawOperand& values) {
    if (is_one_block(shape))
      return kernel(as_block(axis, shape, whole, index, values), {0, whole.layout->shape()[axis]});
    const IndexedOperand target(whole, axis);
    const std::array<RawOperand, 3> operands{target.operand, index, values};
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
          return StridedBlock{operands[i].data + at.offsets()[i],
                              {rows.strides[i], cols.strides[i]}};
        };
        if (!kernel({of(0), of(1), of(2), {rows.size, cols.size}, target.size, target.step},
                    {first, last - first})) {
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
      if (loop.size >= threads &&
          loop.size * loop.strides[0] >= threads * tuning::scatter_strip_bytes) {
        return level;
      }
    }
    return -1;
  }
};

/// Combines `values` into a row-major `target`, and returns false if an index is out of range.
/// `values` and `index` broadcast to `shape`.
template <class Op, class T, class I>
WEFT_HOST_INLINE bool scatter_kernel(int axis, const Shape& shape, Operand<T> target,
                                     Operand<const I> index, Operand<const T> values) {
  return ScatterPlan::run(&Scatterer<Op, Canonical<T>, Canonical<I>>::run, axis, shape, target,
                          index, values);
}

}  // namespace weft::detail::inline WEFT_ISA
