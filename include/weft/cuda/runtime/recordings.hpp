#pragma once

// `cudaDeviceSynchronize` invalidates every stream capture on its GPU, on any thread and in any
// mode. NVIDIA's libraries call it to destroy a handle and to plan a Fourier transform, so weft
// must know whether any graph is being recorded.

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "weft/cuda/runtime/graph_memory.hpp"

namespace weft::detail::gpu {

/// The `CudaGraph`s that are being recorded, on all threads. Each is listed while its entry lasts.
class Recordings {
 public:
  class Entry {
   public:
    explicit Entry(GraphMemory& memory) : memory_(&memory) {
      const std::lock_guard lock(immortal<List>().mutex);
      immortal<List>().graphs.push_back(memory_);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::lock_guard lock(immortal<List>().mutex);
      std::erase(immortal<List>().graphs, memory_);
    }

   private:
    GraphMemory* memory_;
  };

  /// Calls `f` and returns true, unless a graph is being recorded. No recording starts while `f`
  /// runs.
  template <class F>
  static bool run_if_none(const F& f) {
    const std::lock_guard lock(immortal<List>().mutex);
    if (!immortal<List>().graphs.empty()) return false;
    const DespiteCapture allowed;
    f();
    return true;
  }

  /// Shares `owner` with each graph that may have recorded a use of its memory: the GPU's
  /// `CudaGraph`s that are being recorded, and any graph that `stream` is captured into. Returns
  /// false if there is none.
  static bool share(int ordinal, cudaStream_t stream, const std::shared_ptr<const void>& owner) {
    const auto captured = GraphMemory::of(working_stream(ordinal, stream));
    if (captured) captured->keep(owner);
    bool is_shared = captured != nullptr;
    const std::lock_guard lock(immortal<List>().mutex);
    for (GraphMemory* const graph : immortal<List>().graphs) {
      if (graph->ordinal() != ordinal) continue;
      graph->keep(owner);
      is_shared = true;
    }
    return is_shared;
  }

 private:
  struct List {
    std::mutex mutex;
    std::vector<GraphMemory*> graphs;
  };
};

/// Whose queued work may still be using some memory.
enum class Users { stream, whole_gpu };

/// Wraps the owner of memory that is shared with another library. When the result's last copy ends,
/// it waits for the `users` and releases `owner`, or else leaves `owner` to the graphs being
/// recorded.
inline std::shared_ptr<const void> outlasting(Users users, int ordinal, cudaStream_t stream,
                                              std::shared_ptr<const void> owner) {
  return {nullptr, [=, held = std::move(owner)](const void*) {
            const CurrentGpu current(ordinal);
            if (Recordings::share(ordinal, stream, held)) return;
            if (users == Users::whole_gpu) return wait_for_gpu(ordinal);
            const DespiteCapture allowed;
            cudaStreamSynchronize(stream);
          }};
}

}  // namespace weft::detail::gpu
