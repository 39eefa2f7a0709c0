#pragma once

#include <cstdint>
#include <utility>

#include "weft/tensor.hpp"

namespace weft::detail {

/// The private parts of a tensor that ops may use and users may not.
struct Access {
  /// An uninitialised row-major tensor.
  template <class T, class D>
  static Tensor<T, D> allocate(const char* op, const Shape& shape, const D& device) {
    return Tensor<T, D>::allocate(op, shape, device);
  }

  template <class T, class D>
  static Tensor<T, D> wrap(Buffer buffer, const T* data, const Layout& layout, const D& device) {
    return {std::move(buffer), const_cast<T*>(data), layout, device};
  }

  /// The tensor's buffer. A buffer that `has_writer` must get no second tensor, so to share one,
  /// copy `t` first and take the copy's.
  template <class T, class D>
  static const Buffer& buffer(const Tensor<T, D>& t) {
    return t.buffer_;
  }

  template <class T, class D>
  static bool can_donate(const Tensor<T, D>& t) {
    return t.can_donate();
  }

  template <class T, class D>
  static bool is_writable(const Tensor<T, D>& t, std::int64_t ending_owners = 0) {
    return t.is_writable(ending_owners);
  }

  template <class T, class D>
  static void note_copy_on_write(const char* op, const Tensor<T, D>& t) {
    t.note_copy_on_write(op);
  }

  template <class T, class D>
  static bool is_slice_or_copy(const Tensor<T, D>& t) {
    return t.is_slice_or_copy();
  }

  template <class T, class D>
  static void let_go(Tensor<T, D>& t) {
    t.let_go();
  }

  /// Another owner of a row-major tensor's buffer, with the strides that a new tensor would have.
  template <class T, class D>
  static Tensor<T, D> share_row_major(const Tensor<T, D>& t) {
    return {t.buffer_, t.data_, Layout(t.shape()), t.device_};
  }

  /// A row-major `donor`'s memory, with the strides that a new tensor would have, and no buffer
  /// yet.
  template <class T, class D>
  static Tensor<T, D> alias_row_major(const Tensor<T, D>& donor) {
    return Tensor<T, D>(donor.data_, donor.shape(), donor.device_);
  }

  /// Moves a donor's buffer to its alias. A second owner would cost two locked instructions.
  template <class T, class D>
  static void hand_over(Tensor<T, D>& donor, Tensor<T, D>& alias) {
    alias.buffer_ = std::move(donor.buffer_);
    donor.let_go();
  }

  /// The same memory as elements of another type of the same size.
  template <class U, class T, class D>
  static Tensor<U, D> reinterpret(const Tensor<T, D>& t) {
    return {t.buffer_, reinterpret_cast<U*>(t.data_), t.layout_, t.device_};
  }

  /// A view of floats of 8 bits as bytes, which is how kernels handle them.
  template <class Source>
  static auto bytes_of(const Source& source) {
    return make_view(
        reinterpret_cast<std::uint8_t*>(const_cast<typename Source::value_type*>(source.data_)),
        source.layout_, source.device_);
  }

  template <class T, class D>
  static Tensor<T, D> rearranged(const Tensor<T, D>& t, const Placement& placement) {
    return t.rearranged(placement);
  }

  /// Gives a row-major tensor another shape of the same size.
  template <class T, class D>
  static void set_shape(Tensor<T, D>& t, const Shape& shape) {
    t.set_layout(Layout(shape));
  }

  /// The elements for a kernel to read, which must not be differentiated.
  template <class Source>
  static Operand<const typename Source::value_type> input(const Source& source) {
    require_constant(without_rule, source);
    return values(source);
  }

  /// The elements for a kernel whose result has no gradient, or has been given one by a rule.
  template <class Source>
  static Operand<const typename Source::value_type> values(const Source& source) {
    return {source.data_, source.layout_};
  }

  /// `input`, for an op whose results of type `R` may be of a kind that has no gradient.
  template <class R, class Source>
  static Operand<const typename Source::value_type> input_for(const char* op,
                                                              const Source& source) {
    if constexpr (Inexact<R>) require_constant(op, source);
    return values(source);
  }

  /// The input as the other type of its `DType`, such as `long` for `long long`.
  template <class T, class Source>
  static Operand<const T> input_as(const Source& source) {
    require_constant(without_rule, source);
    return {reinterpret_cast<const T*>(source.data_), source.layout_};
  }

  /// The elements for a kernel to write. The caller must know that no other tensor shares them, or
  /// that the write is meant to show.
  template <class Target>
  static Operand<typename Target::value_type> output(const Target& target) {
    require_constant(without_rule, target);
    return {target.data_, target.layout_};
  }

  /// The elements of a new tensor, for the host to write with no primitive.
  template <class T>
  static T* host_output(const char* op, const Tensor<T>& t) {
    settle(t.buffer_, op);
    return t.data_;
  }

  /// A view for primitives to read. Unlike `view()`, this leaves pending elements as they are.
  template <Source A>
  static View<const ElementOf<A>, DeviceOf<A>> input_view(const A& source) {
    require_constant(without_rule, source);
    return make_view<const ElementOf<A>>(source.data_, source.layout_, source.device_);
  }

  /// A view to print, which even a differentiated tensor gives.
  template <class T, class D>
  static View<const T, D> printed_view(const Tensor<T, D>& t) {
    t.await_elements("view");
    return make_view<const T>(t.data_, t.layout_, t.device_);
  }

  template <class T, class D>
  static View<T, D> output_view(const Tensor<T, D>& t) {
    require_constant(without_rule, t);
    return make_view(t.data_, t.layout_, t.device_);
  }

  /// A part of a tensor or a view, to write to.
  template <class T, class D>
  WEFT_NOINLINE static View<T, D> output_view(const Placed<T, D>& whole, const Placement& part) {
    return {whole, part};
  }

 private:
  static constexpr const char* without_rule = "an op with no rule";
};

}  // namespace weft::detail
