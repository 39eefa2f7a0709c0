#pragma once

// The runtime as the including file compiles it. The functions are that file's own, but the pool,
// the cache and the settings are shared by all files.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "weft/cpu/runtime/entries.hpp"
#include "weft/cpu/runtime/pool.hpp"
#include "weft/cpu/runtime/profile.hpp"
#include "weft/cpu/runtime/settings.hpp"
#include "weft/cpu/runtime/thread_blocks.hpp"

namespace weft::detail {

inline std::atomic<Executor*> host_executor{nullptr};

/// The value of `num_threads()`, or 0 until that has been set or first asked for.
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

/// The plan that the calling thread is making, or null.
inline constinit thread_local CachedPlan* current_plan = nullptr;

struct WEFT_TAGGED OwnRuntime {
  static Buffer allocate(std::size_t bytes) {
    ThreadBlocks& own = ThreadBlocks::instance();
    const bool is_in_job = own.job() != nullptr;
    // With a constant class, a small tensor's block need not wait for its size to be worked out.
    constexpr SizeClass smallest(SizeClass::smallest);
    HostBlock* block = is_in_job                      ? own.job()->take(bytes)
                       : bytes <= SizeClass::smallest ? own.take(smallest)
                                                      : own.take(SizeClass(bytes));
    if (block == nullptr) block = take_shared_or_new_block(bytes);
    block->bytes = bytes;
    return block->lend(is_in_job ? &release_job_block : &release_block);
  }

  static void release_block(BufferHeader* header) noexcept {
    auto* const block = static_cast<HostBlock*>(header);
    if (!ThreadBlocks::instance().keep(block)) SharedBlocks::instance().keep(block);
  }

  static void release_job_block(BufferHeader* header) noexcept {
    JobBlocks* const job = ThreadBlocks::instance().job();
    if (job == nullptr || !job->keep(static_cast<HostBlock*>(header))) release_block(header);
  }

  static Buffer allocate_scratch(std::size_t bytes) {
    ThreadBlocks& own = ThreadBlocks::instance();
    ScratchBlocks* const scratch = own.is_guest() ? nullptr : own.scratch();
    if (scratch != nullptr && bytes == 0) return scratch->hold_until(&release_scratch);
    bytes = std::max(bytes, tuning::scratch_block_bytes);
    if (scratch == nullptr || bytes > tuning::most_scratch_bytes) return allocate(bytes);
    HostBlock* const block = scratch->take(bytes);
    return block != nullptr ? block->lend(&release_scratch) : allocate(bytes);
  }

  static void release_scratch(BufferHeader* header) noexcept {
    ScratchBlocks& scratch = *ThreadBlocks::instance().scratch();
    scratch.give_back(header);
    if (!scratch.is_held() && (scratch.is_stale() || are_claims_over_limit())) trim_scratch();
  }

  /// Frees the scratch memory that is stale or over the limit, the workers' first.
  WEFT_NOINLINE static void trim_scratch() {
    ScratchBlocks* const own = ThreadBlocks::instance().scratch();
    if (own != nullptr && own->is_held()) return;
    if (Pool* const pool = Pool::existing())
      pool->between_jobs([](WorkersScratch& scratch, int threads) { scratch.trim(threads); });
    if (own != nullptr && (own->is_stale() || are_claims_over_limit())) own->clear();
    SharedBlocks::instance().trim(SharedBlocks::capacity());
  }

  static Buffer cached_plan(const PlanKey& key, FunctionRef<void*()> make) {
    if (Buffer found = SharedBlocks::instance().find_plan(key); header_of(found) != nullptr)
      return found;
    require_may_allocate(sizeof(CachedPlan));
    auto* const plan = new CachedPlan(key);
    Buffer made(plan);
    // The outer plan is restored afterwards: while this task waits for its threads, an executor may
    // run another on the same thread, which makes a plan too.
    struct Restore {
      CachedPlan* outer;
      ~Restore() { current_plan = outer; }
    } const restore{std::exchange(current_plan, plan)};
    plan->data = make();
    SharedBlocks::instance().keep_plan(*plan);
    return made;
  }

  static void* allocate_table(std::size_t bytes) {
    return current_plan->add_table(take_shared_or_new_block(bytes));
  }

  static std::size_t cache_limit() {
    SharedBlocks::instance();
    return cache_byte_limit;
  }

  static void set_cache_limit(std::size_t bytes) {
    SharedBlocks::instance().set_limit(bytes);
    ThreadBlocks::instance().clear();
    trim_scratch();
  }

  static std::size_t cached_bytes() { return SharedBlocks::instance().bytes(); }

  static void empty_cache() {
    SharedBlocks::instance().trim(0);
    ++cache_epoch;
    ThreadBlocks::instance().clear();
    trim_scratch();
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
    ScratchBlocks* const scratch = ThreadBlocks::instance().scratch();
    // A thread that is exiting has no scratch memory for its helpers to match, so it works alone.
    if (scratch == nullptr) return body(0, count);
    Job job(body, count, shares, *scratch);
    if (Executor* executor = host_executor.load(std::memory_order_acquire)) {
      executor->run(shares, [&](int share) {
        job.run_alone(job.share_start(share), job.share_start(share + 1), /*is_guest=*/true);
      });
    } else if (Pool& pool = Pool::instance(); !pool.try_run(job, work, *scratch)) {
      job.run_alone(0, count, /*is_guest=*/false);
      pool.note_lone_op();
    }
    if (job.may_allocate()) provide_for(job, *scratch);
    if (scratch->is_stale() || are_claims_over_limit()) trim_scratch();
    job.rethrow_failure();
  }

  /// After a job, stocks the memory that it would need if its pieces fell to the threads in any
  /// other way.
  static void provide_for(Job& job, ScratchBlocks& callers) {
    job.demand().provide(job.shares(), callers);
    Pool* const pool = Pool::existing();
    if (pool == nullptr || host_executor.load(std::memory_order_relaxed) != nullptr) return;
    pool->between_jobs([&](WorkersScratch& scratch, int threads) {
      scratch.match(callers, std::min(threads, job.shares()), /*may_allocate=*/true);
    });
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
                                   .share_out = &share_out,
                                   .cached_plan = &cached_plan,
                                   .allocate_table = &allocate_table,
                                   .start_profile = &OwnProfiler::start};
};

}  // namespace weft::detail
