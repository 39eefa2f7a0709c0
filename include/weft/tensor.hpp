#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/device.hpp"
#include "weft/backend/shortcuts.hpp"
#include "weft/core/index_iterator.hpp"
#include "weft/core/literal.hpp"
#include "weft/core/overlap.hpp"
#include "weft/core/strided.hpp"
#include "weft/core/temporary.hpp"
#include "weft/core/view.hpp"
#include "weft/cpu/cpu.hpp"

namespace weft {

/// An array of up to `max_rank` axes, with value semantics. Copies and slices share a buffer in
/// O(1), and a write first makes the buffer private, so it never shows in another tensor.
template <Element T, Device D = Cpu>
class Tensor : public detail::Strided<T, D, Tensor<T, D>>, public detail::NoUpdatesOfTemporaries {
  using Base = detail::Strided<T, D, Tensor>;

  [[nodiscard]] const T& element(std::int64_t index) const {
    static_assert(D::is_host, "weft: only host tensors can be iterated; call to(Cpu{}) first");
    return data_[layout_.offset_of(index)];
  }

 public:
  /// A tensor of shape `[0]`.
  Tensor() = default;

  /// The elements of a braced list, nested to any rank.
  Tensor(std::initializer_list<detail::Literal<T>> items) {
    const detail::Literal<T> literal(items);
    Tensor<T> host = Tensor<T>::allocate("Tensor", literal.shape(), Cpu{});
    literal.copy_to(host.data_);
    if constexpr (std::is_same_v<D, Cpu>) {
      *this = std::move(host);
    } else {
      *this = host.to(D{});
    }
  }

  Tensor(const Tensor& other)
      : Base(other.data_, other.layout_, other.device_), buffer_(other.buffer_) {}

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each member allows it.
  Tensor& operator=(const Tensor& other) & {
    buffer_ = other.buffer_;
    data_ = other.data_;
    this->set_layout(other.layout_);
    device_ = other.device_;
    return *this;
  }

  // NOLINTBEGIN(bugprone-exception-escape): a layout of one axis is never over the limit.
  /// A tensor that has been moved from has shape `[0]`.
  Tensor(Tensor&& other) noexcept
      : Base(std::exchange(other.data_, nullptr), other.layout_, other.device_),
        buffer_(std::move(other.buffer_)) {
    other.set_layout(Layout());
  }

  Tensor& operator=(Tensor&& other) & noexcept {
    if (this == &other) return *this;
    buffer_ = std::move(other.buffer_);
    data_ = std::exchange(other.data_, nullptr);
    this->set_layout(other.layout_);
    other.set_layout(Layout());
    device_ = other.device_;
    return *this;
  }
  // NOLINTEND(bugprone-exception-escape)

  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  WEFT_LOST_WRITE detail::WriteToATemporaryTensor operator=(detail::AnyValue) &&;

  ~Tensor() = default;

  /// One element. A negative coordinate counts from the end.
  template <std::integral... Is>
  [[nodiscard]] T operator()(Is... coordinates) const {
    return read("operator()", offset_of("operator()", {coordinates...}));
  }

  /// The element of a tensor that has exactly one.
  [[nodiscard]] T item() const { return only_element("item", ""); }

  /// The element of a bool tensor that has exactly one, as in `if (any(m))`.
  explicit operator bool() const requires detail::Boolean<T> {
    return only_element("operator bool",
                        "; combine masks with & and |, not && and ||, test one with any or all, "
                        "and compare whole tensors with array_equal");
  }

  /// The elements in row-major order.
  template <class = detail::ThisIsa>
  [[nodiscard]] std::vector<T> to_vector() const {
    const detail::OpScope<D> scope("to_vector");
    if (!this->empty()) detail::require_may_allocate(byte_count());
    if constexpr (detail::Boolean<T>) {
      const Tensor<T> host = contiguous().to(Cpu{});
      return std::vector<T>(host.data_, host.data_ + host.size());
    } else {
      std::vector<T> result(static_cast<std::size_t>(layout_.size()));
      download_to(result.data());
      return result;
    }
  }

  /// The elements of a row-major tensor; any other throws `ShapeError`. A write invalidates it.
  [[nodiscard]] const T* data() const {
    detail::require_contiguous("data", layout_);
    return data_;
  }

  /// Read-only random-access iterators, in row-major order.
  [[nodiscard]] auto begin() const {
    return detail::IndexIterator(detail::ByMember<Tensor, &Tensor::element>{this}, 0);
  }
  [[nodiscard]] auto end() const { return begin() + layout_.size(); }

  /// A read-only view. Any write to this tensor invalidates it.
  [[nodiscard]] View<const T, D> view() const {
    return detail::make_view<const T>(data_, layout_, device_);
  }

  /// A writable row-major view of a private buffer. Copying, slicing, assigning or destroying this
  /// tensor invalidates it.
  template <class = detail::ThisIsa>
  [[nodiscard]] View<T, D> mutable_view() & {
    if (!is_writable()) *this = clone();
    return detail::make_view(data_, layout_, device_);
  }

  /// Writes one element. A negative coordinate counts from the end.
  template <detail::Scalar S = T, class = detail::ThisIsa>
  void set(Position position, S value) & {
    const T converted = detail::to_element<T>("set", value);
    std::int64_t offset = offset_of("set", position);
    if (!is_writable()) {
      *this = clone();
      offset = offset_of("set", position);
    }
    device_.upload(data_ + offset, &converted, sizeof(T));
  }

  /// Sets every element to `value`.
  template <detail::Scalar S, class = detail::ThisIsa>
  void fill(S value) & {
    const T converted = detail::to_element<T>("fill", value);
    if (!is_writable()) *this = allocate("fill", layout_.shape(), device_);
    detail::make_view(data_, layout_, device_).fill(converted);
  }
  WEFT_LOST_WRITE detail::WriteToATemporaryTensor fill(detail::AnyValue) &&;

  /// A slice as the left side of `=`, `+=` or their kin, which write in place.
  template <class Proxy = detail::WriteOnly<Tensor, SliceList>>
  [[nodiscard]] Proxy&& at(const SliceList& items, Proxy&& proxy = {}) & {
    return proxy.aim(*this, items);
  }
  WEFT_LOST_WRITE detail::WriteToATemporaryTensor at(const SliceList&) &&;

  /// Likewise, the elements where a `mask` over the first axes is true.
  template <class M, class E, class Kind, class Proxy = detail::WriteOnly<Tensor, Kind>>
  [[nodiscard]] Proxy&& at(const detail::Strided<M, E, Kind>& mask, Proxy&& proxy = {}) & {
    return proxy.aim(*this, static_cast<const Kind&>(mask));
  }

  /// The same elements in row-major order with another shape, in which one size may be -1. It
  /// copies only if no strides can express that.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor reshape(const Shape& to) const& {
    const Shape resolved = detail::resolve_reshape(layout_, to, sizeof(T));
    if (const auto placement = detail::reshaped(layout_, resolved)) return rearranged(*placement);
    Tensor result = clone();
    result.set_layout(Layout(resolved));
    return result;
  }
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor reshape(const Shape& to) && {
    return this->ending(reshape(to));
  }

  /// The elements along one axis, in row-major order.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten() const& {
    return reshape({layout_.size()});
  }
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten() && {
    return std::move(*this).reshape({layout_.size()});
  }

  /// The axes from `first` to `last`, both included, as one.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten(detail::Axis first, detail::Axis last = -1) const& {
    return reshape(detail::flattened(layout_.shape(), first, last));
  }
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten(detail::Axis first, detail::Axis last = -1) && {
    return this->ending(flatten(first, last));
  }

  /// This tensor if it is row-major, and otherwise a copy that is.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor contiguous() const& {
    return layout_.is_contiguous() ? *this : clone();
  }
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor contiguous() && {
    return this->ending(contiguous());
  }

  /// A row-major copy in a buffer of its own.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor clone() const {
    Tensor result = allocate("clone", layout_.shape(), device_);
    copy_to(result.data_, result.layout_);
    return result;
  }

  /// This tensor if `target` can use its memory, and otherwise a row-major copy there.
  template <Device Target, class = detail::ThisIsa>
  [[nodiscard]] Tensor<T, Target> to(const Target& target) const {
    if constexpr (std::is_same_v<Target, D>) {
      if (target == device_) return *this;
      if constexpr (requires { target.adopt(device_, buffer_); }) {
        if (auto loan = target.adopt(device_, buffer_))
          return {*std::move(loan), data_, layout_, target};
      }
    }
    const detail::OpScope<D> scope("to");
    auto result = Tensor<T, Target>::allocate("to", layout_.shape(), target);
    if constexpr (Target::is_host) {
      download_to(result.data_);
    } else if (layout_.size() > 0) {
      to(Cpu{}).contiguous().upload_to(target, result.data_);
    }
    return result;
  }

 private:
  template <Element, Device>
  friend class Tensor;
  friend Base;
  friend struct detail::Access;

  using Base::data_;
  using Base::device_;
  using Base::layout_;

  Tensor(Buffer buffer, T* data, const Layout& layout, const D& device)
      : Base(data, layout, device), buffer_(std::move(buffer)) {}

  WEFT_TAGGED Tensor(const D& device, const Shape& valid_shape) : Base(valid_shape, device) {
    if (layout_.size() == 0) return;
    buffer_ = device.allocate(byte_count());
    if (auto* const header = header_of(buffer_)) header->bytes = byte_count();
    data_ = static_cast<T*>(buffer_.data());
  }

  WEFT_NOINLINE static Tensor allocate(const char* op, const Shape& shape, const D& device) {
    detail::note_op(op);
    detail::require_valid_shape(op, shape, sizeof(T));
    return Tensor(device, shape);
  }

  [[nodiscard]] std::size_t byte_count() const {
    return static_cast<std::size_t>(layout_.size()) * sizeof(T);
  }

  [[nodiscard]] bool is_writable() const { return layout_.is_contiguous() && buffer_.is_private(); }

  /// A small result must not keep a large buffer alive.
  [[nodiscard]] bool can_donate() const {
    return is_writable() && byte_count() >= header_of(buffer_)->bytes / 2;
  }

  [[nodiscard]] WEFT_NOINLINE bool is_part_of_buffer() const {
    if (header_of(buffer_) == nullptr) return false;
    const std::int64_t span =
        detail::farthest_offset(layout_, 1) - detail::farthest_offset(layout_, -1) + 1;
    return layout_.size() == 0 ||
           static_cast<std::size_t>(span) * sizeof(T) < header_of(buffer_)->bytes;
  }

  [[nodiscard]] WEFT_NOINLINE Tensor rearranged(const detail::Placement& placement) const {
    return {buffer_, placement.origin(data_), Layout(placement.shape, placement.strides), device_};
  }

  /// Empties a moved-in tensor, which until the end of its statement would still count as an owner.
  WEFT_NOINLINE void let_go() noexcept { [[maybe_unused]] const Tensor ended = std::move(*this); }

  [[nodiscard]] std::int64_t offset_of(const char* op, Position position) const {
    if (position.size() != layout_.shape().size()) {
      detail::reject_position(op, position, layout_.shape());
    }
    std::int64_t offset = 0;
    int axis = 0;
    for (const std::int64_t coordinate : position) {
      offset += detail::normalize_index(op, coordinate, axis, layout_.shape().begin()[axis]) *
                layout_.strides().begin()[axis];
      ++axis;
    }
    return offset;
  }

  [[nodiscard]] T read(const char* op, std::int64_t offset) const {
    const detail::OpScope<D> scope(op);
    T value;
    device_.download(&value, data_ + offset, sizeof(T));
    return value;
  }

  [[nodiscard]] T only_element(const char* op, const char* advice) const {
    if (layout_.size() != 1) {
      detail::fail<ShapeError>("{}: the tensor must have one element, but has shape {}{}", op,
                               layout_.shape(), advice);
    }
    return read(op, 0);
  }

  template <class = detail::ThisIsa>
  void copy_to(T* to, const Layout& layout) const {
    if (layout.size() > 0) device_.copy(Operand<T>{to, layout}, Operand<const T>{data_, layout_});
  }

  template <class = detail::ThisIsa>
  void download_to(T* host) const {
    if constexpr (D::is_host) {
      copy_to(host, Layout(layout_.shape()));
    } else if (layout_.size() > 0) {
      device_.download(host, contiguous().data_, byte_count());
    }
  }

  template <class Target>
  void upload_to(const Target& target, T* to) const {
    if constexpr (detail::HasShortcuts<Target>) {
      if (detail::Shortcuts<Target>::start_upload(target, to, data_, byte_count(), buffer_)) return;
    }
    target.upload(to, data_, byte_count());
  }

  Buffer buffer_;
};

}  // namespace weft
