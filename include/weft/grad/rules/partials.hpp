#pragma once

// The derivative of each functor. `partials(functor, g, y, operands...)` traces the gradient of
// each operand, from the cotangent `g` and the result `y`. Only the values that it uses are kept.
// Ties and kinks follow PyTorch, and so do complex numbers: `g` is multiplied by the conjugate
// derivative.

#include <numbers>
#include <tuple>

#include "weft/formula/functors/activations.hpp"
#include "weft/weft.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// The gradient of an operand that the result does not vary with.
struct Flat {};

/// `term`, but 0 where it is NaN only because a cotangent of 0 has met an infinity or a NaN. So the
/// side of a `where` that was not chosen does no harm.
auto unless_unused(const auto& g, const auto& term) {
  return where(isnan(term) & (g == 0), 0, term);
}

auto times(const auto& g, const auto& slope) {
  return unless_unused(g, g * conj(slope));
}
auto over(const auto& g, const auto& run) {
  return unless_unused(g, g / conj(run));
}

// Each rule has the same parameters, of which it names only those that it uses.
// NOLINTBEGIN(readability-named-parameter)

// Arithmetic.

auto partials(Identity, auto g, auto, auto) {
  return g;
}
auto partials(Add, auto g, auto, auto, auto) {
  return std::tuple(g, g);
}
auto partials(Subtract, auto g, auto, auto, auto) {
  return std::tuple(g, -g);
}
auto partials(OneOf<Negate, ComplexNegate> auto, auto g, auto, auto) {
  return -g;
}
auto partials(Square, auto g, auto, auto x) {
  return times(g, x + x);
}
auto partials(Reciprocal, auto g, auto y, auto) {
  return times(g, -(y * y));
}

auto partials(OneOf<Multiply, TimesReal> auto, auto g, auto, auto a, auto b) {
  return std::tuple(times(g, b), times(g, a));
}
auto partials(MultiplyAdd, auto g, auto, auto a, auto b, auto) {
  return std::tuple(times(g, b), times(g, a), g);
}
auto partials(OneOf<Quotient<AnyDivisor>, ComplexQuotient, OverReal> auto, auto g, auto y, auto,
              auto b) {
  return std::tuple(over(g, b), times(g, -y / b));
}
auto partials(Remainder<AnyDivisor>, auto g, auto y, auto a, auto b) {
  return std::tuple(g, times(g, round((y - a) / b)));
}
auto partials(FloorRemainder<AnyDivisor>, auto g, auto y, auto a, auto b) {
  return partials(Remainder<AnyDivisor>{}, g, y, a, b);
}

template <class U>
auto partials(ConvertTo<U>, auto g, auto, auto) {
  return g;
}
template <class U>
auto partials(CastTo<U>, auto g, auto, auto) {
  return g;
}

// Steps and kinks.

template <class Way>
Flat partials(ToWhole<Way>, auto, auto, auto) {
  return {};
}
Flat partials(Sign, auto, auto, auto) {
  return {};
}
auto partials(FloorQuotient<AnyDivisor>, auto, auto, auto, auto) {
  return std::tuple<Flat, Flat>();
}

auto partials(OneOf<Abs, Modulus> auto, auto g, auto, auto x) {
  return unless_unused(g, g * sign(x));
}
auto partials(Choose, auto g, auto, auto mask, auto, auto) {
  return std::tuple(Flat{}, where(mask, g, 0), where(mask, 0, g));
}
auto partials(Maximum, auto g, auto, auto a, auto b) {
  return std::tuple(where(a < b, 0, where(a == b, g * 0.5, g)),
                    where(b < a, 0, where(a == b, g * 0.5, g)));
}
auto partials(Minimum, auto g, auto y, auto a, auto b) {
  return partials(Maximum{}, g, y, b, a);
}
auto partials(Clamp, auto g, auto, auto x, auto low, auto high) {
  return std::tuple(where((x >= low) & (x <= high), g, 0), where((x < low) & (low <= high), g, 0),
                    where((x > high) | (high < low), g, 0));
}
auto partials(CopySignBit, auto g, auto y, auto x, auto) {
  return std::tuple(times(g, sign(x) * sign(y)), Flat{});
}
template <class T>
auto partials(NextBits<T>, auto g, auto, auto, auto) {
  return std::tuple(g, Flat{});
}

// Powers and logarithms.

auto partials(OneOf<Sqrt, ComplexSqrt> auto, auto g, auto y, auto) {
  return over(g, y + y);
}
auto partials(ReciprocalSqrt, auto g, auto y, auto) {
  return times(g, y * y * y * -0.5);
}
auto partials(Cbrt, auto g, auto y, auto) {
  return over(g, y * y * 3);
}
auto partials(OneOf<Exp, ComplexExp> auto, auto g, auto y, auto) {
  return times(g, y);
}
auto partials(Exp2, auto g, auto y, auto) {
  return times(g, y * std::numbers::ln2);
}
auto partials(Expm1, auto g, auto, auto x) {
  return times(g, exp(x));
}
auto partials(OneOf<Log, ComplexLog> auto, auto g, auto, auto x) {
  return over(g, x);
}
auto partials(Log2, auto g, auto, auto x) {
  return over(g, x * std::numbers::ln2);
}
auto partials(Log10, auto g, auto, auto x) {
  return over(g, x * std::numbers::ln10);
}
auto partials(Log1p, auto g, auto, auto x) {
  return over(g, x + 1);
}

auto partials(Hypot, auto g, auto y, auto a, auto b) {
  return std::tuple(times(g, where(y == 0, 0, a / y)), times(g, where(y == 0, 0, b / y)));
}
auto partials(LogAddExp, auto g, auto, auto a, auto b) {
  return std::tuple(times(g, sigmoid(a - b)), times(g, sigmoid(b - a)));
}
auto partials(OneOf<FloatPowerOf, ComplexPowerOf> auto power, auto g, auto, auto x) {
  const double exponent = power.exponent;
  return times(g, pow(x, exponent == 0 ? 0 : exponent - 1) * exponent);
}
auto partials(OneOf<FloatPower, ComplexPower> auto, auto g, auto y, auto base, auto exponent) {
  return std::tuple(
      times(g, where((exponent == 0) & (base == 0), 0, exponent * pow(base, exponent - 1))),
      times(g, where((base == 0) & (real(exponent) >= 0), 0, y * log(base))));
}

// Angles.

auto partials(Periodic<Sine>, auto g, auto, auto x) {
  return times(g, cos(x));
}
auto partials(Periodic<Cosine>, auto g, auto, auto x) {
  return times(g, -sin(x));
}
auto partials(Periodic<Tangent>, auto g, auto y, auto) {
  return times(g, y * y + 1);
}
auto partials(Asin, auto g, auto, auto x) {
  return over(g, sqrt((1 - x) * (1 + x)));
}
auto partials(Acos, auto g, auto, auto x) {
  return over(g, -sqrt((1 - x) * (1 + x)));
}
auto partials(Atan, auto g, auto, auto x) {
  return over(g, x * x + 1);
}
auto partials(Sinh, auto g, auto, auto x) {
  return times(g, cosh(x));
}
auto partials(Cosh, auto g, auto, auto x) {
  return times(g, sinh(x));
}
auto partials(Tanh, auto g, auto y, auto) {
  return times(g, 1 - y * y);
}
auto partials(Asinh, auto g, auto, auto x) {
  return over(g, hypot(x, 1));
}
auto partials(Acosh, auto g, auto, auto x) {
  return over(g, sqrt(x - 1) * sqrt(x + 1));
}
auto partials(Atanh, auto g, auto, auto x) {
  return over(g, (1 - x) * (1 + x));
}

auto partials(Atan2, auto g, auto, auto up, auto across) {
  const auto radius = hypot(up, across);
  const auto turn = [&](const auto& arm) { return where(radius == 0, 0, arm / radius / radius); };
  return std::tuple(times(g, turn(across)), times(g, turn(-up)));
}

// Special functions and activations.

auto bell(const auto& x) {
  return exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi);
}

/// The derivative of `lgamma`. Below a half it reflects, and then it steps up to where the
/// asymptotic series has converged.
auto digamma(const auto& x) {
  constexpr double pi = std::numbers::pi;
  const auto z = where(x < 0.5, 1 - x, x);
  // 1 / (z + i) + 1 / (z + 9 - i), for each i up to 4, have one numerator.
  const auto ends = z * (z + 9);
  const auto steps = (z * 2 + 9) * (recip(ends) + recip(ends + 8) + recip(ends + 14) +
                                    recip(ends + 18) + recip(ends + 20));
  const auto raised = z + 10;
  const auto w = recip(square(raised));
  const auto series =
      w * (1. / 12 -
           w * (1. / 120 - w * (1. / 252 - w * (1. / 240 - w * (1. / 132 - w * (691. / 32760))))));
  return log(raised) - 0.5 / raised - series - where(isinf(ends), 0, steps) -
         where(x < 0.5, pi / tan((x - round(x)) * pi), 0);
}

auto partials(Erf, auto g, auto, auto x) {
  return times(g, bell(x));
}
auto partials(Erfc, auto g, auto, auto x) {
  return times(g, -bell(x));
}
auto partials(LogGamma, auto g, auto, auto x) {
  return times(g, digamma(x));
}
auto partials(Sigmoid, auto g, auto y, auto) {
  return times(g, y * (1 - y));
}
auto partials(Relu, auto g, auto y, auto) {
  return where(y <= 0, 0, g);
}

auto partials(LeakyRelu, auto g, auto, auto x, auto slope) {
  return std::tuple(where(x > 0, g, g * slope), Flat{});
}
auto partials(Gelu, auto g, auto, auto x) {
  const auto scaled = x * (1 / std::numbers::sqrt2);
  return times(g, (erf(scaled) + scaled * bell(scaled) + 1) * 0.5);
}
auto partials(TimesSigmoid, auto g, auto, auto x, auto gate) {
  const auto open = sigmoid(gate);
  return std::tuple(times(g, open), times(g, x * open * (1 - open)));
}

// The parts of complex numbers.

auto partials(RealPart, auto g, auto, auto) {
  return make_complex(g, 0);
}
auto partials(ImagPart, auto g, auto, auto) {
  return make_complex(0, g);
}
auto partials(JoinParts, auto g, auto, auto, auto) {
  return std::tuple(real(g), imag(g));
}
auto partials(Conjugate, auto g, auto, auto) {
  return conj(g);
}

auto partials(Phase, auto g, auto y, auto z) {
  const auto [up, across] = partials(Atan2{}, g, y, imag(z), real(z));
  return make_complex(across, up);
}
auto partials(ComplexSign, auto g, auto y, auto z) {
  return where(z == 0, 0, over(g - y * y * conj(g), abs(z) * 2));
}
template <class F>
auto partials(HyperbolicTimes<F>, auto g, auto, auto x, auto factor) {
  using Slope = std::conditional_t<std::is_same_v<F, Sinh>, Cosh, Sinh>;
  return std::tuple(times(g, OnFloats<HyperbolicTimes<Slope>>::trace("grad", x, factor)),
                    times(g, OnFloats<F>::trace("grad", x)));
}
auto partials(TanhRealPart, auto g, auto, auto a, auto b) {
  const auto cross = square(a * b);
  return std::tuple(times(g, (b * b + 1) * (1 - cross) / square(cross + 1)),
                    times(g, a * b * (1 - a * a) * 2 / square(cross + 1)));
}
auto partials(TanhImagPart, auto g, auto y, auto a, auto b, auto c) {
  const auto cross = square(a * b);
  return std::tuple(times(g, y * a * b * b * -2 / (cross + 1)),
                    times(g, (1 - cross) / square((cross + 1) * c)), times(g, y * -2 / c));
}

// NOLINTEND(readability-named-parameter)

}  // namespace weft::detail::autodiff::inline WEFT_ISA
