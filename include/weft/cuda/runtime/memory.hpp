#pragma once

// Device memory comes from weft's own stream-ordered pool for each GPU, with a cache of small
// blocks in front of it. A block is freed on the stream that allocated it, so the work that was
// queued there ends first.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/cuda/runtime/kept.hpp"

namespace weft::detail::gpu {

/// The key of a free list: a cached block may be reused at once for the same GPU, stream and size.
/// Streams go by their ids, since CUDA reuses their handles.
struct BlockKey {
  /// The `ordinal` of pinned host memory for results.
  static constexpr int pinned = -1;
  /// The `ordinal` of the memory of `weft::pinned` tensors, whose uploads the host does not wait
  /// for.
  static constexpr int staging = -2;

  friend auto operator<=>(const BlockKey&, const BlockKey&) = default;

  [[nodiscard]] bool is_on_host() const { return ordinal < 0; }

  int ordinal;
  unsigned long long stream_id;
  std::size_t bytes;
};

struct Block : BufferHeader {
  Block(void (*on_release)(BufferHeader*) noexcept, BlockKey home, cudaStream_t queue)
      : BufferHeader(nullptr, on_release, false), key(home), stream(queue) {}

  BlockKey key;
  cudaStream_t stream;
  Block* next = nullptr;
  /// The free list that the block returns to, or null if blocks of its size are not cached.
  Block** list = nullptr;
};

class Allocator {
 public:
  static Allocator& instance() { return immortal<Allocator>(); }

  /// Device memory for a queue's stream. During a stream capture it comes from the graph's memory.
  Buffer on_device(const Queue& queue, std::size_t bytes) {
    if (const auto graph = GraphMemory::of(queue.stream()))
      return graph->lend(queue.stream(), bytes, pool_of(queue.ordinal()));
    GraphMemory::free_retired();
    BlockKey key{queue.ordinal(), 0, bytes};
    require_success(cudaStreamGetId(queue.stream(), &key.stream_id), "using the stream");
    return obtain(key, queue.named_stream(), bytes <= tuning::cached_block_bytes);
  }

  /// Pinned host memory. No stream may still be using it when the buffer is released.
  Buffer pinned(std::size_t bytes, int kind = BlockKey::pinned) {
    return obtain({kind, 0, bytes}, nullptr, bytes <= tuning::cache_bytes / 4);
  }

  static bool is_staging(const Buffer& buffer) {
    const BufferHeader* const header = header_of(buffer);
    return header != nullptr && header->release == &release &&
           static_cast<const Block*>(header)->key.ordinal == BlockKey::staging;
  }

  /// Whether a buffer is device memory that goes back to a stream's pool when it is released.
  static bool returns_to(const StreamId& stream, const BufferHeader& header) {
    if (header.release != &release || stream.capture != 0) return false;
    const auto& block = static_cast<const Block&>(header);
    return block.key.ordinal == stream.ordinal && block.stream == stream.handle;
  }

  /// Waits for the GPUs, and returns to the system all the memory that no tensor or graph holds.
  void trim() {
    GraphMemory::free_retired();
    Recordings::run_if_none(&KeptList::empty_all);
    const std::lock_guard lock(mutex_);
    const DespiteCapture allowed;
    for (const auto& [ordinal, pool] : pools_) wait_for_gpu(ordinal);
    for (auto& [key, list] : free_lists_) {
      while (list != nullptr) destroy(std::exchange(list, list->next), true);
    }
    kept_bytes_ = 0;
    for (const auto& [ordinal, pool] : pools_) {
      wait_for_gpu(ordinal);
      cudaMemPoolTrimTo(pool, 0);
    }
  }

 private:
  Buffer obtain(BlockKey key, cudaStream_t stream, bool is_kept) {
    constexpr std::size_t smallest = tuning::least_block_bytes;
    Block** list = nullptr;
    if (is_kept) {
      key.bytes = std::bit_ceil(std::max(key.bytes, smallest));
      const std::lock_guard lock(mutex_);
      list = &free_lists_[key];
      if (Block* const block = *list) {
        *list = block->next;
        kept_bytes_ -= key.bytes;
        block->revive();
        return Buffer(block);
      }
    } else {
      // The size is rounded up, since an atomic update of a narrow element touches its whole word.
      key.bytes += (0 - key.bytes) % smallest;
    }
    // An `AllocationBan` forbids only that the pool grows, which is known only after the
    // allocation.
    const bool is_watched = AllocationBan::current().is_on() && !key.is_on_host();
    const std::uint64_t reserved = is_watched ? reserved_on(key.ordinal) : 0;
    if (key.is_on_host()) require_may_allocate(key.bytes);
    auto block = std::make_unique<Block>(&release, key, stream);
    block->list = list;
    cudaError_t status = fill(*block);
    if (status == cudaErrorMemoryAllocation) {
      clear_last_error();
      trim();
      status = fill(*block);
    }
    if (status != cudaSuccess)
      require_success(status, ("allocating " + std::to_string(key.bytes) + " bytes").c_str());
    Buffer buffer(block.release());
    if (is_watched && reserved_on(key.ordinal) > reserved) require_may_allocate(key.bytes);
    return buffer;
  }

  std::uint64_t reserved_on(int ordinal) {
    std::uint64_t bytes = 0;
    cudaMemPoolGetAttribute(pool_of(ordinal), cudaMemPoolAttrReservedMemCurrent, &bytes);
    return bytes;
  }

  cudaError_t fill(Block& block) {
    const DespiteCapture allowed;
    if (block.key.is_on_host())
      return cudaHostAlloc(&block.data, block.key.bytes, cudaHostAllocPortable);
    return cudaMallocFromPoolAsync(&block.data, block.key.bytes, pool_of(block.key.ordinal),
                                   block.stream);
  }

  cudaMemPool_t pool_of(int ordinal) {
    const std::lock_guard lock(mutex_);
    if (const auto found = pools_.find(ordinal); found != pools_.end()) return found->second;
    const DespiteCapture allowed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, ordinal};
    cudaMemPool_t pool = nullptr;
    require_success(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
    // By default a pool gives its memory back at every synchronisation.
    std::uint64_t keep_all = Limits<std::uint64_t>::max();
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    return pools_[ordinal] = pool;
  }

  static void release(BufferHeader* header) noexcept {
    auto* const block = static_cast<Block*>(header);
    if (is_left_to_a_graph(*block)) return delete block;
    if (block->list != nullptr) {
      Allocator& self = instance();
      const std::lock_guard lock(self.mutex_);
      if (self.kept_bytes_ + block->key.bytes <= tuning::cache_bytes) {
        self.kept_bytes_ += block->key.bytes;
        block->next = std::exchange(*block->list, block);
        return;
      }
    }
    destroy(block, false);
  }

  /// Gives a block to the graph that its stream is being captured into, and returns whether there
  /// is one. The graph may have recorded a use of the block, which each launch will repeat.
  static bool is_left_to_a_graph(const Block& block) noexcept {
    if (block.key.is_on_host()) return false;
    const CurrentGpu current(block.key.ordinal);
    const auto graph = GraphMemory::of(working_stream(block.key.ordinal, block.stream));
    if (graph) graph->keep_block(block.data);
    return graph != nullptr;
  }

  /// Frees a block and ignores errors, since at exit the CUDA runtime may have been unloaded. A
  /// block that `is_idle` is freed without its stream, which may by now be destroyed or in a
  /// capture.
  static void destroy(Block* block, bool is_idle) noexcept {
    const DespiteCapture allowed;
    if (block->key.is_on_host()) {
      cudaFreeHost(block->data);
    } else {
      const CurrentGpu current(block->key.ordinal);
      if (is_idle) {
        cudaFree(block->data);
      } else {
        cudaFreeAsync(block->data, block->stream);
      }
    }
    delete block;
  }

  std::mutex mutex_;
  std::map<BlockKey, Block*> free_lists_;
  std::map<int, cudaMemPool_t> pools_;
  std::size_t kept_bytes_ = 0;
};

/// Scratch memory on the GPU. Freeing is stream-ordered, so the object may end as soon as the
/// kernels that use it have been queued.
template <class T>
class Temporary {
 public:
  Temporary(const Queue& queue, std::int64_t count)
      : buffer_(
            Allocator::instance().on_device(queue, static_cast<std::size_t>(count) * sizeof(T))) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(buffer_.data()); }

 private:
  Buffer buffer_;
};

/// Shares a buffer with another stream. The lender's stream can neither free nor overwrite the
/// buffer while the loan is an owner, and afterwards waits for what the borrower had queued.
class Loan {
 public:
  Loan(Buffer buffer, int ordinal, cudaStream_t lender, cudaStream_t borrower)
      : buffer_(std::move(buffer)), ordinal_(ordinal), lender_(lender), borrower_(borrower) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const CurrentGpu current(ordinal_);
    const cudaStream_t borrower = working_stream(ordinal_, borrower_);
    const cudaStream_t lender = working_stream(ordinal_, lender_);
    // An event cannot order work across the boundary of a capture, so there the graph keeps the
    // buffer.
    const std::array graphs{GraphMemory::of(borrower), GraphMemory::of(lender)};
    if (graphs[0] != graphs[1]) {
      for (const auto& graph : graphs) {
        if (graph) graph->keep(std::make_shared<Buffer>(buffer_));
      }
    } else if (Event(borrower).precede(lender) != cudaSuccess) {
      cudaStreamSynchronize(borrower);
    }
  }

 private:
  Buffer buffer_;
  int ordinal_;
  cudaStream_t lender_;
  cudaStream_t borrower_;
};

}  // namespace weft::detail::gpu
