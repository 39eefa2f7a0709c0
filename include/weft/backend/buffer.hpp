#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/allocation_ban.hpp"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace weft {

class Buffer;

namespace detail {
/// The mark on a buffer whose elements depend on an argument of `grad`. grad/tape.hpp has the rest.
struct GradientMark {
  /// A bit for each running call of `grad` that the elements depend on.
  std::atomic<std::uint64_t> levels;
  /// Called once the buffer no longer holds those elements.
  void (*forget)(GradientMark& mark) noexcept;
};

/// The count of a buffer's owners, and what to do when the last has gone.
struct BufferHeader {
  /// The amount that a `MutableView` adds to `owners`, where a tensor adds 1. One atomic thus
  /// counts both.
  static constexpr std::int64_t writer = std::int64_t{1} << 40;

  BufferHeader(void* memory, void (*on_release)(BufferHeader*) noexcept, bool borrowed)
      : data(memory), release(on_release), is_borrowed(borrowed) {}

  [[nodiscard]] bool has_one_owner() const { return owners.load(std::memory_order_acquire) == 1; }

  [[nodiscard]] bool has_writer() const { return owners.load(std::memory_order_acquire) >= writer; }

  [[nodiscard]] WEFT_HOST_INLINE bool is_pending() const {
    return pending_in.load(std::memory_order_acquire) != nullptr;
  }

  [[nodiscard]] std::int64_t tensor_count() const {
    return owners.load(std::memory_order_acquire) & (writer - 1);
  }

  /// Adds to `owners`, and returns the new count. A locked instruction takes as long as the rest of
  /// a slice, so like `std::shared_ptr` this does without one while the process has one thread.
  WEFT_HOST_INLINE std::int64_t add_owners(std::int64_t change) noexcept {
#if __has_include(<sys/single_threaded.h>)
    if (__libc_single_threaded != 0) {
      const std::int64_t count = owners.load(std::memory_order_relaxed) + change;
      owners.store(count, std::memory_order_relaxed);
      return count;
    }
#endif
    return owners.fetch_add(change, std::memory_order_acq_rel) + change;
  }

  /// Gives the header of a cached block one owner, and none of its last tensor's history.
  WEFT_HOST_INLINE void revive() noexcept {
    owners.store(1, std::memory_order_relaxed);
    pending_in.store(nullptr, std::memory_order_relaxed);
    is_exposed.store(false, std::memory_order_relaxed);
  }

  WEFT_NOINLINE void add_owner() noexcept {
    add_owners(1);
  }

  /// A sole owner cannot race with anyone, so it leaves the count alone.
  WEFT_NOINLINE void drop_owner() noexcept {
    if (has_one_owner() || add_owners(-1) == 0) dispose();
  }

  WEFT_HOST_INLINE void dispose() noexcept {
    unmark();
    release(this);
  }

  /// Ends the elements' part in any gradient. The caller must be the buffer's only user.
  WEFT_HOST_INLINE void unmark() noexcept {
    if (mark == nullptr) [[likely]]
      return;
    mark->forget(*mark);
    mark = nullptr;
  }

  std::atomic<std::int64_t> owners{1};
  /// The recording that has yet to write the elements, or null. Another thread may only compare the
  /// address, and must call `settle`, which throws if the elements were lost to an error.
  std::atomic<const void*> pending_in{nullptr};
  GradientMark* mark = nullptr;
  void* data;
  void (*release)(BufferHeader*) noexcept;
  /// The size of the tensor that the buffer was made for, or 0 if that is not known.
  std::size_t bytes = 0;
  /// Whether a plain view or a pointer that came from a `MutableView` may still be in use. Those
  /// are valid until the tensor is copied or sliced.
  std::atomic<bool> is_exposed{false};
  bool is_borrowed;
  /// Whether the memory is a block of the CPU's cache, which any tensor of its size class may
  /// reuse.
  bool is_host_block = false;

  // A small op reads only the members above, which share a cache line.

  /// The `Owned::Copiers` that copy the elements while there is a writer.
  const void* copiers = nullptr;
  void (*settle)(BufferHeader& header, const char* op) = nullptr;
  /// For an argument of `grad`, which needs a header of its own to be marked: the memory's owner.
  const Buffer* lender = nullptr;
};
}  // namespace detail

/// Counted ownership of a block of a device's memory.
class Buffer {
 public:
  /// A buffer that holds nothing.
  Buffer() = default;
  /// Takes over one count of a header that weft's own allocators made.
  explicit Buffer(detail::BufferHeader* header) : header_(header) {}

  /// A buffer for memory at `data` that weft may write to. `owner` is destroyed with the last copy
  /// of the buffer. Throws `AllocationError` inside a `NoAllocationScope`.
  template <class Owner>
  [[nodiscard]] static Buffer owning(void* data, Owner&& owner) {
    return holding(data, false, std::forward<Owner>(owner));
  }

  /// A buffer for memory that weft only reads. `owner` is destroyed with the last copy of the
  /// buffer. Throws `AllocationError` inside a `NoAllocationScope`.
  template <class Owner>
  [[nodiscard]] static Buffer borrowing(Owner&& owner) {
    return holding(nullptr, true, std::forward<Owner>(owner));
  }

  /// Another owner of the same memory.
  Buffer(const Buffer& other) noexcept : header_(other.header_) {
    if (header_ != nullptr) header_->add_owner();
  }
  /// Takes over the ownership, and leaves `other` holding nothing.
  Buffer(Buffer&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  /// Gives up the present memory, and owns that of `other`.
  Buffer& operator=(Buffer other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  WEFT_TAGGED ~Buffer() {
    if (header_ != nullptr) header_->drop_owner();
  }

  /// The start of the memory, or null if it is borrowed. The buffer must hold something.
  [[nodiscard]] void* data() const { return header_->data; }

  /// Whether the memory is writable and has no other owner.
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

namespace detail {

inline bool has_writer(const Buffer& buffer) {
  const BufferHeader* const header = header_of(buffer);
  return header != nullptr && header->has_writer();
}

/// A `MutableView`'s ownership of a buffer, which counts as a writer there. Copies made inside a
/// CUDA kernel are not counted, since the count is in the host's memory.
class WriterClaim {
 public:
  WriterClaim() = default;

  WriterClaim(const Buffer& buffer, const void* copiers) : header_(header_of(buffer)) {
    if (header_ != nullptr && !header_->has_writer()) header_->copiers = copiers;
    if (header_ != nullptr) header_->is_exposed.store(true, std::memory_order_relaxed);
    count(BufferHeader::writer);
  }

  WEFT_HOST_DEVICE WriterClaim(const WriterClaim& other) noexcept : header_(other.header_) {
    count(BufferHeader::writer);
  }
  WEFT_HOST_DEVICE WriterClaim(WriterClaim&& other) noexcept : header_(other.header_) {
    other.header_ = nullptr;
  }
  WriterClaim& operator=(WriterClaim other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  WEFT_HOST_DEVICE ~WriterClaim() { count(-BufferHeader::writer); }

 private:
  WEFT_HOST_DEVICE void count([[maybe_unused]] std::int64_t change) noexcept {
#if !defined(__CUDA_ARCH__)
    if (header_ != nullptr && header_->add_owners(change) == 0) header_->dispose();
#endif
  }

  BufferHeader* header_ = nullptr;
};

}  // namespace detail

}  // namespace weft
