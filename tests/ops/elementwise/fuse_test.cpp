#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("fuse gives the bits of the eager ops", "", float, double) {
  using T = TestType;
  const auto chain = [](const auto& a, const auto& b) {
    return where(a > 0.5, a * b + 1, exp(b) - a / 3);
  };
  sweep([&](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<T>(shape);
    const auto b = samples.tensor<T>(samples.broadcastable_to(shape));
    CHECK(is(fuse(chain, a, b), chain(a, b)));
    CHECK(agrees(WEFT_OP(fuse), chain, a, b));
  });
}

// On AVX-512, a compiler may make one masked instruction of each.
TEMPLATE_TEST_CASE("where picks between a mix of two inputs' bits and either input", "", float,
                   double, int, std::int64_t) {
  const auto mix = [](const auto& a, const auto& b) {
    if constexpr (FloatElement<TestType>) {
      return copysign(a, b);
    } else {
      return (a & 60) | (b & ~60);
    }
  };
  const auto a = arange<TestType>(-100, 100);
  const auto b = 7 - 3 * a;
  const auto fuses_right = [&](const auto& f) { return is(fuse(f, a, b), f(a, b)); };
  CHECK(fuses_right([&](auto x, auto y) { return where(x < y, mix(x, y), x); }));
  CHECK(fuses_right([&](auto x, auto y) { return where(x < y, mix(x, y), y); }));
  CHECK(fuses_right([&](auto x, auto y) { return where(x < y, y, mix(x, y)); }));
}

TEST_CASE("a fused product is rounded before it is added") {
  const Tensor<float> x{1 + 0x1p-12F};
  CHECK(gives([](const auto& t) { return fuse([](auto v) { return v * v - 1; }, t); },
              Tensor<float>{0x1p-11F}, x));
  CHECK(fma(x, x, -1).item() == 0x1p-11F + 0x1p-24F);
}

TEST_CASE("lanes of different widths stay in step") {
  const auto mixed = [](auto d, auto i, auto byte, auto flag, auto s) {
    return where((d > 0.0) & !(flag ^ (s < byte)), i, cast<int>(byte) + cast<int>(s >= d));
  };
  const auto plain = [](double d, int i, u8 byte, bool flag, i16 s) {
    return d > 0 && flag == (s < byte) ? i : byte + (s >= d ? 1 : 0);
  };
  sweep([&](Samples& samples, const Shape& shape) {
    const auto d = samples.tensor<double>(shape);
    const auto i = samples.tensor<int>(samples.broadcastable_to(shape));
    const auto byte = samples.tensor<u8>(samples.broadcastable_to(shape));
    const auto flag = samples.tensor<bool>(samples.broadcastable_to(shape));
    const auto s = samples.tensor<i16>(samples.broadcastable_to(shape));
    CHECK(is_each(fuse(mixed, d, i, byte, flag, s), plain, d, i, byte, flag, s));
    CHECK(is_each(by_hand(plain, d, i, byte, flag, s), plain, d, i, byte, flag, s));
  });

  const auto picked = fuse([](auto d, auto i) { return where(d > 33.0, i, -i); },
                           arange<double>(67), arange<int>(67));
  CHECK(is_each(
      picked, [](int i) { return i > 33 ? i : -i; }, arange<int>(67)));
}

TEST_CASE("computed masks are values too") {
  const auto x = arange<float>(-2, 2, 0.01);
  CHECK(is(fuse([](auto v) { return (v > 0) == (v > 1); }, x), (x <= 0) | (x > 1)));
  CHECK(is(fuse([](auto v) { return where(v > 0, v > 1, v < -1); }, x), abs(x) > 1));
  CHECK(is(fuse([](auto v) { return cast<float>(maximum(v > 1, v < -1)); }, x),
           cast<float>(abs(x) > 1)));
}

TEST_CASE("fuse calls its lambda once, and takes constants") {
  int calls = 0;
  const int offset = 3;
  const Tensor<int> t{1, 2};
  CHECK(is(fuse([&](auto v) { return ++calls, v + offset; }, t), {4, 5}));
  CHECK(calls == 1);
  CHECK(is(fuse([](auto) { return 2.5F; }, t), {2.5, 2.5}));
  CHECK(is(fuse([](auto, auto b) { return b; }, zeros<int>({2, 1}), t), {{1, 2}, {1, 2}}));
}

TEST_CASE("a fused division checks its divisors, on both sides of where") {
  const Tensor<int> t{4, 2, 3};
  CHECK(is(fuse([](auto v) { return 12 / (v - 1); }, t), {4, 12, 6}));
  CHECK(WEFT_ERROR(ValueError, fuse([](auto v) { return where(v == 2, 0, 12 / (v - 2)); }, t)) ==
        "fuse: integer division by zero");
  CHECK_THROWS_AS(fuse([](auto v) { return v % (v / (v + 1)); }, t), ValueError);
}

TEST_CASE("fuse_into writes through any view") {
  const auto add = [](auto a, auto b) { return a + b; };
  sweep(
      [&](Samples& samples, const Shape& shape) {
        const auto a = samples.tensor<i16>(shape);
        const auto b = samples.tensor<i16>(samples.broadcastable_to(shape));
        const auto target = samples.tensor<i16>(shape);
        const View<i16, Tested> out(const_cast<i16*>(target.view().data()), shape,
                                    target.strides());
        if (detail::may_repeat_elements(out.layout())) {
          CHECK_THROWS_AS(fuse_into(out, add, a, b), ValueError);
          return;
        }
        fuse_into(out, add, a, b);
        CHECK(is(target, a + b));
        out += b;
        CHECK(is(target, a + b + b));
        out.assign(b);
        CHECK(is(target, b.expand(shape)));
      },
      12);
}

TEST_CASE("fuse_into reads its inputs first") {
  auto t = arange<int>(100000);
  const auto out = t.mutable_view();
  fuse_into(
      out, [](auto a, auto b) { return a + b; }, t, t.flip(0));
  CHECK(is(t, full<int>({100000}, 99999)));
}

#if !defined(__CUDACC__)
TEST_CASE("map_elements calls its callable once for each element") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<int>(shape);
    std::atomic<i64> calls = 0;
    CHECK(is(map_elements([&](int v) { return ++calls, v; }, t), t));
    CHECK(calls == t.size());
  });
}
#endif

}  // namespace
}  // namespace weft::test
