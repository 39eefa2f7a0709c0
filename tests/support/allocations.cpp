#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#include "weft/cpu/runtime/block_cache.hpp"

namespace {

std::atomic<std::size_t> calls{0};
std::atomic<std::size_t> bytes{0};

void* counted(std::size_t size, std::size_t alignment) noexcept {
  ++calls;
  bytes += size;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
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
// Inlined, these would look to GCC like a `free` of what `new` returned.
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

namespace weft::test {

Allocations allocations_of(FunctionRef<void()> f) {
  const Allocations before{calls, bytes};
  f();
  return {calls - before.calls, bytes - before.bytes};
}

Allocations uncached_allocations_of(FunctionRef<void()> f) {
  const std::size_t limit = cache_limit();
  set_cache_limit(0);
  const Allocations result = allocations_of(f);
  set_cache_limit(limit);
  return result;
}

}  // namespace weft::test
