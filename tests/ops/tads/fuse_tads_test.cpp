#include <tuple>

#include "support/checks.hpp"

namespace weft::test {
namespace {

constexpr auto layer_norm = [](auto v, auto gain, auto bias) {
  auto centred = v - mean(v);
  return centred * rsqrt(mean(centred * centred) + 1e-5F) * gain + bias;
};

constexpr auto share = [](auto v) { return v / sum(v); };

/// `fuse_tads` of one reduction, as a callable of a tensor and its axes.
#define WEFT_OVER_TADS(reduction) \
  [](const auto& t, const Axes& axes) { return fuse_tads(axes, WEFT_OP(reduction), t); }

TEMPLATE_TEST_CASE("a reduction inside fuse_tads is the eager one", "", u8, i32, float) {
  const auto each = [](auto v) {
    return std::tuple(sum(v), min(v), max(v), any(v), all(v), count_nonzero(v));
  };
  sweep([&](Samples& samples, const Shape& shape) {
    if (Layout(shape).size() == 0) return;
    const auto x = samples.tensor<TestType>(shape, Values::small);
    const auto axes = samples.axes(shape.rank());
    const auto [total, least, most, some, every, count] = fuse_tads(axes, each, x);
    CHECK(is(total, sum(x, axes, keepdims)));
    CHECK(is(least, min(x, axes, keepdims)));
    CHECK(is(most, max(x, axes, keepdims)));
    CHECK(is(some, any(x, axes, keepdims)));
    CHECK(is(every, all(x, axes, keepdims)));
    CHECK(is(count, count_nonzero(x, axes, keepdims)));
  });
}

TEST_CASE("a product, and a sum in a type that is asked for") {
  const Tensor<u8> x{{200, 100}, {3, 4}};
  CHECK(is(WEFT_OVER_TADS(prod)(x, 1), {{20000}, {12}}));
  CHECK(is(WEFT_OVER_TADS(sum<double>)(x, 0), {{203, 104}}));
}

TEMPLATE_TEST_CASE("means and variances inside fuse_tads", "", i64, float16, float, double) {
  const auto moments = [](auto v) { return std::tuple(mean(v), var(v), stddev(v, Correction(1))); };
  const double tolerance = detail::Half<TestType> ? 2e-3 : 1e-5;
  sweep([&](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<TestType>(shape, Values::small);
    const auto axes = samples.axes(shape.rank());
    const auto [middle, variance, deviation] = fuse_tads(axes, moments, x);
    CHECK(near(middle, mean(x, axes, keepdims), tolerance));
    CHECK(near(variance, var(x, axes, keepdims), tolerance));
    CHECK(near(deviation, stddev(x, axes, keepdims, Correction(1)), tolerance));
  });
}

TEMPLATE_TEST_CASE("a TAD that overflows or cancels is taken again", "", float, double) {
  using T = TestType;
  auto x = full<T>({3000, 40}, 0.1);
  x.mutable_view().slice({2000}).fill(highest<T>);
  x.mutable_view().slice({7, Slice(0, 20)}).fill(2.1);
  CHECK(near(WEFT_OVER_TADS(mean)(x, 1), mean(x, 1, keepdims), 1e-6));
  CHECK(near(WEFT_OVER_TADS(stddev)(x, 1), stddev(x, 1, keepdims), 1e-6));
  CHECK(count_nonzero(WEFT_OVER_TADS(stddev)(x, 1)).item() == 1);
}

TEST_CASE("reductions nest, and broadcast back") {
  const auto ranked = [](auto v, auto weight) {
    auto low = v - min(v);
    return low * weight - max(low - sum(low * weight)) + count_nonzero(v > weight);
  };
  sweep([&](Samples& samples, const Shape& shape) {
    if (Layout(shape).size() == 0) return;
    const auto x = samples.tensor<i64>(shape, Values::small);
    const auto w = samples.tensor<i64>(samples.broadcastable_to(shape), Values::small);
    const auto axes = samples.axes(shape.rank());
    const auto low = x - min(x, axes, keepdims);
    const auto expected = low * w - max(low - sum(low * w, axes, keepdims), axes, keepdims) +
                          count_nonzero(x > w, axes, keepdims);
    CHECK(is(fuse_tads(axes, ranked, x, w), expected));
    CHECK(agrees([&](const auto&... ts) { return fuse_tads(axes, ranked, ts...); }, x, w));
  });
}

TEST_CASE("the bits of a TAD program do not depend on the threads") {
  const BackwardExecutor executor;
  const std::vector<std::pair<Shape, std::vector<int>>> cases{
      {{300, 513}, {1}},   {{300, 513}, {0}},   {{70001, 3}, {1}},   {{3, 70001}, {0}},
      {{2, 1500001}, {1}}, {{100001, 20}, {0}}, {{40, 50, 60}, {1}}, {{40, 50, 60}, {0, 2}}};
  for (const auto& [shape, axes] : cases) {
    const auto x = sin(arange<float>(Layout(shape).size()).reshape(shape));
    const auto gain = linspace<float>(1, 2, shape[-1]);
    const auto on_threads = [&, &spanned = axes](int count) {
      const ThreadCount threads(count);
      return fuse_tads(spanned, layer_norm, x, gain, gain);
    };
    const auto y = on_threads(1);
    const auto centred = x - mean(x, axes, keepdims);
    const auto scale = rsqrt(mean(centred * centred, axes, keepdims) + 1e-5F);
    CHECK(max(abs(y - (centred * scale * gain + gain))).item() < 1e-4F);
    CHECK(is(on_threads(2), y));
    CHECK(is(on_threads(7), y));
  }
}

TEST_CASE("a long sum inside fuse_tads keeps its digits") {
  const auto tenths = full<float>({1}, 0.1F).expand({1 << 24});
  CHECK(near(WEFT_OVER_TADS(sum)(tenths, 0), Tensor<float>{0.1F * (1 << 24)}, 1e-5));
}

TEST_CASE("results of both kinds come from one call") {
  const Tensor<int> x{{1, 5}, {4, 2}};
  const auto [above, top, seven] = fuse_tads(
      1, [](auto v) { return std::tuple(v - min(v), max(v) * 2, 7); }, x);
  CHECK(is(above, {{0, 4}, {2, 0}}));
  CHECK(is(top, {{10}, {8}}));
  CHECK(is(seven, {{7}, {7}}));
  CHECK(is(fuse_tads(
               0, [](auto v) { return v + 1; }, x),
           x + 1));
  CHECK(is(fuse_tads(
               0, [](auto v) { return sum(max(v)); }, x),
           {{8, 10}}));
}

TEST_CASE("empty TADs follow the reductions' rules") {
  const auto x = zeros<float>({2, 0});
  CHECK(is(WEFT_OVER_TADS(sum)(x, 1), {{0}, {0}}));
  CHECK(is(WEFT_OVER_TADS(mean)(x, 1), {{not_a_number}, {not_a_number}}));
  CHECK(is(fuse_tads(1, share, x), x));
  CHECK(WEFT_OVER_TADS(max)(x, 0).shape() == Shape{1, 0});
  CHECK(WEFT_ERROR(ValueError, WEFT_OVER_TADS(max)(x, 1)) ==
        "fuse_tads: a reduced axis of shape [2, 0] is empty");
}

TEST_CASE("a divisor that comes out 0 throws, and nothing is written") {
  auto x = ones<i64>({5000, 4});
  x.mutable_view().slice({4321, Slice(0, 2)}).fill(-1);
  const auto before = x.clone();
  CHECK_THROWS_AS(fuse_tads(1, share, x), ValueError);
  CHECK_THROWS_AS(fuse_tads_into(x.mutable_view(), 1, share, x), ValueError);
  CHECK_THROWS_AS(fuse_tads(1, share, std::move(x)), ValueError);
  CHECK(is(x, before));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("fuse_tads_into reads its tensors as they were") {
  const auto original = arange<float>(200 * 200).reshape({200, 200}) + 1;
  auto x = original.clone();
  fuse_tads_into(x.mutable_view(), 1, share, x.view());
  CHECK(is(x, fuse_tads(1, share, original)));

  x = original.clone();
  fuse_tads_into(x.mutable_view().transpose(), 1, share, x.view());
  CHECK(is(x, fuse_tads(1, share, original).transpose()));

  x = original.clone();
  fuse_tads_into(x.mutable_view(), 0, WEFT_OP(max), x.view());
  CHECK(is(x, max(original, 0).expand({200, 200})));
  CHECK_THROWS_AS(fuse_tads_into(x.mutable_view().slice({0}), 1, share, original), ShapeError);
  CHECK_THROWS_AS(fuse_tads(2, share, original), IndexError);
}

TEST_CASE("fuse_tads writes over a temporary") {
  auto x = full<float>({300, 40}, 3);
  const float* const memory = x.view().data();
  const auto y = fuse_tads(1, share, std::move(x));
  CHECK(y.view().data() == memory);
  CHECK(is(y, full<float>({300, 40}, 1.F / 40)));
}

}  // namespace
}  // namespace weft::test
