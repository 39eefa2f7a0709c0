#pragma once

// Streams, events, and whether a stream is being captured into a graph.

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "weft/cuda/runtime/tripwire.hpp"

namespace weft::detail::gpu {

using OwnStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

inline OwnStream make_stream(unsigned flags) {
  cudaStream_t made = nullptr;
  require_success(cudaStreamCreateWithFlags(&made, flags), "making a stream");
  return {made, &cudaStreamDestroy};
}

/// The default stream cannot be captured. While this thread records a graph for it, the thread's
/// work for the default stream of GPU `ordinal` goes to `stream` instead.
struct StandIn {
  int ordinal = -1;
  cudaStream_t stream = nullptr;
};

inline thread_local StandIn stand_in;

inline bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy;
}

/// The stream on which this thread queues the work of `stream`: that stream, or its redirect.
inline cudaStream_t working_stream(int ordinal, cudaStream_t stream) {
  Tripwire::note_this_thread();
  return is_default(stream) && ordinal == stand_in.ordinal ? stand_in.stream : stream;
}

struct Capture {
  unsigned long long id;
  cudaGraph_t graph;
};

/// The capture that a stream is in, if there is one.
inline std::optional<Capture> capture_of(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  Capture capture{};
  if (cudaStreamGetCaptureInfo(stream, &status, &capture.id, &capture.graph) != cudaSuccess)
    clear_last_error();
  if (status != cudaStreamCaptureStatusActive) return std::nullopt;
  return capture;
}

/// Waits for all the streams of a GPU, by the implicit synchronisation in `cudaFree`. Unlike
/// `cudaDeviceSynchronize`, that invalidates no stream capture, even one that weft does not know
/// of.
inline void wait_for_gpu(int ordinal) noexcept {
  static std::mutex mutex;
  // One byte stays allocated, or else each wait would map and unmap a page.
  static auto* const anchors = new std::map<int, void*>;
  const CurrentGpu current(ordinal);
  const DespiteCapture allowed;
  {
    const std::lock_guard lock(mutex);
    if (void*& anchor = (*anchors)[ordinal]; anchor == nullptr) cudaMalloc(&anchor, 1);
  }
  void* byte = nullptr;
  if (cudaMalloc(&byte, 1) == cudaSuccess) return static_cast<void>(cudaFree(byte));
  clear_last_error();
  cudaDeviceSynchronize();
}

/// A CUDA event, which is recorded on a stream by the constructor.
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

  /// Makes the later work of another stream wait for this event.
  cudaError_t precede(cudaStream_t other) const {
    return status_ != cudaSuccess ? status_ : cudaStreamWaitEvent(other, event_);
  }
  cudaError_t wait() const {
    const DespiteCapture allowed;
    return status_ != cudaSuccess ? status_ : cudaEventSynchronize(event_);
  }
  [[nodiscard]] bool is_pending() const {
    const DespiteCapture allowed;
    return status_ == cudaSuccess && cudaEventQuery(event_) == cudaErrorNotReady;
  }

 private:
  cudaEvent_t event_ = nullptr;
  cudaError_t status_;
};

}  // namespace weft::detail::gpu
