#pragma once

// The order in which a reduction's partial results are merged.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "weft/cpu/plan/block.hpp"
#include "weft/cpu/plan/bytes.hpp"
#include "weft/cpu/runtime/scratch.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Merges partial results pairwise as they arrive, as a binary counter carries. Any aligned
/// power-of-two group of them forms a subtree, so threads can take groups without changing a bit.
class PairwiseStack {
 public:
  static constexpr std::int64_t most_levels = 64;
  static constexpr std::int64_t bytes = most_levels * 2 * most_lanes * 2 * size_of<double>;

  PairwiseStack(const ReduceKernel& kernel, std::int64_t capacity, std::int64_t slot_bytes)
      : kernel_(kernel), capacity_(capacity), slot_bytes_(slot_bytes) {}

  void restart(std::int64_t count) {
    count_ = count;
    height_ = 0;
    pushed_ = 0;
  }

  /// The slot to write the next partial results to, before calling `push`.
  WEFT_NOINLINE Partials next() {
    // Lanes past the count are merged too, so each slot is zeroed before its first use.
    for (; cleared_ <= height_; ++cleared_) {
      std::memset(slot(cleared_).data, 0, static_cast<std::size_t>(slot_bytes_));
    }
    return slot(height_);
  }

  void push() {
    ++height_;
    for (int carries = std::countr_one(pushed_++); carries > 0; --carries) merge_top();
  }

  Partials top() { return slot(height_ - 1); }

  /// Merges all that has been pushed, and returns the total.
  Partials collapse() {
    while (height_ > 1) merge_top();
    return top();
  }

  /// A slot above the top, for use as scratch memory.
  std::byte* spare() { return slot(height_).data; }

 private:
  Partials slot(std::int64_t level) {
    return {(*memory_).data() + level * slot_bytes_, count_, capacity_};
  }

  WEFT_NOINLINE void merge_top() {
    --height_;
    kernel_.merge(top(), slot(height_).data);
  }

  Local<std::array<std::byte, bytes>> memory_;
  const ReduceKernel& kernel_;
  std::int64_t capacity_;
  std::int64_t slot_bytes_;
  std::int64_t count_ = 0;
  std::int64_t height_ = 0;
  std::int64_t cleared_ = 0;
  std::uint64_t pushed_ = 0;
};

}  // namespace weft::detail::inline WEFT_ISA
