// Each kind of layer of weft::nn, on the tensors of a small model.

#include <weft/nn.hpp>

#include "harness.hpp"

namespace bench {
namespace {

weft::Tensor<float> floats(Stream stream, const weft::Shape& shape) {
  return weft::from_data(uniform(stream, weft::Layout(shape).size()), shape).clone();
}

}  // namespace

void run_side(const std::vector<std::string>& /*arguments*/) {
  namespace nn = weft::nn;
  const auto tokens = floats(Stream::x, {4096, 384});
  const auto projection = floats(Stream::y, {384, 384});
  const auto feature_gain = floats(Stream::row, {384}) + 1;
  const auto heads = floats(Stream::x, {2, 12, 512, 64});
  const auto angles = floats(Stream::y, {512, 32});
  const auto cosines = cos(angles);
  const auto sines = sin(angles);
  const auto images = floats(Stream::img, {8, 64, 56, 56});
  const auto filters = floats(Stream::y, {64, 64, 3, 3});
  const auto depthwise = floats(Stream::y, {64, 1, 3, 3});
  const auto gain = floats(Stream::row, {64}) + 1;

  Suite suite;
  suite.add("gelu", [&] { return nn::gelu(tokens); });
  suite.add("linear", [&] { return nn::linear(tokens, projection, feature_gain); });
  suite.add("layer_norm", [&] { return nn::layer_norm(tokens, feature_gain, feature_gain); });
  suite.add("group_norm", [&] { return nn::group_norm(images, 8, gain, gain); });
  suite.add("batch_norm", [&] { return nn::batch_norm(images, gain, gain, gain, gain); });
  suite.add("conv2d", [&] { return nn::conv2d(images, filters, {.padding = 1}); });
  suite.add("depthwise", [&] { return nn::conv2d(images, depthwise, {.groups = 64}); });
  suite.add("conv_transpose2d", [&] { return nn::conv_transpose2d(images, filters); });
  suite.add("max_pool2d", [&] { return nn::max_pool2d(images, 2); });
  suite.add("avg_pool2d", [&] { return nn::avg_pool2d(images, 2); });
  suite.add("bilinear", [&] { return nn::interpolate(images, 80, nn::Interpolation::bilinear); });
  suite.add("attention", [&] { return nn::attention(heads, heads, heads, {.causal = true}); });
  suite.add("rotary", [&] { return nn::rotary(heads, cosines, sines); });
  suite.run();
}

}  // namespace bench
