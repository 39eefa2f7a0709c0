#pragma once

// The memory of a CUDA graph, which uses the same addresses at every launch. What ops allocate
// during a stream capture comes from `cudaMalloc`, and lasts until the graph and all the tensors in
// that memory have been destroyed.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "weft/backend/buffer.hpp"
#include "weft/cuda/runtime/queue.hpp"

namespace weft::detail::gpu {

template <class Count>
struct AddOne {
  __device__ void operator()(std::int64_t /*item*/) const { ++*count; }

  Count* count;
};

class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
 public:
  /// The graph's own reference to its memory. The owners given to `keep` are released with this
  /// reference, even if the graph's results last longer.
  class Share {
   public:
    explicit Share(int ordinal) : memory_(std::make_shared<GraphMemory>(ordinal)) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { memory_->retire({}); }

    [[nodiscard]] GraphMemory& memory() const { return *memory_; }

   private:
    std::shared_ptr<GraphMemory> memory_;
  };

  explicit GraphMemory(int ordinal) : ordinal_(ordinal) {}
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
  ~GraphMemory() { retire(std::move(blocks_)); }

  [[nodiscard]] int ordinal() const { return ordinal_; }

  /// The memory of the graph that a stream of the current GPU is being captured into, or null. For
  /// a capture that the user began, the first call creates it.
  static std::shared_ptr<GraphMemory> of(cudaStream_t stream) {
    const auto capture = capture_of(stream);
    if (!capture) return nullptr;
    Registry& all = immortal<Registry>();
    {
      const std::lock_guard lock(all.mutex);
      if (const auto found = all.by_capture.find(capture->id); found != all.by_capture.end())
        return found->second.lock();
    }
    int ordinal = 0;
    cudaGetDevice(&ordinal);
    auto* const share = new Share(ordinal);
    const auto memory = share->memory().serve(*capture);
    give_to(capture->graph, share);
    return memory;
  }

  /// Makes this object the memory of a capture, unless another thread was first, and returns the
  /// capture's memory.
  std::shared_ptr<GraphMemory> serve(const Capture& capture) {
    Registry& all = immortal<Registry>();
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.by_capture, [](const auto& entry) { return entry.second.expired(); });
    return all.by_capture.try_emplace(capture.id, weak_from_this()).first->second.lock();
  }

  /// Frees what destroyed graphs have left behind. If there is anything, it waits for their GPUs.
  static void free_retired() {
    Registry& all = immortal<Registry>();
    if (!all.has_retired) return;
    std::vector<Retired> retired;
    {
      const std::lock_guard lock(all.mutex);
      retired.swap(all.retired);
      all.has_retired = false;
    }
    for (Retired& graph : retired) {
      const CurrentGpu current(graph.ordinal);
      const DespiteCapture allowed;
      wait_for_gpu(graph.ordinal);
      for (void* const block : graph.blocks) cudaFree(block);
      graph.owners.clear();
    }
    // An owner may have held the last result of another graph.
    free_retired();
  }

  /// A buffer whose memory, once released, is reused by the later ops of the same stream. If the
  /// GPU is out of memory, the `spare` pool is trimmed.
  Buffer lend(cudaStream_t stream, std::size_t bytes, cudaMemPool_t spare) {
    bytes += tuning::least_block_bytes - 1 - (bytes - 1) % tuning::least_block_bytes;
    Kind kind{stream, std::max(bytes, tuning::least_block_bytes)};
    void* data = take_idle(kind);
    if (data == nullptr) data = allocate(kind.second, spare);
    return Buffer::owning(data, std::make_unique<Lease>(shared_from_this(), kind, data));
  }

  /// A device copy of some memory as it is now, made outside the capture, for every launch to read.
  void* constant(const void* from, std::size_t bytes) {
    const DespiteCapture allowed;
    void* const data = allocate(bytes, nullptr);
    const OwnStream aside = make_stream(cudaStreamNonBlocking);
    require_success(cudaMemcpyAsync(data, from, bytes, cudaMemcpyDefault, aside.get()),
                    "copying to the GPU");
    require_success(cudaStreamSynchronize(aside.get()), "copying to the GPU");
    return data;
  }

  /// Records a kernel that numbers the graph's launches from 0, and returns the device address of
  /// that number. `seeding` expires with the random generator that asks, and may be null.
  template <class Count>
  const Count* count_launches(const Queue& queue, const std::shared_ptr<const void>& seeding) {
    const Count before_first = ~Count{0};
    auto* const count = static_cast<Count*>(constant(&before_first, sizeof(Count)));
    queue.run_items(1, AddOne<Count>{count});
    const std::lock_guard lock(immortal<Registry>().mutex);
    if (seeding != nullptr) seeded_counts_.push_back({seeding, count, sizeof(Count)});
    return count;
  }

  /// Records the nodes that reset the launch counts of the generators that were both seeded and
  /// destroyed during the capture. Each launch then repeats their draws, as each call would.
  void rewind_local_generators(cudaStream_t stream) const {
    constexpr int all_bits = 0xFF;
    for (const auto& [seeding, count, bytes] : seeded_counts_) {
      if (seeding.expired())
        require_success(cudaMemsetAsync(count, all_bits, bytes, stream), "capturing a graph");
    }
  }

  /// Takes over a block from `cudaMalloc` or a pool.
  void keep_block(void* block) {
    const std::lock_guard lock(immortal<Registry>().mutex);
    blocks_.push_back(block);
  }

  /// Holds an owner until the graph has been destroyed and its launches have finished.
  void keep(const std::shared_ptr<const void>& owner) {
    const std::lock_guard lock(immortal<Registry>().mutex);
    owners_.push_back(owner);
  }

 private:
  /// The stream that a block is used on, and the block's size in bytes.
  using Kind = std::pair<cudaStream_t, std::size_t>;

  struct Lease {
    Lease(std::shared_ptr<GraphMemory> from, Kind its_kind, void* block)
        : owner(std::move(from)), kind(its_kind), data(block) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::lock_guard lock(immortal<Registry>().mutex);
      owner->idle_.emplace(kind, data);
    }

    std::shared_ptr<GraphMemory> owner;
    Kind kind;
    void* data;
  };

  struct SeededCount {
    std::weak_ptr<const void> seeding;
    void* count;
    std::size_t bytes;
  };

  struct Retired {
    int ordinal;
    std::vector<void*> blocks;
    std::vector<std::shared_ptr<const void>> owners;
  };

  struct Registry {
    std::mutex mutex;
    std::map<unsigned long long, std::weak_ptr<GraphMemory>> by_capture;
    std::vector<Retired> retired;
    std::atomic<bool> has_retired{false};
  };

  /// Makes a graph own `share`, as a CUDA user object. If that fails, the memory is never freed,
  /// which is the safe way to fail.
  static void give_to(cudaGraph_t graph, Share* share) {
    const cudaHostFn_t let_go = [](void* owner) { delete static_cast<Share*>(owner); };
    cudaUserObject_t object = nullptr;
    if (cudaUserObjectCreate(&object, share, let_go, 1, cudaUserObjectNoDestructorSync) ==
        cudaSuccess) {
      cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    }
  }

  /// Leaves some blocks and all the owners to `free_retired`. CUDA may destroy a user object on a
  /// thread of its own, where no CUDA call is allowed.
  void retire(std::vector<void*> blocks) {
    Registry& all = immortal<Registry>();
    const std::lock_guard lock(all.mutex);
    if (blocks.empty() && owners_.empty()) return;
    all.retired.push_back({ordinal_, std::move(blocks), std::exchange(owners_, {})});
    all.has_retired = true;
  }

  /// The smallest idle block that is large enough, or null if that is over twice the size. `key`
  /// becomes the block's own.
  void* take_idle(Kind& kind) {
    const std::lock_guard lock(immortal<Registry>().mutex);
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
      clear_last_error();
      cudaMemPoolTrimTo(spare, 0);
      status = cudaMalloc(&data, bytes);
    }
    require_success(status, ("allocating " + std::to_string(bytes) + " bytes").c_str());
    keep_block(data);
    return data;
  }

  int ordinal_;
  std::vector<void*> blocks_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::vector<SeededCount> seeded_counts_;
  std::multimap<Kind, void*> idle_;
};

}  // namespace weft::detail::gpu
