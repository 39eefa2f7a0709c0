// Trained models on weft::nn. Its arguments are the folder of their weights and one case, which it
// has run once by the time that it is ready.

#include "harness.hpp"
#include "models/distilgpt2.hpp"
#include "models/minilm.hpp"
#include "models/resnet18.hpp"

namespace bench {
namespace {

using Tokens = weft::Tensor<std::int64_t>;

template <class Op>
void serve(const std::string& name, Op op) {
  benchmark::DoNotOptimize(op());
  Suite suite;
  suite.add(name.c_str(), op);
  suite.run();
}

void encode(const std::string& name, const std::string& path, std::int64_t texts,
            std::int64_t length) {
  const example::Weights<float> weights(path);
  const Tokens tokens = weft::from_data(below(Stream::k, texts * length, 30522), {texts, length});
  const auto present = weft::arange<std::int64_t>(length) <
                       length - 4 * weft::arange<std::int64_t>(texts).unsqueeze(1);
  serve(name, [&] { return abs(minilm(weights, tokens, present)); });
}

template <class T>
void decode(const std::string& name, const std::string& path) {
  const example::Weights<T> weights(path);
  const Tokens prompt = weft::from_data(below(Stream::k, 8, 5000), {8});
  serve(name, [&] { return continuation(weights, prompt, 32); });
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  const std::string& name = arguments.at(1);
  const std::string path = arguments[0] + "/" + name.substr(0, name.find('_')) + ".safetensors";
  if (name == "minilm_1x16") return encode(name, path, 1, 16);
  if (name == "minilm_16x128") return encode(name, path, 16, 128);
  if (name == "distilgpt2_32") return decode<float>(name, path);
  if (name == "distilgpt2_32_bfloat16") return decode<weft::bfloat16>(name, path);
  const example::Weights<float> weights(path);
  const weft::Shape shape{1, 3, 224, 224};
  const auto image =
      weft::from_data(uniform(Stream::img, weft::Layout(shape).size()), shape) * 4 - 2;
  serve(name, [&] { return abs(resnet18(weights, image)); });
}

}  // namespace bench
