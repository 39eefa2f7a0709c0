#pragma once

// Freed blocks are kept for reuse: a large fresh one costs more in page faults than most ops do.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <mutex>
#include <new>

#include "weft/backend/buffer.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail {

/// Sanitizers must see every block end where its tensor does, and be freed when its tensor is.
#if defined(WEFT_SANITIZED)
inline constexpr bool caches_blocks = false;
#else
inline constexpr bool caches_blocks = true;
#endif

/// Sizes are rounded up to a few classes in each doubling, so that similar ones share blocks.
struct SizeClass {
  static constexpr unsigned fraction_bits = 2;
  static constexpr std::size_t smallest = platform::cache_line << fraction_bits;

  constexpr explicit SizeClass(std::size_t wanted) {
    const std::size_t last_byte = std::max(wanted, smallest) - 1;
    const auto step_bits = static_cast<unsigned>(std::bit_width(last_byte)) - 1 - fraction_bits;
    const std::size_t steps = (last_byte >> step_bits) + 1;
    index = (std::size_t{step_bits} << fraction_bits) + steps;
    bytes = caches_blocks ? steps << step_bits : wanted;
  }

  std::size_t index = 0;
  std::size_t bytes = 0;
};

/// The header of a block of host memory. The elements follow it.
struct alignas(platform::cache_line) HostBlock : BufferHeader {
  /// A new block, or null if there is no memory.
  WEFT_NOINLINE static HostBlock* make(SizeClass size) {
    void* const memory = ::operator new(footprint(size), alignment(size), std::nothrow);
    return memory == nullptr ? nullptr : place_in(memory, size);
  }

  WEFT_COLD static HostBlock* make_or_throw(SizeClass size) {
    return place_in(::operator new(footprint(size), alignment(size)), size);
  }

  WEFT_TAGGED void destroy() {
    ::operator delete(reinterpret_cast<std::byte*>(this) - gap_before(size), alignment(size));
  }

  SizeClass size;
  HostBlock* next = nullptr;
  std::uint64_t freed_at = 0;

 private:
  explicit HostBlock(SizeClass of) : BufferHeader(this + 1, nullptr, false), size(of) {}

  /// Large elements start a page. A vector's start just after one, and were a result's a little
  /// further on, each load from the vector would wait for a recent store that it seems to overlap.
  static std::size_t gap_before(SizeClass size) {
    return size.bytes < tuning::least_mapped_bytes ? 0 : tuning::aliased_bytes - sizeof(HostBlock);
  }

  static std::size_t footprint(SizeClass size) {
    return gap_before(size) + sizeof(HostBlock) + size.bytes;
  }

  static std::align_val_t alignment(SizeClass size) {
    if (size.bytes >= platform::huge_page) return std::align_val_t{platform::huge_page};
    return std::align_val_t{gap_before(size) > 0 ? tuning::aliased_bytes : platform::cache_line};
  }

  WEFT_TAGGED static HostBlock* place_in(void* memory, SizeClass size) {
    if (size.bytes >= platform::huge_page) platform::advise_huge_pages(memory, footprint(size));
    return new (static_cast<std::byte*>(memory) + gap_before(size)) HostBlock(size);
  }
};

/// The most bytes that the cache may keep. `SharedBlocks` gives it its first value.
inline std::atomic<std::size_t> cache_byte_limit{0};

/// The blocks that all threads share. When it is over its limit, the longest unused go first.
class SharedBlocks {
 public:
  /// It is never destroyed, since tensors with static storage may outlive anything else.
  WEFT_HOST_INLINE static SharedBlocks& instance() {
    static auto* const blocks = new SharedBlocks;
    return *blocks;
  }

  HostBlock* take(SizeClass size) {
    const std::lock_guard lock(mutex_);
    HostBlock* block = lists_[size.index];
    if (block != nullptr) unlink(lists_[size.index]);
    return block;
  }

  WEFT_TAGGED void keep(HostBlock* block) {
    if (block->size.bytes >= cache_byte_limit) return block->destroy();
    const std::lock_guard lock(mutex_);
    block->freed_at = ++clock_;
    block->next = std::exchange(lists_[block->size.index], block);
    bytes_ += block->size.bytes;
    if (bytes_ > cache_byte_limit) evict_down_to(cache_byte_limit);
  }

  void trim(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    evict_down_to(bytes);
  }

  [[nodiscard]] std::size_t bytes() {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }

  void set_limit(std::size_t bytes) {
    is_limit_chosen_ = true;
    apply_limit(bytes);
  }

  /// A program may lower its own `ulimit` at any time.
  WEFT_COLD void review_limit() {
    if (is_limit_chosen_) return;
    const std::size_t allowed = share_of(platform::mappable_memory());
    if (allowed < cache_byte_limit) apply_limit(allowed);
  }

 private:
  WEFT_TAGGED static std::size_t share_of(double memory) {
    return static_cast<std::size_t>(
        std::min({memory / tuning::cache_share_of_memory, double{tuning::cache_ceiling},
                  static_cast<double>(Limits<std::ptrdiff_t>::max())}));
  }

  WEFT_TAGGED void apply_limit(std::size_t bytes) {
    cache_byte_limit = caches_blocks ? bytes : 0;
    trim(cache_byte_limit);
  }

  WEFT_COLD SharedBlocks() {
    apply_limit(share_of(platform::usable_memory()));
    const auto unlock = [] { instance().mutex_.unlock(); };
    platform::on_fork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  HostBlock* unlink(HostBlock*& link) {
    bytes_ -= link->size.bytes;
    return std::exchange(link, link->next);
  }

  /// Empties the class whose latest block has waited longest, then the next such class.
  WEFT_COLD void evict_down_to(std::size_t bytes) {
    while (bytes_ > bytes) {
      HostBlock** stalest = lists_.data();
      for (HostBlock*& list : lists_) {
        if (*stalest == nullptr || (list != nullptr && list->freed_at < (*stalest)->freed_at)) {
          stalest = &list;
        }
      }
      while (bytes_ > bytes && *stalest != nullptr) unlink(*stalest)->destroy();
    }
  }

  std::mutex mutex_;
  std::array<HostBlock*, SizeClass(Limits<std::ptrdiff_t>::max()).index + 1> lists_{};
  std::size_t bytes_ = 0;
  std::uint64_t clock_ = 0;
  std::atomic<bool> is_limit_chosen_{false};
};

/// What one thread reuses without a lock: a few small blocks of each class, and scratch memory.
class ThreadBlocks {
 public:
  /// It has no constructor or destructor, so reaching it needs no check that it has been set up.
  static ThreadBlocks& instance() {
    static constinit thread_local ThreadBlocks blocks;
    return blocks;
  }

  HostBlock* take(SizeClass size) {
    if (size.index >= classes || lists_[size.index] == nullptr) return nullptr;
    --counts_[size.index];
    return std::exchange(lists_[size.index], lists_[size.index]->next);
  }

  bool keep(HostBlock* block) {
    const std::size_t index = block->size.index;
    if (index >= classes || counts_[index] == tuning::thread_cached_blocks ||
        cache_byte_limit.load(std::memory_order_relaxed) < capacity ||
        (state_ != State::open && !open())) {
      return false;
    }
    ++counts_[index];
    block->next = std::exchange(lists_[index], block);
    return true;
  }

  /// A scratch block, or null if none is free.
  HostBlock* take_scratch() {
    return scratch_ == nullptr ? nullptr : std::exchange(scratch_, scratch_->next);
  }

  /// These stand in for the stack, so they are kept whatever the cache's limit.
  WEFT_TAGGED void keep_scratch(HostBlock* block) {
    if (state_ != State::open && !open()) return block->destroy();
    block->next = std::exchange(scratch_, block);
  }

  /// The size of the scratch block that would be taken next, or 0.
  [[nodiscard]] WEFT_HOST_INLINE std::size_t scratch_bytes() const {
    return scratch_ == nullptr ? 0 : scratch_->size.bytes;
  }

  /// Whether that block has the size, or could be given it.
  WEFT_TAGGED bool grow_scratch(std::size_t bytes) {
    if (scratch_bytes() >= bytes) return true;
    HostBlock* const larger = HostBlock::make(SizeClass(bytes));
    if (larger == nullptr) return false;
    if (scratch_ != nullptr) take_scratch()->destroy();
    keep_scratch(larger);
    return true;
  }

  void clear_scratch() {
    while (scratch_ != nullptr) take_scratch()->destroy();
  }

  void clear() {
    for (HostBlock*& list : lists_) {
      while (list != nullptr) take(list->size)->destroy();
    }
  }

 private:
  enum class State { unused, open, closed };
  static constexpr std::size_t classes = SizeClass(tuning::thread_cached_bytes).index + 1;
  static constexpr std::size_t capacity =
      classes * tuning::thread_cached_blocks * tuning::thread_cached_bytes;

  struct Closer {
    WEFT_TAGGED ~Closer() {
      instance().clear();
      instance().clear_scratch();
      instance().state_ = State::closed;
    }
  };

  WEFT_COLD bool open() {
    if (state_ == State::closed) return false;
    static thread_local const Closer at_thread_exit;
    state_ = State::open;
    return true;
  }

  std::array<HostBlock*, classes> lists_{};
  std::array<std::uint8_t, classes> counts_{};
  HostBlock* scratch_ = nullptr;
  State state_ = State::unused;
};

WEFT_TAGGED inline void release_block(BufferHeader* header) noexcept {
  auto* block = static_cast<HostBlock*>(header);
  if (!ThreadBlocks::instance().keep(block)) SharedBlocks::instance().keep(block);
}

WEFT_TAGGED inline void release_scratch(BufferHeader* header) noexcept {
  ThreadBlocks::instance().keep_scratch(static_cast<HostBlock*>(header));
}

WEFT_NOINLINE inline HostBlock* take_shared_or_new_block(std::size_t bytes) {
  const SizeClass size(bytes);
  SharedBlocks& shared = SharedBlocks::instance();
  if (HostBlock* block = shared.take(size)) return block;
  require_may_allocate(bytes);
  if (size.bytes >= platform::huge_page) shared.review_limit();
  if (HostBlock* block = HostBlock::make(size)) return block;
  shared.trim(0);
  return HostBlock::make_or_throw(size);
}

}  // namespace weft::detail
