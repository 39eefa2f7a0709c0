#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/device.hpp"
#include "weft/backend/op_scope.hpp"
#include "weft/core/index_iterator.hpp"
#include "weft/core/literal.hpp"
#include "weft/core/slips.hpp"
#include "weft/cpu/cpu.hpp"
#include "weft/primitives/host.hpp"
#include "weft/tensor/mutable_view.hpp"
#include "weft/tensor/owned.hpp"

namespace weft {

/// An array of up to `max_rank` axes, with value semantics. Copies and slices share a buffer in
/// O(1), and a write first makes the buffer private, so it never shows in another tensor.
template <Element T, Device D = Cpu>
class Tensor : public detail::Owned<T, D, Tensor<T, D>>, public detail::NoUpdatesOfTemporaries {
  using Base = detail::Owned<T, D, Tensor>;

  [[nodiscard]] const T& element(std::int64_t index) const {
    WEFT_REQUIRE(D::is_host, "weft: only host tensors can be iterated; call to(Cpu{}) first");
    // An iterator stays valid across a write to its tensor, so each read waits.
    this->make_ready_to_read("begin");
    return data_[layout_.offset_of(index)];
  }

 public:
  /// A tensor of shape `[0]`.
  Tensor() = default;

  /// The elements of a braced list, whose nesting gives the shape: `{5}` has shape `[1]`. Throws
  /// `ShapeError` for a ragged list, and `ValueError` for an integer that `T` cannot hold.
  Tensor(std::initializer_list<detail::Literal<T>> items) {
    const detail::OpCall call("Tensor");
    const detail::Literal<T> literal(items);
    Tensor<T> host = Tensor<T>::allocate("Tensor", literal.shape(), Cpu{});
    detail::settle(host.buffer_, "Tensor");
    literal.copy_to(host.data_);
    if constexpr (std::is_same_v<D, Cpu>) {
      *this = std::move(host);
    } else {
      *this = host.to(D{});
    }
  }

  /// Shares the other tensor's buffer, in O(1). While that tensor has a `MutableView`, this copies
  /// the elements instead.
  Tensor(const Tensor&) = default;
  /// Takes the other tensor's shape and shares its buffer, in O(1). While either tensor has a
  /// `MutableView`, this copies the elements instead.
  Tensor& operator=(const Tensor&) & = default;

  /// Takes the other tensor's buffer, and leaves that tensor with shape `[0]`.
  Tensor(Tensor&&) noexcept = default;
  /// Takes the other tensor's shape and buffer, and leaves that tensor with shape `[0]`. If this
  /// tensor has a `MutableView` and as many elements, they are overwritten in place instead.
  Tensor& operator=(Tensor&&) & noexcept = default;

  ~Tensor() = default;

  // Each member that reads has an overload for temporaries, which lets go of a shared buffer as the
  // ops do. Otherwise `t.at(i) = t[j].item()` would have to copy all of `t`.

  // NOLINTBEGIN(readability-const-return-type)
  /// The element at one coordinate for each axis; a negative one counts from the end. Throws
  /// `IndexError` for a coordinate out of range, or the wrong number of them.
  template <std::integral... Is>
  [[nodiscard]] detail::ReadOnly<T> operator()(Is... coordinates) const& {
    return read("operator()", offset_of("operator()", {coordinates...}));
  }
  /// The element at one coordinate for each axis. Empties a moved-in slice or copy.
  template <std::integral... Is>
  [[nodiscard]] detail::ReadOnly<T> operator()(Is... coordinates) && {
    return let_go_if_shared((*this)(coordinates...));
  }
  // NOLINTEND(readability-const-return-type)

  /// The only element. A tensor with any other number of elements throws `ShapeError`.
  [[nodiscard]] T item() const& { return only_element("item", ""); }
  /// The only element, or else `ShapeError`. Empties a moved-in slice or copy.
  [[nodiscard]] T item() && { return let_go_if_shared(item()); }

  /// The only element of a bool tensor, as in `if (any(m))`. A tensor with any other number of
  /// elements throws `ShapeError`.
  explicit operator bool() const& requires detail::Boolean<T> {
    return only_element("operator bool",
                        "; combine masks with & and |, not && and ||, test one with any or all, "
                        "and compare whole tensors with array_equal");
  }
  /// The only element of a bool tensor, or else `ShapeError`. Empties a moved-in slice or copy.
  explicit operator bool() && requires detail::Boolean<T> {
    return let_go_if_shared(static_cast<bool>(*this));
  }

  /// A copy of the elements on the host, in row-major order.
  template <class = detail::ThisIsa>
  [[nodiscard]] std::vector<T> to_vector() const& {
    const detail::OpCall call("to_vector", *this);
    const detail::OpScope<D> scope("to_vector");
    this->make_ready_to_read("to_vector");
    if (!this->empty()) detail::require_may_allocate(byte_count());
    if constexpr (detail::Boolean<T>) {
      const Tensor<T> host = unowned().contiguous().to(Cpu{});
      return std::vector<T>(host.data_, host.data_ + host.size());
    } else {
      std::vector<T> result(static_cast<std::size_t>(layout_.size()));
      download_to(result.data());
      return result;
    }
  }
  /// A copy of the elements on the host, in row-major order. Empties a moved-in slice or copy.
  template <class = detail::ThisIsa>
  [[nodiscard]] std::vector<T> to_vector() && {
    return let_go_if_shared(to_vector());
  }

  /// The address of the elements on their device, which any write to this tensor invalidates. A
  /// tensor that is not row-major throws `ShapeError`.
  [[nodiscard]] const T* data() const {
    detail::require_contiguous("data", layout_);
    this->make_ready_to_read("data");
    return data_;
  }

  /// A read-only random-access iterator over a host tensor's elements, in row-major order. The
  /// iterator refers to this object, and must not outlive it.
  [[nodiscard]] auto begin() const {
    return detail::IndexIterator(detail::ByMember<Tensor, &Tensor::element>{this}, 0);
  }
  /// The iterator past the last element of a host tensor.
  [[nodiscard]] auto end() const { return begin() + layout_.size(); }

  /// A read-only view with the same layout, which any write to this tensor invalidates.
  [[nodiscard]] View<const T, D> view() const& {
    this->make_ready_to_read("view");
    return detail::make_view<const T>(data_, layout_, device_);
  }

  /// A writable row-major view, whose writes reach this tensor and no other for as long as the view
  /// lives. A tensor that is shared, borrowed or not row-major is first copied.
  template <class = detail::ThisIsa>
  [[nodiscard]] MutableView<T, D> mutable_view() & {
    if (!this->make_ready_to_write("mutable_view")) copy_on_write("mutable_view");
    return {detail::make_view(data_, layout_, device_), this->claim()};
  }

  /// Writes one element; a negative coordinate counts from the end. Throws `IndexError` for a
  /// position outside the shape, and `ValueError` for an integer that `T` cannot hold.
  template <detail::Scalar S = T, class = detail::ThisIsa>
  void set(Position position, S value) & {
    const T converted = detail::to_element<T>("set", value);
    std::int64_t offset = offset_of("set", position);
    if constexpr (detail::Inexact<T>) {
      if (detail::is_differentiated(*this))
        return detail::recorded<void>("set", detail::rule::Set{}, this, position, converted);
    }
    if (!this->make_ready_to_write("set")) {
      copy_on_write("set");
      offset = offset_of("set", position);
    }
    device_.upload(data_ + offset, &converted, sizeof(T));
  }

  /// Sets every element to `value`. An integer that `T` cannot hold throws `ValueError`.
  template <detail::Scalar S, class = detail::ThisIsa>
  void fill(S value) & {
    const detail::OpCall call("fill", detail::UsedInPart<Tensor>{*this},
                              detail::ResultSize{layout_.size() * std::int64_t{sizeof(T)}});
    const T converted = detail::to_element<T>("fill", value);
    if (!is_writable() || detail::is_differentiated(*this))
      *this = allocate("fill", layout_.shape(), device_);
    detail::make_view(data_, layout_, device_).fill(converted);
  }

  /// The part that `slice(items)` gives, as the left side of `=` or a compound assignment. The
  /// write throws as `slice` does, and `ShapeError` if the right side does not broadcast to the
  /// part. Never pass `proxy`: it holds the result until the end of the statement.
  template <class Proxy = detail::WriteOnly<Tensor, SliceList>>
  [[nodiscard]] Proxy&& at(const SliceList& items, Proxy&& proxy = {}) & {
    return proxy.aim(*this, items);
  }

  /// The elements where a bool `mask` over the first axes is true, as the left side of `=` or a
  /// compound assignment. The write throws `ShapeError` if the mask or the right side does not fit.
  /// Never pass `proxy`: it holds the result until the end of the statement.
  template <detail::Source Mask, class Proxy = detail::WriteOnly<Tensor, detail::KindOf<Mask>>>
  [[nodiscard]] Proxy&& at(Mask&& mask, Proxy&& proxy = {}) & {
    if constexpr (std::is_same_v<Mask, Tensor>) {
      if (header_of(mask.buffer_) == header_of(buffer_)) unshared(mask);
    }
    return proxy.aim(*this, mask);
  }

  /// The same elements in row-major order with shape `to`, in which one size may be -1 for whatever
  /// fits. Copies only if no strides can express the result. Throws `ShapeError` if `to` is invalid
  /// or holds another number of elements.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor reshape(const Shape& to) const& {
    const Shape resolved = detail::resolve_reshape(layout_, to, sizeof(T));
    if (layout_.is_contiguous()) return rearranged(detail::Placement(Layout(resolved)));
    if (const auto placement = detail::reshaped(layout_, resolved)) return rearranged(*placement);
    Tensor result = copied_by("reshape");
    result.set_layout(Layout(resolved));
    return result;
  }
  /// The same elements in row-major order with shape `to`. Empties the moved-in tensor.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor reshape(const Shape& to) && {
    return let_go_after(reshape(to));
  }

  /// The elements in row-major order, with shape `[size()]`. Copies only if no stride can express
  /// the result.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten() const& {
    return layout_.rank() == 1 ? *this : reshape({layout_.size()});
  }
  /// The elements in row-major order, with shape `[size()]`. Empties the moved-in tensor.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten() && {
    return std::move(*this).reshape({layout_.size()});
  }

  /// The same elements with the axes from `first` to `last`, both included, merged into one. Copies
  /// only if no strides can express the result. Throws `IndexError` if an axis is out of range, or
  /// `first` comes after `last`.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten(detail::Axis first, detail::Axis last = -1) const& {
    return reshape(detail::flattened(layout_.shape(), first, last));
  }
  /// The same elements with the axes from `first` to `last` as one. Empties the moved-in tensor.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor flatten(detail::Axis first, detail::Axis last = -1) && {
    return let_go_after(flatten(first, last));
  }

  /// This tensor if it is row-major, and otherwise a copy that is.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor contiguous() const& {
    return layout_.is_contiguous() ? *this : copied_by("contiguous");
  }
  /// This tensor if it is row-major, and otherwise a copy that is. Empties the moved-in tensor.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor contiguous() && {
    return let_go_after(contiguous());
  }

  /// A row-major copy with the same shape, in a buffer of its own.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor clone() const& {
    return copied_by("clone");
  }
  /// A row-major copy in a buffer of its own. Empties a moved-in slice or copy.
  template <class = detail::ThisIsa>
  [[nodiscard]] Tensor clone() && {
    return let_go_if_shared(clone());
  }

  /// The same shape and elements on the device `target`. The result shares the buffer if `target`
  /// can use that memory, and is otherwise a row-major copy.
  template <Device Target, class = detail::ThisIsa>
  [[nodiscard]] Tensor<T, Target> to(const Target& target) const& {
    if constexpr (std::is_same_v<Target, D>) {
      if (target == device_) return *this;
    }
    if (detail::is_differentiated(*this))
      return detail::recorded<Tensor<T, Target>>("to", detail::rule::Transfer{}, *this, target);
    if constexpr (std::is_same_v<Target, D>) {
      if constexpr (requires { target.adopt(device_, buffer_); }) {
        const Tensor shared = *this;
        if (auto loan = target.adopt(device_, shared.buffer_))
          return {*std::move(loan), shared.data_, shared.layout_, target};
      }
    }
    const detail::OpCall call("to", *this);
    const detail::OpScope<D> scope("to");
    const detail::Eagerly eagerly;
    auto result = Tensor<T, Target>::allocate("to", layout_.shape(), target);
    if constexpr (Target::is_host) {
      download_to(result.data_);
    } else if (layout_.size() > 0) {
      const Tensor<T> host = to(Cpu{}).contiguous();
      detail::run_primitive(detail::primitive::Upload{byte_count(), host.buffer_}, target,
                            result.data_, host.data_);
    }
    return result;
  }
  /// The same shape and elements on the device `target`. Empties a moved-in slice or copy.
  template <Device Target, class = detail::ThisIsa>
  [[nodiscard]] Tensor<T, Target> to(const Target& target) && {
    return let_go_if_shared(to(target));
  }

  // Mistaken calls, which are declared only to give helpful compile errors.
  // NOLINTBEGIN(misc-unconventional-assign-operator)
  WEFT_LOST_WRITE detail::Slip operator=(detail::AnyValue) &&;
  WEFT_UNAVAILABLE("weft: to set every element, write t.fill(value)")
  detail::Slip operator=(detail::Scalar auto) &;
  template <detail::Source A>
    requires(!std::derived_from<A, Tensor>)
  WEFT_UNAVAILABLE(
      "weft: this is another kind of tensor; write cast<T>(t), t.to(device) or view.clone()")
  detail::Slip operator=(const A&) &;
  // NOLINTEND(misc-unconventional-assign-operator)
  WEFT_LOST_WRITE detail::Slip fill(detail::AnyValue) &&;
  WEFT_LOST_WRITE detail::Slip set(Position, detail::AnyValue) &&;
  WEFT_LOST_WRITE detail::Slip at(const SliceList&) &&;
  [[nodiscard]] WEFT_DANGLING_VIEW detail::Slip view() const&&;
  WEFT_DANGLING_VIEW detail::Slip mutable_view() &&;
  template <detail::LoneSliceItem... Items>
    requires(sizeof...(Items) > 1)
  WEFT_NEEDS_BRACES detail::Slip at(Items...)
  &;
  WEFT_NEEDS_BRACES detail::Slip set(std::integral auto, auto, auto...);
  [[nodiscard]] WEFT_NEEDS_BRACES detail::Slip reshape(std::integral auto...) const&;
  template <class... Items>
    requires(!(std::integral<Items> && ...))
  WEFT_UNAVAILABLE("weft: t(i, j) reads one element, at integers; for a part write t[{i, Slice()}]")
  detail::Slip operator()(const Items&...) const&;

 private:
  template <Element, Device>
  friend class Tensor;
  friend Base;
  friend detail::Strided<T, D, Tensor>;
  friend struct detail::Access;

  using Base::buffer_;
  using Base::byte_count;
  using Base::copy_to;
  using Base::data_;
  using Base::device_;
  using Base::is_writable;
  using Base::layout_;
  using Base::rearranged;

  Tensor(Buffer buffer, T* data, const Layout& layout, const D& device)
      : Base(std::move(buffer), data, layout, device) {}

  Tensor(const Base& whole, const detail::Placement& placement) : Base(whole, placement) {}

  WEFT_TAGGED Tensor(T* data, const Shape& shape, const D& device) : Base(data, shape, device) {}

  WEFT_TAGGED Tensor(const D& device, const Shape& valid_shape) : Base(device, valid_shape) {}

  WEFT_NOINLINE static Tensor allocate(const char* op, const Shape& shape, const D& device) {
    detail::note_op(op);
    detail::require_valid_shape(op, shape, sizeof(T));
    return Tensor(device, shape);
  }

  /// `clone` under the name `op` in the profile.
  template <class = detail::ThisIsa>
  [[nodiscard]] WEFT_NOINLINE Tensor copied_by(const char* op) const {
    const detail::OpCall call(op, *this);
    const bool is_recorded = detail::is_differentiated(*this);
    Tensor result = is_recorded ? detail::recorded<Tensor>(op, detail::rule::Copy{}, *this)
                                : allocate("clone", layout_.shape(), device_);
    if (!is_recorded) copy_to(result.data_, result.layout_);
    return result;
  }

  template <class = detail::ThisIsa>
  WEFT_NOINLINE void copy_on_write(const char* op) {
    this->note_copy_on_write(op);
    *this = copied_by(op);
    static_cast<void>(this->make_ready_to_write(op));
  }

  /// This tensor without its buffer, whose copies and slices are O(1) even beside a `MutableView`.
  [[nodiscard]] Tensor unowned() const { return {Buffer(), data_, layout_, device_}; }

  /// Returns `result`, after emptying this tensor, which was moved in.
  [[nodiscard]] Tensor let_go_after(Tensor result) {
    this->let_go();
    return result;
  }

  /// Returns `result`, after emptying this tensor if it shares its buffer or is only a part of it.
  template <class Result>
  [[nodiscard]] Result let_go_if_shared(Result result) {
    if (this->is_slice_or_copy()) this->let_go();
    return result;
  }

  /// Gives a temporary that must outlive its op a buffer of its own.
  WEFT_TAGGED friend const Tensor& unshared(Tensor& t) {
    if (const auto* header = header_of(t.buffer_); header != nullptr && header->tensor_count() > 1)
      t = t.clone();
    return undifferentiated(t);
  }

  /// Checks a tensor that is about to be taken for a plain address, in a list with views.
  WEFT_TAGGED friend const Tensor& undifferentiated(const Tensor& t) {
    detail::require_constant("a list with views", t);
    return t;
  }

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
    this->make_ready_to_read(op);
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
  void download_to(T* host) const {
    if constexpr (D::is_host) {
      copy_to(host, Layout(layout_.shape()));
    } else if (layout_.size() > 0) {
      device_.download(host, unowned().contiguous().data_, byte_count());
    }
  }
};

}  // namespace weft
