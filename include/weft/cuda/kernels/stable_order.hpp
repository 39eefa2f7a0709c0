#pragma once

// Sorts and stable orders of whole arrays, by CUB's radix sort.

#include <bit>
#include <cstddef>
#include <cstdint>

#include <cub/device/device_radix_sort.cuh>

#include "weft/cuda/kernels/cub.hpp"

namespace weft::detail::gpu {

inline int bits_for(std::int64_t largest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest)));
}

/// An array and a spare of the same size, between which CUB's radix sort moves the elements.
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

  /// A stable sort by the lowest `bits`, which permutes `other` in the same way.
  template <class U>
  void sort_with(SortedArray<U>& other, int bits = all_bits) {
    run_cub(queue_, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_, other.both_, count_, 0, bits,
                                             queue_.stream());
    });
  }

  /// Copies the elements back to the caller's array, if the sort has left them in the spare.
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

/// A permutation that starts as the identity, and is refined by stable sorts from the least
/// significant key to the most.
class StableOrder {
 public:
  StableOrder(const Queue& queue, std::int64_t count)
      : queue_(queue), count_(count), memory_(queue, count), order_(queue, memory_.data(), count) {
    queue.run_items(count, OwnNumber{order_.current()});
  }

  /// For each rank, the number of the element that has it.
  [[nodiscard]] const std::int64_t* numbers() { return order_.current(); }

  /// Sorts the order by the lowest `bits` of `keys`, where key `i` is that of `numbers()[i]`. The
  /// keys end up sorted too.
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
