// The value and the gradient of two losses of gradients.hpp on a GPU. They run inside `lazily` if
// the first argument is "lazily".

#include <string_view>
#include <weft/lazy.hpp>

#include "gpu_timer.hpp"
#include "gradients.hpp"

int main(int argc, char** argv) {
  using Losses = bench::gradients::Cases<bench::Maker, weft::Cuda>;
  const bool is_lazy = argc > 1 && std::string_view(argv[1]) == "lazily";
  const auto add = [&](const char* name, const auto& step) {
    bench::Timer::add(name, [&] { return is_lazy ? weft::lazily(step) : step(); });
  };
  add("cnn_28", Losses::cnn_of(64, 1, 28, 8));
  add("cnn_32", Losses::cnn_of(64, 3, 32, 32));
  add("cnn_64", Losses::cnn_of(256, 3, 64, 64));
  add("block_64", Losses::block_of(8, 32, 64));
  add("block_256", Losses::block_of(8, 128, 256));
  add("block_768", Losses::block_of(8, 512, 768));
}
