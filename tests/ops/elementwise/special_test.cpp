// transcendental_test.cpp holds these functions to their bound on many points.

#include "weft/ops/elementwise/special.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

#include "support/accuracy.hpp"
#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("whole logarithms, powers and roots are exact", "", float, double) {
  using T = TestType;
  using Limits = std::numeric_limits<T>;
  const auto decades = arange<T>(Limits::min_exponent10, Limits::max_exponent10 + 1);
  const auto literal = [](T k) {
    return static_cast<T>(std::strtold(("1e" + std::to_string(int(k))).c_str(), nullptr));
  };
  CHECK(is(log10(by_hand(literal, decades)), decades));
  const auto octaves =
      arange<T>(Limits::min_exponent - Limits::digits - 2, Limits::max_exponent + 2);
  CHECK(is_each(
      exp2(octaves), [](T k) { return std::ldexp(T{1}, int(k)); }, octaves));
  const auto roots = arange<T>(-256, 257);
  for (const T scale : {T{0x1p-49}, T{1}, T{0x1p31}})
    CHECK(is(cbrt(roots * roots * roots * (scale * scale * scale)), roots * scale));
  CHECK(is(lgamma(Tensor<T>{1, 2, 0, -0.0, -1, -40, -1e30, -infinity}),
           {0, 0, infinity, infinity, infinity, infinity, infinity, infinity}));
  CHECK(is(erfc(Tensor<T>{-infinity, -30, 0, 30, infinity}), {2, 2, 1, 0, 0}));
}

TEST_CASE("lgamma keeps its digits at the doubles nearest to its zeros") {
  const Tensor<double> x{-0x1.3a7fc9600f86cp+1, -0x1.5fb410a1bd901p+1, -0x1.9260dbc9e59afp+1,
                         -0x1.200005c7768fbp+3, -0x1.1000000000001p+4};
  const Tensor<double> exact{5.61919235895009645e-17, 1.73350924402450086e-16,
                             1.69786559061210843e-15, 3.44426332839150908e-11,
                             -0.234008783259524201};
  CHECK(near(lgamma(x), exact, 2 * std::numeric_limits<double>::epsilon()));
}

TEST_CASE("logaddexp keeps its digits where probabilities sum to nearly 1") {
  const Tensor<double> a{-0.7, -0.001, -460.517};
  const Tensor<double> b{-0.68634, -6.9082, -1e-200};
  const Tensor<double> exact{5.04828604289805387e-7, 5.52112293389084966e-8,
                             1.85989820998372289e-205};
  CHECK(near(logaddexp(a, b), exact, 2 * std::numeric_limits<double>::epsilon()));
  const auto p = log(linspace<float>(0.01, 0.99, 99));
  const auto q = p.flip(0) * 1.0001F;
  CHECK(near(logaddexp(p, q), cast<float>(logaddexp(cast<double>(p), cast<double>(q))),
             2 * std::numeric_limits<float>::epsilon()));
  CHECK(gives(WEFT_OP(logaddexp), Tensor<float>{-infinity, infinity, 3, 1e30, not_a_number},
              Tensor<float>{-infinity, infinity, -infinity, 1e30, infinity},
              Tensor<float>{-infinity, infinity, 3, -1e30, not_a_number}));
}

TEMPLATE_TEST_CASE("the special functions give the same bits on vectors as on scalars", "", float,
                   double) {
  using T = TestType;
  Samples samples;
  Philox random(2);
  // Neighbouring lanes take different ways.
  const auto a = cat(
      {samples.tensor<T>({999}), uniform<T>(random, {1999}, -40, 10), normal<T>(random, {999})});
  const auto b = cat({samples.tensor<T>({999}), normal<T>(random, {2998})});
  CHECK(agrees(WEFT_OP(log10), a));
  CHECK(agrees(WEFT_OP(exp2), a));
  CHECK(agrees(WEFT_OP(cbrt), a));
  CHECK(agrees(WEFT_OP(erfc), a));
  CHECK(agrees(WEFT_OP(lgamma), a));
  CHECK(agrees(WEFT_OP(logaddexp), a, b));
}

TEST_CASE("the special functions fuse, and take halves, views and scalars") {
  const auto x = Samples().tensor<float>({7, 33});
  const auto f = [](auto v) { return logaddexp(log10(v), exp2(+v)) + erfc(cbrt(v)) * square(v); };
  CHECK(is(fuse(f, x), f(x)));
  const auto h = cast<float16>(x);
  CHECK(is(lgamma(h), cast<float16>(lgamma(cast<float>(h)))));
  CHECK(is(logaddexp(0, x.view()), logaddexp(x, zeros_like(x))));
  CHECK(is(square(Tensor<i8>{-3, 12}), {9, -112}));
}

TEST_CASE("the special functions agree with NumPy") {
  Samples samples;
  Philox random(3);
  for (int round = 0; round < 4; ++round) {
    const Shape shape{1 + samples.below(9), samples.below(70)};
    const auto a = normal<double>(random, shape, 0, 3);
    const auto b = normal<double>(random, samples.broadcastable_to(shape));
    check_numpy("np.log10(abs(a))", log10(abs(a)), {a}, 1e-15);
    check_numpy("np.exp2(a)", exp2(a), {a}, 1e-15);
    check_numpy("np.cbrt(a)", cbrt(a), {a}, 1e-15);
    check_numpy("np.square(a)", square(a), {a});
    const auto z = make_complex(a, b);
    check_numpy("np.square(+a)", square(+z), {z}, 1e-15);
    check_numpy("np.log10(a)", log10(z), {z}, 1e-15);
    check_numpy("np.exp2(a)", exp2(z), {z}, 1e-14);
    check_numpy("np.logaddexp(a, b)", logaddexp(a, b), {a, b}, 1e-15);
    check_numpy("np.vectorize(__import__('math').erfc, 'd')(a)", erfc(a), {a}, 1e-14);
    check_numpy("np.vectorize(__import__('math').lgamma, 'd')(a)", lgamma(a), {a}, 1e-14);
  }
}

}  // namespace
}  // namespace weft::test
