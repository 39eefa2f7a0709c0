#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/buffer.hpp"
#include "weft/backend/device.hpp"
#include "weft/backend/op_scope.hpp"
#include "weft/core/overlap.hpp"
#include "weft/core/strided.hpp"
#include "weft/primitives/entries.hpp"

namespace weft::detail {

/// The ownership of a `Tensor`, which is `Self`. Copies and slices share its buffer, except while a
/// `MutableView` writes there: such a buffer has one tensor, which keeps it through assignments.
template <class T, class D, class Self>
class Owned : public Strided<T, D, Self> {
  using Base = Strided<T, D, Self>;

 protected:
  friend Base;
  friend struct Access;
  friend const Buffer& buffer_of(const Owned& t) { return t.buffer_; }

  Owned() = default;
  ~Owned() = default;

  Owned(Buffer buffer, T* data, const Layout& layout, const D& device)
      : Base(data, layout, device), buffer_(std::move(buffer)) {}

  Owned(const Owned& whole, const Placement& placement)
      : Base(whole, placement), buffer_(whole.buffer_) {}

  WEFT_TAGGED Owned(T* data, const Shape& shape, const D& device) : Base(shape, device) {
    data_ = data;
  }

  WEFT_TAGGED Owned(const D& device, const Shape& valid_shape)
      : Base(valid_shape, device),
        buffer_(layout_.size() > 0 ? allocate_for_kernels(device_, byte_count()) : Buffer()) {
    if (layout_.size() == 0) return;
    if (profiler != nullptr) [[unlikely]]
      profiler->note_allocation(byte_count());
    if (auto* const header = header_of(buffer_)) header->bytes = byte_count();
    data_ = static_cast<T*>(buffer_.data());
  }

  Owned(const Owned& other)
      : Base(other.data_, other.layout_, other.device_), buffer_(other.buffer_) {
    if (has_writer(buffer_)) copiers().separate(*this);
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each member allows it.
  Owned& operator=(const Owned& other) {
    if (has_writer(buffer_) || has_writer(other.buffer_)) {
      if (this != &other) *this = Owned(other);
    } else {
      buffer_ = other.buffer_;
      place_as(other);
    }
    return *this;
  }

  // NOLINTBEGIN(bugprone-exception-escape): a layout of one axis is never over the limit.
  Owned(Owned&& other) noexcept
      : Base(std::exchange(other.data_, nullptr), other.layout_, other.device_),
        buffer_(std::move(other.buffer_)) {
    other.clear_layout();
  }

  Owned& operator=(Owned&& other) noexcept {
    if (this == &other) return *this;
    if (has_writer(buffer_) && copiers().overwrite(*this, other)) {
      other.let_go();
    } else {
      take(other);
    }
    return *this;
  }

  /// Empties a moved-in tensor, which until the end of its statement would still count as an owner.
  /// A tensor with a `MutableView` is left alone.
  WEFT_NOINLINE void let_go() noexcept {
    if (has_writer(buffer_)) return;
    buffer_ = Buffer();
    data_ = nullptr;
    this->clear_layout();
  }
  // NOLINTEND(bugprone-exception-escape)

  [[nodiscard]] std::size_t byte_count() const {
    return static_cast<std::size_t>(layout_.size()) * sizeof(T);
  }

  /// Whether a write in place would show in no other tensor, once `ending_owners` have let go.
  [[nodiscard]] bool is_writable(std::int64_t ending_owners = 0) const {
    const BufferHeader* const header = header_of(buffer_);
    return layout_.is_contiguous() && header != nullptr && !header->is_borrowed &&
           is_count_of_tensors(header->tensor_count(), 1 + ending_owners);
  }

  WEFT_HOST_INLINE void make_ready_to_read(const char* op) const {
    require_constant(op, *this);
    await_elements(op);
  }

  WEFT_HOST_INLINE void await_elements(const char* op) const {
    const BufferHeader* const header = header_of(buffer_);
    if (header != nullptr ? header->is_pending() : Recording::may_exist()) [[unlikely]]
      settle(buffer_, data_, op);
  }

  /// Whether the host may write in place, which it then may do at once.
  [[nodiscard]] bool make_ready_to_write(const char* op) const {
    require_constant(op, *this);
    settle(buffer_, op);
    if (Recording* const recording = Recording::active();
        recording != nullptr && header_of(buffer_) != nullptr)
      recording->release(*header_of(buffer_), op);
    return is_writable();
  }

  /// Tells the profile that a write is about to copy this tensor, if another owner is the cause.
  void note_copy_on_write(const char* op) const {
    if (profiler != nullptr && header_of(buffer_) != nullptr &&
        header_of(buffer_)->tensor_count() > 1)
      profiler->note_copy(op, layout_.shape(), byte_count());
  }

  /// Whether an op may write its result here. The tensor must fill half of its buffer, so that a
  /// small result does not keep a large buffer alive.
  [[nodiscard]] bool can_donate() const {
    const BufferHeader* const header = header_of(buffer_);
    return layout_.is_contiguous() && header != nullptr && !header->is_borrowed &&
           is_count_of_tensors(header->owners.load(std::memory_order_acquire), 1) &&
           byte_count() >= header->bytes / 2;
  }

  /// Whether the buffer has another owner, or more elements than this tensor.
  [[nodiscard]] bool is_slice_or_copy() const {
    const BufferHeader* const header = header_of(buffer_);
    return header != nullptr && (!header->has_one_owner() || byte_count() < header->bytes);
  }

  [[nodiscard]] WEFT_NOINLINE Self rearranged(const Placement& placement) const {
    Self result(*this, placement);
    if (has_writer(buffer_)) [[unlikely]] {
      // A broadcast or a set of windows is larger than the elements that it is made from.
      const bool repeats = result.size() > layout_.size();
      if (repeats) {
        const Owned copy = *this;
        result.buffer_ = copy.buffer_;
        result.data_ = copy.data_ + placement.offset;
      } else {
        copiers().separate(result);
      }
    }
    return result;
  }

  /// A claim for a `MutableView` on the buffer of a tensor that is writable.
  template <class Isa = ThisIsa>
  [[nodiscard]] WriterClaim claim() {
    static constexpr Copiers copiers{&separate<Isa>, &overwrite<Isa>};
    return {buffer_, &copiers};
  }

  template <class = ThisIsa>
  void copy_to(T* to, const Layout& layout) const {
    if (layout.size() == 0) return;
    run_primitive(primitive::Copy{}, device_, Operand<T>{to, layout},
                  Operand<const T>{data_, layout_});
  }

  using Base::data_;
  using Base::device_;
  using Base::layout_;

  Buffer buffer_;

 private:
  /// Whether a count of the buffer's `owners` is that of so many `tensors`. The count is read
  /// first, since another thread can end a recording's ownership but cannot begin it.
  [[nodiscard]] WEFT_HOST_INLINE bool is_count_of_tensors(std::int64_t owners,
                                                          std::int64_t tensors) const {
    return owners == tensors ||
           (owners == tensors + 1 && is_held_by_recording(*header_of(buffer_)));
  }

  /// The functions that copy and assign a tensor while it has a `MutableView`. The view leaves them
  /// in the buffer's header, so that only a file that calls `mutable_view` compiles a kernel for
  /// them.
  struct Copiers {
    void (*separate)(Owned& t);
    bool (*overwrite)(Owned& t, const Owned& values) noexcept;
  };

  [[nodiscard]] const Copiers& copiers() const {
    return *static_cast<const Copiers*>(header_of(buffer_)->copiers);
  }

  /// Moves the elements of `t` to a row-major buffer of its own.
  template <class Isa>
  WEFT_COLD static void separate(Owned& t) {
    const OpCall call("copy beside a view", t);
    note_op("a copy beside a mutable_view");
    Owned copy(t.device_, t.shape());
    t.copy_to<Isa>(copy.data_, copy.layout_);
    t.take(copy);
  }

  /// Gives `t` the shape and the elements of `values` in the memory that it has, if they fit there.
  template <class Isa>
  // NOLINTNEXTLINE(bugprone-exception-escape): the shape is a tensor's, so it is within the limit.
  WEFT_COLD static bool overwrite(Owned& t, const Owned& values) noexcept {
    if (is_differentiated(values) || t.size() != values.size() || !(t.device_ == values.device_) ||
        Footprint(t.data_, t.layout_).overlaps(Footprint(values.data_, values.layout_))) {
      return false;
    }
    const Layout layout(values.shape());
#if defined(__cpp_exceptions)
    try {
      settle(values.buffer_, "operator=");
      values.copy_to<Isa>(t.data_, layout);
    } catch (...) {
      return false;  // A move cannot throw, so `t` takes the buffer of `values` after all.
    }
#else
    settle(values.buffer_, "operator=");
    values.copy_to<Isa>(t.data_, layout);
#endif
    t.set_layout(layout);
    return true;
  }

  void place_as(const Owned& other) {
    data_ = other.data_;
    this->set_layout(other.layout_);
    device_ = other.device_;
  }

  void take(Owned& other) {
    buffer_ = std::move(other.buffer_);
    place_as(other);
    other.data_ = nullptr;
    other.clear_layout();
  }
};

}  // namespace weft::detail
