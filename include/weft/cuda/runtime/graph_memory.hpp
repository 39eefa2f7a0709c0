#pragma once

// A graph uses the same addresses at every launch. So what ops allocate during a capture is real
// memory, which lasts until the graph and all the tensors in it have ended.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "weft/backend/buffer.hpp"
#include "weft/cuda/runtime/queue.hpp"

namespace weft::detail::gpu {

class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
 public:
  GraphMemory() = default;
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;

  /// CUDA may end it on a thread of its own, where nothing can be freed.
  ~GraphMemory() {
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    all.ended.insert(all.ended.end(), blocks_.begin(), blocks_.end());
    all.has_ended = true;
  }

  /// That of the graph that a stream is being recorded into, or null.
  static std::shared_ptr<GraphMemory> of(cudaStream_t stream) {
    const auto capture = capture_of(stream);
    if (!capture) return nullptr;
    Registry& all = registry();
    std::shared_ptr<GraphMemory> memory;
    {
      const std::lock_guard lock(all.mutex);
      if (const auto found = all.by_capture.find(capture->id); found != all.by_capture.end())
        return found->second.lock();
      std::erase_if(all.by_capture, [](const auto& entry) { return entry.second.expired(); });
      all.by_capture[capture->id] = memory = std::make_shared<GraphMemory>();
    }
    give_to(capture->graph, memory);
    return memory;
  }

  /// Frees the memory of the graphs that have ended. If there is any, it waits for the GPU.
  static void free_ended() {
    Registry& all = registry();
    if (!all.has_ended) return;
    std::vector<void*> blocks;
    {
      const std::lock_guard lock(all.mutex);
      blocks.swap(all.ended);
      all.has_ended = false;
    }
    const DespiteCapture allowed;
    for (void* const block : blocks) cudaFree(block);
  }

  /// A buffer whose memory, once let go, serves the later ops of the same stream.
  Buffer lend(cudaStream_t stream, std::size_t bytes, cudaMemPool_t spare) {
    bytes += tuning::least_block_bytes - 1 - (bytes - 1) % tuning::least_block_bytes;
    Kind kind{stream, std::max(bytes, tuning::least_block_bytes)};
    void* data = take_idle(kind);
    if (data == nullptr) data = allocate(kind.second, spare);
    return Buffer::owning(data, std::make_unique<Lease>(shared_from_this(), kind, data));
  }

  /// A copy of some memory as it is now.
  const void* constant(const void* from, std::size_t bytes) {
    const DespiteCapture allowed;
    void* const data = allocate(bytes, nullptr);
    const OwnStream aside = make_stream(cudaStreamNonBlocking);
    require_success(cudaMemcpyAsync(data, from, bytes, cudaMemcpyDefault, aside.get()),
                    "copying to the GPU");
    require_success(cudaStreamSynchronize(aside.get()), "copying to the GPU");
    return data;
  }

  void keep(void* block) {
    const std::lock_guard lock(registry().mutex);
    blocks_.push_back(block);
  }

 private:
  /// The stream that a block is used on, and its bytes.
  using Kind = std::pair<cudaStream_t, std::size_t>;

  struct Lease {
    Lease(std::shared_ptr<GraphMemory> from, Kind its_kind, void* block)
        : owner(std::move(from)), kind(its_kind), data(block) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::lock_guard lock(registry().mutex);
      owner->idle_.emplace(kind, data);
    }

    std::shared_ptr<GraphMemory> owner;
    Kind kind;
    void* data;
  };

  struct Registry {
    std::mutex mutex;
    std::map<unsigned long long, std::weak_ptr<GraphMemory>> by_capture;
    std::vector<void*> ended;
    std::atomic<bool> has_ended{false};
  };

  /// It is never destroyed, since graphs with static storage may outlive anything else.
  static Registry& registry() {
    static auto* const all = new Registry;
    return *all;
  }

  /// If the graph cannot become an owner, the memory is never freed, which is the safe way to fail.
  static void give_to(cudaGraph_t graph, const std::shared_ptr<GraphMemory>& memory) {
    using Owner = std::shared_ptr<GraphMemory>;
    const cudaHostFn_t let_go = [](void* owner) { delete static_cast<Owner*>(owner); };
    cudaUserObject_t object = nullptr;
    if (cudaUserObjectCreate(&object, new Owner(memory), let_go, 1,
                             cudaUserObjectNoDestructorSync) == cudaSuccess) {
      cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    }
  }

  /// The least idle block that is large enough, unless it is much too large.
  void* take_idle(Kind& kind) {
    const std::lock_guard lock(registry().mutex);
    const auto found = idle_.lower_bound(kind);
    if (found == idle_.end() || found->first > Kind{kind.first, 2 * kind.second}) return nullptr;
    kind = found->first;
    return idle_.extract(found).mapped();
  }

  void* allocate(std::size_t bytes, cudaMemPool_t spare) {
    const DespiteCapture allowed;
    void* data = nullptr;
    cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation && spare != nullptr) {
      static_cast<void>(cudaGetLastError());
      cudaMemPoolTrimTo(spare, 0);
      status = cudaMalloc(&data, bytes);
    }
    require_success(status, ("allocating " + std::to_string(bytes) + " bytes").c_str());
    keep(data);
    return data;
  }

  std::vector<void*> blocks_;
  std::multimap<Kind, void*> idle_;
};

}  // namespace weft::detail::gpu
