#pragma once

// Detects a user's kernel that is launched on the default stream while a graph is recorded: it
// would run at once, and be missing from the graph. CUDA refuses such a launch while any blocking
// stream is being captured, so the guard captures an empty one. Since CUDA then refuses the
// launches of all threads, the guard is armed only while no other thread uses a GPU through weft.

#include <mutex>
#include <utility>

#include "weft/cuda/runtime/context.hpp"

namespace weft::detail::gpu {

class Tripwire {
 public:
  Tripwire() {
    note_this_thread();
    Shared& all = immortal<Shared>();
    const std::lock_guard lock(all.mutex);
    if (all.threads > 1 || all.armed != nullptr) return;
    require_success(cudaStreamCreate(&stream_), "making a stream");
    // Only a relaxed capture can be ended by another thread.
    cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed);
    all.armed = this;
  }
  Tripwire(const Tripwire&) = delete;
  Tripwire& operator=(const Tripwire&) = delete;
  ~Tripwire() { static_cast<void>(take_down()); }

  /// Unblocks the default stream, and returns whether CUDA refused a call on it.
  [[nodiscard]] bool take_down() {
    const std::lock_guard lock(immortal<Shared>().mutex);
    if (immortal<Shared>().armed == this) disarm();
    return is_tripped_;
  }

  /// Counts this thread as a user of GPUs. Each thread calls this before it queues any work.
  static void note_this_thread() {
    static thread_local bool is_noted = false;
    if (std::exchange(is_noted, true)) return;
    static thread_local const CountedThread counted;
  }

 private:
  struct Shared {
    std::mutex mutex;
    int threads = 0;
    Tripwire* armed = nullptr;
  };

  struct CountedThread {
    CountedThread() {
      const std::lock_guard lock(immortal<Shared>().mutex);
      ++immortal<Shared>().threads;
      if (immortal<Shared>().armed != nullptr) immortal<Shared>().armed->disarm();
    }
    ~CountedThread() {
      const std::lock_guard lock(immortal<Shared>().mutex);
      --immortal<Shared>().threads;
    }
  };

  void disarm() {
    cudaGraph_t graph = nullptr;
    is_tripped_ = cudaStreamEndCapture(stream_, &graph) == cudaErrorStreamCaptureInvalidated;
    if (is_tripped_) clear_last_error();
    if (graph != nullptr) cudaGraphDestroy(graph);
    cudaStreamDestroy(stream_);
    immortal<Shared>().armed = nullptr;
  }

  cudaStream_t stream_ = nullptr;
  bool is_tripped_ = false;
};

}  // namespace weft::detail::gpu
