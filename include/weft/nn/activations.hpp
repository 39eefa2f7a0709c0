#pragma once

// These work inside `fuse` too, and a moved-in tensor donates its buffer.

#include <numbers>
#include <utility>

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

struct LeakyRelu {
  static auto of(const auto& x, double slope) { return where(x > 0, x, x * slope); }
};

struct Gelu {
  static auto of(const auto& x) { return x * 0.5 * (erf(x * (std::numbers::sqrt2 / 2)) + 1); }
};

/// `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`, which is quicker and does not cancel.
struct GeluTanh {
  static auto of(const auto& x) {
    constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    constexpr double bend = 0.044715;
    return x * sigmoid((x * x * (slope * bend) + slope) * x);
  }
};

struct Silu {
  static auto of(const auto& x) { return x * sigmoid(x); }
};

struct Softplus {
  static auto of(const auto& x) {
    constexpr double linear_from = 20;
    return where(x > linear_from, x, log1p(exp(x)));
  }
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `x` where it is positive or NaN, and 0 elsewhere.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto relu(A&& x) {
  return maximum(std::forward<A>(x), 0);
}

/// `x` where it is positive, and `slope * x` elsewhere.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto leaky_relu(A&& x, double slope = 0.01) {
  return detail::elementwise<detail::Activation<detail::LeakyRelu>>("leaky_relu",
                                                                    std::forward<A>(x), slope);
}

/// `x` times the normal distribution function of `x`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto gelu(A&& x) {
  return detail::elementwise<detail::Activation<detail::Gelu>>("gelu", std::forward<A>(x));
}

/// The approximation of `gelu` by a hyperbolic tangent.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto gelu_tanh(A&& x) {
  return detail::elementwise<detail::Activation<detail::GeluTanh>>("gelu_tanh", std::forward<A>(x));
}

/// `x * sigmoid(x)`.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto silu(A&& x) {
  return detail::elementwise<detail::Activation<detail::Silu>>("silu", std::forward<A>(x));
}

/// `log(1 + exp(x))`, or `x` itself above 20.
template <class A>
  requires detail::Operands<A>
[[nodiscard]] auto softplus(A&& x) {
  return detail::elementwise<detail::Activation<detail::Softplus>>("softplus", std::forward<A>(x));
}

}  // namespace weft::nn::inline WEFT_ISA
