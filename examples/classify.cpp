// Names what a photo shows, with ResNet-18.

#include "classify.hpp"

#include <stb_image.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include "arguments.hpp"

namespace {

constexpr const char* usage =
    "usage: classify MODEL PHOTO [--labels FILE] [--device cpu]\n"
    "MODEL is model.safetensors from https://huggingface.co/timm/resnet18.a1_in1k, and FILE has a\n"
    "line for each of the 1000 ImageNet classes.";

/// Red, green and blue from 0 to 1, as `[3, height, width]`.
weft::Tensor<float> read_photo(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::shared_ptr<std::uint8_t> pixels(stbi_load(path.c_str(), &width, &height, nullptr, 3),
                                             stbi_image_free);
  if (!pixels)
    throw std::runtime_error(path + " cannot be read as a photo: " + stbi_failure_reason());
  return cast<float>(weft::borrow(pixels.get(), {height, width, 3}).movedim(-1, 0)) / 255;
}

/// The middle of a photo, at the size and in the range that the model was trained on.
weft::Tensor<float> prepared(const weft::Tensor<float>& photo) {
  constexpr std::int64_t size = 224;
  const std::int64_t side =
      std::max<std::int64_t>(std::min(photo.size(1), photo.size(2)) * 95 / 100, 1);
  const auto square =
      photo.narrow(1, (photo.size(1) - side) / 2, side).narrow(2, (photo.size(2) - side) / 2, side);
  // Averaging first keeps fine detail from turning into noise.
  const auto smoothed = weft::nn::avg_pool2d(square, std::max<std::int64_t>(side / size, 1));
  const weft::Tensor<float> mean{0.485F, 0.456F, 0.406F};
  const weft::Tensor<float> deviation{0.229F, 0.224F, 0.225F};
  return (weft::nn::interpolate(smoothed, size, weft::nn::Interpolation::bicubic) -
          mean.reshape({3, 1, 1})) /
         deviation.reshape({3, 1, 1});
}

std::vector<std::string> read_labels(const std::string& path, std::size_t count) {
  if (path.empty()) return std::vector<std::string>(count);
  std::ifstream file(path);
  if (!file) throw std::runtime_error(path + " cannot be opened");
  std::vector<std::string> labels;
  for (std::string line; std::getline(file >> std::ws, line);)
    labels.push_back(" " + line.substr(0, line.find('\r')));
  if (labels.size() != count) {
    throw std::runtime_error(path + " has " + std::to_string(labels.size()) + " labels, not " +
                             std::to_string(count));
  }
  return labels;
}

}  // namespace

weft::Tensor<float> example::class_scores_on_cpu(const std::string& model,
                                                 const weft::Tensor<float>& image) {
  return class_scores(model, image, weft::Cpu{});
}

int main(int argc, char** argv) try {
  const example::Arguments arguments({argv + 1, argv + argc},
                                     {{"--labels", ""}, {"--device", "cpu"}});
  if (arguments.wants_help || arguments.words.size() != 2) {
    (arguments.wants_help ? std::cout : std::cerr) << usage << '\n';
    return arguments.wants_help ? 0 : 2;
  }
  const auto scores = example::class_scores_on(arguments.options.at("--device"), arguments.words[0],
                                               prepared(read_photo(arguments.words[1])));
  const auto labels =
      read_labels(arguments.options.at("--labels"), static_cast<std::size_t>(scores.size()));
  const auto [chances, classes] = topk(softmax(scores), 5);
  for (int i = 0; i < classes.size(); ++i) {
    std::cout << std::fixed << std::setprecision(1) << std::setw(5) << 100 * chances(i)
              << "%  class " << classes(i) << labels[static_cast<std::size_t>(classes(i))] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "classify: " << error.what() << '\n';
  return 1;
}
