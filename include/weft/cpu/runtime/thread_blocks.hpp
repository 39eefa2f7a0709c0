#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cpu/runtime/job_blocks.hpp"

namespace weft::detail {

/// The memory that one thread reuses without a lock: a few small blocks of each class, and scratch.
class ThreadBlocks {
 public:
  /// The calling thread's blocks. With no constructor or destructor to run, the variable needs no
  /// guard on each access; `Closer` frees the blocks instead.
  static ThreadBlocks& instance() {
    static constinit thread_local ThreadBlocks blocks;
    return blocks;
  }

  HostBlock* take(SizeClass size) {
    if (size.index >= classes || lists_[size.index] == nullptr) return nullptr;
    ++vacancies_[size.index];
    return std::exchange(lists_[size.index], lists_[size.index]->next);
  }

  WEFT_TAGGED WEFT_HOST_INLINE bool keep(HostBlock* block) {
    if (epoch_ != cache_epoch.load(std::memory_order_relaxed)) clear();
    const std::size_t index = block->size.index;
    if (index >= classes) return false;
    if (vacancies_[index] == 0 &&
        (places_[index] == tuning::thread_cached_blocks || !add_place(block->size))) {
      return false;
    }
    --vacancies_[index];
    block->next = std::exchange(lists_[index], block);
    return true;
  }

  /// Frees the small blocks, and any stale scratch memory that is not in use.
  WEFT_COLD void clear() {
    epoch_ = cache_epoch;
    for (HostBlock*& list : lists_) {
      while (list != nullptr) take(list->size)->destroy();
    }
    places_ = {};
    vacancies_ = {};
    claimed_bytes -= std::exchange(claimed_, 0);
    if (own_scratch_.is_stale() && !own_scratch_.is_held()) own_scratch_.clear();
  }

  /// The thread's scratch blocks, which for a worker belong to the pool. Null while the thread is
  /// exiting.
  WEFT_TAGGED WEFT_HOST_INLINE ScratchBlocks* scratch() {
    if (scratch_ == nullptr && open()) scratch_ = &own_scratch_;
    return scratch_;
  }

  void use_scratch(ScratchBlocks& of_pool) { scratch_ = &of_pool; }

  /// The blocks of the job that the thread is working on, or null.
  [[nodiscard]] JobBlocks* job() const { return job_; }
  /// Whether the current job runs on an `Executor`, whose threads keep no scratch.
  [[nodiscard]] bool is_guest() const { return is_guest_; }

  /// A scope in which the calling thread works on a job, and records the memory that it takes.
  class Participation {
   public:
    WEFT_TAGGED WEFT_HOST_INLINE Participation(Demand& demand, bool is_guest)
        : demand_(demand),
          own_(instance()),
          scratch_(is_guest ? nullptr : own_.scratch()),
          outer_(std::exchange(own_.job_, &blocks_)),
          was_guest_(std::exchange(own_.is_guest_, is_guest)) {
      if (scratch_ == nullptr) return;
      scratch_->hold();
      scratch_->reset_use();
    }
    Participation(const Participation&) = delete;
    Participation& operator=(const Participation&) = delete;

    WEFT_TAGGED WEFT_HOST_INLINE ~Participation() {
      own_.job_ = outer_;
      own_.is_guest_ = was_guest_;
      blocks_.flush(demand_);
      if (scratch_ == nullptr) return;
      if (scratch_->was_used()) demand_.note_scratch(scratch_->used());
      scratch_->drop_hold();
    }

   private:
    JobBlocks blocks_;
    Demand& demand_;
    ThreadBlocks& own_;
    ScratchBlocks* scratch_;
    JobBlocks* outer_;
    bool was_guest_;
  };

 private:
  enum class State { unused, open, closed };
  static constexpr std::size_t classes = SizeClass(tuning::thread_cached_bytes).index + 1;

  struct Closer {
    WEFT_TAGGED ~Closer() {
      ThreadBlocks& own = instance();
      own.clear();
      own.own_scratch_.clear();
      own.scratch_ = nullptr;
      own.state_ = State::closed;
    }
  };

  WEFT_COLD bool open() {
    if (state_ == State::closed) return false;
    static thread_local const Closer at_thread_exit;
    state_ = State::open;
    return true;
  }

  /// Adds a place for one cached block, if the limit allows. A place counts towards the cache's
  /// limit even while its block is in use, so that using it touches nothing shared.
  WEFT_COLD bool add_place(SizeClass size) {
    if (!caches_blocks || job_ != nullptr || are_claims_over_limit(size.bytes) || !open())
      return false;
    SharedBlocks::instance().claim(size.bytes);
    claimed_ += size.bytes;
    ++places_[size.index];
    ++vacancies_[size.index];
    return true;
  }

  std::array<HostBlock*, classes> lists_{};
  std::array<std::uint8_t, classes> places_{};
  std::array<std::uint8_t, classes> vacancies_{};
  std::size_t claimed_ = 0;
  unsigned epoch_ = 0;
  State state_ = State::unused;
  JobBlocks* job_ = nullptr;
  bool is_guest_ = false;
  ScratchBlocks* scratch_ = nullptr;
  ScratchBlocks own_scratch_;
};

}  // namespace weft::detail
