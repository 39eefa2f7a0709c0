#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <cub/device/device_radix_sort.cuh>

#include "weft/cuda/kernels/cub.hpp"

namespace weft::detail::gpu {

inline int bits_for(std::int64_t largest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest)));
}

/// An array that CUB sorts to and fro between its own memory and a spare.
template <class T>
class SortedArray {
 public:
  SortedArray(const Queue& queue, T* data, std::int64_t count)
      : queue_(queue),
        data_(data),
        count_(count),
        spare_(queue, count),
        both_(data, spare_.data()) {}

  [[nodiscard]] T* current() { return both_.Current(); }

  void sort() {
    run_cub(queue_, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, both_, count_, 0, all_bits,
                                            queue_.stream());
    });
  }

  /// A stable sort by the lowest `bits`, which takes another array along.
  template <class U>
  void sort_with(SortedArray<U>& other, int bits = all_bits) {
    run_cub(queue_, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_, other.both_, count_, 0, bits,
                                             queue_.stream());
    });
  }

  /// Leaves the elements in the array's own memory.
  void settle() {
    if (current() == data_) return;
    require_success(cudaMemcpyAsync(data_, current(), static_cast<std::size_t>(count_) * sizeof(T),
                                    cudaMemcpyDeviceToDevice, queue_.stream()),
                    "sorting");
  }

  static constexpr int all_bits = Limits<Unsigned<sizeof(T)>>::digits;

 private:
  template <class U>
  friend class SortedArray;

  const Queue& queue_;
  T* data_;
  std::int64_t count_;
  Temporary<T> spare_;
  cub::DoubleBuffer<T> both_;
};

struct OwnNumber {
  __device__ void operator()(std::int64_t i) const { numbers[i] = i; }

  std::int64_t* numbers;
};

/// The order of some keys, which can be refined by more significant ones.
class StableOrder {
 public:
  StableOrder(const Queue& queue, std::int64_t count)
      : queue_(queue), count_(count), memory_(queue, count), order_(queue, memory_.data(), count) {
    queue.run_items(count, OwnNumber{order_.current()});
  }

  /// For each rank, the number of the element that has it.
  [[nodiscard]] const std::int64_t* numbers() { return order_.current(); }

  /// Sorts by the lowest `bits` of `keys`, which go with `numbers`. They are sorted too.
  template <class K>
  void refine(K* keys, int bits = SortedArray<K>::all_bits) {
    SortedArray<K> sorted(queue_, keys, count_);
    sorted.sort_with(order_, bits);
    sorted.settle();
  }

 private:
  const Queue& queue_;
  std::int64_t count_;
  Temporary<std::int64_t> memory_;
  SortedArray<std::int64_t> order_;
};

}  // namespace weft::detail::gpu
