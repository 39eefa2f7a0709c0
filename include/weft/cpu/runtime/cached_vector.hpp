#pragma once

// A vector that takes its memory from the block cache, as tensors do, so that an op's own lists
// never call `malloc` in a warm loop.

#include <cstddef>
#include <utility>
#include <vector>

#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class U>
  BlockAllocator(BlockAllocator<U> /*other*/) {}

  friend bool operator==(BlockAllocator, BlockAllocator) = default;

  /// An allocator has nowhere to keep the `Buffer` that owns a block, so that `Buffer` is stored in
  /// the block itself, before the elements.
  static T* allocate(std::size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may be pointers.
    Buffer block = allocate_block(gap() + count * sizeof(T));
    auto* const memory = static_cast<std::byte*>(block.data());
    new (memory) Buffer(std::move(block));
    return reinterpret_cast<T*>(memory + gap());
  }

  static void deallocate(T* elements, std::size_t /*count*/) {
    auto* const memory = reinterpret_cast<std::byte*>(elements) - gap();
    [[maybe_unused]] const Buffer block =
        std::move(*std::launder(reinterpret_cast<Buffer*>(memory)));
  }

 private:
  static constexpr std::size_t gap() {
    return alignof(T) > sizeof(Buffer) ? alignof(T) : sizeof(Buffer);
  }
};

template <class T>
using CachedVector = std::vector<T, BlockAllocator<T>>;

}  // namespace weft::detail::inline WEFT_ISA
