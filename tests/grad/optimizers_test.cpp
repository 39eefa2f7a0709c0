#include <array>
#include <cmath>
#include <complex>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/checks.hpp"
#include "weft/grad.hpp"

namespace weft::test::optimizers {
namespace {

using Doubles = Tensor<double>;

/// The literals that these steps are checked against are those of `torch.optim.AdamW`.
Doubles after_three_steps(AdamState<Doubles>& state, const AdamOptions& options) {
  Doubles p{1, -2, 3};
  for (const Doubles& g : {Doubles{0.5, -2, 0}, Doubles{-1, 0.25, 0}, Doubles{3, 1e-4, 1e-9}})
    adam_step(p, g, state, options);
  return p;
}

template <class T>
Tensor<T> rosenbrock(const Tensor<T>& x) {
  const Tensor<T> head = x[Slice({}, -1)];
  return sum(100 * square(x[Slice(1, {})] - square(head)) + square(1 - head));
}

TEST_CASE("adam_step gives PyTorch's results") {
  AdamState<Doubles> state;
  CHECK(near(after_three_steps(state, {}),
             Doubles{0.9988662397004157, -1.9979849262767297, 2.999965114739898}, 1e-14));
  CHECK(near(state.first_moment, Doubles{0.2505, -0.13949, 1e-10}, 1e-14));
  CHECK(near(state.second_moment, Doubles{0.01024850025, 0.00405444151, 1e-21}, 1e-14));
  CHECK(state.steps == 3);

  state = {};
  const AdamOptions options{
      .learning_rate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .eps = 1e-3, .weight_decay = 0.5};
  CHECK(near(after_three_steps(state, options),
             Doubles{0.7532304062108091, -1.5331701027246507, 2.5721249590164175}, 1e-14));
}

TEST_CASE("adam_step treats the parts of a complex number apart") {
  Tensor<c128> z{c128(1, 2), c128(0, -3)};
  AdamState state(z);
  const AdamOptions options{.learning_rate = 0.1, .weight_decay = 0.5};
  adam_step(z, {c128(0.5, -2), c128(0, 1)}, state, options);
  adam_step(z, {c128(-1, 0.25), c128(4, 0)}, state, options);
  CHECK(near(z,
             Tensor<c128>{c128(0.8441103541405653, 1.9572534566960444),
                          c128(-0.0744136820936719, -2.869505823515811)},
             1e-14));
}

TEST_CASE("adam_step keeps the moments of halves in floats") {
  std::map<std::string, Tensor<float16>> p{{"w", ones<float16>({2})}};
  AdamState<decltype(p)> state;
  adam_step(p, {{"w", full<float16>({2}, 0x1p-14)}}, state, {.learning_rate = 0.25});
  CHECK(is(p.at("w"), full<float16>({2}, 0.75)));
  CHECK(near(state.second_moment.at("w"), full<float>({2}, 0x1p-28 / 1000), 1e-6));
}

TEST_CASE("adam_step works in place, changes no copy, and takes tied tensors") {
  Doubles w{5, 2};
  Doubles b{3};
  const Doubles old_b = b;
  AdamState state(std::tie(w, b));
  const std::array before{origin_of(w), origin_of(std::get<0>(state.first_moment))};
  adam_step(std::tie(w, b), {Doubles{4, -4}, Doubles{1}}, state, {.learning_rate = 1, .eps = 0});
  CHECK(near(w, Doubles{4, 3}, 1e-14));
  CHECK(before == std::array{origin_of(w), origin_of(std::get<0>(state.first_moment))});
  CHECK(near(b, Doubles{2}, 1e-14));
  CHECK(is(old_b, {3}));
}

TEST_CASE("adam_step checks everything before it changes anything") {
  using List = std::vector<Doubles>;
  List p{Doubles{1}, Doubles{2, 3}};
  const List g = p;
  AdamState state(p);
  CHECK(WEFT_ERROR(ShapeError, adam_step(p, List{g[0], g[0]}, state)) ==
        "adam_step: a parameter has shape [2], but its gradient has [1]");
  CHECK_THROWS_AS(adam_step(p, List(1), state), ShapeError);
  CHECK(WEFT_ERROR(ValueError, adam_step(p, g, state, {.beta2 = 1})) ==
        "adam_step: beta2 is 1, but must be from 0 to below 1");
  CHECK(WEFT_ERROR(ValueError, adam_step(p, g, state, {.learning_rate = -1})) ==
        "adam_step: learning_rate is -1, but must be finite and not negative");
  CHECK_THROWS_AS(adam_step(p, g, state, {.eps = not_a_number}), ValueError);
  state.second_moment[1] = zeros<double>({3});
  CHECK(WEFT_ERROR(ShapeError, adam_step(p, g, state)) ==
        "adam_step: a parameter has shape [2], but its second moment has [3]");
  CHECK(is(p[0], {1}));
  CHECK(is(state.first_moment[0], {0.0}));
  CHECK(state.steps == 0);
}

TEMPLATE_TEST_CASE("lbfgs follows Rosenbrock's valley", "", float, double) {
  int calls = 0;
  const auto counted = [&](const Tensor<TestType>& x) {
    ++calls;
    return rosenbrock(x);
  };
  const auto found = lbfgs(counted, Tensor<TestType>{-1.25, 1});
  CHECK(found.converged);
  CHECK(near(found.solution, ones<TestType>({2}), sizeof(TestType) == 4 ? 1e-4 : 1e-7));
  CHECK(found.value == static_cast<double>(rosenbrock(found.solution).item()));
  CHECK(found.evaluations == calls);
  CHECK(calls < 100);
  CHECK(lbfgs(counted, found.solution).converged);
}

TEST_CASE("lbfgs stops at its limit") {
  const Doubles start{-1.25, 1};
  const auto f = [](const Doubles& x) { return rosenbrock(x); };
  const auto found = lbfgs(f, start, {.max_iterations = 3});
  CHECK(!found.converged);
  CHECK(found.iterations == 3);
  CHECK(found.value < f(start).item());
  CHECK(is(lbfgs(f, start, {.max_iterations = 0}).solution, start));
}

TEST_CASE("lbfgs solves a quadratic at any scale") {
  const auto weights = linspace<double>(1, 100, 30);
  for (const double height : {1e-30, 1.0, 1e30}) {
    for (const double width : {1e-9, 1.0, 1e18}) {
      const auto centre = linspace<double>(1, 2, 30) * width;
      const auto f = [&](const Doubles& x) {
        return (sum(weights * square((x - centre) / width)) + 1) * height;
      };
      const auto found = lbfgs(f, -centre, {.gradient_tolerance = 0, .value_tolerance = 0});
      CAPTURE(height, width);
      CHECK(found.converged);
      CHECK(near(found.solution, centre, 1e-6));
      CHECK(found.evaluations < 200);
    }
  }
}

TEST_CASE("lbfgs takes a tree of several types") {
  using Mixed = std::pair<std::vector<Doubles>, Tensor<c128>>;
  const Tensor<c128> target{c128(1, -2), c128(-3, 4)};
  const auto f = [&](const Mixed& x) {
    return rosenbrock(x.first[0]) + sum(square(abs(x.second * c128(1, 1) - target)));
  };
  const auto found = lbfgs(f, Mixed{{zeros<double>({5}), Doubles{}}, zeros<c128>({2})});
  CHECK(found.converged);
  CHECK(near(found.solution.first[0], ones<double>({5}), 1e-6));
  CHECK(near(found.solution.second, target / c128(1, 1), 1e-6));
}

TEST_CASE("lbfgs steps back from where the function is not finite") {
  int outside = 0;
  const auto barrier = [&](const Doubles& x) {
    if (any(x <= 0)) ++outside;
    return sum(1000 * x - log(x));
  };
  const auto found = lbfgs(barrier, Doubles{0.5, 30});
  CHECK(outside > 0);
  CHECK(found.converged);
  CHECK(near(found.solution, Doubles{1e-3, 1e-3}, 1e-5));

  const auto walled = [](const Doubles& x) { return sum(where(x > 1, square(x), infinity)); };
  const auto stopped = lbfgs(walled, Doubles{5});
  CHECK(!stopped.converged);
  CHECK(near(stopped.solution, Doubles{1}, 1e-6));
}

TEST_CASE("lbfgs claims no minimum of a slope, nor with a wrong gradient") {
  const auto slope = [](const Doubles& x) { return sum(x); };
  CHECK(!lbfgs(slope, Doubles{1}, {.max_iterations = 20}).converged);
  const auto wrong = [](const Doubles& x) { return sum(square(2 * stop_gradient(x) - x)); };
  const auto found = lbfgs(wrong, Doubles{1, 2});
  CHECK(!found.converged);
  CHECK(is(found.solution, {1, 2}));
}

TEST_CASE("lbfgs refuses a bad start or option") {
  const auto f = [](const Doubles& x) { return sum(sqrt(x)); };
  CHECK(WEFT_ERROR(ValueError, lbfgs(f, Doubles{1, not_a_number})) ==
        "lbfgs: the start holds a NaN or an infinity");
  CHECK(WEFT_ERROR(ValueError, lbfgs(f, Doubles{-1})) ==
        "lbfgs: the function is NaN at the start, but must be finite there");
  CHECK(WEFT_ERROR(ValueError, lbfgs(f, Doubles{0.0})) ==
        "lbfgs: the gradient at the start holds a NaN or an infinity");
  CHECK(WEFT_ERROR(ValueError, lbfgs(f, Doubles{1}, {.history = 0})) ==
        "lbfgs: history is 0, but must be at least 1");
  CHECK_THROWS_AS(lbfgs(f, Doubles{1}, {.max_iterations = -1}), ValueError);
  CHECK_THROWS_AS(lbfgs(f, Doubles{1}, {.value_tolerance = not_a_number}), ValueError);
}

}  // namespace
}  // namespace weft::test::optimizers
