#pragma once

// How an op that only reads takes a tensor or a view. Its parameter is their common base, and all
// below the public function sees only tensors:
//
//   template <class T, class D, class Kind>
//   Tensor<T, D> op(const detail::Readable<T, D, Kind>& t, const Axes& axes) {
//     return detail::work(tensor_of(t), axes);
//   }
//
// Each such parameter has a `Kind` of its own, listed last so that explicit template arguments keep
// their places. An op that may reuse a moved-in buffer takes an `A&&` that is a `Source`, and
// passes on `tensor_of(std::forward<A>(t))`.

#include <utility>

#include "weft/ops/detail/expression.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A `Tensor<T, D>`, a class derived from it, or a view of `T` or `const T`. It answers questions
/// about its shape, and can be passed on as another `Readable`.
template <class T, class D, class Kind>
using Readable = Strided<T, D, Kind>;

/// A tensor as it was given, so that a moved-in one can still donate.
template <TensorArg A>
A&& tensor_of(A&& t) {
  return std::forward<A>(t);
}

template <class T, class D>
const Tensor<T, D>& tensor_of(const Readable<T, D, Tensor<T, D>>& t) {
  return static_cast<const Tensor<T, D>&>(t);
}

/// A tensor over a view's memory, with no copy. It has no buffer, so it is never written to, and it
/// must not outlive the op.
template <class T, class D>
Tensor<T, D> tensor_of(const Placed<T, D>& view) {
  return Access::wrap(Buffer(), Access::input(view).data, view.layout(), view.device());
}

/// A tensor that may outlive the op: the one given, or a copy of a view.
template <class T, class D, class Kind>
decltype(auto) owned_tensor(const Readable<T, D, Kind>& t) {
  if constexpr (is_view<Kind>) {
    return tensor_of(t).clone();
  } else {
    return tensor_of(t);
  }
}

/// For an op whose result may be its input under another layout: a copy if that input is a view,
/// whose memory may change or end.
template <class R, class T, class D, class Kind>
Tensor<R, D> detached(Tensor<R, D> result, const Readable<T, D, Kind>& /*input*/) {
  if constexpr (is_view<Kind>) {
    if (header_of(Access::buffer(result)) == nullptr) return result.clone();
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
