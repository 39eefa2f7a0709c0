#pragma once

// The activation functions. They work inside `fuse` too, and a moved-in tensor donates its buffer.

#include <numbers>
#include <utility>

#include "weft/formula/functors/activations.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/transcendental.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The rule of a `Curve` of several steps, whose result is rounded to a half only once.
template <class Curve>
struct Activation {
  template <Traced E, class... Parameters>
  static auto trace(const char* /*op*/, const E& x, Parameters... parameters) {
    using T = ElementOf<E>;
    require_element<Takes::floats, T>();
    return as_type<T>(Curve::of(as_type<Computed<T>>(x), parameters...));
  }
};

/// The curve that one functor gives, of `x` and any constants.
template <class F>
struct FunctorCurve {
  template <class E, class... Parameters>
  static auto of(const E& x, Parameters... parameters) {
    using T = ElementOf<E>;
    return expression<T>(call(F{}, x.node, ConstantNode<T>{static_cast<T>(parameters)}...));
  }
};

template <class E, class Gate>
auto times_sigmoid(const E& x, const Gate& gate) {
  return expression<ElementOf<E>>(call(TimesSigmoid{}, x.node, gate.node));
}

/// `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`, which is quicker and does not cancel.
struct GeluTanh {
  static auto of(const auto& x) {
    constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    constexpr double bend = 0.044715;
    return times_sigmoid(x, (x * x * (slope * bend) + slope) * x);
  }
};

struct Silu {
  static auto of(const auto& x) { return times_sigmoid(x, x); }
};

struct Softplus {
  template <class E>
  static auto of(const E& x) {
    // From here on, the result rounds to `x`.
    constexpr double linear_from = by_precision<ElementOf<E>>(20.0, 37.0);
    return where(x > linear_from, x, log1p(exp(x)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `x` where it is positive or NaN, and 0 elsewhere, in its type and shape.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto relu(A&& x) {
  if constexpr (FloatElement<detail::ElementOf<A>>) {
    return detail::elementwise<detail::OnFloats<detail::Relu>>("relu", std::forward<A>(x));
  } else {
    return maximum(std::forward<A>(x), 0);
  }
}

/// `x` where it is positive, and `slope * x` elsewhere, in the type and shape of `x`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto leaky_relu(A&& x, double slope = 0.01) {
  return detail::elementwise<detail::Activation<detail::FunctorCurve<detail::LeakyRelu>>>(
      "leaky_relu", std::forward<A>(x), slope);
}

/// `x` times the normal distribution function of `x`, in its type and shape.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto gelu(A&& x) {
  return detail::elementwise<detail::Activation<detail::FunctorCurve<detail::Gelu>>>(
      "gelu", std::forward<A>(x));
}

/// The approximation of `gelu` by a hyperbolic tangent, in the type and shape of `x`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto gelu_tanh(A&& x) {
  return detail::elementwise<detail::Activation<detail::GeluTanh>>("gelu_tanh", std::forward<A>(x));
}

/// `x * sigmoid(x)`, in the type and shape of `x`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto silu(A&& x) {
  return detail::elementwise<detail::Activation<detail::Silu>>("silu", std::forward<A>(x));
}

/// `log(1 + exp(x))`, with no overflow on the way, in the type and shape of `x`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto softplus(A&& x) {
  return detail::elementwise<detail::Activation<detail::Softplus>>("softplus", std::forward<A>(x));
}

}  // namespace weft::nn::inline WEFT_ISA
