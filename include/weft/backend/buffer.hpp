#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/allocation_ban.hpp"

namespace weft {

namespace detail {
/// The count of a buffer's owners, and what to do when the last has gone.
struct BufferHeader {
  BufferHeader(void* memory, void (*on_release)(BufferHeader*) noexcept, bool borrowed)
      : data(memory), release(on_release), is_borrowed(borrowed) {}

  [[nodiscard]] bool has_one_owner() const { return owners.load(std::memory_order_acquire) == 1; }

  /// A sole owner cannot race with anyone, so it skips the locked instruction.
  WEFT_NOINLINE void drop_owner() noexcept {
    if (has_one_owner() || owners.fetch_sub(1, std::memory_order_acq_rel) == 1) release(this);
  }

  std::atomic<std::int64_t> owners{1};
  void* data;
  void (*release)(BufferHeader*) noexcept;
  /// Those of the tensor that it was made for, or 0 if that is not known.
  std::size_t bytes = 0;
  bool is_borrowed;
};
}  // namespace detail

/// Counted ownership of a block of a device's memory.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(detail::BufferHeader* header) : header_(header) {}

  /// Memory that weft may write to. `owner` is destroyed with the last copy of the buffer.
  template <class Owner>
  [[nodiscard]] static Buffer owning(void* data, Owner&& owner) {
    return holding(data, false, std::forward<Owner>(owner));
  }

  /// Memory that weft only reads. `owner` is destroyed with the last copy of the buffer.
  template <class Owner>
  [[nodiscard]] static Buffer borrowing(Owner&& owner) {
    return holding(nullptr, true, std::forward<Owner>(owner));
  }

  Buffer(const Buffer& other) noexcept : header_(other.header_) {
    if (header_ != nullptr) header_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~Buffer() {
    if (header_ != nullptr) header_->drop_owner();
  }

  /// The start of owned memory.
  [[nodiscard]] void* data() const { return header_->data; }

  /// Whether a write would be seen by this owner alone.
  [[nodiscard]] bool is_private() const {
    return header_ != nullptr && !header_->is_borrowed && header_->has_one_owner();
  }

 private:
  friend detail::BufferHeader* header_of(const Buffer& buffer) { return buffer.header_; }

  template <class Owner>
  struct Holder : detail::BufferHeader {
    template <class Given>
    Holder(void* memory, bool borrowed, Given&& given)
        : BufferHeader(memory, &destroy, borrowed), owner(std::forward<Given>(given)) {}

    static void destroy(BufferHeader* header) noexcept { delete static_cast<Holder*>(header); }

    Owner owner;
  };

  template <class Owner>
  static Buffer holding(void* data, bool is_borrowed, Owner&& owner) {
    using Header = Holder<std::decay_t<Owner>>;
    detail::require_may_allocate(sizeof(Header));
    return Buffer(new Header(data, is_borrowed, std::forward<Owner>(owner)));
  }

  detail::BufferHeader* header_ = nullptr;
};

}  // namespace weft
