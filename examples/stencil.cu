// A hundred steps of a tiled stencil, recorded as one graph.

#include "stencil.hpp"

#include <exception>
#include <iostream>

int main() try {
  constexpr int steps = 100;
  // A graph can record a kernel of your own on any stream but the default one.
  const weft::Cuda gpu{0, cudaStreamPerThread};
  weft::Philox random(1);
  const auto start = weft::uniform<float>(random, {1000, 1000}, 0, 1, gpu);

  example::Plate tiled = start;
  const weft::CudaGraph graph(gpu, [&] {
    for (int i = 0; i < steps; ++i) tiled = example::flow(tiled, true);
  });
  graph.launch();

  example::Plate plain = start;
  for (int i = 0; i < steps; ++i) plain = example::flow(plain, false);
  std::cout << "heat left: " << (sum(tiled) / sum(start)).item() << '\n'
            << "same as on views: " << std::boolalpha << allclose(tiled, plain) << '\n';
} catch (const std::exception& error) {
  std::cerr << "stencil: " << error.what() << '\n';
  return 1;
}
