#pragma once

#include <cstdint>

#include "weft/nn/layer.hpp"

namespace weft::nn::inline WEFT_ISA {

/// The rotary position embedding of `[..., features]`, in its type and shape: feature `i` is
/// rotated with `i + features / 2`. `cos` and `sin` have one shape that broadcasts to the input,
/// but their last axis has a value for each pair or each feature. Throws `ShapeError` otherwise, or
/// if the number of features is odd.
template <detail::Source A, detail::Source P = detail::Like<A>, detail::Source S = detail::Like<A>>
[[nodiscard]] detail::Like<A> rotary(A&& input, P&& cos, S&& sin) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A, P, S> operands(__func__, input, cos, sin);
  const auto& x = tensor_of(input);
  using C = detail::Computed<T>;
  constexpr const char* op = "rotary";
  detail::require_layer_operands(op, x, cos, sin);
  if (x.rank() == 0 || x.size(-1) % 2 != 0) {
    detail::fail<ShapeError>(
        "{}: the input has shape {}, but needs an even number of features last", op, x.shape());
  }
  const std::int64_t pairs = x.size(-1) / 2;
  detail::require_shape(op, "sine", sin.shape(), cos.shape());
  if (cos.rank() == 0 || (cos.size(-1) != pairs && cos.size(-1) != 2 * pairs)) {
    detail::fail<ShapeError>("{}: the cosine has shape {}, but needs {} or {} values last", op,
                             cos.shape(), pairs, 2 * pairs);
  }
  Shape angles = x.shape();
  angles[-1] = cos.size(-1);
  detail::require_broadcast_to(op, cos.shape(), angles);
  if (detail::is_differentiated(x, cos, sin))
    return detail::recorded<detail::Like<A>>(op, detail::rule::Rotary{}, x, tensor_of(cos),
                                             tensor_of(sin));
  auto result = detail::Access::allocate<T>(op, x.shape(), x.device());
  for (const std::int64_t start : {std::int64_t{0}, pairs}) {
    const auto half = [&](const auto& view) {
      return view.narrow(-1, view.size(-1) > pairs ? start : 0, pairs);
    };
    const auto rotated = [sign = start == 0 ? C{-1} : C{1}](auto own, auto other, auto c, auto s) {
      return cast<T>(cast<C>(own) * cast<C>(c) + cast<C>(other) * cast<C>(s) * sign);
    };
    fuse_into(half(detail::Access::output_view(result)), rotated,
              half(detail::Access::input_view(x)),
              detail::Access::input_view(x).narrow(-1, pairs - start, pairs), half(tensor_of(cos)),
              half(tensor_of(sin)));
  }
  return result;
}

}  // namespace weft::nn::inline WEFT_ISA
