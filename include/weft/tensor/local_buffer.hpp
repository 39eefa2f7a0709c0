#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "weft/cpu/cpu.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Memory on a device for the length of one op. On the CPU, up to `StackBytes` lie on the stack.
template <std::size_t StackBytes>
class LocalBuffer {
 public:
  template <class D>
  LocalBuffer(const D& device, std::size_t bytes) {
    if (std::is_same_v<D, Cpu> && bytes <= StackBytes) return;
    allocated_ = HasStreams<D> ? allocate_for_kernels(device, bytes) : device.allocate(bytes);
    data_ = allocated_.data();
  }
  LocalBuffer(const LocalBuffer&) = delete;
  LocalBuffer& operator=(const LocalBuffer&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  alignas(std::max_align_t) std::array<std::byte, StackBytes> on_stack_;
  Buffer allocated_;
  void* data_ = on_stack_.data();
};

}  // namespace weft::detail::inline WEFT_ISA
