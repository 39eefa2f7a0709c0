#pragma once

// Sorts along the last axis. Short lines are sorted in registers, and a few ranks of long ones are
// found by radix select. Otherwise one radix sort takes all the keys together, and a second, stable
// one groups them by line.

#include <cstddef>
#include <cstdint>

#include <cub/device/device_select.cuh>

#include "weft/backend/device.hpp"
#include "weft/cuda/kernels/extract.hpp"
#include "weft/cuda/kernels/select.hpp"
#include "weft/cuda/kernels/stable_order.hpp"

namespace weft::detail::gpu {

template <class K>
struct KeyLines {
  using Item = K;

  [[nodiscard]] __device__ K read(std::int64_t line, int i) const {
    return i < length ? keys[line * length + i] : Limits<K>::max();
  }

  __device__ void write(std::int64_t line, int rank, K key) const {
    keys[line * length + rank] = key;
  }

  K* keys;
  std::int64_t length;
};

template <class K>
struct PositionLines {
  using Item = Ranked<K>;

  [[nodiscard]] __device__ Item read(std::int64_t line, int i) const {
    return {keys.read(line, i), static_cast<std::uint32_t>(i)};
  }

  __device__ void write(std::int64_t line, int rank, Item item) const {
    out[line * wanted + rank] = item.position;
  }

  KeyLines<K> keys;
  std::int64_t* out;
  std::int64_t wanted;
};

/// Writes the number of each element's line. If there are `numbers`, element `i` is `numbers[i]`.
template <class L>
struct LineOf {
  __device__ void operator()(std::int64_t i) const {
    lines[i] = static_cast<L>((numbers != nullptr ? numbers[i] : i) / length);
  }

  const std::int64_t* numbers;
  L* lines;
  std::int64_t length;
};

inline bool has_short_positions(std::int64_t length) {
  return length < Limits<std::uint32_t>::max();
}

template <class K>
void sort_kernel(const Queue& queue, Operand<K> keys, std::int64_t first, std::int64_t last) {
  const std::int64_t size = keys.layout.size();
  const std::int64_t length = keys.layout.shape()[-1];
  if (length <= longest_bitonic)
    return bitonic_sort(queue, KeyLines<K>{keys.data, length}, size / length, length, last);
  if (last - first <= tuning::most_selected_ranks && has_short_positions(length))
    return select_ranks(queue, keys, first, last);
  SortedArray<K> sorted(queue, keys.data, size);
  if (size == length) {
    sorted.sort();
  } else {
    const Temporary<K> numbers(queue, size);
    queue.run_items(size, LineOf<K>{nullptr, numbers.data(), length});
    SortedArray<K> lines(queue, numbers.data(), size);
    sorted.sort_with(lines);
    lines.sort_with(sorted, bits_for(size / length - 1));
  }
  sorted.settle();
}

/// Turns the first `wanted` element numbers of each line into positions within the line.
struct LeadingPosition {
  __device__ void operator()(std::int64_t i) const {
    const std::int64_t start = i / wanted * length;
    out[i] = numbers[start + i % wanted] - start;
  }

  const std::int64_t* numbers;
  std::int64_t* out;
  std::int64_t length;
  std::int64_t wanted;
};

template <class K>
void argsort_kernel(const Queue& queue, Operand<std::int64_t> out, Operand<K> keys) {
  const std::int64_t size = keys.layout.size();
  const std::int64_t length = keys.layout.shape()[-1];
  const std::int64_t wanted = out.layout.shape()[-1];
  if (length <= longest_bitonic) {
    if (extract_leading(queue, out, keys)) return;
    return bitonic_sort(queue, PositionLines<K>{{keys.data, length}, out.data, wanted},
                        size / length, length, wanted);
  }
  if (wanted <= longest_bitonic && has_short_positions(length))
    return select_leading(queue, out, keys);
  StableOrder order(queue, size);
  order.refine(keys.data);
  if (size > length) {
    // The keys are no longer needed, so their memory takes the line numbers.
    queue.run_items(size, LineOf<K>{order.numbers(), keys.data, length});
    order.refine(keys.data, bits_for(size / length - 1));
  }
  queue.run_items(out.layout.size(), LeadingPosition{order.numbers(), out.data, length, wanted});
}

/// Leaves the distinct keys in order at the start of `out`, and returns their number. Overwrites
/// `keys`, and waits for the stream.
template <class K>
std::int64_t unique_kernel(const Queue& queue, K* out, K* keys, std::int64_t count) {
  Answer<std::int64_t> found(queue, 0);
  SortedArray<K> sorted(queue, keys, count);
  sorted.sort();
  run_cub(queue, "selecting", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Unique(scratch, bytes, sorted.current(), out, found.data(),
                                     cub_count("selecting from", count), queue.stream());
  });
  return found.wait();
}

}  // namespace weft::detail::gpu
