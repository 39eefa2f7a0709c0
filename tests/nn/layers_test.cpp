#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

TEST_CASE("large convolutions agree with the reference, on any threads") {
  Samples samples;
  const BackwardExecutor executor;
  const auto convolve = [&](const Shape& image, const Shape& kernel,
                            const nn::Conv2dOptions& options) {
    const auto x = samples.tensor<double>(image, Values::small);
    const auto w = samples.tensor<double>(kernel, Values::small);
    for (const int count : {1, 7}) {
      const ThreadCount threads(count);
      CHECK(has_same_sums(WEFT_OP(nn::conv2d), x, w, options));
    }
  };
  convolve({70, 5, 6}, {101, 70, 3, 3}, {.padding = 1});
  convolve({5, 2, 250, 300}, {2, 1, 2, 1}, {.stride = {1, 2}, .groups = 2});
  convolve({1, 3, 32, 32}, {5, 3, 16, 16}, {.stride = 16});
  convolve({1, 2, 1, 2}, {3, 2, 3, 5}, {.stride = {5, 1}, .padding = {2, 9}});
  convolve({2, 0, 4, 4}, {3, 0, 3, 3}, {});
}

TEST_CASE("a convolution sees an infinity only in the windows that hold it") {
  auto x = zeros<float>({1, 5, 6});
  x.set({0, 2, 5}, infinity);
  CHECK(count_nonzero(nn::conv2d(x, ones<float>({1, 1, 3, 3}), {.padding = 1})).item() == 6);
  x.set({0, 0, 0}, not_a_number);
  CHECK(is(nn::max_pool2d(x, 3), {{{not_a_number, infinity}}}));
}

TEST_CASE("a pool's stride is a number, a pair, or left out") {
  const auto x = zeros<float>({1, 8, 8});
  CHECK(nn::max_pool2d(x, 2, {.stride = 3}).shape() == Shape{1, 3, 3});
  CHECK(nn::max_pool2d(x, 2, {.stride = {3, 1}}).shape() == Shape{1, 3, 7});
  CHECK(nn::avg_pool2d(x, 2, {.stride = std::optional<nn::Size2d>(1)}).shape() == Shape{1, 7, 7});
  nn::Pool2dOptions options{.stride = std::optional<int>(3)};
  options.stride = {};
  CHECK(nn::avg_pool2d(x, 2, options).shape() == Shape{1, 4, 4});
}

TEST_CASE("neither the unfolded image nor all the scores are ever held") {
  const ThreadCount one(1);
  const auto x = ones<float>({1, 4, 256, 256});
  const auto w = ones<float>({4, 4, 7, 7});
  const auto q = ones<float>({2048, 4});
  CHECK(nn::attention(q, q, q).shape() == q.shape());
  if (!Tested::is_host || cache_limit() == 0) return;
  constexpr std::size_t mib = 1 << 20;
  empty_cache();
  CHECK(allocations_of([&] { static_cast<void>(nn::conv2d(x, w)); }).bytes < 5 * mib);
  CHECK(allocations_of([&] { static_cast<void>(nn::attention(q, q, q)); }).bytes < 2 * mib);
}

TEST_CASE("a query that sees no key gives zeros") {
  const auto q = ones<float>({2, 3});
  const Tensor<float> v{{1}, {3}};
  CHECK(is(nn::attention(q, q, v, Tensor<bool>{{false, false}, {true, true}}), {{0}, {2}}));
  CHECK(is(nn::attention(q, q, v, {.causal = true, .scale = -1}), {{1}, {2}}));
  CHECK(is(nn::attention(q, q.narrow(0, 0, 0), v.narrow(0, 0, 0)), {{0}, {0}}));
}

TEMPLATE_TEST_CASE("what attention does not see has no effect", "", float, double, bfloat16) {
  using T = TestType;
  Philox random(5);
  constexpr i64 tokens = 600;
  const auto drawn = [&] { return cast<T>(uniform<float>(random, {2, tokens, 8}, 1, 2)); };
  const auto q = drawn();
  const auto k = drawn();
  const auto v = drawn();
  const auto is_filled = arange<int>(tokens) < tokens - 1;
  const auto added = cast<T>(where(is_filled, 0.F, -infinity));
  const auto expected = nn::attention(q, k, v, is_filled);
  const auto causal = nn::attention(q, k, v, {.causal = true});
  const double tolerance = 32 * static_cast<double>(std::numeric_limits<T>::epsilon());
  for (const float junk : {not_a_number, infinity, -infinity}) {
    CAPTURE(junk);
    const auto spoilt = [&](const Tensor<T>& t) { return where(is_filled.unsqueeze(1), t, junk); };
    CHECK(near(nn::attention(q, spoilt(k), spoilt(v), is_filled), expected, tolerance));
    CHECK(near(nn::attention(q, spoilt(k), spoilt(v), added), expected, tolerance));
    CHECK(near(nn::attention(q.narrow(1, 0, 1), k, spoilt(v), added), expected.narrow(1, 0, 1),
               tolerance));
    CHECK(near(nn::attention(q, k, spoilt(v), {.causal = true}), spoilt(causal), tolerance));
  }
}

TEMPLATE_TEST_CASE("attention over huge or tiny values is their mean", "", float, double) {
  using T = TestType;
  const auto q = ones<T>({3, 8});
  const auto k = ones<T>({1000, 8});
  for (const T value : {highest<T> / 300, std::numeric_limits<T>::min() * 0x1p30F}) {
    CHECK(near(nn::attention(q, k, full<T>({1000, 8}, value)), full<T>({3, 8}, value), 1e-4));
  }
}

TEST_CASE("a pixel of no weight has no effect on interpolate") {
  const Tensor<float> x{{{1, -0.F, 3, -infinity}, {4, not_a_number, 6, 1e-45F}}};
  for (const auto mode : {nn::Interpolation::bilinear, nn::Interpolation::bicubic}) {
    const auto wide = repeat_dim(x, 2, 40000);
    CHECK(is(nn::interpolate(wide, {2, wide.size(2)}, mode), wide));
    // These results lie on the samples, though a float does not hold their scales.
    for (const i64 times : {3, 7, 41}) {
      const auto larger = nn::interpolate(x, {2 * times, 4 * times}, mode);
      const Slice centres(times / 2, {}, times);
      CHECK(is(larger.slice({ellipsis, centres, centres}), x));
      const auto aligned =
          nn::interpolate(x, {times + 1, 3 * times + 1}, mode, {.align_corners = true});
      const Slice corners({}, {}, times);
      CHECK(is(aligned.slice({ellipsis, corners, corners}), x));
    }
  }
}

TEST_CASE("batch_norm takes the mean away before it scales") {
  const auto normed = [](float value, float middle, float variance) {
    const auto one = [](float each) { return full<float>({2}, each); };
    return nn::batch_norm(full<float>({3, 2, 30000}, value), one(middle), one(variance), one(1),
                          one(0.25));
  };
  CHECK(all(normed(50000.3F, 50000.3F, 0) == 0.25F).item());
  CHECK(near(normed(3e38F, -3e38F, 1e38F), full<float>({3, 2, 30000}, 6e19), 1e-6));
}

TEST_CASE("rotary turns the two halves of the features") {
  const Tensor<float> x{{1, 2, 3, 4}, {1, 2, 3, 4}};
  const Tensor<float> cosines{{1, 1}, {0, -1}};
  const Tensor<float> sines{{0, 0}, {1, 0}};
  const Tensor<float> expected{{1, 2, 3, 4}, {-3, -2, 1, -4}};
  CHECK(is(nn::rotary(x, cosines, sines), expected));
  CHECK(is(nn::rotary(x, repeat_dim(cosines, 1, 2), repeat_dim(sines, 1, 2)), expected));
}

TEST_CASE("a half is rounded once, after the bias") {
  const Tensor<bfloat16> x{256, 1};
  CHECK(is(nn::linear(x, Tensor<bfloat16>{{1, 1}}, Tensor<bfloat16>{-256}), {1}));
}

TEST_CASE("a wrong shape or option names its rule") {
  const auto x = zeros<float>({1, 4, 5, 5});
  const auto w = zeros<float>({6, 2, 3, 3});
  const auto three = zeros<float>({3});
  CHECK(WEFT_ERROR(ShapeError, nn::conv2d(x, w)) ==
        "conv2d: the input has 4 channels, but the weight takes 2 for each of 1 groups");
  CHECK(WEFT_ERROR(ValueError, nn::conv2d(x, w, {.groups = 4})) ==
        "conv2d: 4 groups do not divide the first axis of the weight, of shape [6, 2, 3, 3]");
  CHECK(WEFT_ERROR(ValueError, nn::conv2d(x, w, {.stride = {1, 0}})) ==
        "conv2d: the stride is [1, 0], but must be from 1 to 2147483647");
  CHECK(WEFT_ERROR(ShapeError, nn::conv2d(x, w, {.dilation = 3, .groups = 2})) ==
        "conv2d: a window reaches over [7, 7], but the padded input has only [5, 5]");
  CHECK(WEFT_ERROR(ShapeError, nn::conv2d(x, w, three, {.groups = 2})) ==
        "conv2d: the bias has shape [3], but [6] is needed");
  CHECK(WEFT_ERROR(ShapeError, nn::conv1d(x, w)) ==
        "conv1d: the input has shape [1, 4, 5, 5], but needs the axes [batch, channels, length], "
        "or the last two");
  CHECK(WEFT_ERROR(ValueError, nn::conv_transpose2d(x, w.narrow(0, 0, 4), {.output_padding = 1})) ==
        "conv_transpose2d: the output padding 1 must be less than the stride 1 or the dilation 1");
  CHECK(WEFT_ERROR(ValueError, nn::max_pool2d(x, 3, {.padding = 2})) ==
        "max_pool2d: the padding [2, 2] is more than half of the window [3, 3]");
  CHECK(WEFT_ERROR(ValueError, nn::interpolate(x, 0)) ==
        "interpolate: the size is [0, 0], but must be from 1 to 2147483647");
  CHECK(WEFT_ERROR(ShapeError, nn::linear(x, zeros<float>({2, 3}))) ==
        "linear: the input has shape [1, 4, 5, 5], but a weight of shape [2, 3] needs 3 features "
        "last");
  CHECK(
      WEFT_ERROR(ShapeError, nn::layer_norm(x, three, three)) ==
      "layer_norm: the gain has shape [3], but must have the last axes of the input, [1, 4, 5, 5]");
  CHECK(WEFT_ERROR(ValueError, nn::group_norm(x, 3, three, three)) ==
        "group_norm: 3 groups do not divide 4 channels");
  CHECK(WEFT_ERROR(ValueError, nn::rms_norm(three, three, -1)) ==
        "rms_norm: eps is -1, but must be 0 or more");
  CHECK(WEFT_ERROR(ShapeError, nn::attention(x, x.narrow(1, 0, 3), x.narrow(1, 0, 3))) ==
        "attention: 3 heads of keys do not divide 4 heads of queries");
  CHECK(WEFT_ERROR(ShapeError, nn::attention(x, x, x, three)) ==
        "attention: shape [3] does not broadcast to [1, 4, 5, 5]");
  CHECK(WEFT_ERROR(ShapeError, nn::rotary(x, three, three)) ==
        "rotary: the input has shape [1, 4, 5, 5], but needs an even number of features last");
}

}  // namespace
}  // namespace weft::test
