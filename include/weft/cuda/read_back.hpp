#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// A copy of a GPU's tensor that is on its way to the host. Making one does not wait; ending it
/// does.
template <Element T>
class ReadBack {
 public:
  template <class = detail::ThisIsa>
  explicit ReadBack(const detail::Placed<T, Cuda>& source) {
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

  ReadBack(ReadBack&&) noexcept = default;

  /// The old copy must arrive before its memory is let go, which a swap leaves to `other`.
  ReadBack& operator=(ReadBack other) noexcept {
    std::swap(device_, other.device_);
    std::swap(result_, other.result_);
    std::swap(arrival_, other.arrival_);
    return *this;
  }

  ~ReadBack() {
    if (arrival_) arrival_->wait();
  }

  /// Whether `get` would return at once.
  [[nodiscard]] bool is_ready() const { return !arrival_ || !arrival_->is_pending(); }

  /// Waits for the copy, but not for what was queued after it.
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

}  // namespace weft
