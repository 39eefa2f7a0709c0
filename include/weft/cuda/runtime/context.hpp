#pragma once

// CUDA's errors, the driver API's entry points, and which GPU is current on a thread.

#include <optional>

#include <cuda.h>
#include <cuda_runtime.h>

#include "weft/core/error.hpp"

namespace weft::detail::gpu {

/// The program's one `State`. The object is never destroyed, since threads, and tensors and graphs
/// with static storage, may outlive anything else.
template <class State>
State& immortal() {
  static auto* const state = new State;
  return *state;
}

/// Clears an error that weft has dealt with, or else the runtime would report it again to whoever
/// calls `cudaGetLastError` next.
inline void clear_last_error() noexcept {
  static_cast<void>(cudaGetLastError());
}

inline void require_success(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  clear_last_error();
  fail<DeviceError>("cuda: {} failed: {}", action, cudaGetErrorString(status));
}

/// A function of the driver API, or null. Looking it up at run time lets a program link and start
/// where there is no driver.
template <class Function>
Function* driver_entry(const char* name) {
  constexpr unsigned cuda_12 = 12000;
  void* entry = nullptr;
  cudaGetDriverEntryPointByVersion(name, &entry, cuda_12, cudaEnableDefault);
  return reinterpret_cast<Function*>(entry);
}

/// Pushes a GPU's primary context on the calling thread for a scope. Going back with
/// `cudaSetDevice` would create a context on GPU 0 for a program that never uses that GPU.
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

/// Makes a GPU the calling thread's current one for a scope.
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

/// Puts this thread in the relaxed capture mode for a scope, so that it may make calls such as
/// `cudaMalloc`, which a stream capture would otherwise forbid.
class DespiteCapture {
 public:
  DespiteCapture() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
  DespiteCapture(const DespiteCapture&) = delete;
  DespiteCapture& operator=(const DespiteCapture&) = delete;
  ~DespiteCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace weft::detail::gpu
