#pragma once

// The runtime as this file compiles it. The pool, the cache and the settings are one for all files.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "weft/cpu/runtime/block_cache.hpp"
#include "weft/cpu/runtime/entries.hpp"
#include "weft/cpu/runtime/pool.hpp"
#include "weft/cpu/runtime/settings.hpp"

namespace weft::detail {

inline std::atomic<Executor*> host_executor{nullptr};

/// 0 until it has been set or worked out.
inline std::atomic<int> thread_count{0};

WEFT_COLD inline int default_thread_count() {
  const char* text = setting("WEFT_NUM_THREADS");
  if (*text == '\0') return std::min(platform::usable_cores(), most_threads);
  constexpr int decimal = 10;
  char* end = nullptr;
  const long count = std::strtol(text, &end, decimal);
  if (*end != '\0' || count < 1) {
    reject_setting<ValueError>(
        fill_in("WEFT_NUM_THREADS: '{}' is not a positive whole number", {MessagePart(text)}));
  }
  return static_cast<int>(std::min<long>(count, most_threads));
}

struct WEFT_TAGGED OwnRuntime {
  static Buffer allocate(std::size_t bytes) {
    HostBlock* block = ThreadBlocks::instance().take(SizeClass(bytes));
    if (block == nullptr) block = take_shared_or_new_block(bytes);
    block->bytes = bytes;
    return owned(block, &release_block);
  }

  static Buffer allocate_scratch(std::size_t bytes) {
    if (bytes > tuning::most_scratch_bytes) return allocate(bytes);
    ThreadBlocks& own = ThreadBlocks::instance();
    if (own.scratch_bytes() >= std::max<std::size_t>(bytes, 1))
      return owned(own.take_scratch(), &release_scratch);
    HostBlock* const block = take_shared_or_new_block(std::max(bytes, tuning::scratch_block_bytes));
    if (HostBlock* const smaller = own.take_scratch()) smaller->destroy();
    return owned(block, &release_scratch);
  }

  /// A cached block may come from a shared library that has since been unloaded.
  static Buffer owned(HostBlock* block, void (*release)(BufferHeader*) noexcept) {
    block->release = release;
    block->owners.store(1, std::memory_order_relaxed);
    return Buffer(block);
  }

  static std::size_t cache_limit() {
    SharedBlocks::instance();
    return cache_byte_limit;
  }

  static void set_cache_limit(std::size_t bytes) {
    ThreadBlocks::instance().clear();
    SharedBlocks::instance().set_limit(bytes);
  }

  static std::size_t cached_bytes() { return SharedBlocks::instance().bytes(); }

  static void empty_cache() {
    ThreadBlocks::instance().clear();
    SharedBlocks::instance().trim(0);
  }

  static int num_threads() {
    int count = thread_count.load(std::memory_order_relaxed);
    if (count == 0) {
      thread_count.compare_exchange_strong(count, default_thread_count());
      count = thread_count.load();
    }
    return count;
  }

  static void set_num_threads(int count) { thread_count = std::min(count, most_threads); }

  static void set_executor(Executor* executor) { host_executor = executor; }

  static void share_out(std::int64_t count, int shares, std::int64_t work, RangeBody body) {
    Job job(body, count, shares);
    if (Executor* executor = host_executor.load(std::memory_order_acquire)) {
      executor->run(
          shares, [&](int share) { job.run(job.share_start(share), job.share_start(share + 1)); });
    } else if (Pool& pool = Pool::instance(); !pool.try_run(job, work)) {
      job.run(0, count);
      pool.note_lone_op();
    }
    job.rethrow_failure();
  }

  static constexpr Runtime entries{.allocate = &allocate,
                                   .allocate_scratch = &allocate_scratch,
                                   .cache_limit = &cache_limit,
                                   .set_cache_limit = &set_cache_limit,
                                   .cached_bytes = &cached_bytes,
                                   .empty_cache = &empty_cache,
                                   .num_threads = &num_threads,
                                   .set_num_threads = &set_num_threads,
                                   .set_executor = &set_executor,
                                   .share_out = &share_out};
};

}  // namespace weft::detail
