#pragma once

// Scatters. Updates are atomic where their order cannot change the result, and for float sums,
// minima and maxima unless determinism is asked for. Otherwise the indices are sorted, and one
// thread applies all the updates of an element in order.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/cuda/kernels/gather.hpp"
#include "weft/cuda/kernels/stable_order.hpp"

namespace weft::detail::gpu {

/// An atomic update by a compare-and-swap loop, on the aligned word that holds the element.
template <class Op, class T>
__device__ void update_by_swaps(T* target, T value) {
  using Bits = Unsigned<sizeof(T)>;
  using Word = std::conditional_t<sizeof(T) <= sizeof(int), unsigned, unsigned long long>;
  const auto within = static_cast<int>(reinterpret_cast<std::uintptr_t>(target) % sizeof(Word));
  Word* const word = reinterpret_cast<Word*>(moved_by(target, -within));
  const int shift = within * CHAR_BIT;
  for (Word seen = *static_cast<volatile Word*>(word);;) {
    const auto old = static_cast<Bits>(seen >> shift);
    const auto change =
        static_cast<Bits>(old ^ std::bit_cast<Bits>(Combiner<Op>{}(std::bit_cast<T>(old), value)));
    if (change == 0) return;
    const Word found = atomicCAS(word, seen, seen ^ Word{change} << shift);
    if (found == seen) return;
    seen = found;
  }
}

/// `atomicAdd` of floats flushes a subnormal term or sum to 0. That can show only if the term is
/// this small: a larger one absorbs any subnormal, and cancels to 0 or a normal number.
__device__ inline bool is_tiny(float term) {
  return fabsf(term) < 0x1p-100F;
}

template <class Op, class T>
__device__ void update_atomically(T* target, T value) {
  if constexpr (std::is_same_v<Op, Add> && sizeof(T) >= sizeof(int)) {
    if constexpr (std::is_same_v<T, float>) {
      if (is_tiny(value)) return update_by_swaps<Add>(target, value);
    }
    using Native = std::conditional_t<
        FloatElement<T>, T,
        std::conditional_t<sizeof(T) == sizeof(int), unsigned, unsigned long long>>;
    atomicAdd(reinterpret_cast<Native*>(target), static_cast<Native>(value));
  } else {
    update_by_swaps<Op>(target, value);
  }
}

#if __CUDA_ARCH__ >= 900
/// Adds four floats to an aligned group with one vector atomic and returns true, unless a term is
/// tiny but not 0.
__device__ inline bool add_four(float* target, const Group<float, 4>& terms) {
  bool has_zero = false;
#pragma unroll
  for (int lane = 0; lane < 4; ++lane) {
    if (terms[lane] != 0 && is_tiny(terms[lane])) return false;
    has_zero |= terms[lane] == 0;
  }
  auto* const group = reinterpret_cast<float4*>(target);
  const float4 all{terms[0], terms[1], terms[2], terms[3]};
  if (!has_zero) {
    atomicAdd(group, all);
    return true;
  }
  // Zero terms are too common for the slow path. If adding one has flushed a subnormal, that is
  // added back.
  const float4 old = atomicAdd(group, all);
  const float olds[]{old.x, old.y, old.z, old.w};
#pragma unroll
  for (int lane = 0; lane < 4; ++lane) {
    if (terms[lane] == 0 && olds[lane] != 0 && fabsf(olds[lane]) < Limits<float>::min())
      update_by_swaps<Add>(target + lane, olds[lane]);
  }
  return true;
}
#endif

/// Adds a 64-bit integer in two halves, since shared memory has a native atomic addition only for
/// 32 bits.
template <class T>
__device__ void add_by_halves(T* target, T value) {
  auto* const halves = reinterpret_cast<unsigned*>(target);
  const auto low = static_cast<unsigned>(value);
  const bool carries = atomicAdd(halves, low) + low < low;
  const unsigned high = static_cast<unsigned>(value >> bit_width_of<unsigned>) + (carries ? 1 : 0);
  if (high != 0) atomicAdd(halves + 1, high);
}

/// A scatter by atomic updates. The grid's operands are the target, the index and the values.
template <class Op, class T, class I>
struct AtomicScatterItem {
  static constexpr int lanes = group_lanes<T, float>;

  __device__ void operator()(std::int64_t item) const { update<false>(item, target); }

  /// Applies an item to the target, or to a block's own table of the same layout.
  template <bool IsShared>
  __device__ void update(std::int64_t item, T* table) const {
    const auto place = grid[item];
    const auto indices =
        Group<I, lanes>::load(moved_by(index, place.offsets[1]), grid.step(1), place.count);
    const auto given =
        Group<T, lanes>::load(moved_by(values, place.offsets[2]), grid.step(2), place.count);
    T* const line = moved_by(table, place.offsets[0]);
    std::int64_t offset = 0;
#if __CUDA_ARCH__ >= 900
    if constexpr (!IsShared && std::is_same_v<Op, Add> && std::is_same_v<T, float>) {
      if (grid.step(1) == 0 && axis.find(indices[0], offset) &&
          Group<T, lanes>::is_whole(moved_by(line, offset), grid.step(0), place.count) &&
          add_four(moved_by(line, offset), given)) {
        return;
      }
    }
#endif
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      if (lane >= place.count || !axis.find(indices[lane], offset)) continue;
      T* const element = moved_by(line, offset + lane * grid.step(0));
      if constexpr (IsShared && IntegerElement<T> && sizeof(T) == sizeof(std::int64_t)) {
        add_by_halves(element, given[lane]);
      } else {
        update_atomically<Op>(element, given[lane]);
      }
    }
  }

  T* target;
  const I* index;
  const T* values;
  IndexedAxis axis;
  Grid<usual_operands> grid;
};

/// Many atomic additions to a few elements would contend, so each block first sums into a private
/// histogram in shared memory.
template <class T, class I>
struct HistogramBlock {
  __device__ void operator()(std::int64_t block) const {
    // The identity of a float sum is -0.0, since adding 0.0 would turn -0.0 into 0.0.
    const auto nothing = static_cast<T>(FloatElement<T> ? -0.0 : 0.0);
    T* const table = shared_memory<T>();
    for (int i = threadIdx.x; i < size; i += tuning::block_threads) table[i] = nothing;
    __syncthreads();
    for (std::int64_t item = block * tuning::block_threads + threadIdx.x;
         item < updates.grid.items(); item += blocks * tuning::block_threads) {
      updates.template update<true>(item, table);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < size; i += tuning::block_threads) {
      if (bits_of(Lane(table[i])).value != bits_of(Lane(nothing)).value)
        update_atomically<Add>(updates.target + i, table[i]);
    }
  }

  AtomicScatterItem<Add, T, I> updates;
  int size;
  std::int64_t blocks;
};

template <class Op, class T, class I>
void scatter_atomically(const Queue& queue, const AtomicScatterItem<Op, T, I>& updates,
                        std::int64_t target_size) {
  if constexpr (std::is_same_v<Op, Add> && sizeof(T) >= sizeof(int)) {
    const auto bytes = static_cast<std::size_t>(target_size) * sizeof(T);
    const std::int64_t blocks =
        std::min(updates.grid.items() / std::max(target_size, tuning::least_histogram_items),
                 tuning::enough_blocks / 2);
    if (blocks >= tuning::fewest_histograms && bytes <= tuning::most_histogram_bytes &&
        bytes <= queue.most_shared_bytes()) {
      return queue.run_blocks(
          blocks, HistogramBlock<T, I>{updates, static_cast<int>(target_size), blocks}, {bytes});
    }
  }
  queue.run_items(updates.grid.items(), updates);
}

/// Writes each index's sort key: the byte offset in the target that it names, or `nowhere` if it is
/// out of range.
template <class I>
struct ScatterKey {
  __device__ void operator()(std::int64_t entry) const {
    const auto place = entries[entry];
    std::int64_t offset = 0;
    keys[entry] =
        axis.find(*moved_by(index, place.offsets[1]), offset) ? place.offsets[0] + offset : nowhere;
  }

  const I* index;
  std::int64_t* keys;
  std::int64_t nowhere;
  IndexedAxis axis;
  Grid<usual_operands> entries;
};

/// A scatter in order. An item is one of the sorted indices, at one position along the axes that
/// the index broadcasts over.
template <class Op, class T>
struct OrderedScatterItem {
  __device__ void operator()(std::int64_t item) const {
    std::int64_t rank = item / spread.items();
    const std::int64_t key = keys[rank];
    const auto has_key = [&](std::int64_t other) {
      return other >= 0 && other < entries.items() && keys[other] == key;
    };
    // The first thread of a run of equal keys applies all the run's updates. Of overwrites, only
    // the last counts.
    if (key == nowhere || has_key(std::is_same_v<Op, Overwrite> ? rank + 1 : rank - 1)) return;
    const auto place = spread[item % spread.items()];
    T* const element = moved_by(target, key + place.offsets[0]);
    T total = *element;
    for (; has_key(rank); ++rank) {
      total = Combiner<Op>{}(
          total, *moved_by(values, entries[numbers[rank]].offsets[2] + place.offsets[2]));
    }
    *element = total;
  }

  T* target;
  const T* values;
  const std::int64_t* keys;
  const std::int64_t* numbers;
  std::int64_t nowhere;
  Grid<usual_operands> entries;
  Grid<usual_operands> spread;
};

template <class Op, class T, class I>
bool scatter_kernel(const Queue& queue, bool is_deterministic, int axis, const Shape& shape,
                    Operand<T> whole, Operand<const I> index, Operand<const T> values) {
  constexpr bool is_order_free = !Inexact<T> && !std::is_same_v<Op, Overwrite>;
  constexpr bool may_be_atomic = is_order_free || OneOf<Op, Minimum, Maximum> ||
                                 (std::is_same_v<Op, Add> && OneOf<T, float, double>);
  const IndexedOperand target(whole, axis);
  const std::array<RawOperand, 3> operands{target.operand, index, values};
  IndexCheck check(queue);
  const auto indexed = IndexedAxis::of<I>(target, axis, check);
  if constexpr (may_be_atomic) {
    if (is_order_free || !is_deterministic) {
      using Item = AtomicScatterItem<Op, T, I>;
      const Item item{whole.data, index.data, values.data, indexed,
                      Grid(nest_of(shape, operands), Item::lanes)};
      scatter_atomically(queue, item, whole.layout.size());
      return check.passes();
    }
  }
  if constexpr (!is_order_free) {
    const AxisSet broadcast = AxisSet::collapsed_in(index.layout.shape());
    const Grid entries(nest_of(shape, operands, broadcast.others()));
    const Grid spread(nest_of(shape, operands, broadcast));
    const std::int64_t nowhere = whole.layout.size() * std::int64_t{sizeof(T)};
    const Temporary<std::int64_t> keys(queue, entries.items());
    queue.run_items(entries.items(),
                    ScatterKey<I>{index.data, keys.data(), nowhere, indexed, entries});
    StableOrder order(queue, entries.items());
    order.refine(keys.data(), bits_for(nowhere));
    queue.run_items(entries.items() * spread.items(),
                    OrderedScatterItem<Op, T>{whole.data, values.data, keys.data(), order.numbers(),
                                              nowhere, entries, spread});
  }
  return check.passes();
}

}  // namespace weft::detail::gpu
