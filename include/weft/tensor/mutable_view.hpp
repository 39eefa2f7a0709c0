#pragma once

#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/core/view.hpp"

namespace weft {

/// What `t.mutable_view()` gives: a `View` that keeps the memory of `t` alive. While it or a copy
/// of it exists, `t` is written in place, and copies and slices of `t` take elements of their own.
template <class T, class D = Cpu>
class MutableView : public View<T, D> {
 public:
  /// A view of shape `[0]`.
  MutableView() = default;

  MutableView(const View<T, D>& view, detail::WriterClaim claim)
      : View<T, D>(view), claim_(std::move(claim)) {}

  /// As in `v = v[0]`, which narrows the view and goes on holding the buffer.
  using View<T, D>::operator=;

  MutableView(const MutableView&) = default;
  MutableView(MutableView&&) noexcept = default;
  MutableView& operator=(const MutableView&) & = default;
  MutableView& operator=(MutableView&&) & noexcept = default;
  ~MutableView() = default;

  // A layout member of a temporary passes the hold on, so `auto row = t.mutable_view()[0]` has it.
  // A named view gives plain views, which cost no atomic count in a loop.
#define WEFT_PASSES_HOLD(member, parameters, ...)                         \
  [[nodiscard]] MutableView member parameters&& {                         \
    return {std::as_const(*this).member(__VA_ARGS__), std::move(claim_)}; \
  }                                                                       \
  using View<T, D>::member

  WEFT_PASSES_HOLD(squeeze, (detail::Axis axis), axis);
  [[nodiscard]] MutableView squeeze() && {
    return {std::as_const(*this).squeeze(), std::move(claim_)};
  }
  WEFT_PASSES_HOLD(unsqueeze, (detail::Axis axis), axis);
  WEFT_PASSES_HOLD(transpose, (), );
  WEFT_PASSES_HOLD(swap_dims, (detail::Axis a, detail::Axis b), a, b);
  WEFT_PASSES_HOLD(permute, (const Axes& order), order);
  WEFT_PASSES_HOLD(movedim, (detail::Axis from, detail::Axis to), from, to);
  WEFT_PASSES_HOLD(flip, (const Axes& axes), axes);
  WEFT_PASSES_HOLD(expand, (const Shape& to), to);
  WEFT_PASSES_HOLD(unfold, (detail::Axis axis, detail::Amount length, detail::Amount step), axis,
                   length, step);
  WEFT_PASSES_HOLD(narrow, (detail::Axis axis, detail::Amount start, detail::Amount length), axis,
                   start, length);
  WEFT_PASSES_HOLD(diagonal, (detail::Amount k = 0), k);
  WEFT_PASSES_HOLD(slice, (const SliceList& items), items);
  WEFT_PASSES_HOLD(operator[], (const SliceList& items), items);
#undef WEFT_PASSES_HOLD

 private:
  detail::WriterClaim claim_;
};

}  // namespace weft

template <class T, class D>
inline constexpr bool std::ranges::enable_borrowed_range<weft::MutableView<T, D>> = true;

template <class T, class D>
inline constexpr bool std::ranges::enable_view<weft::MutableView<T, D>> = true;
