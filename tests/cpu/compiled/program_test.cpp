// Formulas as programs: what their steps share, and sizes past what the library keeps on the stack.

#include <utility>

#include "support/checks.hpp"

namespace weft::test {
namespace {

/// The steps of a traced `f` of one `T`.
template <class T, class F>
std::size_t steps_of(F f) {
  detail::Program program;
  detail::lower_into(program, detail::Formula{detail::trace<Tensor<T>>(f).node});
  return program.steps.size();
}

template <int Count>
auto newton_steps(auto a, auto y) {
  if constexpr (Count == 0) {
    return y;
  } else {
    return newton_steps<Count - 1>(a, (y + a / y) * 0.5F);
  }
}

TEST_CASE("a value that is used twice is one step") {
  CHECK(steps_of<float>([](auto x) { return x > 0.5; }) == 1);
  CHECK(steps_of<float>([](auto x) { return exp(x) / exp(x); }) == 2);
  CHECK(steps_of<float>([](auto x) { return newton_steps<5>(x, x); }) == 10);
  CHECK(steps_of<i8>([](auto x) { return x / 3 + x / 3; }) == 2);

  const auto a = arange<float>(1, 3000);
  CHECK(is(fuse([](auto x) { return newton_steps<5>(x, x); }, a), newton_steps<5>(a, a)));
}

TEST_CASE("steps of one type with other constants are not shared") {
  CHECK(is(fuse([](auto x) { return x / 2 + x / 3; }, Tensor<int>{12}), {10}));
  CHECK(is(fuse([](auto x) { return (x << 1) + (x << 2); }, Tensor<int>{1}), {6}));
  CHECK(is(fuse([](auto x) { return pow(x, 2) + pow(x, 3); }, Tensor<double>{2}), {12}));
  CHECK(is(fuse([](auto x) { return minimum(recip(x * 0.F), recip(x * -0.F)); }, Tensor<float>{1}),
           {-infinity}));
}

TEST_CASE("a program's result may be an input, a constant or an earlier step") {
  const auto x = arange<int>(100);
  CHECK(is(fuse([](auto /*a*/, auto b) { return b; }, x, x + 1), x + 1));
  CHECK(is(fuse([](auto a) { return (a + 1) << 40; }, x), zeros_like(x)));
  CHECK(is(fuse([](auto a) { return a * 2 > 0.5 * 1e99; }, x), zeros<bool>({100})));
  CHECK(fuse_sum([](auto /*a*/) { return 2; }, x).item() == 200);
  CHECK(fuse_sum([](auto /*a*/, auto b) { return b; }, x, x + 1).item() == 5050);
}

TEST_CASE("a program may keep more values than the stack has room for") {
  // Each term is used in both halves, so all are alive at once.
  const auto twice_over = []<int... Is>(std::integer_sequence<int, Is...>) {
    return [](auto x) { return (... ^ (x * Is)) + (... | (x * Is)); };
  }
  (std::make_integer_sequence<int, 32>{});
  Samples samples;
  const auto x = samples.tensor<i64>({7, 1111});
  CHECK(is(fuse(twice_over, x), twice_over(x)));
  CHECK(is(fuse_sum(0, twice_over, x), sum(twice_over(x), 0)));
}

TEST_CASE("a value keeps its slot until the fold has read it") {
  const auto f = [](auto x) {
    const auto magnitude = abs(x);
    return magnitude * floor(sqrt(floor(sqrt(magnitude))));
  };
  const auto x = arange<double>(-2000, 2000);
  CHECK(fuse_sum(f, x).item() == sum(f(x)).item());
}

template <std::size_t... Is>
void check_inputs(std::index_sequence<Is...> /*numbers*/) {
  Samples samples;
  const std::array parts{samples.tensor<int>({Is == 1 ? 1 : 37, Is == 2 ? 1 : 301})...};
  const auto add = [](const auto&... terms) { return (... + terms); };
  const auto expected = add(parts[Is]...);
  CHECK(is(fuse(add, parts[Is]...), expected));
  CHECK(is(fuse_sum(1, add, parts[Is]...), sum(expected, 1)));
  CHECK(is(map_elements([](auto... terms) { return (... ^ terms); }, parts[Is]...),
           (... ^ parts[Is])));
}

TEST_CASE("an op takes up to 63 tensors") {
  check_inputs(std::make_index_sequence<4>{});
  check_inputs(std::make_index_sequence<8>{});
  check_inputs(std::make_index_sequence<16>{});
  check_inputs(std::make_index_sequence<63>{});
}

TEST_CASE("passes over many tensors run in tiles") {
  Samples samples;
  const auto x = samples.tensor<int>({301, 211});
  const auto y = samples.tensor<int>({211});
  const auto spread = [](const auto&... terms) { return (... + terms) - max((... ^ terms)); };
  CHECK(is(fuse_tads(1, spread, x, y, x, y, x, y, x, y, x), 5 * x + 4 * y - max(x, 1, keepdims)));
}

TEST_CASE("a program of mixed widths runs in pieces on any shape, in place too") {
  const auto f = [](auto x, auto y, auto m) {
    return where(m & (x > y), cast<i16>(cast<double>(x) * 0.5), x - y * 3);
  };
  sweep(
      [&](Samples& samples, const Shape& shape) {
        const auto x = samples.tensor<i16>(shape);
        const auto y = samples.tensor<i16>(samples.broadcastable_to(shape));
        const auto m = samples.tensor<bool>(samples.broadcastable_to(shape));
        const auto expected = f(x, y, m);
        CHECK(is(fuse(f, x, y, m), expected));
        CHECK(is(fuse(f, x.clone(), y, m), expected));
        const auto axes = samples.axes(shape.rank());
        CHECK(is(fuse_sum(axes, f, x, y, m), sum(expected, axes)));
        CHECK(is(fuse_all(axes, f, x, y, m), all(expected, axes)));
      },
      6);
}

}  // namespace
}  // namespace weft::test
