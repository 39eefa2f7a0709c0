#pragma once

#include <array>
#include <atomic>

#include "weft/backend/reduction.hpp"
#include "weft/cpu/kernels/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A tensor that is reached through indices along one axis. Loops see it at index 0.
struct IndexedOperand {
  IndexedOperand(const RawOperand& whole, int axis)
      : size(whole.layout->shape()[axis]),
        step(whole.layout->strides()[axis] * whole.element_size),
        first_slice(without(whole.layout->shape(), axis), whole.layout->strides()),
        operand(whole) {
    operand.layout = &first_slice;
  }
  IndexedOperand(const IndexedOperand&) = delete;
  IndexedOperand& operator=(const IndexedOperand&) = delete;

  static Shape without(Shape shape, int axis) {
    shape[axis] = 1;
    return shape;
  }

  std::int64_t size;
  std::int64_t step;
  Layout first_slice;
  RawOperand operand;
};

struct StridedBlock {
  std::byte* data;
  Steps steps;
};

/// A block of a gather or scatter: `indexed[index]` pairs with `listed`.
struct IndexedBlock {
  StridedBlock indexed;
  StridedBlock index;
  StridedBlock listed;
  BlockSize size;
  std::int64_t axis_size;
  std::int64_t axis_step;
};

/// Returns false at an index that is out of range.
template <class Word, class I>
bool gather_block(const IndexedBlock& given, bool streams) {
  const auto [source, index, out, size, axis_size, axis_step] = given;
  const auto limit = static_cast<std::uint64_t>(axis_size);
  const bool takes_rows =
      index.steps.col == 0 && source.steps.col == size_of<Word> && out.steps.col == size_of<Word>;
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const std::byte* const from = source.data + row * source.steps.row;
    const std::byte* const indices = index.data + row * index.steps.row;
    std::byte* const to = out.data + row * out.steps.row;
    for (std::int64_t col = 0; col < size.cols; ++col) {
      const std::uint64_t at = wrap_index(load_as<I>(indices + col * index.steps.col), axis_size);
      if (at >= limit) return false;
      const std::byte* const element =
          from + (col * source.steps.col + static_cast<std::int64_t>(at) * axis_step);
      if (takes_rows) {
        copy_run(to, element, size.cols * size_of<Word>, streams);
        break;
      }
      store_as(to + col * out.steps.col, load_as<Word>(element));
    }
  }
  return true;
}

WEFT_NOINLINE inline bool gather_planned(bool (*kernel)(const IndexedBlock&, bool), int axis,
                                         const RawOperand& out, const RawOperand& whole,
                                         const RawOperand& index) {
  const IndexedOperand source(whole, axis);
  const std::array operands{source.operand, index, out};
  Tiling<usual_operands> tiling(operands);
  const std::array steps{tiling.steps(0), tiling.steps(1), tiling.steps(2)};
  const std::int64_t cost = steps[1].col == 0 ? 2 * out.element_size : tuning::indexed_element_cost;
  tiling.cut(fit_block({tiling.rows().size, tiling.cols().size}, tuning::direct_block_work / cost, 1));

  const bool streams = is_streamed(out);
  std::atomic<bool> is_valid{true};
  const std::int64_t work = work_of(out.layout->size(), cost);
  parallel_for(tiling.nest.count(), work, [&](std::int64_t first, std::int64_t last) {
    tiling.for_each_block(first, last, [&](const auto& offsets, BlockSize size) {
      const auto part = [&](std::size_t i) {
        return StridedBlock{operands[i].data + offsets[i], steps[i]};
      };
      if (!kernel({part(0), part(1), part(2), size, source.size, source.step}, streams)) {
        is_valid = false;
      }
    });
    if (streams) finish_streaming();
  });
  return is_valid;
}

template <class T, class I>
bool gather_kernel(int axis, Operand<T> out, Operand<const T> source, Operand<const I> index) {
  return gather_planned(&gather_block<Unsigned<sizeof(T)>, Canonical<I>>, axis, out, source, index);
}

}  // namespace weft::detail::inline WEFT_ISA
