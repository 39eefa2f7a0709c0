#pragma once

// Overloads for common mistakes in calling the ops. None can be called: each is declared only so
// that the compile error says what to write instead.

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <optional>
#include <type_traits>

#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class A>
inline constexpr bool is_optional_tensor = false;
template <TensorArg A>
inline constexpr bool is_optional_tensor<std::optional<A>> = true;

template <class A, class B>
concept OptionalAndTensor = (is_optional_tensor<std::remove_cvref_t<A>> && TensorArg<B>) ||
                            (TensorArg<A> && is_optional_tensor<std::remove_cvref_t<B>>);

/// Arguments of `weft::max` that ask for the larger of each pair, since the second is no axis.
template <class A, class B>
concept PairwiseOperands = Operands<A, B> && !(Source<A> && Scalar<B>);

/// Arguments that `std::max` could never take.
template <class A, class B>
concept UnfitForStdMax = Traced<A> || Traced<B> ||(Source<A>&& Scalar<B>) ||
                         (Scalar<A> && Source<B>);

/// A braced list that no other overload takes.
template <std::size_t Count>
using AnyList = const AnyValue (&)[Count];  // NOLINT(modernize-avoid-c-arrays)

template <class A>
concept NotAMask = Source<A> && !Boolean<ElementOf<A>>;

}  // namespace weft::detail::inline WEFT_ISA

#define WEFT_OPTIONAL_TENSOR \
  WEFT_UNAVAILABLE("weft: == on tensors gives a tensor; write maybe && array_equal(*maybe, t)")
#define WEFT_NOT_PAIRWISE                                                                     \
  WEFT_UNAVAILABLE(                                                                           \
      "weft: for each pair of elements, write maximum(a, b), minimum(a, b) or clamp(t, low, " \
      "high), with no std::")
#define WEFT_NOT_A_LIST                                                                      \
  WEFT_UNAVAILABLE(                                                                          \
      "weft: write cat({a, b}, axis) or stack({a, b}, axis), with one element type and one " \
      "device; convert with cast<T>() or to(device)")
#define WEFT_NOT_A_MASK \
  WEFT_UNAVAILABLE("weft: combine masks with & and |, as in (a != 0) & (b != 0)")
#define WEFT_NEEDS_A_TYPE \
  WEFT_UNAVAILABLE("weft: write the element type, as in zeros<float>({2, 3})")
#define WEFT_NOT_AN_ORDER \
  WEFT_UNAVAILABLE("weft: in place of a bool, write weft::ascending or weft::descending")

namespace weft::inline WEFT_ISA {

// `std::optional` would compare its tensor with `==`, and take the tensor of bools for one answer.
template <class A, detail::OptionalAndTensor<A> B>
WEFT_OPTIONAL_TENSOR detail::Slip operator==(A&&, B&&);
template <class A, detail::OptionalAndTensor<A> B>
WEFT_OPTIONAL_TENSOR detail::Slip operator!=(A&&, B&&);

template <class B, detail::PairwiseOperands<B> A>
WEFT_NOT_PAIRWISE detail::Slip max(A&&, B&&);
template <class B, detail::PairwiseOperands<B> A>
WEFT_NOT_PAIRWISE detail::Slip min(A&&, B&&);

// Tensors that are not in braces, or a braced list of mixed types.
WEFT_NOT_A_LIST detail::Slip cat(detail::Source auto&&, auto&&...);
WEFT_NOT_A_LIST detail::Slip stack(detail::Source auto&&, auto&&...);
template <std::size_t Count>
WEFT_NOT_A_LIST detail::Slip cat(detail::AnyList<Count>, detail::Axis = 0);
template <std::size_t Count>
WEFT_NOT_A_LIST detail::Slip stack(detail::AnyList<Count>, detail::Axis = 0);

WEFT_NOT_AN_ORDER detail::Slip sort(detail::Source auto&&, detail::Axis, detail::Boolean auto);
WEFT_NOT_AN_ORDER detail::Slip argsort(detail::Source auto&&, detail::Axis, detail::Boolean auto);
WEFT_NOT_AN_ORDER detail::Slip topk(detail::Source auto&&, detail::Amount, detail::Axis,
                                    detail::Boolean auto);

WEFT_NOT_A_MASK detail::Slip operator&&(const detail::NotAMask auto&, const auto&);
WEFT_NOT_A_MASK detail::Slip operator||(const detail::NotAMask auto&, const auto&);

template <detail::TensorArg A>
auto fuse_into(A&& /*out*/, auto&&... /*rest*/) {
  WEFT_REQUIRE(detail::never<A>, "weft: the destination is a view; write t.mutable_view()");
}

auto fuse_tads_into(detail::TensorArg auto&& out, const Axes& /*axes*/, auto&&... /*rest*/) {
  return fuse_into(out);
}

template <detail::Source A>
auto fuse(A&& /*t*/, auto&&... /*rest*/) {
  WEFT_REQUIRE(detail::never<A>, "weft: the lambda comes first; write fuse(f, tensors...)");
}

template <class Target, class Choice>
WEFT_UNAVAILABLE("weft: at() only writes; to read, write t[...], or t(i, j) for one element")
detail::Slip operator<<(std::ostream&, const detail::WriteOnly<Target, Choice>&);

WEFT_NEEDS_A_TYPE detail::Slip zeros(const Shape&);
WEFT_NEEDS_A_TYPE detail::Slip ones(const Shape&);
template <Element T>
WEFT_NEEDS_BRACES detail::Slip zeros(std::integral auto, std::integral auto, auto...);
template <Element T>
WEFT_NEEDS_BRACES detail::Slip ones(std::integral auto, std::integral auto, auto...);
template <Element T>
WEFT_NEEDS_BRACES detail::Slip empty(std::integral auto, std::integral auto, auto...);

}  // namespace weft::inline WEFT_ISA

// A qualified call looks only in `std`, so nothing elsewhere can word these errors. Each overload
// takes one of weft's types, in a call that could not compile without it either.
// NOLINTBEGIN(cert-dcl58-cpp)
namespace std {

template <class A, weft::detail::UnfitForStdMax<A> B>
WEFT_NOT_PAIRWISE weft::detail::Slip max(const A&, const B&);
template <class A, weft::detail::UnfitForStdMax<A> B>
WEFT_NOT_PAIRWISE weft::detail::Slip min(const A&, const B&);
template <class A, weft::detail::UnfitForStdMax<A> B>
WEFT_NOT_PAIRWISE weft::detail::Slip clamp(const A&, const B&, const B&);

}  // namespace std
// NOLINTEND(cert-dcl58-cpp)

#undef WEFT_OPTIONAL_TENSOR
#undef WEFT_NOT_PAIRWISE
#undef WEFT_NOT_A_LIST
#undef WEFT_NOT_A_MASK
#undef WEFT_NEEDS_A_TYPE
#undef WEFT_NOT_AN_ORDER
