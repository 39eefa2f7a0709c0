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

 private:
  detail::WriterClaim claim_;
};

}  // namespace weft

template <class T, class D>
inline constexpr bool std::ranges::enable_borrowed_range<weft::MutableView<T, D>> = true;

template <class T, class D>
inline constexpr bool std::ranges::enable_view<weft::MutableView<T, D>> = true;
