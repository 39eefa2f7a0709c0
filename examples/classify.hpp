#pragma once

#include <string>

#include "models/resnet18.hpp"

namespace example {

template <class D>
weft::Tensor<float> class_scores(const std::string& model, const weft::Tensor<float>& image,
                                 const D& device) {
  return resnet18(Weights<float, D>(model, device), image.unsqueeze(0).to(device))
      .squeeze(0)
      .to(weft::Cpu{});
}

weft::Tensor<float> class_scores_on_cpu(const std::string& model, const weft::Tensor<float>& image);
weft::Tensor<float> class_scores_on(const std::string& device, const std::string& model,
                                    const weft::Tensor<float>& image);

}  // namespace example
