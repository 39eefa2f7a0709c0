#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/scratch.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A workspace for each thread of an op, all taken before the op writes. Running out later would
/// leave a donated operand half written, and what workers take themselves differs from run to run.
class Workspaces {
 public:
  /// Takes `count` workspaces of `bytes` each, aligned to cache lines.
  WEFT_NOINLINE Workspaces(std::int64_t count, std::int64_t bytes)
      : count_(static_cast<std::size_t>(count)),
        bytes_((static_cast<std::size_t>(bytes) + line_bytes - 1) / line_bytes * line_bytes),
        memory_(allocate_block(count_ * bytes_)) {
    // Kernels take up to two blocks of scratch, so those are allocated now too, and then held.
    std::array<Local<std::array<std::byte, tuning::scratch_block_bytes>>, 2> blocks;
    for (auto& block : blocks) static_cast<void>(*block);
  }

  /// The exclusive use of one workspace, until the lease is destroyed.
  class Lease {
   public:
    WEFT_NOINLINE explicit Lease(Workspaces& all) : all_(all) {
      // The search starts at the workspace that this thread used last, which is still in its cache.
      static thread_local std::size_t last = 0;
      for (last %= all.count_; all.is_taken_[last].exchange(true, std::memory_order_acquire);) {
        last = (last + 1) % all.count_;
      }
      number_ = last;
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { all_.is_taken_[number_].store(false, std::memory_order_release); }

    [[nodiscard]] std::byte* data() const {
      return static_cast<std::byte*>(all_.memory_.data()) + number_ * all_.bytes_;
    }

   private:
    Workspaces& all_;
    std::size_t number_;
  };

 private:
  static constexpr std::size_t line_bytes = 64;

  std::size_t count_;
  std::size_t bytes_;
  Buffer memory_;
  Buffer scratch_hold_ = hold_scratch();
  std::array<std::atomic<bool>, most_threads> is_taken_{};
};

}  // namespace weft::detail::inline WEFT_ISA
