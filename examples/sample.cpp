// Samples a few steps of tokens with sample.hpp, from made-up logits.

#include "sample.hpp"

#include <exception>
#include <iostream>

int main() try {
  constexpr int batch = 4;
  constexpr int vocabulary = 50257;
  weft::Philox random(2024);
  for (int step = 0; step < 3; ++step) {
    const auto logits = weft::normal<float>(random, {batch, vocabulary}, 0, 3);
    std::cout << "sampled " << example::sample(random, logits) << ", likeliest "
              << argmax(logits, 1) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "sample: " << error.what() << '\n';
  return 1;
}
