// Lambdas that use a value more than once, or give several.

#include <tuple>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <int Count>
auto repeated(auto step, auto value) {
  if constexpr (Count == 0) {
    return value;
  } else {
    return repeated<Count - 1>(step, step(value, Count));
  }
}

template <int Count>
constexpr auto newton = [](const auto& a) {
  return repeated<Count>([&](const auto& y, int) { return (y + a / y) * 0.5F; }, a);
};

TEST_CASE("a long chain of reused values gives the bits of the eager ops") {
  const auto squares = [](const auto& x) {
    return repeated<30>([](const auto& a, int) { return a * a + a; }, x);
  };
  sweep([&](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<float>(shape);
    CHECK(is(fuse(newton<3>, x), newton<3>(x)));
    CHECK(is(fuse(newton<20>, x), newton<20>(x)));
    CHECK(agrees(WEFT_OP(fuse), newton<20>, x));
    const auto k = samples.tensor<int>(shape);
    CHECK(is(fuse(squares, k), squares(k)));
  });
}

TEST_CASE("a chain may be deep, in halves and through reductions too") {
  const auto x = linspace<float>(-0.9F, 0.9F, 6000).reshape({60, 100});
  const auto series = [](const auto& v) {
    return repeated<30>([&](const auto& y, int term) { return y * v + term; }, v);
  };
  CHECK(is(fuse(series, x), series(x)));
  const auto halves = cast<bfloat16>(x);
  CHECK(is(fuse(series, halves), series(halves)));
  const auto folds = [](const auto& v) {
    return repeated<20>([&](const auto& y, int) { return where(v > 0, clamp(y, -1, 1), v); }, v);
  };
  CHECK(is(fuse(folds, x), folds(x)));
  const auto spread = [](const auto& v) {
    return repeated<12>([&](const auto& y, int) { return v - max(y) * 0.5F; }, v);
  };
  const auto by_rows = [&](const auto& y, int) { return x - max(y, 1, keepdims) * 0.5F; };
  CHECK(is(fuse_tads(1, spread, x), repeated<12>(by_rows, x)));
}

TEST_CASE("values of one type with other constants are told apart") {
  const auto x = linspace<float>(0, 1, 5001);
  const auto waves = [](const auto& v) {
    const auto slow = sin(v * 2);
    const auto quick = sin(v * 3);
    return slow * quick + slow / quick + recip(exp(v) * 0.F) * recip(exp(v) * -0.F);
  };
  CHECK(is(fuse(waves, x), waves(x)));
  const auto branches = [](const auto& v) {
    const auto step = [](const auto& y, int number) { return sqrt(y + number) - sqrt(y + 0.5); };
    return repeated<12>(step, v);
  };
  CHECK(is(fuse(branches, x), branches(x)));
  const auto weighed = [](auto v) { return sum(sqrt(v * 2)) * sqrt(v * 3) + max(sqrt(v * 2)); };
  CHECK(near(fuse_tads(0, weighed, x), sum(sqrt(x * 2)) * sqrt(x * 3) + max(sqrt(x * 2)), 1e-6));
}

TEST_CASE("a long chain can be reduced, or written to a view") {
  auto x = arange<float>(1, 6001).reshape({60, 100});
  const auto roots = newton<12>(x);
  CHECK(near(fuse_sum(1, newton<12>, x), sum(roots, 1), 1e-6));
  CHECK(is(fuse_max(newton<12>, x), max(roots)));
  fuse_into(x.mutable_view(), newton<12>, x.view());
  CHECK(is(x, roots));
}

TEST_CASE("a tuple from the lambda is a tuple of tensors") {
  const auto polar = [](const auto& x, const auto& y) {
    const auto radius = sqrt(x * x + y * y);
    return std::tuple(radius, x / radius, radius > 1, radius);
  };
  sweep([&](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<double>(shape);
    const auto y = samples.tensor<double>(samples.broadcastable_to(shape));
    const auto [radius, cosine, is_far, again] = fuse(polar, x, y);
    const auto expected = polar(x, y);
    CHECK(is(radius, std::get<0>(expected)));
    CHECK(is(cosine, std::get<1>(expected)));
    CHECK(is(is_far, std::get<2>(expected)));
    CHECK(is(again, radius));
  });
  const auto [two, same] = fuse([](auto v) { return std::tuple(2, v); }, Tensor<int>{5, 6});
  CHECK(is(two, {2, 2}));
  CHECK(is(same, {5, 6}));
}

}  // namespace
}  // namespace weft::test
