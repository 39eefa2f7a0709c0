#pragma once

// Checks a gradient against finite differences in `double`. The function's type is erased, so that
// the check is compiled once.

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "lazy/settings.hpp"
#include "support/checks.hpp"
#include "weft/grad.hpp"
#include "weft/lazy.hpp"

namespace weft::test::differences {

using Doubles = Tensor<double>;
using Point = std::vector<Doubles>;
using Function = FunctionRef<Doubles(const Point&)>;

/// Seeded values from `low` to `high`, which differ at each call.
inline Doubles drawn(const Shape& shape, double low = -1, double high = 1) {
  static Philox random(30);
  return uniform<double>(random, shape, low, high);
}

inline Doubles as_real(const Doubles& t) {
  return t;
}
inline Doubles as_real(const Tensor<c128>& t) {
  return weft::stack({real(t), imag(t)});
}

/// Several results as one.
template <class... Ts>
Doubles together(const Tensor<Ts>&... results) {
  return weft::cat({as_real(results).flatten()...});
}

/// The same elements in the middle of a larger buffer, with the axes in reverse and flipped.
inline Doubles scrambled(const Doubles& t) {
  if (t.rank() == 0) return t;
  std::vector<int> reversed;
  for (int axis = t.rank(); axis-- > 0;) reversed.push_back(axis);
  const Doubles stored = t.permute(reversed).flip(0);
  return weft::stack({stored, stored}, -1)[{ellipsis, 1}].flip(0).permute(reversed);
}

inline std::string mismatch(const char* what, std::size_t argument, double actual,
                            double expected) {
  constexpr double tolerance = 2e-6;
  if (std::abs(actual - expected) <= tolerance * (1 + std::abs(expected))) return "";
  return std::string(what) + " by argument " + std::to_string(argument) + " is " +
         std::to_string(actual) + ", not " + std::to_string(expected) + "; ";
}

/// Compares the slope of `f` along a random direction of each argument with a central difference.
inline std::string slopes(const char* what, Function f, const Point& at) {
  constexpr double step = 1e-6;
  std::string faults;
  const auto [value, gradients] = value_and_grad(f, at);
  faults += mismatch("the value", 0, value.item(), f(at).item());
  for (std::size_t i = 0; i < at.size(); ++i) {
    const Doubles direction = drawn(at[i].shape());
    const auto of_one = [&](const Doubles& argument) {
      Point point = at;
      point[i] = argument;
      return f(point);
    };
    const double expected =
        (of_one(at[i] + direction * step) - of_one(at[i] - direction * step)).item() / (2 * step);
    faults += mismatch(what, i, sum(gradients[i] * direction).item(), expected);
    faults += mismatch(what, i, sum(grad(of_one, at[i]) * direction).item(), expected);
  }
  return faults;
}

/// Whether the first and second derivatives of `f` are right: with dense and with strided
/// arguments, with all or with one of them differentiated, eagerly and under `lazily`.
inline Verdict is_smooth(Function f, const Point& at) {
  const Doubles weights = drawn(f(at).shape());
  Point direction;
  for (const Doubles& argument : at) direction.push_back(drawn(argument.shape()));
  // The square makes the cotangent vary, so that a linear op's pullback is differentiated too.
  const auto loss = [&](const Point& point) { return sum(square(f(point) + 1) * weights); };
  const auto strided = [&](Point point) {
    for (Doubles& argument : point) argument = scrambled(argument);
    return loss(point);
  };
  const auto slope = [&](const Point& point) {
    const Point gradients = grad(Function(loss), point);
    Doubles total = zeros<double>({});
    for (std::size_t i = 0; i < point.size(); ++i) total += sum(gradients[i] * direction[i]);
    return total;
  };
  std::string faults = slopes("the gradient", loss, at) +
                       slopes("the strided gradient", strided, at) +
                       slopes("the second derivative", slope, at);
  const InLazyMode even_for_small_ops;
  lazily([&] { faults += slopes("the gradient under lazily", loss, at); });
  return {faults};
}

/// Checks an expression of `x`, `y` and `z`, which are as many arguments as are given.
#define WEFT_SMOOTH(expression, ...)                                         \
  is_smooth(                                                                 \
      [&](const Point& point) {                                              \
        [[maybe_unused]] const Doubles& x = point[0];                        \
        [[maybe_unused]] const Doubles& y = point[point.size() > 1 ? 1 : 0]; \
        [[maybe_unused]] const Doubles& z = point.back();                    \
        return as_real(expression);                                          \
      },                                                                     \
      {__VA_ARGS__})

/// A complex tensor from the two halves of a first axis.
inline Tensor<c128> paired(const Doubles& parts) {
  return make_complex(parts[0], parts[1]);
}

/// The gradient of the sum of an expression of `x`, at some literal values.
#define WEFT_GRADIENT(expression, ...)                                                          \
  grad(FunctionRef<Doubles(const Doubles&)>([&](const Doubles& x) { return sum(expression); }), \
       Doubles{__VA_ARGS__})

}  // namespace weft::test::differences
