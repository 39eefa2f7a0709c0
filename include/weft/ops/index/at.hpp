#pragma once

// `t.at(slice or mask) = value`, and its compound forms.

#include <utility>

#include "weft/ops/index/masked_write.hpp"

namespace weft::detail::inline WEFT_ISA {

template <Source Whole, class Combine, Value V>
void write_part(const char* op, const Whole& whole, const SliceList& items, Combine combine,
                const V& value) {
  write_combined(op, Access::output_view(whole, sliced(whole.layout(), items)), combine, value);
}

template <Source Whole, Source Mask, class Combine, Value V>
void write_part(const char* op, const Whole& whole, const Mask& mask, Combine combine,
                const V& value) {
  require_constant(op, value);
  const auto out = make_view(Access::output(whole).data, whole.layout(), whole.device());
  if constexpr (Scalar<V>) {
    write_masked(op, out, tensor_of(mask), combine, value);
  } else {
    write_masked(op, out, tensor_of(mask), combine, Access::input_view(value));
  }
}

/// Calls `write` with `t`, once no other tensor sees its elements. A `value` that is a temporary
/// slice of `t` does not count as one, since it is emptied afterwards.
template <class T, class D, class V, class Write>
void write_privately(Tensor<T, D>& t, V&& value, Write write) {
  bool is_own_slice = false;
  if constexpr (Donor<V>) {
    is_own_slice = static_cast<const void*>(&value) != &t &&
                   header_of(Access::buffer(value)) == header_of(Access::buffer(t));
  }
  if (Access::is_writable(t, is_own_slice ? 1 : 0)) {
    write(t);
  } else {
    // The value may be a view of the old buffer, so `t` lets go of that buffer last.
    Access::note_copy_on_write("at", t);
    Tensor<T, D> copy = t.clone();
    write(copy);
    t = std::move(copy);
  }
  let_go<V>(value);
}

template <class T, class D, class V, class Write>
void write_privately(const View<T, D>& view, V&& value, Write write) {
  require_mutable<T>();
  write(view);
  let_go<V>(value);
}

/// What `at()` returns: the part of a `Target` that a slice list or a mask chooses, which can be
/// assigned to only in the same expression.
template <class Target, class Choice>
class WriteOnly {
  /// What a braced list on the right side is.
  using Listed = Tensor<ElementOf<Target>, DeviceOf<Target>>;

 public:
  WriteOnly() = default;
  // A compiler quotes the next two lines in its error, so their comments tell the user what to
  // write.
  WriteOnly(const WriteOnly&) = delete;  // at() cannot be kept; keep a slice of mutable_view()
  WriteOnly& operator=(const WriteOnly&) = delete;  // at() cannot be read; use slice()
  ~WriteOnly() = default;

  /// Writes `value` to the chosen part. Throws `ShapeError` if it does not fit that part.
  template <Value V = Listed>
  void operator=(V&& value) && {  // NOLINT(misc-unconventional-assign-operator)
    write("at", Replace{}, std::forward<V>(value));
  }

// The compound assignments differ only in their operator, which no template can take.
#define WEFT_COMPOUND(sign, assignment)                                       \
  template <Value V = Listed>                                                 \
  void operator assignment(V&& value)&& {                                     \
    const auto combine = [](auto old, auto given) { return old sign given; }; \
    write("operator" #assignment, combine, std::forward<V>(value));           \
  }
  // clang-format off
  WEFT_COMPOUND(+, +=)
  WEFT_COMPOUND(-, -=)
  WEFT_COMPOUND(*, *=)
  WEFT_COMPOUND(/, /=)
  WEFT_COMPOUND(%, %=)
  WEFT_COMPOUND(&, &=)
  WEFT_COMPOUND(|, |=)
  WEFT_COMPOUND(^, ^=)
  WEFT_COMPOUND(<<, <<=)
  WEFT_COMPOUND(>>, >>=)
  // clang-format on
#undef WEFT_COMPOUND

 private:
  friend Target;

  WriteOnly&& aim(Target& target, const Choice& choice) {
    target_ = &target;
    choice_ = &choice;
    return std::move(*this);
  }

  template <class Combine, class V>
  void write(const char* op, Combine combine, V&& value) const {
    const OpCall call({op, moved_in<V>}, value, UsedInPart<Target>{*target_}, *choice_);
    if constexpr (TensorArg<Target> && Inexact<ElementOf<Target>>) {
      if (is_differentiated(*target_, value)) return write_recorded<V>(op, combine, value);
    }
    write_privately(*target_, std::forward<V>(value),
                    [&](const auto& whole) { write_part(op, whole, *choice_, combine, value); });
  }

  template <class V, class Combine>
  WEFT_NOINLINE void write_recorded(const char* op, Combine combine,
                                    std::remove_reference_t<V>& value) const {
    detach<Target, V>(*target_, value);
    recorded<void>(op, rule::At{}, target_, *choice_, combine, value);
    let_go<V>(value);
  }

  Target* target_ = nullptr;
  const Choice* choice_ = nullptr;
};

}  // namespace weft::detail::inline WEFT_ISA
