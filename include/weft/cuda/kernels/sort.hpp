#pragma once

// One stable radix sort serves every shape: all the keys are sorted together, and then by their
// line.

#include <bit>
#include <cstddef>
#include <cstdint>

#include <cub/device/device_radix_sort.cuh>

#include "weft/backend/device.hpp"
#include "weft/cuda/kernels/cub.hpp"

namespace weft::detail::gpu {

struct OwnNumber {
  __device__ void operator()(std::int64_t i) const { numbers[i] = i; }

  std::int64_t* numbers;
};

/// The order of some keys, which can be refined by more significant ones.
class StableOrder {
 public:
  StableOrder(const Queue& queue, std::int64_t count)
      : queue_(queue),
        count_(count),
        memory_(queue, 2 * count),
        order_(memory_.data(), memory_.data() + count) {
    queue.run_items(count, OwnNumber{order_.Current()});
  }

  /// For each rank, the number of the element that has it.
  [[nodiscard]] const std::int64_t* numbers() { return order_.Current(); }

  /// Sorts by the lowest `bits` of `keys`, which go with `numbers`. They are sorted too.
  template <class K>
  void refine(K* keys, int bits = Limits<Unsigned<sizeof(K)>>::digits) {
    const Temporary<K> spare(queue_, count_);
    cub::DoubleBuffer<K> both(keys, spare.data());
    run_cub(queue_, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, both, order_, count_, 0, bits,
                                             queue_.stream());
    });
    if (both.Current() == keys) return;
    require_success(
        cudaMemcpyAsync(keys, both.Current(), static_cast<std::size_t>(count_) * sizeof(K),
                        cudaMemcpyDeviceToDevice, queue_.stream()),
        "sorting");
  }

 private:
  const Queue& queue_;
  std::int64_t count_;
  Temporary<std::int64_t> memory_;
  cub::DoubleBuffer<std::int64_t> order_;
};

inline int bits_for(std::int64_t largest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest)));
}

struct LineOf {
  __device__ void operator()(std::int64_t i) const { lines[i] = numbers[i] / length; }

  const std::int64_t* numbers;
  std::int64_t* lines;
  std::int64_t length;
};

/// The order that sorts each line. It overwrites the keys.
template <class K>
StableOrder order_of_lines(const Queue& queue, K* keys, const Layout& layout) {
  const std::int64_t length = layout.shape()[-1];
  StableOrder order(queue, layout.size());
  order.refine(keys);
  if (layout.size() > length) {
    const Temporary<std::int64_t> lines(queue, layout.size());
    queue.run_items(layout.size(), LineOf{order.numbers(), lines.data(), length});
    order.refine(lines.data(), bits_for(layout.size() / length - 1));
  }
  return order;
}

template <class K>
struct Pick {
  __device__ void operator()(std::int64_t i) const { out[i] = keys[numbers[i]]; }

  const K* keys;
  const std::int64_t* numbers;
  K* out;
};

template <class K>
void sort_kernel(const Queue& queue, Operand<K> keys) {
  const Temporary<K> given(queue, keys.layout.size());
  require_success(cudaMemcpyAsync(given.data(), keys.data,
                                  static_cast<std::size_t>(keys.layout.size()) * sizeof(K),
                                  cudaMemcpyDeviceToDevice, queue.stream()),
                  "sorting");
  StableOrder order = order_of_lines(queue, keys.data, keys.layout);
  queue.run_items(keys.layout.size(), Pick<K>{given.data(), order.numbers(), keys.data});
}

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
  StableOrder order = order_of_lines(queue, keys.data, keys.layout);
  queue.run_items(
      out.layout.size(),
      LeadingPosition{order.numbers(), out.data, keys.layout.shape()[-1], out.layout.shape()[-1]});
}

}  // namespace weft::detail::gpu
