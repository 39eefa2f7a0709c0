#pragma once

#include <new>
#include <type_traits>

#include "weft/cpu/runtime/runtime.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Until the result is destroyed, this thread keeps its scratch blocks whatever the cache's limit,
/// and the workers that help it get as many before they start.
[[nodiscard]] inline Buffer hold_scratch() {
  return runtime().allocate_scratch(0);
}

/// An uninitialised local variable, which lies in the thread's scratch memory if it is too large
/// for a small stack. That memory is taken on first use.
template <class T, bool IsLarge = (sizeof(T) > tuning::most_stack_array_bytes)>
class Local {
 public:
  WEFT_HOST_INLINE T& operator*() { return value_; }
  WEFT_HOST_INLINE const T& operator*() const { return value_; }

 private:
  T value_;
};

template <class T>
class Local<T, true> {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  WEFT_HOST_INLINE T& operator*() {
    if (value_ == nullptr) take_memory();
    return *value_;
  }
  /// The value, which the non-const overload must already have given its memory.
  WEFT_HOST_INLINE const T& operator*() const { return *value_; }

 private:
  WEFT_NOINLINE void take_memory() {
    memory_ = runtime().allocate_scratch(sizeof(T));
    value_ = new (memory_.data()) T;
  }

  Buffer memory_;
  T* value_ = nullptr;
};

}  // namespace weft::detail::inline WEFT_ISA
