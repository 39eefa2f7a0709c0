#pragma once

// CUDA graphs, and the deferring of checks that would make the host wait.

#include <concepts>
#include <memory>
#include <optional>
#include <utility>

#include "weft/cuda/cuda.hpp"

namespace weft {

/// While one exists, this thread's ops do not wait for a GPU to check indices, divisors or
/// probabilities. They stay in bounds, and the error is thrown when the stream is next waited for.
class DeferredChecks {
 public:
  /// Defers this thread's checks until the object is destroyed. Scopes may nest.
  DeferredChecks() { ++detail::gpu::deferring_scopes; }
  DeferredChecks(const DeferredChecks&) = delete;
  DeferredChecks& operator=(const DeferredChecks&) = delete;
  ~DeferredChecks() { --detail::gpu::deferring_scopes; }
};

namespace detail::gpu {

using OwnGraph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

/// Destroys an executable graph, which a stream capture that is under way would otherwise forbid.
struct EndExecutable {
  void operator()(cudaGraphExec_t graph) const {
    const DespiteCapture allowed;
    cudaGraphExecDestroy(graph);
  }
};

/// A stream capture, which is discarded unless `finish` is called.
class StreamCapture {
 public:
  StreamCapture(const Queue& queue, GraphMemory& memory)
      : entry_(memory), memory_(memory), stream_(queue.stream()) {
    if (is_default(stream_)) {
      // Capturing a blocking stream would shut other threads out of the default stream.
      own_ = make_stream(cudaStreamNonBlocking);
      stream_ = own_.get();
      tripwire_.emplace();
    }
    require_success(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal),
                    "starting a capture");
    if (const auto capture = capture_of(stream_)) memory.serve(*capture);
    if (own_) stand_in = {queue.ordinal(), stream_};
    ++graphs_being_recorded;
  }
  StreamCapture(const StreamCapture&) = delete;
  StreamCapture& operator=(const StreamCapture&) = delete;
  ~StreamCapture() {
    if (stream_ == nullptr) return;
    try {
      const Eagerly discards_what_waits_too;
    } catch (...) {  // The error that is under way is the one to pass on.
    }
    if (end().second != cudaSuccess) clear_last_error();
  }

  /// Throws `DeviceError` if CUDA refused a call during the capture. Call it only after the user's
  /// function has ended, since it releases the guard.
  void require_intact() {
    const bool is_tripped = tripwire_ && tripwire_->take_down();
    if (!is_tripped && capture_of(stream_)) return;
    fail<DeviceError>(
        "CudaGraph: CUDA has refused a call that is not weft's; a kernel of your own needs a Cuda "
        "with a stream other than the default one, and nothing may wait");
  }

  [[nodiscard]] OwnGraph finish() {
    require_intact();
    memory_.rewind_local_generators(stream_);
    auto [graph, status] = end();
    require_success(status, "capturing a graph");
    return std::move(graph);
  }

 private:
  std::pair<OwnGraph, cudaError_t> end() noexcept {
    --graphs_being_recorded;
    stand_in = outer_;
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(std::exchange(stream_, nullptr), &graph);
    return {OwnGraph(graph, &cudaGraphDestroy), status};
  }

  Recordings::Entry entry_;
  GraphMemory& memory_;
  cudaStream_t stream_;
  OwnStream own_{nullptr, &cudaStreamDestroy};
  std::optional<Tripwire> tripwire_;
  StandIn outer_ = stand_in;
};

}  // namespace detail::gpu

/// Ops that are recorded once, and then run as often as wanted for the cost of one launch. Every
/// launch reads and writes the memory that the tensors had when they were recorded, and makes fresh
/// random draws.
class CudaGraph {
 public:
  /// Calls `work` once, and records what it queues on `device` without running any of it. Throws
  /// `DeviceError` if `work` waits for the stream, if CUDA refuses one of its calls, or if the
  /// stream is already being captured. Any exception from `work` discards the recording.
  template <std::invocable Work>
  CudaGraph(const Cuda& device, Work&& work)
      : device_(device), share_(std::make_unique<detail::gpu::GraphMemory::Share>(device.ordinal)) {
    const auto queue = queue_of(device);
    detail::gpu::require_no_capture(queue, "CudaGraph", "it is one itself");
    detail::gpu::StreamCapture recording(queue, share_->memory());
    try {
      static_cast<void>(std::forward<Work>(work)());
      const detail::Eagerly captures_what_waits;
    } catch (const DeviceError&) {
      // An invalidated capture makes the next op fail too, and is the better error to report.
      recording.require_intact();
      throw;
    }
    cudaGraphExec_t made = nullptr;
    detail::gpu::require_success(cudaGraphInstantiate(&made, recording.finish().get(), 0),
                                 "preparing a graph");
    graph_.reset(made);
  }

  /// Queues the recorded ops on the device's stream, and returns at once. Throws `ValueError` if
  /// the graph has been moved from, and `DeviceError` if the stream is being captured or the launch
  /// fails.
  void launch() const {
    if (!graph_) detail::fail<ValueError>("CudaGraph::launch: the graph has been moved from");
    const auto queue = queue_of(device_);
    detail::gpu::require_no_capture(queue, "CudaGraph::launch", "it launches one itself");
    detail::gpu::require_success(cudaGraphLaunch(graph_.get(), queue.stream()),
                                 "launching a graph");
  }

  /// The device that the graph was recorded on, and is launched on.
  [[nodiscard]] const Cuda& device() const { return device_; }

 private:
  Cuda device_;
  std::unique_ptr<detail::gpu::GraphMemory::Share> share_;
  std::unique_ptr<CUgraphExec_st, detail::gpu::EndExecutable> graph_;
};

}  // namespace weft
