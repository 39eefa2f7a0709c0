#include <cmath>
#include <complex>
#include <string>
#include <vector>

#include "support/numpy.hpp"

namespace weft::test {
namespace {

using namespace std::complex_literals;

/// Every number whose parts are among the magnitudes, with either sign.
template <class T, class R = typename T::value_type>
Tensor<T> complex_grid(const std::vector<R>& magnitudes) {
  std::vector<T> all;
  for (const R re : magnitudes) {
    for (const R im : magnitudes)
      all.insert(all.end(), {{re, im}, {-re, im}, {re, -im}, {-re, -im}});
  }
  return from_data(all, {std::ssize(all)});
}

/// Checks each part of each element against an expression in `a` and `b`, which NumPy evaluates in
/// extended precision. Zeros must have its signs, unless the other part is infinite or NaN.
template <class T, class... Ts>
void check_each_part(const std::string& expression, int ulps, const Tensor<T>& actual,
                     const Tensor<Ts>&... inputs) {
  const std::string agreement = R"((lambda got, want, info: np.all([
      (p == q) & ((np.signbit(p) == np.signbit(q)) | ~np.isfinite(want)) | (p != p) & (q != q)
      | (q != 0) & np.isfinite(q) & (abs(p - q) <= ULPS * (info.eps * abs(q) + info.smallest_subnormal))
      | np.isinf(p) & np.isinf(q) & np.isnan(want)
      for p, q in ((got.real, want.real), (got.imag, want.imag))], axis=0)))";
  std::string test = agreement;
  std::erase(test, '\n');
  test.replace(test.find("ULPS"), 4, std::to_string(ulps));
  const std::string names = sizeof...(Ts) == 1 ? "b" : "b, c";
  INFO(expression);
  check_numpy(test + "(a, (lambda " + (sizeof...(Ts) == 1 ? "a: " : "a, b: ") + expression +
                  ")(*(x.astype(np.clongdouble) for x in [" + names +
                  "])).astype(a.dtype), np.finfo(a.dtype))",
              ones<bool>(actual.shape()), {actual, inputs...});
}

TEMPLATE_TEST_CASE("complex arithmetic is NumPy's", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  constexpr double tolerance = 8 * std::numeric_limits<R>::epsilon();
  Philox random(17);
  const auto z = make_complex(normal<R>(random, {5, 67}), normal<R>(random, {5, 67}));
  const auto w = make_complex(normal<R>(random, {67}), normal<R>(random, {67}));
  const auto x = normal<R>(random, {5, 1});
  const auto check = [&](const std::string& expression, const Elements& actual) {
    check_numpy(expression, actual, {z, w, x}, tolerance);
  };
  check("a + b - c", z + w - x);
  check("c - a * b", x - z * w);
  check("c * a / b", x * z / w);
  check("c / a + a / c", x / z + z / x);
  check("-a.conj() * 2j + 1", -conj(z) * 2i + 1);
  check("c * (1 + 2j)", x * (1.0 + 2i));
  check("abs(a) + np.angle(a) + np.angle(c)", abs(z) + angle(z) + angle(x));
  check("a.real - a.imag + c.conj().real - c.imag", real(z) - imag(z) + real(conj(x)) - imag(x));
  check("a ** b", pow(z, w));
  check("a ** 3 + a ** -2 + a ** 2 + a ** 0.5 + a ** 1.5",
        pow(z, 3) + pow(z, -2) + pow(z, 2) + pow(z, 0.5) + pow(z, 1.5));
  check("2 ** a + a ** c", pow(2, z) + pow(z, x));
  check("np.sign(a) + np.round(a) + 1 / a", sign(z) + round(z) + recip(z));
  check("np.where(c > 0, a, c)", where(x > 0, z, x));
  check("np.sin(a) + 2 * np.cos(a) + 3 * np.tan(a)", sin(z) + 2 * cos(z) + 3 * tan(z));
  check("np.sinh(a) + 2 * np.cosh(a) + 3 * np.tanh(a)", sinh(z) + 2 * cosh(z) + 3 * tanh(z));

  auto updated = z;
  updated += w;
  updated *= x;
  updated.mutable_view() /= w;
  updated.mutable_view() -= 1i;
  CHECK(is(updated, (z + w) * x / w - 1i));
}

TEMPLATE_TEST_CASE("complex functions keep their digits, cuts and limits", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  using Limits = std::numeric_limits<R>;
  const R largest_exponent = std::log(Limits::max());
  const auto z =
      complex_grid<T>({0, Limits::denorm_min(), Limits::min(), R(1e-20), R(1e-4), R(0.5), R(0.75),
                       1, 3, 20, largest_exponent + R(0.25), largest_exponent * R(1.25), R(1e10),
                       R(1e25), Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  check_each_part("abs(a)", 2, abs(z), z);
  check_each_part("np.angle(a)", 3, angle(z), z);
  check_each_part("np.exp(a)", 5, exp(z), z);
  check_each_part("np.log(a)", 3, log(z), z);
  check_each_part("np.sqrt(a)", 3, sqrt(z), z);

  Philox random(3);
  const auto near_circle =
      exp(make_complex(normal<R>(random, {2000}, 0, 1e-3), uniform<R>(random, {2000}, -4, 4)));
  check_each_part("np.log(a)", 3, log(near_circle), near_circle);
  const auto spread =
      exp(make_complex(uniform<R>(random, {2000}, -9, 4), uniform<R>(random, {2000}, -4, 4)));
  check_each_part("np.exp(a)", 5, exp(spread), spread);
  check_each_part("np.sqrt(a)", 3, sqrt(spread), spread);
  check_each_part("np.sin(a)", 6, sin(spread), spread);
  check_each_part("np.tanh(a)", 8, tanh(spread), spread);
}

TEMPLATE_TEST_CASE("complex division neither overflows nor vanishes on the way", "",
                   WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  using Limits = std::numeric_limits<R>;
  for (const R size : {Limits::denorm_min(), Limits::min(), R(1), Limits::max() / 8}) {
    const Tensor<T> a{T(7 * size, 6 * size), T(8 * size, 8 * size)};
    const Tensor<T> b{T(size, -2 * size), T(8 * size, 8 * size)};
    CHECK(near(a / b, Tensor<T>{T(-1, 4), T(1, 0)}, 2 * Limits::epsilon()));
  }
  const Tensor<T> z{T(1, -2), T(0, 0), T(1, 0), T(infinity, 1)};
  const R inf = infinity;
  const R nan = not_a_number;
  CHECK(is(z / T(0, 0), {T(inf, -inf), T(nan, nan), T(inf, nan), T(inf, inf)}));
  CHECK(near(z / T(inf, 1), Tensor<T>{0, 0, 0, T(nan, nan)}, 0));
  CHECK(is(z * 2, {T(2, -4), T(0, 0), T(2, 0), T(inf, 2)}));
}

TEMPLATE_TEST_CASE("complex powers and signs hold at the ends of the range", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  using Limits = std::numeric_limits<R>;
  using Values = Tensor<T>;
  const R inf = infinity;
  const auto has_values = [](auto op, const Values& z, const Values& expected) {
    return near(op(lengthened(z)), lengthened(expected), 0);
  };
  const auto to_the = [](int n) { return [n](const Values& z) { return pow(z, n); }; };
  // The square of `root` just overflows.
  const R root = std::ldexp(R{1}, Limits::max_exponent / 2);
  const R least = 1 / root / root;
  CHECK(has_values(to_the(-40), {T(3, 4) * root, T(inf, 0), T(0, 1)}, {0, 0, 1}));
  CHECK(has_values(to_the(-2), {T(root, 0), T(root, root), T(0, 1 / root / root)},
                   {least, T(0, -least / 2), -inf}));
  CHECK(has_values(to_the(2), {T(root, root), T(root, root / 2), T(2 * root, 1 / root), T(0, inf)},
                   {T(0, inf), T(root * R{0.75} * root, inf), T(inf, 4), -inf}));
  CHECK(has_values(to_the(7), {T(0, root), T(-root, 0), 2}, {T(0, -inf), -inf, 128}));
  CHECK(near(pow(Values{T(30, 40)}, Values{-23}) * R(1e30),
             Values{T(R(-6.6096241e-10), R(-5.1654248e-10))}, 1e-5));

  const R tiny = Limits::denorm_min();
  const R huge = root / 4 * root;
  CHECK(has_values(WEFT_OP(sign), {T(inf, 0), T(5, -inf), 0, T(-tiny, 0)}, {1, T(0, -1), 0, -1}));
  CHECK(near(sign(Values{T(3 * tiny, 4 * tiny), T(R{2.625} * huge, R{-3.5} * huge)}),
             Values{T(R(0.6), R(0.8)), T(R(0.6), R(-0.8))}, 2 * Limits::epsilon()));

  const R beyond = std::log(Limits::max()) + 5;
  const Values z{T(beyond, R(1e-9)), T(-beyond, R(-1e-20)), T(beyond, 0), T(1, 2)};
  check_each_part("np.sinh(a)", 8, sinh(z), z);
  check_each_part("np.cosh(a)", 8, cosh(z), z);
}

TEST_CASE("zeros and whole powers of complex numbers are exact") {
  const Tensor<c128> four{4};
  CHECK(is(sqrt(0 - four), {2i}));
  CHECK(is(sqrt(four * -1), {2i}));
  CHECK(is(sqrt(-four), {c128(0, -2)}));
  CHECK(is(pow(Tensor<c128>{-4}, 0.5), {2i}));
  const Tensor<c128> powers{0, 1, 2, 3, 98, -1};
  CHECK(near(pow(1i, powers), Tensor<c128>{1, 1i, -1, -1i, -1, -1i}, 0));
  const c128 nan(not_a_number, not_a_number);
  CHECK(near(pow(0, Tensor<c128>{0, 2, 0.5, 1.0 + 1i, -1, 1i}), Tensor<c128>{1, 0, 0, 0, nan, nan},
             0));
  CHECK(is(pow(Tensor<c128>{nan}, 0), {1}));
  CHECK(is(sinh(Tensor<c128>{1000}), {infinity}));
  CHECK(near(tanh(Tensor<c128>{1000.0 + 1i}), Tensor<c128>{1}, 1e-15));
}

TEST_CASE("complex numbers are tested and converted") {
  const Tensor<c64> z{0, 1, 1i, c64(not_a_number, 0), c64(1, infinity)};
  CHECK(is(z == 1, {false, true, false, false, false}));
  CHECK(is(1i != z, {true, true, false, true, true}));
  CHECK(is(z == Tensor<int>{0, 1, 0, 0, 1}, {true, true, false, false, false}));
  CHECK(is(z != cast<c128>(z), {false, false, false, true, false}));
  CHECK(is(Tensor<int>{1, 2} == c128(2, 0), {false, true}));
  CHECK(is(isnan(z), {false, false, false, true, false}));
  CHECK(is(isinf(z), {false, false, false, false, true}));
  CHECK(is(isfinite(z), {true, true, true, false, false}));
  CHECK(is(cast<bool>(z), {false, true, true, true, true}));
  CHECK(is(isclose(z, 1.0 + 1e-6i), {false, true, false, false, false}));
  const auto finite = z.narrow(0, 0, 3);
  CHECK(allclose(finite, finite + 1e-9i));
  CHECK_FALSE(allclose(finite, conj(finite)));
  CHECK(array_equal(finite.view(), cast<c128>(finite)));
  CHECK(is(cast<c64>(Tensor<i8>{-3}), {-3}));
  CHECK(is(cast<c128>(Tensor<float16>{0.5}), {0.5}));
  CHECK(is(cast<c64>(Tensor<c128>{c128(0.1, 1e300)}), {c64(0.1F, infinity)}));
  CHECK(is(make_complex(2, Tensor<float>{infinity}), {c64(2, infinity)}));
}

TEMPLATE_TEST_CASE("complex ops give the scalar bits in any layout", "", WEFT_COMPLEXES) {
  using T = TestType;
  using R = typename T::value_type;
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto z = samples.tensor<T>(shape);
        const auto w = samples.tensor<T>(samples.broadcastable_to(shape));
        const auto x = samples.tensor<R>(samples.broadcastable_to(shape));
        const auto formula = [](auto a, auto b, auto c) {
          return where(a != b, conj(a) * b - c * a, b / c + c128(0, 2));
        };
        const auto fused = [&](const auto&... operands) { return fuse(formula, operands...); };
        CHECK(agrees(fused, z, w, x));
        CHECK(is(fused(z, w, x), formula(z, w, x)));
      },
      1);

  Samples samples;
  const auto z = samples.tensor<T>({7, 150});
  const auto w = samples.tensor<T>({7, 150}, Values::small);
  CHECK(agrees(WEFT_OP(operator/), w, z));
#if !defined(__CUDACC__)
  // A GPU fuses the steps of a series, where the host's scalars may not.
  CHECK(agrees(WEFT_OP(abs), z));
  CHECK(agrees(WEFT_OP(exp), z));
  CHECK(agrees(WEFT_OP(pow), z, w));
#endif
}

}  // namespace
}  // namespace weft::test
