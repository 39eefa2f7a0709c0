#pragma once

#include <cstdint>
#include <optional>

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

/// A function of the driver, or null. It is looked up, so that a program links and starts where
/// there is no driver.
template <class Function>
Function* driver_entry(const char* name) {
  constexpr unsigned cuda_12 = 12000;
  void* entry = nullptr;
  cudaGetDriverEntryPointByVersion(name, &entry, cuda_12, cudaEnableDefault);
  return reinterpret_cast<Function*>(entry);
}

/// Puts a GPU's context over the calling thread's, until it ends. Going back with `cudaSetDevice`
/// would make a context on GPU 0 for a program that never uses it.
class PushedContext {
 public:
  explicit PushedContext(int ordinal) noexcept : status_(cudaInitDevice(ordinal, 0, 0)) {
    static const auto get = driver_entry<decltype(cuDeviceGet)>("cuDeviceGet");
    static const auto retain =
        driver_entry<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
    static const auto push = driver_entry<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
    if (status_ != cudaSuccess) return;
    CUcontext context = nullptr;
    is_retained_ =
        get(&device_, ordinal) == CUDA_SUCCESS && retain(&context, device_) == CUDA_SUCCESS;
    if (!is_retained_ || push(context) != CUDA_SUCCESS) status_ = cudaErrorDeviceUninitialized;
  }
  PushedContext(const PushedContext&) = delete;
  PushedContext& operator=(const PushedContext&) = delete;
  ~PushedContext() {
    static const auto pop = driver_entry<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
    static const auto release =
        driver_entry<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease");
    CUcontext context = nullptr;
    if (status_ == cudaSuccess && pop != nullptr) pop(&context);
    if (is_retained_ && release != nullptr) release(device_);
  }

  [[nodiscard]] cudaError_t status() const { return status_; }

 private:
  cudaError_t status_;
  CUdevice device_ = 0;
  bool is_retained_ = false;
};

/// Makes a GPU the calling thread's current one, until it ends.
class CurrentGpu {
 public:
  explicit CurrentGpu(int ordinal) noexcept {
    int current = 0;
    status_ = cudaGetDevice(&current);
    if (status_ == cudaSuccess && current != ordinal) status_ = other_.emplace(ordinal).status();
  }

  [[nodiscard]] cudaError_t status() const { return status_; }

 private:
  std::optional<PushedContext> other_;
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
  static const auto launch = driver_entry<decltype(cuLaunchKernel)>("cuLaunchKernel");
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
