#pragma once

#include <cstddef>
#include <cstdint>

#include <cub/device/device_select.cuh>

#include "weft/cuda/kernels/stable_order.hpp"

namespace weft::detail::gpu {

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
