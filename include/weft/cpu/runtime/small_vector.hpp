#pragma once

// A vector whose first elements lie inside it, so that making and filling a short one allocates
// nothing. The type is the same under all flags, and so can be handed to the compiled library.

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail {

/// Replaces `block` with one of `capacity` bytes that starts with the `used` bytes at `data`. If
/// that pointed to const, GCC would warn of an empty vector that it is read uninitialised.
WEFT_UNTYPED_NOINLINE void* move_to_block(Buffer& block, std::size_t capacity, void* data,
                                          std::size_t used) {
  Buffer larger = allocate_block(capacity);
  std::memcpy(larger.data(), data, used);
  block = std::move(larger);
  return block.data();
}

template <class T, std::size_t InlineCapacity>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  WEFT_TAGGED SmallVector() : data_(inline_) {}
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  WEFT_TAGGED ~SmallVector() = default;

  [[nodiscard]] WEFT_TAGGED std::size_t size() const { return size_; }
  [[nodiscard]] WEFT_TAGGED T* begin() { return data_; }
  [[nodiscard]] WEFT_TAGGED T* end() { return data_ + size_; }
  [[nodiscard]] WEFT_TAGGED const T* begin() const { return data_; }
  [[nodiscard]] WEFT_TAGGED const T* end() const { return data_ + size_; }
  WEFT_TAGGED T& operator[](std::size_t i) { return data_[i]; }
  WEFT_TAGGED const T& operator[](std::size_t i) const { return data_[i]; }

  /// Adds `count` uninitialised elements, and returns the first.
  WEFT_TAGGED T* extend(std::size_t count = 1) {
    if (size_ + count > capacity_) {
      capacity_ = 2 * (size_ + count);
      data_ =
          static_cast<T*>(move_to_block(block_, capacity_ * sizeof(T), data_, size_ * sizeof(T)));
    }
    size_ += count;
    return data_ + size_ - count;
  }

  WEFT_TAGGED void truncate(std::size_t size) { size_ = size; }

 private:
  T* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = InlineCapacity;
  Buffer block_;
  // In a union, the elements are not constructed, which for some types would zero them all.
  union {
    T inline_[InlineCapacity];  // NOLINT(modernize-avoid-c-arrays)
  };
};

}  // namespace weft::detail
