#pragma once

// How an op takes its tensors. Each is an `A&&` that is a `Source`, so it may be a tensor or a
// view, and everything below the public function sees plain tensors:
//
//   template <detail::Source A>
//   auto op(A&& t, const Axes& axes) {
//     const detail::LetGoOnReturn<A> operands(__func__, t);
//     return detail::work(tensor_of(t), axes);
//   }
//
// An op that can reuse a moved-in buffer passes on `tensor_of(std::forward<A>(t))`. An op whose
// result may be its input under another layout returns that result through `detached`.

#include <exception>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/tensor/access.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
inline constexpr bool is_tensor = false;
template <class T, class D>
inline constexpr bool is_tensor<Tensor<T, D>> = true;

template <class T>
inline constexpr bool is_view = false;
template <class T, class D>
inline constexpr bool is_view<View<T, D>> = true;

template <class A>
concept TensorArg = Source<A> && is_tensor<KindOf<A>>;

template <class A>
concept ViewArg = Source<A> && is_view<KindOf<A>>;

/// The tensor with the element type and the device of `A`.
template <class A>
using Like = Tensor<ElementOf<A>, DeviceOf<A>>;

/// Whether an argument of deduced type `A` is a tensor that was moved in.
template <class A>
concept Donor = TensorArg<A> && !std::is_reference_v<A> && !std::is_const_v<A>;

/// A tensor over the memory of a tensor or a view, which must not outlive the op. Having no buffer,
/// the result is never written to, and its slices are O(1) even beside a `MutableView`.
template <class T, class D>
Tensor<T, D> tensor_of(const Placed<T, D>& source) {
  return Access::wrap(Buffer(), Access::values(source).data, source.layout(), source.device());
}

/// The same for elements that no gradient is to pass through, since the op's result has none or
/// gets it from a rule.
template <Source A>
WEFT_HOST_INLINE Like<A> constant_of(const A& source) {
  return tensor_of(static_cast<const Placed<ElementOf<A>, DeviceOf<A>>&>(source));
}

template <class T, class D>
WEFT_NOINLINE Tensor<T, D> shared_inside_grad(const Tensor<T, D>& t) {
  const bool is_shared =
      is_differentiated(t) || (Differentiation::is_running() && !has_writer(Access::buffer(t)));
  return is_shared ? t : constant_of(t);
}

/// Inside `grad` a tensor keeps its buffer, which carries its gradient, or lets a rule keep the
/// elements with no copy.
template <Inexact T, class D>
WEFT_HOST_INLINE Tensor<T, D> tensor_of(const Tensor<T, D>& t) {
  if (Differentiation::may_be_running() || is_differentiated(t)) [[unlikely]]
    return shared_inside_grad(t);
  return constant_of(t);
}

/// A moved-in tensor as it was given, so that it can still donate its buffer.
template <Donor A>
Like<A>&& tensor_of(A&& t) {
  return std::forward<A>(t);
}

/// `tensor_of` for an op that neither copies nor slices its operand. A tensor is passed as it is,
/// since copying its layout is a tenth of a small reduction's time.
template <Source A>
decltype(auto) unsliced(const A& source) {
  if constexpr (TensorArg<A>) {
    return static_cast<const Like<A>&>(source);
  } else {
    return tensor_of(source);
  }
}

/// A `std::vector` or another container of tensors, or of views.
template <class List>
concept SourceList = Source<ElementOf<List>> && requires(List list) {
  std::size(list);
};

/// `tensor_of` each entry of a list.
template <class T, class D, class List>
CachedVector<Tensor<T, D>> tensors_of(const List& list) {
  CachedVector<Tensor<T, D>> tensors;
  tensors.reserve(std::size(list));
  for (const auto& each : list) tensors.push_back(tensor_of(each));
  return tensors;
}

/// `result` as a tensor that may outlive the op. A result that lies in the memory of `input`
/// becomes an owner of that tensor's buffer, or a copy if `input` is a view or has a `MutableView`.
template <class R, Source A>
Tensor<R, DeviceOf<A>> detached(Tensor<R, DeviceOf<A>> result, const A& input) {
  if (header_of(Access::buffer(result)) != nullptr) return result;
  if constexpr (TensorArg<A>) {
    if (const Buffer& buffer = Access::buffer(input); !has_writer(buffer))
      return Access::wrap(buffer, Access::values(result).data, result.layout(), result.device());
  }
  return result.clone();
}

/// A tensor that may outlive the op: the one given, or a copy of a view.
template <Source A>
Like<A> owned_tensor(const A& source) {
  return detached(tensor_of(source), source);
}

/// Whether an argument of deduced type `A` is a vector of tensors that was moved in.
template <class A>
concept DonorList = Donor<ElementOf<A>> && std::is_same_v<A, std::vector<ElementOf<A>>>;

/// Whether an argument of deduced type `A` was moved in, and may share a buffer.
template <class A>
bool may_share([[maybe_unused]] const std::remove_reference_t<A>& argument) {
  if constexpr (Donor<A>) return Access::is_slice_or_copy(argument);
  return DonorList<A>;
}

/// Empties each moved-in tensor that shares its buffer. A temporary slice would otherwise stay an
/// owner until the end of its statement, and a write there would have to copy the whole tensor.
template <class A>
void let_go([[maybe_unused]] std::remove_reference_t<A>& argument) {
  if constexpr (Donor<A>) {
    if (may_share<A>(argument)) Access::let_go(argument);
  } else if constexpr (DonorList<A>) {
    for (auto& each : argument) let_go<typename A::value_type>(each);
  }
}

template <class A, class B>
concept OnOtherDevices = Source<A> && Source<B> && !std::is_same_v<DeviceOf<A>, DeviceOf<B>>;

/// Fails to compile if a tensor among the `Rest` is on another type of device than the `First`.
template <class First, class... Rest>
constexpr auto require_same_device() {
  WEFT_REQUIRE(!(OnOtherDevices<First, Rest> || ...),
               "weft: the operands are on different types of device; move one with to(device)");
  return true;
}

/// References to the arguments of an op, of deduced types `As`.
template <class... As>
struct Arguments {
  [[nodiscard]] static bool any_may_share() { return false; }
  static void let_go_of_each() {}
};

template <class A, class... Rest>
struct Arguments<A, Rest...> {
  // Every op starts here, so this error comes before any that its body would give.
  static_assert(require_same_device<A, Rest...>());

  explicit Arguments(std::remove_reference_t<A>& head, std::remove_reference_t<Rest>&... tail)
      : first(head), rest(tail...) {}

  [[nodiscard]] bool any_may_share() const { return may_share<A>(first) || rest.any_may_share(); }

  void let_go_of_each() const {
    let_go<A>(first);
    rest.let_go_of_each();
  }

  std::remove_reference_t<A>& first;
  [[no_unique_address]] Arguments<Rest...> rest;
};

inline constexpr struct ByIndex {
} by_index;

/// The guard that an op starts with. The guard is an `OpCall` under the name `op`,
/// and lets go of the moved-in arguments on return. An op that throws leaves them as they were.
template <class... As>
class LetGoOnReturn {
 public:
  WEFT_HOST_INLINE explicit LetGoOnReturn(const char* op, std::remove_reference_t<As>&... arguments)
      : call_({op, moved_in<As...>}, arguments...), arguments_(arguments...) {}
  /// The guard of an op that touches only those elements of its first argument that indices pick.
  template <class Indexed, class... Rest>
  WEFT_HOST_INLINE LetGoOnReturn(const char* op, ByIndex /*tag*/, Indexed& indexed, Rest&... rest)
      : call_({op, moved_in<As...>}, UsedInPart<Indexed>{indexed}, rest...),
        arguments_(indexed, rest...) {}
  ~LetGoOnReturn() {
    if (arguments_.any_may_share() && std::uncaught_exceptions() == 0) arguments_.let_go_of_each();
  }

 private:
  OpCall call_;
  Arguments<As...> arguments_;
};

}  // namespace weft::detail::inline WEFT_ISA
