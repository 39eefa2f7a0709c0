#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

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
        memory_(allocate_block(count_ * (line_bytes + bytes_))) {
    for (std::size_t number = 0; number < count_; ++number) new (slot(number)) Flag(false);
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
      for (last %= all.count_; all.is_taken(last).exchange(true, std::memory_order_acquire);) {
        last = (last + 1) % all.count_;
      }
      number_ = last;
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { all_.is_taken(number_).store(false, std::memory_order_release); }

    [[nodiscard]] std::byte* data() const { return all_.slot(number_) + line_bytes; }

   private:
    Workspaces& all_;
    std::size_t number_;
  };

 private:
  static constexpr std::size_t line_bytes = 64;
  using Flag = std::atomic<bool>;

  /// Each workspace follows a cache line that holds its flag, so no two leases write to one line.
  [[nodiscard]] std::byte* slot(std::size_t number) const {
    return static_cast<std::byte*>(memory_.data()) + number * (line_bytes + bytes_);
  }
  [[nodiscard]] Flag& is_taken(std::size_t number) const {
    return *std::launder(reinterpret_cast<Flag*>(slot(number)));
  }

  std::size_t count_;
  std::size_t bytes_;
  Buffer memory_;
  Buffer scratch_hold_ = hold_scratch();
};

}  // namespace weft::detail::inline WEFT_ISA
