#pragma once

// ResNet-18, with the names of timm/resnet18.a1_in1k.

#include <string>
#include <utility>
#include <weft/nn.hpp>

#include "weights.hpp"

namespace example {

/// The scores of the 1000 ImageNet classes, for standardised images of `[batch, 3, height, width]`.
template <class T, class D>
weft::Tensor<T, D> resnet18(const Weights<T, D>& weights, const weft::Tensor<T, D>& images) {
  namespace nn = weft::nn;
  using Maps = weft::Tensor<T, D>;
  const auto filter = [&](const Maps& x, const std::string& conv, const std::string& norm,
                          int stride) {
    const Maps& kernel = weights[conv + ".weight"];
    return nn::batch_norm(nn::conv2d(x, kernel, {.stride = stride, .padding = kernel.size(-1) / 2}),
                          weights[norm + ".running_mean"], weights[norm + ".running_var"],
                          weights[norm + ".weight"], weights[norm + ".bias"]);
  };
  Maps x =
      nn::max_pool2d(nn::relu(filter(images, "conv1", "bn1", 2)), 3, {.stride = 2, .padding = 1});
  for (const std::string stage : {"layer1", "layer2", "layer3", "layer4"}) {
    for (const std::string& block : {stage + ".0.", stage + ".1."}) {
      const bool shrinks = stage != "layer1" && block.ends_with(".0.");
      const Maps inner = nn::relu(filter(x, block + "conv1", block + "bn1", shrinks ? 2 : 1));
      if (shrinks) x = filter(x, block + "downsample.0", block + "downsample.1", 2);
      x = fuse([](auto change, auto kept) { return nn::relu(change + kept); },
               filter(inner, block + "conv2", block + "bn2", 1), x);
    }
  }
  return nn::linear(mean(x, {2, 3}), weights["fc.weight"], weights["fc.bias"]);
}

}  // namespace example
