#pragma once

#include <utility>

#include "weft/nn/layer.hpp"
#include "weft/ops/random/random.hpp"

namespace weft::nn::inline WEFT_ISA {

/// `x`, in its type and shape, with each element set to 0 with the given `probability`, and the
/// others divided by 1 minus that. The generator advances by the number of elements. Throws
/// `ValueError` unless the probability is from 0 to 1.
template <detail::Source A>
[[nodiscard]] detail::Like<A> dropout(Philox& generator, A&& x, double probability = 0.5) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  using T = detail::ElementOf<A>;
  constexpr const char* op = "dropout";
  detail::require_layer_operands(op, x);
  if (!detail::is_within(probability, 0, 1))
    detail::fail<ValueError>("{}: the probability {} is not from 0 to 1", op, probability);
  const auto thinned = [scale = probability < 1 ? 1 / (1 - probability) : 0](auto v, auto drops) {
    return cast<T>(where(drops, 0, cast<detail::Computed<T>>(v) * scale));
  };
  Philox advanced = generator;
  const auto is_dropped = bernoulli(advanced, x.shape(), probability, x.device());
  auto result = detail::fused(op, thinned, std::forward<A>(x), is_dropped);
  generator = advanced;
  return result;
}

}  // namespace weft::nn::inline WEFT_ISA
