// The models of the examples on a GPU. Its argument is the folder of their weights. Each line is a
// case, its microseconds and its checksum.

#include "gpu_timer.hpp"
#include "models/distilgpt2.hpp"
#include "models/minilm.hpp"
#include "models/resnet18.hpp"

namespace bench {
namespace {

template <class T>
void run_models(const std::string& folder, const std::string& suffix) {
  using Weights = example::Weights<T, Cuda>;
  const weft::DeferredChecks as_in_pytorch;
  const Weights encoder(folder + "/minilm.safetensors");
  for (const weft::Shape& shape : {weft::Shape{1, 16}, weft::Shape{16, 128}}) {
    const auto tokens = Maker::integers<std::int64_t>(Stream::k, shape, 30522);
    const auto present = weft::arange<std::int64_t>(shape[1], Cuda{}) <
                         shape[1] - 4 * weft::arange<std::int64_t>(shape[0], Cuda{}).unsqueeze(1);
    Timer::add("minilm_" + std::to_string(shape[0]) + "x" + std::to_string(shape[1]) + suffix,
               [&] { return abs(minilm(encoder, tokens, present)); });
  }

  const Weights decoder(folder + "/distilgpt2.safetensors");
  const auto prompt = Maker::integers<std::int64_t>(Stream::k, {8}, 5000);
  Timer::add("distilgpt2_32" + suffix, [&] { return continuation(decoder, prompt, 32); });

  const Weights classifier(folder + "/resnet18.safetensors");
  for (const int count : {1, 32}) {
    const auto images = cast<T>(Maker::floats(Stream::img, {count, 3, 224, 224}) * 4 - 2);
    Timer::add("resnet18_" + std::to_string(count) + "x224" + suffix,
               [&] { return abs(resnet18(classifier, images)); });
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "This is one side of a comparison. Run both with: cmake/build.sh gpu-bench\n";
    return 2;
  }
  bench::run_models<float>(argv[1], "");
  bench::run_models<weft::bfloat16>(argv[1], "_bfloat16");
}
