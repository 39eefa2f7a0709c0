#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// Memory for the many short lists of a plan, which never move and are freed together.
class Arena {
 public:
  /// A list of `count` elements with no values yet.
  template <class T>
    requires(std::is_trivially_destructible_v<T> && alignof(T) <= sizeof(double))
  std::span<T> make(std::size_t count) {
    const std::size_t bytes =
        (count * sizeof(T) + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    if (bytes > free_.size()) {
      const std::size_t size = std::max(bytes, tuning::thread_cached_bytes);
      free_ = {static_cast<std::byte*>(blocks_.emplace_back(allocate_block(size)).data()), size};
    }
    T* const list = reinterpret_cast<T*>(free_.data());
    free_ = free_.subspan(bytes);
    return {list, count};
  }

  template <class T>
  std::span<T> copy(std::span<const T> values) {
    const std::span<T> list = make<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), list.begin());
    return list;
  }

 private:
  CachedVector<Buffer> blocks_;
  std::span<std::byte> free_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
