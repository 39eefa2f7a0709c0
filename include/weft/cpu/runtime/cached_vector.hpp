#pragma once

// An op's own lists take their memory where tensors do, so that a warm loop never calls `malloc`.

#include <cstddef>
#include <memory>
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

  /// The block's buffer lies in the block, before the elements.
  static T* allocate(std::size_t count) {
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
