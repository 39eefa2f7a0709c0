#pragma once

#include <array>
#include <cstdint>

#include "weft/backend/indexed_operand.hpp"
#include "weft/backend/reduction.hpp"
#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// An axis that is reached through indices.
struct IndexedAxis {
  /// Whether an index is in range, and if so its `offset` in bytes. If not, the host is told.
  template <class I>
  __device__ bool find(I index, std::int64_t& offset) const {
    const std::uint64_t at = wrap_index(index, size);
    const bool is_inside = at < static_cast<std::uint64_t>(size);
    offset = is_inside ? static_cast<std::int64_t>(at) * step : 0;
    if (!is_inside) *is_valid = false;
    return is_inside;
  }

  std::int64_t size;
  std::int64_t step;
  bool* is_valid;
};

/// The operands are the source, the index and the output. A bad index reads the first slice.
template <class Word, class I>
struct GatherItem {
  static constexpr int lanes = group_lanes<Word>;
  using Words = Group<Word, lanes>;

  __device__ void operator()(std::int64_t item) const {
    const auto place = grid[item];
    const Word* const line = moved_by(source, place.offsets[0]);
    const I* const first_index = moved_by(index, place.offsets[1]);
    std::int64_t offset = 0;
    Words words{};
    if (grid.step(1) == 0) {
      axis.find(*first_index, offset);
      words = Words::load(moved_by(line, offset), grid.step(0), place.count);
    } else {
      const auto indices = Group<I, lanes>::load(first_index, grid.step(1), place.count);
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        axis.find(indices[lane], offset);
        words.put(lane, *moved_by(line, offset + (lane < place.count ? lane : 0) * grid.step(0)));
      }
    }
    words.store(moved_by(out, place.offsets[2]), grid.step(2), place.count);
  }

  const Word* source;
  const I* index;
  Word* out;
  IndexedAxis axis;
  Grid<usual_operands> grid;
};

template <class Word, class I>
bool gather_kernel(const Queue& queue, int axis, Operand<Word> out, Operand<const Word> whole,
                   Operand<const I> index) {
  using Item = GatherItem<Word, I>;
  const IndexedOperand source(whole, axis);
  Answer<bool> is_valid(queue, true);
  const Item item{
      whole.data,
      index.data,
      out.data,
      {source.size, source.step, is_valid.data()},
      Grid(nest_by_output(std::array<RawOperand, 3>{source.operand, index, out}), Item::lanes)};
  queue.run_items(item.grid.items(), item);
  return is_valid.wait();
}

}  // namespace weft::detail::gpu
