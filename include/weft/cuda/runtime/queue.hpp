#pragma once

#include <cstdint>

#include <cuda.h>
#include <cuda_runtime.h>

#include "weft/core/error.hpp"
#include "weft/core/shape.hpp"
#include "weft/cuda/runtime/thresholds.hpp"

namespace weft::detail::gpu {

inline void require_success(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // The runtime would report it again to whoever asks next.
  static_cast<void>(cudaGetLastError());
  fail<DeviceError>("cuda: {} failed: {}", action, cudaGetErrorString(status));
}

/// Makes a GPU the calling thread's current one, until it ends.
class CurrentGpu {
 public:
  explicit CurrentGpu(int ordinal) noexcept {
    status_ = cudaGetDevice(&before_);
    if (status_ == cudaSuccess && before_ != ordinal) {
      status_ = cudaSetDevice(ordinal);
      has_changed_ = status_ == cudaSuccess;
    }
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (has_changed_) cudaSetDevice(before_);
  }

  [[nodiscard]] cudaError_t status() const { return status_; }

 private:
  int before_ = 0;
  bool has_changed_ = false;
  cudaError_t status_;
};

template <class Body>
__global__ void __launch_bounds__(tuning::block_threads)
    run_block(const __grid_constant__ Body body) {
  body(static_cast<std::int64_t>(blockIdx.x));
}

/// Skipping the runtime saves a tenth of a small op. If this fails, as on a thread that has no
/// context yet, nothing has run, and the runtime makes the launch or says why not.
template <class Body>
bool launch_through_driver(unsigned blocks, void** arguments, cudaStream_t stream) {
  // It is looked up, so that a program links and starts where there is no driver.
  static const auto launch = [] {
    constexpr unsigned cuda_12 = 12000;
    void* entry = nullptr;
    cudaGetDriverEntryPointByVersion("cuLaunchKernel", &entry, cuda_12, cudaEnableDefault);
    return reinterpret_cast<decltype(&cuLaunchKernel)>(entry);
  }();
  static const auto kernel = [] {
    cudaKernel_t handle = nullptr;
    cudaGetKernel(&handle, run_block<Body>);
    return reinterpret_cast<CUfunction>(handle);
  }();
  return launch != nullptr && launch(kernel, blocks, 1, 1, tuning::block_threads, 1, 1, 0, stream,
                                     arguments, nullptr) == CUDA_SUCCESS;
}

/// A block that calls `body` for each of its items that is below `count`.
template <class Body>
struct EachItem {
  __device__ void operator()(std::int64_t block) const {
    const std::int64_t item = block * tuning::block_threads + threadIdx.x;
    if (item < count) body(item);
  }

  std::int64_t count;
  Body body;
};

/// A stream to put work on. Its GPU is the current one while it lasts.
class Queue {
 public:
  Queue(int ordinal, cudaStream_t stream) : current_(ordinal), ordinal_(ordinal), stream_(stream) {
    if (current_.status() == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());
    fail<DeviceError>("cuda: GPU {} cannot be used: {}", ordinal,
                      cudaGetErrorString(current_.status()));
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void synchronize() const {
    require_success(cudaStreamSynchronize(stream_), "waiting for the stream");
  }

  /// Every thread of each block calls `body(block)`.
  template <class Body>
  void run_blocks(std::int64_t blocks, const Body& body) const {
    if (blocks > Limits<int>::max())
      fail<DeviceError>("cuda: {} blocks are too many for a launch", blocks);
    void* argument = const_cast<Body*>(&body);
    if (launch_through_driver<Body>(static_cast<unsigned>(blocks), &argument, stream_)) return;
    require_success(cudaLaunchKernel(&run_block<Body>, static_cast<unsigned>(blocks),
                                     tuning::block_threads, &argument, 0, stream_),
                    "launching a kernel");
  }

  /// One thread calls `body(item)` for each item below `count`.
  template <class Body>
  void run_items(std::int64_t count, const Body& body) const {
    run_blocks(ceil_div(count, tuning::block_threads), EachItem<Body>{count, body});
  }

 private:
  CurrentGpu current_;
  int ordinal_;
  cudaStream_t stream_;
};

/// Marks how far a stream had come when it was made.
class Event {
 public:
  explicit Event(cudaStream_t stream) noexcept {
    status_ = cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
    if (status_ == cudaSuccess) status_ = cudaEventRecord(event_, stream);
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    if (event_ != nullptr) cudaEventDestroy(event_);
  }

  /// Holds back the later work of another stream until then.
  cudaError_t precede(cudaStream_t other) const {
    return status_ != cudaSuccess ? status_ : cudaStreamWaitEvent(other, event_);
  }
  cudaError_t wait() const {
    return status_ != cudaSuccess ? status_ : cudaEventSynchronize(event_);
  }
  [[nodiscard]] bool is_pending() const {
    return status_ == cudaSuccess && cudaEventQuery(event_) == cudaErrorNotReady;
  }

 private:
  cudaEvent_t event_ = nullptr;
  cudaError_t status_;
};

}  // namespace weft::detail::gpu
