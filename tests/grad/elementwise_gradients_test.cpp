#include "grad/differences.hpp"

namespace weft::test::differences {

TEST_CASE("Arithmetic has its gradients, over broadcasts and beside scalars") {
  const Doubles a = drawn({2, 1, 3});
  const Doubles b = drawn({4, 1}, 0.5, 2);
  CHECK(WEFT_SMOOTH(together(x + y, x - y, x * y, x / y, -x, +x), a, b));
  CHECK(WEFT_SMOOTH(together(2 - x, x * 3, 2 / y, y / 3, x * x), a, b));
  CHECK(WEFT_SMOOTH(together(fma(x, y, z), square(x), recip(y)), a, b, drawn({})));
  CHECK(WEFT_SMOOTH(together(x * 5 % y, floor_mod(x * 5, y), floor_divide(x * 5, y) * x), a, b));
  CHECK(WEFT_SMOOTH(together(minimum(x, y - 1), maximum(x, 0.1), abs(x), copysign(y, x)), a, b));
  CHECK(WEFT_SMOOTH(clamp(x * 2, y - 2, z), a, b, drawn({3}, -0.5, 1)));
  CHECK(WEFT_SMOOTH(x * (round(y) + floor(y) + ceil(y) + trunc(y) + sign(y)), a, b));
  CHECK(WEFT_SMOOTH(together(nextafter(x, y), nan_to_num(x), cast<double>(x)), a, b));
  CHECK(WEFT_SMOOTH(together(where(x > 0, x, y), mask_where(x, y > 1, y), mask_fill(x, y > 1, 2)),
                    a, b));
}

TEST_CASE("Math functions have their gradients") {
  const Doubles a = drawn({7}, -0.9, 0.9);
  const Doubles b = drawn({2, 7}, 1.1, 3);
  CHECK(WEFT_SMOOTH(together(sqrt(x), rsqrt(x), cbrt(x), log(x), log2(x), log10(x), acosh(x)), b));
  CHECK(WEFT_SMOOTH(together(exp(x), exp2(x), expm1(x), log1p(x), sigmoid(x), erf(x), erfc(x)), a));
  CHECK(WEFT_SMOOTH(together(sin(x), cos(x), tan(x), asin(x), acos(x), atan(x)), a));
  CHECK(WEFT_SMOOTH(together(sinh(x), cosh(x), tanh(x), asinh(x), atanh(x)), a));
  CHECK(WEFT_SMOOTH(together(hypot(x, y), atan2(x, y), logaddexp(x, y)), a, b));
  CHECK(WEFT_SMOOTH(together(pow(y, x), pow(x, 3), pow(y, 0.5), pow(2, x), pow(x, 0)), a, b));
  CHECK(WEFT_SMOOTH(together(lgamma(x), lgamma(x * 9), lgamma(x - 3)), drawn({5}, 0.2, 0.8)));
  CHECK(near(WEFT_GRADIENT(lgamma(x), 1, 0.5), Doubles{-0.5772156649015329, -1.9635100260214235},
             1e-13));
}

TEST_CASE("Complex functions have their gradients") {
  const Doubles a = drawn({2, 5}, 0.2, 1);
  const Doubles b = drawn({2, 3, 1}, -1, -0.2);
  const auto of_one = [](const Tensor<c128>& u) {
    return together(-u, conj(u), real(u), imag(u), abs(u), angle(u), sign(u), square(u), recip(u),
                    sqrt(u), exp(u), log(u), pow(u, 2.5));
  };
  const auto by_parts = [](const Tensor<c128>& u) {
    return together(sin(u), cos(u), tan(u), sinh(u), cosh(u), tanh(u));
  };
  const auto of_two = [](const Tensor<c128>& u, const Tensor<c128>& v, const Doubles& r) {
    return together(u + v, u * v, u / v, pow(u, v), u * r, u / r, r / u, where(r > 0.5, u, r),
                    u * c128(1, 2));
  };
  CHECK(WEFT_SMOOTH(of_one(paired(x)), a));
  CHECK(WEFT_SMOOTH(by_parts(paired(x)), a));
  CHECK(WEFT_SMOOTH(of_two(paired(x), paired(y), z), a, b, drawn({5}, 0.2, 1)));

  // PyTorch's convention: the gradient of |z|² is 2z, the direction of steepest ascent.
  const Tensor<c128> z{c128(1, 2), c128(-3, 0.5)};
  CHECK(near(grad([](const auto& u) { return sum(square(abs(u))); }, z), z * 2, 1e-15));
}

TEST_CASE("Ties and kinks have PyTorch's gradients") {
  CHECK(near(WEFT_GRADIENT(maximum(x, 0.1), -1, 0.1, 1), Doubles{0, 0.5, 1}, 0));
  CHECK(near(WEFT_GRADIENT(minimum(x, x[{new_axis, 1}]), -1, 0, 1), Doubles{1, 2, 0}, 0));
  CHECK(near(WEFT_GRADIENT(abs(x), -1, 0, 1), Doubles{-1, 0, 1}, 0));
  CHECK(near(WEFT_GRADIENT(nn::relu(x), -1, 0, 1), Doubles{0, 0, 1}, 0));
  CHECK(near(WEFT_GRADIENT(nn::leaky_relu(x, 0.25), -1, 0, 1), Doubles{0.25, 0.25, 1}, 0));
  CHECK(near(WEFT_GRADIENT(clamp(x, 0, 1), -1, 0, 1, 2), Doubles{0, 1, 1, 0}, 0));
  CHECK(near(WEFT_GRADIENT(pow(x, 0) + pow(x, 1) + pow(x, 3), 0), Doubles{1}, 0));
  CHECK(near(WEFT_GRADIENT(pow(0, x), 0, 2), Doubles{0, 0}, 0));
  CHECK(near(WEFT_GRADIENT(nn::softplus(x), -1000, 1000), Doubles{0, 1}, 0));
}

TEST_CASE("The side of a where that is not chosen gives 0") {
  CHECK(near(WEFT_GRADIENT(where(x > 0, sqrt(x), 0), -1, 0, 4), Doubles{0, 0, 0.25}, 0));
  CHECK(near(WEFT_GRADIENT(where(x > 0, x * log(x), 0), -1, 0, 1), Doubles{0, 0, 1}, 0));
  CHECK(near(WEFT_GRADIENT(where(x != 0, sin(x) / x, 1), 0), Doubles{0}, 0));
  CHECK(near(WEFT_GRADIENT(fuse([](auto v) { return where(v < 1, exp(v * v), v); }, x), 1e3),
             Doubles{1}, 0));
  // A NaN that is chosen is passed on, and a cotangent of 0 still has its own derivative.
  CHECK(near(WEFT_GRADIENT(sqrt(x), -1, 1), Doubles{not_a_number, 0.5}, 0));
  const auto residual = [](const Doubles& v) { return sum(square(exp(v) - 1)); };
  CHECK(near(WEFT_GRADIENT(grad(residual, x), 0), Doubles{2}, 0));
}

TEST_CASE("A fused lambda has the gradient of its ops") {
  const Doubles a = drawn({3, 4});
  const Doubles b = drawn({4});
  const auto shared = [](auto u, auto v) {
    const auto s = sin(u * v + 1);
    return where(signbit(u), s * s, s / (v * v + 2)) + cast<double>(cast<int>(u * 3));
  };
  const auto several = [](const Doubles& u, const Doubles& v) {
    const auto [first, second, third] =
        fuse([](auto p, auto q) { return std::tuple(p * q, q, p > q); }, u, v);
    return where(third, first, second);
  };
  const auto long_one = [](auto u) {
    const auto step = [](auto v) { return sin(v) * v + v; };
    return step(step(step(step(step(u * 0.5)))));
  };
  CHECK(WEFT_SMOOTH(fuse(shared, x, y), a, b));
  CHECK(WEFT_SMOOTH(several(x, y), a, b));
  CHECK(WEFT_SMOOTH(fuse(long_one, x), a));
  CHECK(WEFT_SMOOTH(fuse([](auto u, auto /*unused*/) { return u; }, y, x), a, b));
  CHECK(WEFT_SMOOTH(fuse_along(x, 0, y, shared), a, b));
}

TEST_CASE("A gradient passes through casts, and has the type of its argument") {
  const auto squares = [](const auto& t) { return sum(square(cast<double>(t))); };
  CHECK(identical(grad(squares, Tensor<float>{1, -2}), Tensor<float>{2, -4}));
  const Tensor<bfloat16> halves = cast<bfloat16>(Tensor<float>{1, -2});
  CHECK(identical(grad([](const auto& t) { return mean(t * t); }, halves), halves));
}

}  // namespace weft::test::differences
