#include "support/allocations.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <new>

#include "weft/core/error.hpp"
#include "weft/cpu/jit/settings.hpp"
#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/scratch.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

std::atomic<std::size_t> calls{0};
std::atomic<std::size_t> bytes{0};
std::atomic<std::ptrdiff_t> live{0};
/// The numbers of the calls that fail, from the first up to the end.
std::atomic<std::size_t> first_failure{never};
std::atomic<std::size_t> end_of_failures{never};

void* counted(std::size_t size, std::size_t alignment) noexcept {
  if (const std::size_t call = calls++; call >= first_failure && call < end_of_failures)
    return nullptr;
  bytes += size;
  void* memory = nullptr;
#if defined(_WIN32)
  memory = _aligned_malloc(size, alignment);
#else
  if (posix_memalign(&memory, alignment, size) != 0) return nullptr;
#endif
  if (memory != nullptr) ++live;
  return memory;
}

// Inlined, this would look to GCC like a `free` of what `new` returned.
WEFT_NOINLINE void release(void* memory) noexcept {
  if (memory != nullptr) --live;
#if defined(_WIN32)
  _aligned_free(memory);
#else
  std::free(memory);
#endif
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

/// Turns the block cache off until it ends, so that every tensor shows.
class NoCache {
 public:
  NoCache() { weft::set_cache_limit(0); }
  NoCache(const NoCache&) = delete;
  NoCache& operator=(const NoCache&) = delete;
  ~NoCache() { weft::set_cache_limit(limit_); }

 private:
  std::size_t limit_ = weft::cache_limit();
};

/// Gives this thread and the pool's workers all the scratch memory that a kernel can use, until the
/// result ends. With the cache off they would take it again in each op.
weft::Buffer hold_all_scratch() {
  using namespace weft::detail;
  weft::Buffer hold = hold_scratch();
  {
    std::array<weft::Buffer, 4> blocks;
    for (weft::Buffer& block : blocks)
      block = runtime().allocate_scratch(tuning::most_scratch_bytes);
  }
  parallel_for(most_threads, std::numeric_limits<std::int32_t>::max(),
               [](auto /*first*/, auto /*last*/) {});
  return hold;
}

}  // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return counted(size, alignof(std::max_align_t));
}
void* operator new(std::size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return counted(size, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t size) {
  return or_throw(operator new(size, std::nothrow));
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return or_throw(operator new(size, alignment, std::nothrow));
}

void operator delete(void* memory) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace weft::test {

Allocations allocations_of(FunctionRef<void()> f) {
  const Allocations before{calls, bytes};
  f();
  return {calls - before.calls, bytes - before.bytes};
}

// The first use of a loop would also count the allocations that generate its code.
Allocations uncached_allocations_of(FunctionRef<void()> f) {
  const NoCache no_cache;
  const Buffer scratch = hold_all_scratch();
  const bool generated_code = detail::jit::settings().is_enabled.exchange(false);
  const Allocations allocations = allocations_of(f);
  detail::jit::set_enabled(generated_code);
  return allocations;
}

std::ptrdiff_t live_allocations() {
  return live;
}

Shortage when_memory_runs_out(std::size_t granted, std::size_t refused, FunctionRef<void()> f) {
  const NoCache no_cache;
  const std::ptrdiff_t live_before = live;
  const std::size_t first = calls + granted;
  end_of_failures = first + refused;
  first_failure = first;
  bool threw = false;
  try {
    f();
  } catch (const std::bad_alloc&) {
    threw = true;
  } catch (const IoError&) {
    threw = true;
  }
  first_failure = never;
  return {calls > first, threw, live - live_before};
}

}  // namespace weft::test
