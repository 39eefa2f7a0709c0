#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>

#include "support/checks.hpp"

namespace weft::test {
namespace {

static_assert(std::ranges::random_access_range<Tads<float>>);

TEST_CASE("tads are the sub-tensors, with no copy") {
  const auto x = arange<int>(24).reshape({2, 3, 4});
  const auto lines = tads(x, {1});
  CHECK(lines.size() == 8);
  CHECK(is(lines[5], {13, 17, 21}));
  CHECK(is(*(lines.end() - 1), {15, 19, 23}));
  CHECK(origin_of(lines[1]) == x.data() + 1);
  CHECK(is(tads(x, {2, 0})[1], {{4, 5, 6, 7}, {16, 17, 18, 19}}));
  CHECK(tads(x, {}).size() == 24);
  CHECK(tads(zeros<int>({3, 0}), 1)[2].shape() == Shape{0});
  CHECK(tads(zeros<int>({3, 0}), 0).empty());
  CHECK_THROWS_AS(lines[8], IndexError);

  int total = 0;
  for (const auto& row : tads(arange<int>(6).reshape({2, 3}), 1)) total += row(0);
  CHECK(total == 3);
}

TEST_CASE("the tads of a mutable view can be written") {
  Tensor<float> y{{1, 3}, {2, 2}};
  for (auto row : tads(y.mutable_view(), {1})) row /= sum(row);
  CHECK(is(y, {{0.25, 0.75}, {0.5, 0.5}}));
  tads(y.mutable_view(), {0})[-1].fill(0);
  CHECK(is(y, {{0.25, 0}, {0.5, 0}}));
  STATIC_REQUIRE(std::is_same_v<decltype(tads(y.view(), 0)[0]), View<const float, Tested>>);
}

#if !defined(__CUDACC__)
TEST_CASE("for_each_tad writes through a mutable view") {
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0) return;
    auto x = samples.tensor<int>(shape);
    const auto expected = sort(x, 0);
    for_each_tad(x.mutable_view(), {0}, [](i64, auto line) { std::ranges::sort(line); });
    CHECK(is(x, expected));
  });

  const ThreadCount threads(2);
  auto total = zeros<int>({1});
  for_each_tad(total.mutable_view().expand({200000, 1}), {1}, [](i64, auto one) { ++one(0); });
  CHECK(total.item() == 200000);
}

TEST_CASE("for_each_tad visits each TAD once") {
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0) return;
    const auto x = samples.tensor<int>(shape, Values::small);
    const auto expected = sum(x, -1).flatten();
    auto sums = zeros_like(expected);
    const auto out = sums.mutable_view();
    for_each_tad(x, {-1}, [&](i64 index, const View<const int>& line) {
      for (i64 i = 0; i < line.size(); ++i) out(index) += line(i);
    });
    CHECK(is(sums, expected));
  });
}
#endif

TEST_CASE("fuse_along and map_along pair each element with its TAD's scalar") {
  const Tensor<int> x{{1, 2}, {3, 4}};
  const auto scale = [](auto v, auto s) { return cast<float>(v) * s; };
  const auto plain_scale = [](int v, float s) { return static_cast<float>(v) * s; };
  CHECK(is(fuse_along(x, {1}, Tensor<float>{0.5, 2}, scale), {{0.5, 1}, {6, 8}}));
  CHECK(identical(map_along(on_host(x), {0}, Tensor<float, Cpu>{0.5, 2}, plain_scale),
                  Tensor<float>{{0.5, 4}, {1.5, 8}}));
  CHECK_THROWS_AS(fuse_along(x, {0}, Tensor<float>{1}, scale), ShapeError);

  sweep([&](Samples& samples, const Shape& shape) {
    const auto axes = samples.axes(shape.rank());
    const auto t = samples.tensor<int>(shape);
    const auto scalars = samples.tensor<float>({tads(t, axes).size()});
    CHECK(agrees(WEFT_OP(fuse_along), t, axes, scalars, scale));
    CHECK(identical(map_along(on_host(t), axes, on_host(scalars), plain_scale),
                    fuse_along(t, axes, scalars, scale)));
  });
}

}  // namespace
}  // namespace weft::test
