#pragma once

// Uploads from host memory that may change or be freed as soon as the call returns.
// `cudaMemcpyAsync` need not have read its source by then, pinned or not, whereas a kernel launch
// has copied its arguments.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

/// A kernel that writes out the bytes in its own argument.
template <std::size_t Capacity>
struct CarriedBytes {
  __device__ void operator()(std::int64_t i) const { to[i] = bytes[i]; }

  unsigned char* to;
  unsigned char bytes[Capacity];
};

template <std::size_t Capacity>
void upload_as_arguments(const Queue& queue, void* to, const void* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += Capacity) {
    const std::size_t count = std::min(Capacity, bytes - done);
    CarriedBytes<Capacity> carried{static_cast<unsigned char*>(to) + done, {}};
    std::memcpy(carried.bytes, static_cast<const unsigned char*>(from) + done, count);
    queue.run_items(static_cast<std::int64_t>(count), carried);
  }
}

/// Copies to the GPU. A small upload travels in kernel arguments, and so does not wait for the
/// stream.
inline void upload(const Queue& queue, void* to, const void* from, std::size_t bytes) {
  cudaPointerAttributes source{};
  const bool is_on_host = cudaPointerGetAttributes(&source, from) == cudaSuccess &&
                          source.type == cudaMemoryTypeUnregistered;
  if (is_on_host && bytes <= tuning::argument_bytes * tuning::most_upload_launches) {
    return upload_as_arguments<tuning::argument_bytes>(queue, to, from, bytes);
  }
  const auto graph = GraphMemory::of(queue.stream());
  require_success(cudaMemcpyAsync(to, graph ? graph->constant(from, bytes) : from, bytes,
                                  cudaMemcpyDefault, queue.stream()),
                  "copying to the GPU");
  if (!graph) wait_for(queue);
}

/// Starts an asynchronous upload and returns true, if `owner` is a `pinned` tensor's buffer. The
/// buffer is shared until the copy has finished, so a write in the meantime goes to a new one.
inline bool start_upload(const Queue& queue, void* to, const void* from, std::size_t bytes,
                         const Buffer& owner) {
  if (!Allocator::is_staging(owner) || capture_of(queue.stream())) return false;
  Pending::instance().release_finished();
  require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, queue.stream()),
                  "copying to the GPU");
  Pending::instance().hold(queue, owner);
  return true;
}

}  // namespace weft::detail::gpu
