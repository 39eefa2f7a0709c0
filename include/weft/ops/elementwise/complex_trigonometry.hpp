#pragma once

// The circular and hyperbolic functions of a complex number, from real ones of its parts.

#include "weft/formula/functors/hyperbolic.hpp"
#include "weft/ops/elementwise/complex_rules.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The node for `F(x) * G(y)`.
template <class F, class G, class X, class Y>
auto product_of_functions(const X& x, const Y& y) {
  return call(HyperbolicTimes<F>{}, x, call(G{}, y));
}

/// The real part of `tanh(x + iy)`, from `tanh(x)` and `tan(y)`.
struct TanhRealPart {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& tanh, const V& tan) const {
    return tanh * (tan * tan + T{1}) / (Square{}(tanh * tan) + T{1});
  }
};

/// The imaginary part of `tanh(x + iy)`. It also takes `cosh(x)`, since `1 - tanh²` would cancel.
struct TanhImagPart {
  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& tanh, const V& tan, const V& cosh) const {
    return tan / (Square{}(tanh * tan) + T{1}) / cosh / cosh;
  }
};

// Each struct below gives the nodes for the two parts of its function of `x + iy`.

struct SinhOfParts {
  static auto re(const auto& x, const auto& y) {
    return product_of_functions<Sinh, Periodic<Cosine>>(x, y);
  }
  static auto im(const auto& x, const auto& y) {
    return product_of_functions<Cosh, Periodic<Sine>>(x, y);
  }
};

struct CoshOfParts {
  static auto re(const auto& x, const auto& y) {
    return product_of_functions<Cosh, Periodic<Cosine>>(x, y);
  }
  static auto im(const auto& x, const auto& y) {
    return product_of_functions<Sinh, Periodic<Sine>>(x, y);
  }
};

struct TanhOfParts {
  static auto re(const auto& x, const auto& y) {
    return call(TanhRealPart{}, call(Tanh{}, x), call(Periodic<Tangent>{}, y));
  }
  static auto im(const auto& x, const auto& y) {
    return call(TanhImagPart{}, call(Tanh{}, x), call(Periodic<Tangent>{}, y), call(Cosh{}, x));
  }
};

/// `sin` from `sinh`, and `tan` from `tanh`: the parts change places, before and after.
template <class Odd>
struct Circular {
  static auto re(const auto& x, const auto& y) { return Odd::im(y, x); }
  static auto im(const auto& x, const auto& y) { return Odd::re(y, x); }
};

struct CosOfParts {
  static auto re(const auto& x, const auto& y) { return CoshOfParts::re(y, x); }
  static auto im(const auto& x, const auto& y) { return call(Negate{}, CoshOfParts::im(y, x)); }
};

template <class Of>
struct ByParts {
  template <class Z>
  static auto trace(const char* /*op*/, const Z& z) {
    const auto x = real_part(z).node;
    const auto y = imag_part(z).node;
    return expression<ElementOf<Z>>(call(JoinParts{}, Of::re(x, y), Of::im(x, y)));
  }
};

template <>
struct ComplexRule<Sinh> : ByParts<SinhOfParts> {};
template <>
struct ComplexRule<Cosh> : ByParts<CoshOfParts> {};
template <>
struct ComplexRule<Tanh> : ByParts<TanhOfParts> {};
template <>
struct ComplexRule<Periodic<Sine>> : ByParts<Circular<SinhOfParts>> {};
template <>
struct ComplexRule<Periodic<Cosine>> : ByParts<CosOfParts> {};
template <>
struct ComplexRule<Periodic<Tangent>> : ByParts<Circular<TanhOfParts>> {};

}  // namespace weft::detail::inline WEFT_ISA
