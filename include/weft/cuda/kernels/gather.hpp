#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "weft/backend/indexed_operand.hpp"
#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/runtime/waiting.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::gpu {

/// An axis that is reached through indices.
struct IndexedAxis {
  template <class I>
  static IndexedAxis of(const IndexedOperand& operand, int axis, const IndexCheck& check) {
    Failure failure{.raise = &Failure::miss_axis<I>, .size = operand.size, .axis = axis};
    if (running_op.name != nullptr) failure.op = running_op.name;
    return {operand.size, operand.step, check.report(), failure};
  }

  /// Returns whether an index is in range, and sets `offset` to its bytes along the axis. A bad
  /// index has the offset 0, and is reported to the host.
  template <class I>
  __device__ bool find(I index, std::int64_t& offset) const {
    const std::uint64_t at = wrap_index(index, size);
    const bool is_inside = at < static_cast<std::uint64_t>(size);
    offset = is_inside ? static_cast<std::int64_t>(at) * step : 0;
    if (!is_inside && report != nullptr) {
      Failure found = failure;
      found.index = static_cast<std::int64_t>(index);
      *report = found;
    }
    return is_inside;
  }

  std::int64_t size;
  std::int64_t step;
  Failure* report;
  Failure failure;
};

/// Reports an index that is out of range, and does nothing else.
template <class I>
struct CheckIndexItem {
  __device__ void operator()(std::int64_t item) const {
    std::int64_t unused = 0;
    axis.find(*moved_by(index, entries[item].offsets[0]), unused);
  }

  const I* index;
  IndexedAxis axis;
  Grid<usual_operands> entries;
};

/// The arguments of a gather. The grid's operands are the source, the index and the output. A bad
/// index reads the first slice.
template <class Word, class I>
struct Gather {
  static constexpr int lanes = group_lanes<Word>;
  using Words = Group<Word, lanes>;

  const Word* source;
  const I* index;
  Word* out;
  IndexedAxis axis;
  Grid<usual_operands> grid;
};

/// A gather with an index for each element.
template <class Word, class I>
struct GatherElementsItem : Gather<Word, I> {
  __device__ void operator()(std::int64_t item) const {
    constexpr int lanes = Gather<Word, I>::lanes;
    const auto& grid = this->grid;
    const auto place = grid[item];
    const auto indices =
        Group<I, lanes>::load(moved_by(this->index, place.offsets[1]), grid.step(1), place.count);
    Group<Word, lanes> words{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      std::int64_t offset = 0;
      this->axis.find(indices[lane], offset);
      words.put(lane, *moved_by(this->source, place.offsets[0] + offset +
                                                  (lane < place.count ? lane : 0) * grid.step(0)));
    }
    words.store(moved_by(this->out, place.offsets[2]), grid.step(2), place.count);
  }
};

/// A gather with one index for a whole group. The load of the elements must wait for that of the
/// index, so a thread takes several groups and overlaps their latencies.
template <class Word, class I>
struct GatherSlicesBlock : Gather<Word, I> {
  static constexpr int batch = 2;

  __device__ void operator()(std::int64_t block) const {
    using Words = typename Gather<Word, I>::Words;
    const auto& grid = this->grid;
    Place<usual_operands> places[batch];
    I indices[batch];
    Words words[batch];
    const auto item = [&](int i) {
      return (block * batch + i) * tuning::block_threads + threadIdx.x;
    };
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      places[i] = grid[std::min(item(i), grid.items() - 1)];
      indices[i] = *moved_by(this->index, places[i].offsets[1]);
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      std::int64_t offset = 0;
      this->axis.find(indices[i], offset);
      words[i] = Words::load(moved_by(this->source, places[i].offsets[0] + offset), grid.step(0),
                             places[i].count);
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (item(i) < grid.items())
        words[i].store(moved_by(this->out, places[i].offsets[2]), grid.step(2), places[i].count);
    }
  }
};

template <class Word, class I>
bool gather_kernel(const Queue& queue, int axis, Operand<Word> out, Operand<const Word> whole,
                   Operand<const I> index) {
  const IndexedOperand source(whole, axis);
  IndexCheck check(queue);
  auto nest = nest_by_output(std::array<RawOperand, 3>{source.operand, index, out});
  if (nest[0].strides[1] == 0 && nest.depth() == 2) {
    const std::int64_t strip =
        std::gcd(nest[0].size, tuning::widest_strip_bytes / std::int64_t{sizeof(Word)});
    if (strip >= tuning::coalesced_threads * group_lanes<Word>) nest.strip_innermost(strip);
  }
  const Grid grid(nest, group_lanes<Word>);
  Gather<Word, I> gather{whole.data, index.data, out.data, IndexedAxis::of<I>(source, axis, check),
                         grid};
  if (grid.step(1) == 0) {
    if (check.will_wait() &&
        out.layout.size() * std::int64_t{sizeof(Word)} >= tuning::least_bytes_checked_ahead) {
      const Grid entries(nest_of(index.layout.shape(), std::array<RawOperand, 1>{index}));
      queue.run_items(entries.items(), CheckIndexItem<I>{index.data, gather.axis, entries});
      check.seal();
      gather.axis.report = nullptr;
    }
    using Slices = GatherSlicesBlock<Word, I>;
    queue.run_blocks(ceil_div(grid.items(), Slices::batch * tuning::block_threads), Slices{gather});
  } else {
    queue.run_items(grid.items(), GatherElementsItem<Word, I>{gather});
  }
  return check.passes();
}

}  // namespace weft::detail::gpu
