#include "grad/differences.hpp"

namespace weft::test::differences {

TEST_CASE("Activations, linear layers and norms have their gradients") {
  const Doubles a = drawn({2, 4, 3}, -2, 2);
  CHECK(WEFT_SMOOTH(together(nn::relu(x), nn::leaky_relu(x), nn::gelu(x), nn::gelu_tanh(x),
                             nn::silu(x), nn::softplus(x)),
                    a));
  CHECK(WEFT_SMOOTH(together(nn::linear(x, y, z), nn::linear(x[{0, 0}], y, z), nn::linear(x, y)), a,
                    drawn({5, 3}), drawn({5})));
  CHECK(WEFT_SMOOTH(
      together(nn::layer_norm(x, y, z), nn::rms_norm(x, y), nn::layer_norm(x, y[0], z[0], 0.5)), a,
      drawn({4, 3}), drawn({4, 3})));
  CHECK(WEFT_SMOOTH(
      together(nn::group_norm(x, 2, y[0], y[1]), nn::batch_norm(x, y[2], z, y[0], y[1])), a,
      drawn({3, 4}), drawn({4}, 0.5, 1)));
}

TEST_CASE("Convolutions have their gradients") {
  const Doubles images = drawn({2, 4, 7, 8});
  for (const nn::Conv2dOptions& options : {nn::Conv2dOptions{},
                                           {.padding = {1, 3}, .dilation = {2, 1}},
                                           {.stride = {2, 3}, .padding = 1, .groups = 2},
                                           {.padding = 1, .groups = 4}}) {
    CHECK(WEFT_SMOOTH(nn::conv2d(x, y, z, options), images, drawn({4, 4 / options.groups, 3, 2}),
                      drawn({4})));
  }
  CHECK(WEFT_SMOOTH(together(nn::conv2d(x[0], y.narrow(2, 0, 1)),
                             nn::conv1d(x[{0, Slice(), 0}], y.squeeze(3), {.stride = 2})),
                    images, drawn({3, 4, 3, 1})));
  for (const nn::ConvTranspose2dOptions& options :
       {nn::ConvTranspose2dOptions{
            .stride = 2, .padding = 1, .output_padding = {1, 0}, .groups = 2},
        {.output_padding = 1, .dilation = 2}}) {
    CHECK(WEFT_SMOOTH(nn::conv_transpose2d(x, y, z, options), drawn({2, 4, 3, 4}),
                      drawn({4, 3, 2, 3}), drawn({3 * options.groups})));
  }
}

TEST_CASE("Pools and resampling have their gradients") {
  const Doubles images = drawn({2, 2, 7, 6});
  CHECK(WEFT_SMOOTH(
      together(nn::max_pool2d(x, 2), nn::max_pool2d(x[0], {3, 2}, {.stride = 1, .padding = 1}),
               nn::max_pool2d(x, {7, 3})),
      images));
  CHECK(WEFT_SMOOTH(
      together(nn::avg_pool2d(x, 2), nn::avg_pool2d(x, 3, {.stride = 2, .padding = 1})), images));
  CHECK(WEFT_SMOOTH(together(nn::adaptive_avg_pool2d(x, {3, 2}), nn::adaptive_avg_pool2d(x, 1)),
                    images));
  using nn::Interpolation;
  for (const Interpolation mode :
       {Interpolation::nearest, Interpolation::bilinear, Interpolation::bicubic})
    CHECK(WEFT_SMOOTH(nn::interpolate(x, {4, 9}, mode), images));
  CHECK(near(WEFT_GRADIENT(nn::max_pool2d(x.unsqueeze(0), 2), {1, 2}, {2, 2}),
             Doubles{{0, 1}, {0, 0}}, 0));
}

TEST_CASE("The kernels for floats give the gradients that doubles have") {
  const auto network = [](const auto& images, const auto& weight) {
    const auto maps = nn::conv2d(images, weight, {.stride = {1, 2}, .padding = 1, .groups = 2});
    return sum(square(nn::max_pool2d(maps, 3, {.stride = 2, .padding = 1}))) +
           sum(nn::max_pool2d(maps, 2));
  };
  // Whole numbers make both types exact, so that their ties are the same.
  const Doubles images = round(drawn({70, 6, 33, 20}));
  const Doubles weight = round(drawn({4, 3, 3, 3}));
  const auto [by_images, by_weight] = grad(network, images, weight);
  const auto [narrow_by_images, narrow_by_weight] =
      grad(network, cast<float>(images), cast<float>(weight));
  CHECK(near(cast<double>(narrow_by_images), by_images, 0));
  CHECK(near(cast<double>(narrow_by_weight), by_weight, 0));
}

TEST_CASE("The positions of a pool's maxima are those of the default") {
  Doubles images = round(drawn({2, 3, 9, 8}, -2, 2));
  images.at({0, 0}) = -infinity;
  images.set({1, 1, 4, 4}, not_a_number);
  const Tensor<float> narrow = cast<float>(images);
  for (const int taps : {1, 2, 3, 5}) {
    const detail::Slides slides("peaks", images.shape(), {taps, 2}, 2, {taps / 2, 1}, 1);
    const detail::primitive::Peaks peaks{"peaks", slides};
    CHECK(identical(run_primitive(peaks, narrow.device(), narrow),
                    by_default(peaks, images.device(), images)));
  }
}

TEST_CASE("Attention and rotary embeddings have their gradients") {
  const Doubles q = drawn({2, 4, 3, 4});
  const Doubles k = drawn({2, 2, 5, 4});
  const Doubles v = drawn({1, 2, 5, 3});
  const Tensor<bool> seen = (drawn({3, 5}) > -0.5) & (arange<int>(3) > 0).unsqueeze(1);
  CHECK(WEFT_SMOOTH(
      together(nn::attention(x, y, z), nn::attention(x, y, z, {.causal = true, .scale = 0.3})), q,
      k, v));
  CHECK(WEFT_SMOOTH(together(nn::attention(x, y, z, seen),
                             nn::attention(x, y, z, where(seen, z[{0, 0}].transpose(), -infinity))),
                    q, k, v));
  for (const int angles : {2, 4})
    CHECK(WEFT_SMOOTH(nn::rotary(x, y, z), q, drawn({3, angles}), drawn({3, angles})));
}

TEST_CASE("A hidden key or value has no effect on attention's gradient, even if it is NaN") {
  const Doubles tokens = drawn({4, 2});
  const Doubles padding{{0}, {0}, {0}, {not_a_number}};
  const Tensor<bool> seen{true, true, true, false};
  CHECK(WEFT_SMOOTH(nn::attention(x, y + padding, z + padding, seen), tokens, drawn({4, 2}),
                    drawn({4, 2})));
  const auto causal = [&](const Doubles& t) {
    return nn::attention(t, t, t + padding, {.causal = true});
  };
  CHECK(near(vjp(causal, tokens).value, causal(tokens), 1e-14));
}

TEST_CASE("Attention over a long sequence has its gradient") {
  const Doubles tokens = drawn({530, 2});
  CHECK(WEFT_SMOOTH(nn::attention(x, y, y, {.causal = true}), drawn({300, 2}), drawn({290, 2})));
  const Tensor<bool> seen = drawn({530}) > -0.5;
  CHECK(WEFT_SMOOTH(together(nn::attention(x, y, y, seen, {.causal = true}),
                             nn::attention(x[Slice(0, 3)], y, x, y[{Slice(), 0}])),
                    tokens, drawn({530, 2})));
}

TEST_CASE("Losses and dropout have their gradients") {
  const Doubles logits = drawn({4, 3}, -2, 2);
  const Tensor<i64> labels{2, 0, -100, 1};
  CHECK(WEFT_SMOOTH(together(nn::cross_entropy(x, labels),
                             nn::cross_entropy(x, labels, {.label_smoothing = 0.1})),
                    logits));
  CHECK(WEFT_SMOOTH(nn::cross_entropy(x, y, {.reduction = nn::Reduction::none}), logits,
                    drawn({4, 3}, 0, 1)));
  const auto thinned = [](const Doubles& t) {
    Philox random(2);
    return nn::dropout(random, t, 0.25);
  };
  CHECK(WEFT_SMOOTH(thinned(x), logits));
}

}  // namespace weft::test::differences
