// The kernels that `lazily` generates, against the eager ops.

#include <cstdint>
#include <tuple>
#include <vector>

#include "lazy/settings.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

/// Whether the tensors that `f` returns agree in `lazily` and outside it: in every bit, or else to
/// a `tolerance`.
template <class F>
Verdict agrees(F f, double tolerance = 0) {
  // The lazy run is first, so that no recycled block holds the right values by chance.
  const auto lazy = lazily(f);
  const auto eager = f();
  Verdict verdict;
  const auto compare = [&](const auto& a, const auto& b) {
    if (verdict) verdict = tolerance > 0 ? near(a, b, tolerance) : identical(a, b);
  };
  if constexpr (requires { lazy.shape(); }) {
    compare(lazy, eager);
  } else {
    std::apply(
        [&](const auto&... a) {
          std::apply([&](const auto&... b) { (compare(a, b), ...); }, eager);
        },
        lazy);
  }
  return verdict;
}

/// How many kernels `f` compiles inside `lazily`.
template <class F>
i64 kernels_compiled_by(F f) {
  const i64 before = detail::jit::loops_generated();
  static_cast<void>(lazily(f));
  return detail::jit::loops_generated() - before;
}

/// Values from 1 up to 2, which no sum cancels.
template <class T = float>
Tensor<T> positives(const Shape& shape, u64 seed = 1) {
  Philox random(seed);
  return uniform<T>(random, shape, 1, 2);
}

/// Random bits, and so all signs and exponents, followed by moderate values and the special ones.
template <class T>
Tensor<T> awkward(u64 seed) {
  Philox random(seed);
  using Bits = detail::Unsigned<sizeof(T)>;
  const auto bits = bitcast<T>(integers<Bits>(random, {500}, 0, highest<Bits>));
  const auto moderate = cast<T>(uniform<float>(random, {492}, 0, 40) - 20);
  const Tensor<float> special{0.F, -0.F, 1.F, -1.F, 0.5F, infinity, -infinity, not_a_number};
  return weft::cat({bits, moderate, cast<T>(roll(special, static_cast<i64>(seed)))});
}

TEMPLATE_TEST_CASE("functions of floats have eager's bits in a generated kernel", "", float, double,
                   bfloat16, float16) {
  const auto x = awkward<TestType>(1);
  const auto y = awkward<TestType>(2);
  CHECK(agrees([&] {
    return std::tuple(x * y + x / y - 3, sqrt(x), maximum(x, y), where(x < y, round(x), floor(y)),
                      x % y, exp(x), log(x), tanh(x));
  }));
  if constexpr (sizeof(TestType) > 2) {
    CHECK(agrees([&] {
      return std::tuple(sin(x), cos(y), tan(x), pow(x, y), pow(x, 2.5), pow(y, 2), erf(x));
    }));
    CHECK(agrees([&] { return lgamma(x) + logaddexp(x, y); }));
  }
}

TEMPLATE_TEST_CASE("functions of integers have eager's bits in a generated kernel", "", i8, u16,
                   i32, u64) {
  const auto x = awkward<TestType>(1);
  const auto y = awkward<TestType>(2);
  const auto divisor = y | 1;
  const auto exponent = y & 63;
  CHECK(agrees([&] {
    return std::tuple(x * y - x, x / 7, x % 100, x << (y & 7), x >> 3, minimum(x, y), (x ^ y) < x);
  }));
  CHECK(agrees([&] { return x / divisor + 1; }));
  CHECK(agrees([&] { return pow(x, exponent) + 1; }));
}

TEMPLATE_TEST_CASE("casts have eager's bits in a generated kernel", "", i8, i64, u64, float, double,
                   bfloat16) {
  const auto x = awkward<TestType>(3);
  CHECK(agrees([&] {
    return std::tuple(cast<bool>(x), cast<i16>(x), cast<u32>(x), cast<i64>(x), cast<float16>(x),
                      cast<bfloat16>(x), cast<float>(x), cast<double>(x));
  }));
}

TEST_CASE("reductions are fused with their input and their use, along any axes") {
  struct Case {
    Shape shape;
    Axes axes;
  };
  const std::vector<Case> cases{
      {{1}, 0},       {{5, 1}, 1},     {{300, 3}, 1},   {{70, 32}, 1},
      {{9, 1001}, 1}, {{5, 4096}, 1},  {{2, 16384}, 1}, {{128, 16388}, 1},
      {{300007}, 0},  {{3, 70000}, 1}, {{4, 900}, 0},   {{100, 77}, 0},
      {{500, 40}, 0}, {{40000, 3}, 0}, {{6, 50, 7}, 1}, {{6, 5, 70}, {0, 2}}};
  for (const auto& [shape, along] : cases) {
    CAPTURE(shape);
    const Axes& axes = along;
    const auto x = positives(shape);
    const auto counts = cast<i32>(x * 100);
    CHECK(agrees([&] {
      const auto squares = counts * counts;
      const auto total = sum(squares, axes, keepdims);
      return std::tuple(total * 2, max(counts - 500, axes), total - cast<i64>(squares));
    }));
    CHECK(agrees([&] { return (x + mean(x, axes, keepdims)) / sqrt(var(x, axes, keepdims) + 1); },
                 1e-5));
  }
}

TEST_CASE("a layer norm in plain ops is one kernel, and so is a softmax with its scale") {
  const auto x = positives<bfloat16>({37, 768});
  const auto gain = positives<bfloat16>({768}, 2);
  const auto norm = [&] {
    return (x - mean(x, -1, keepdims)) * rsqrt(var(x, -1, keepdims) + 1e-5) * gain + 9;
  };
  CHECK(kernels_compiled_by(norm) == 1);
  CHECK(agrees(norm, 1e-2));
  const auto scores = positives({37, 200});
  const auto weights = [&] { return softmax(scores * 0.125 + scores[0]); };
  CHECK(kernels_compiled_by(weights) == 1);
  CHECK(agrees(weights, 1e-5));
}

TEST_CASE("sums over pairs are fused through a broadcast") {
  const auto points = positives({130, 3});
  CHECK(agrees(
      [&] {
        const auto apart = points.unsqueeze(1) + points;
        return sum(apart * rsqrt(sum(apart * apart, -1, keepdims) + 0.01), 1);
      },
      1e-5));
  const auto counts = cast<i32>(positives({9, 50, 4}) * 100);
  CHECK(agrees([&] {
    const auto weighted = counts * max(counts - 3, -1, keepdims);
    const auto joined = weft::cat({weighted.narrow(2, 1, 3), counts.narrow(2, 0, 1)}, 2) + weighted;
    return std::tuple(joined, sum(weighted, {1, 2}), min(sum(weighted, 1) * 2, -1));
  }));
  const auto centres = positives({16, 32}, 2);
  const auto samples = positives({100, 32}, 3);
  CHECK(
      agrees([&] { return sqrt(min(sum(square(samples.unsqueeze(1) - centres), -1), 1)); }, 1e-5));
}

TEST_CASE("stencils that are updated in place agree after any number of steps") {
  const Slice in(1, -1);
  const Slice lo({}, -2);
  const Slice hi(2, {});
  const auto around = [&](const auto& t) {
    return t[{lo, in}] + t[{hi, in}] + t[{in, lo}] + t[{in, hi}];
  };
  for (const Shape& shape : {Shape{20, 300}, Shape{33, 17}}) {
    const auto start = positives(shape);
    for (int steps = 1; steps <= 4; ++steps) {
      CAPTURE(shape, steps);
      CHECK(agrees([&] {
        auto u = start;
        auto v = start * 0.5;
        for (int step = 0; step < steps; ++step) {
          const auto from_u = around(u);
          const auto from_v = around(v);
          u.at({in, in}) += 0.1 * from_u - 0.2 * from_v;
          v.at({in, in}) = 0.25 * from_v + u[{in, in}];
          u.at(0) = u[1];
        }
        return std::tuple(u, v);
      }));
      CHECK(agrees([&] {
        auto u = start;
        for (int step = 0; step < steps; ++step)
          u += 0.1 * (roll(u, 1, 0) + roll(u, -4, 1) - 2 * u);
        return pad(u, {{1, 2}, {4, 0}}) * 2;
      }));
    }
  }
}

TEST_CASE("generated kernels read any layout") {
  const auto x = positives({70, 70});
  const auto bytes = cast<u8>(x * 100);
  CHECK(agrees([&] { return x.transpose() * 2 + x; }));
  CHECK(agrees([&] {
    return x.flip(1) * x[{Slice(), Slice(0, 1)}] + cast<float>(bytes.transpose());
  }));
  CHECK(agrees([&] { return (bytes.flatten()[Slice(0, 4896)] + 1) * 3; }));
  CHECK(agrees([&] { return (x.flatten()[Slice(1, {}, 3)] + 1) * 3; }));
  CHECK(agrees([&] { return (x[{3, 4}] + 1) * 3; }));
  CHECK(agrees([&] { return (zeros<float>({0, 4}) + 1) * 3; }));
}

TEST_CASE("other sizes and scalars take the kernel that is cached") {
  const auto program = [](i64 rows, float scale, int divisor) {
    return [x = positives({rows, 256}), scale, divisor] {
      return cast<i32>(pow(x * scale + x[0], scale)) / divisor;
    };
  };
  CHECK(kernels_compiled_by(program(40, 3, 7)) == 1);
  CHECK(kernels_compiled_by(program(77, 1.5, 10)) == 0);
  CHECK(agrees(program(5, 4, 3)));
}

TEST_CASE("a plan is reused only with scalars that it holds for") {
  const auto x = positives({30, 8});
  for (const auto& scalars :
       {std::array{2, 2, 3}, std::array{5, 5, 3}, std::array{5, 7, 3}, std::array{5, 7, 2}}) {
    CAPTURE(scalars);
    CHECK(agrees([&] {
      const auto whole = cast<i32>((x * scalars[0]) * (x * scalars[1])) / scalars[2];
      return std::tuple(whole + full<i32>({8}, scalars[1]), full<i32>({3}, scalars[0]));
    }));
  }
}

TEST_CASE("an op that stays alone compiles nothing, and nor does any op without generated code") {
  const auto x = positives({50, 60});
  CHECK(kernels_compiled_by([&] { return cumsum(sum(cumsum(exp(x), 0), 1), 0) + 1; }) == 0);
  const InLazyMode mode({.generates_code = false});
  CHECK(kernels_compiled_by([&] { return cosh(x) * 17 - x; }) == 0);
}

TEST_CASE("a long chain is cut into kernels that can be compiled") {
  const auto x = positives({100});
  CHECK(agrees([&] {
    auto y = x;
    for (int step = 0; step < 400; ++step) y = y * 0.5 + x;
    return y;
  }));
}

}  // namespace
}  // namespace weft::test
