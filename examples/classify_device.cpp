// Where CUDA is enabled nvcc compiles this file alone, so classify.cpp keeps the CPU's vector
// kernels.

#include <weft/with_device.hpp>

#include "classify.hpp"

weft::Tensor<float> example::class_scores_on(const std::string& device, const std::string& model,
                                             const weft::Tensor<float>& image) {
  return weft::with_device(device, [&]<class D>(D chosen) {
    if constexpr (D::is_host) {
      return class_scores_on_cpu(model, image);
    } else {
      return class_scores(model, image, chosen);
    }
  });
}
