#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// An asynchronous copy of a GPU's tensor to the host. The constructor does not wait for the copy,
/// but the destructor does.
template <Element T>
class ReadBack {
 public:
  /// Queues a copy of `source` to pinned host memory. Throws `DeviceError` if the stream is being
  /// captured into a graph, or if there is no memory.
  template <std::derived_from<detail::Placed<T, Cuda>> A, class = detail::ThisIsa>
  explicit ReadBack(const A& source) {
    detail::require_constant("ReadBack", source);
    const auto& t = detail::tensor_of(source);
    device_ = t.device();
    const auto queue = queue_of(device_);
    detail::gpu::require_waitable(queue, "ReadBack");
    const std::size_t bytes = static_cast<std::size_t>(t.size()) * sizeof(T);
    const Buffer buffer = detail::gpu::Allocator::instance().pinned(bytes);
    result_ = detail::Access::wrap(buffer, static_cast<const T*>(buffer.data()), Layout(t.shape()),
                                   Cpu{});
    detail::gpu::require_success(cudaMemcpyAsync(buffer.data(), t.contiguous().data(), bytes,
                                                 cudaMemcpyDeviceToHost, queue.stream()),
                                 "copying from the GPU");
    arrival_ = std::make_unique<detail::gpu::Event>(queue.stream());
  }

  /// Takes over another's copy, without waiting for it.
  ReadBack(ReadBack&&) noexcept = default;

  /// Takes over another's copy. Waits for this object's old copy, which must arrive before its
  /// memory is released.
  ReadBack& operator=(ReadBack other) noexcept {
    std::swap(device_, other.device_);
    std::swap(result_, other.result_);
    std::swap(arrival_, other.arrival_);
    return *this;
  }

  /// Waits for the copy, so that its memory can be released.
  ~ReadBack() {
    if (arrival_) arrival_->wait();
  }

  /// Whether `get` would return at once.
  [[nodiscard]] bool is_ready() const { return !arrival_ || !arrival_->is_pending(); }

  /// The source's elements and shape, as a row-major host tensor. Waits for the copy, but not for
  /// what was queued after it. Throws the stream's deferred error if there is one, and
  /// `DeviceError` if the copy failed.
  [[nodiscard]] Tensor<T> get() const {
    if (arrival_) detail::gpu::require_success(arrival_->wait(), "copying from the GPU");
    detail::gpu::Pending::instance().raise(device_.ordinal, device_.stream);
    return result_;
  }

 private:
  Cuda device_;
  Tensor<T> result_;
  std::unique_ptr<detail::gpu::Event> arrival_;
};

template <detail::Source A>
explicit ReadBack(const A&) -> ReadBack<detail::ElementOf<A>>;

}  // namespace weft
