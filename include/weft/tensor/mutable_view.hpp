#pragma once

#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/core/view.hpp"

namespace weft {

/// The result of `t.mutable_view()`: a `View` that keeps the memory of `t` alive. While the view or
/// a copy of it exists, `t` is written in place, and copies and slices of `t` take elements of
/// their own.
template <class T, class D = Cpu>
class MutableView : public View<T, D> {
 public:
  /// A view of shape `[0]`.
  MutableView() = default;

  /// Made by `Tensor::mutable_view()`, which supplies the claim on the buffer.
  MutableView(const View<T, D>& view, detail::WriterClaim claim)
      : View<T, D>(view), claim_(std::move(claim)) {}

  /// Assigning a plain view, as in `v = v[0]`, changes what `v` shows and keeps the buffer held.
  using View<T, D>::operator=;

  /// Copies hold the buffer too, and a move hands the hold over. Neither changes any element.
  MutableView(const MutableView&) = default;
  MutableView(MutableView&&) noexcept = default;
  MutableView& operator=(const MutableView&) & = default;
  MutableView& operator=(MutableView&&) & noexcept = default;
  ~MutableView() = default;

  // A layout member of a temporary passes the writer's claim on, so `auto row =
  // t.mutable_view()[0]` holds the buffer. A named view gives plain views, which cost no atomic
  // count in a loop.
#define WEFT_PASS_CLAIM(member, parameters, ...)                          \
  [[nodiscard]] MutableView member parameters&& {                         \
    return {std::as_const(*this).member(__VA_ARGS__), std::move(claim_)}; \
  }                                                                       \
  using View<T, D>::member

  WEFT_PASS_CLAIM(squeeze, (detail::Axis axis), axis);
  /// The same elements without any axis of size 1. The result takes over the hold on the buffer.
  [[nodiscard]] MutableView squeeze() && {
    return {std::as_const(*this).squeeze(), std::move(claim_)};
  }
  WEFT_PASS_CLAIM(unsqueeze, (detail::Axis axis), axis);
  WEFT_PASS_CLAIM(transpose, (), );
  WEFT_PASS_CLAIM(swap_dims, (detail::Axis a, detail::Axis b), a, b);
  WEFT_PASS_CLAIM(permute, (const Axes& order), order);
  WEFT_PASS_CLAIM(movedim, (detail::Axis from, detail::Axis to), from, to);
  WEFT_PASS_CLAIM(flip, (const Axes& axes), axes);
  WEFT_PASS_CLAIM(expand, (const Shape& to), to);
  WEFT_PASS_CLAIM(unfold, (detail::Axis axis, detail::Amount length, detail::Amount step), axis,
                  length, step);
  WEFT_PASS_CLAIM(narrow, (detail::Axis axis, detail::Amount start, detail::Amount length), axis,
                  start, length);
  WEFT_PASS_CLAIM(diagonal, (detail::Amount k = 0), k);
  WEFT_PASS_CLAIM(slice, (const SliceList& items), items);
  WEFT_PASS_CLAIM(operator[], (const SliceList& items), items);
#undef WEFT_PASS_CLAIM

 private:
  detail::WriterClaim claim_;
};

}  // namespace weft

template <class T, class D>
inline constexpr bool std::ranges::enable_borrowed_range<weft::MutableView<T, D>> = true;

template <class T, class D>
inline constexpr bool std::ranges::enable_view<weft::MutableView<T, D>> = true;
