#include <cmath>
#include <limits>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// The largest error of `actual` against `f` of each `x`, in epsilons of the right value.
template <class T, class F>
double worst_activation_error(const Tensor<T>& actual, const Tensor<T>& x, const F& f) {
  using Limits = std::numeric_limits<T>;
  const auto got = actual.to_vector();
  const auto given = x.to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const double right = f(double{given[i]});
    const double unit = std::abs(right) * Limits::epsilon() + Limits::denorm_min();
    const double error = std::abs(got[i] - right) / unit;
    if (!(error <= worst)) worst = std::isnan(error) ? highest<double> : error;
  }
  return worst;
}

TEST_CASE("activations keep their digits in the tails") {
  const auto x = linspace<float>(-16, 16, 140001);
  CHECK(worst_activation_error(
            nn::gelu(x), x, [](double v) { return v * std::erfc(-v / std::sqrt(2.0)) / 2; }) < 5);
  const auto wide = x * 7;
  CHECK(worst_activation_error(nn::silu(wide), wide,
                               [](double v) { return v / (1 + std::exp(-v)); }) < 3);
  const auto softplus = [](double v) { return std::log1p(std::exp(v)); };
  CHECK(worst_activation_error(nn::softplus(wide), wide, softplus) < 3);
  CHECK(worst_activation_error(nn::softplus(cast<double>(wide)), cast<double>(wide), softplus) < 4);

  const Tensor<double> points{-37.1, -20.3, -7, -5.25, -0.3, 1e-300, 2.7};
  const Tensor<double> right{-5.2114813950124085e-300, -1.3051366269427644e-90,
                             -8.958687807200846e-12,   -3.992604271156575e-07,
                             -0.1146265733433142,      5e-301,
                             2.6906391707317905};
  CHECK(
      near(nn::gelu(lengthened(points)) / lengthened(right), lengthened(ones<double>({7})), 2e-15));
  CHECK(near(nn::gelu_tanh(Tensor<float>{-10.25F}) * 1e30F, Tensor<float>{-3.430532e-10F}, 5e-5));
}

TEMPLATE_TEST_CASE("activations reach their limits", "", float, double, bfloat16) {
  using Values = Tensor<TestType>;
  constexpr double most = sizeof(TestType) == sizeof(double) ? highest<double> : 0x1p127;
  const auto of = [](const Tensor<double>& values) -> Values { return cast<TestType>(values); };
  const auto x = of({-infinity, -most, -0., 0, most, infinity, not_a_number});
  const auto limits = of({-0., -0., -0., 0, most, infinity, not_a_number});
  CHECK(gives(WEFT_OP(nn::gelu), limits, x));
  CHECK(gives(WEFT_OP(nn::gelu_tanh), limits, x));
  CHECK(gives(WEFT_OP(nn::silu), limits, x));
  CHECK(is(nn::leaky_relu(x, 0), limits));
  CHECK(
      is(nn::leaky_relu(x, 0.5), of({-infinity, -most / 2, -0., 0, most, infinity, not_a_number})));
  CHECK(near(nn::softplus(x), of({0, 0, std::log(2), std::log(2), most, infinity, not_a_number}),
             1e-6));
}

}  // namespace
}  // namespace weft::test
