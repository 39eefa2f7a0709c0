// Screens a table for outliers: flags each cell that is more than sigma standard deviations from
// its column's mean, reports the worst columns, and saves the rows that have no flag.

#include <chrono>
#include <exception>
#include <iostream>
#include <weft/io/npy.hpp>
#include <weft/weft.hpp>

#include "screen_report.hpp"

namespace {

/// A million rows of bell-shaped noise: each cell is the sum of the bytes of a hash of its place.
weft::Tensor<float> generate_table() {
  constexpr int rows = 1'000'000;
  constexpr int columns = 32;
  const auto noise = [](auto place) {
    const auto mixed = (place ^ (place >> 15)) * 0x9E3779B1U;
    const auto hash = (mixed ^ (mixed >> 16)) * 0x85EBCA6BU;
    return cast<float>((hash & 255) + (hash >> 8 & 255) + (hash >> 16 & 255) + (hash >> 24));
  };
  return fuse(noise, weft::arange<unsigned>(rows * columns)).reshape({rows, columns});
}

void run(const example::Options& options) {
  const auto load = [](const std::string& path) { return weft::load_npy(path); };
  const example::Table table =
      options.table ? example::open_table(options, load) : example::Table(generate_table());

  const auto start = std::chrono::steady_clock::now();
  const example::Screening found = example::screen_on(options.device, table.values, options.sigma);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  example::report(options, table, found);
  std::cout << "device: " << options.device << ", instruction set: " << weft::instruction_set()
            << ", threads: " << weft::num_threads() << ", time: " << time.count() << " ms\n";
}

}  // namespace

example::Screening example::screen_on_cpu(const weft::AnyTensor& table, double sigma) {
  return table.visit([&](const auto& typed) { return screen(typed, sigma); });
}

int main(int argc, char** argv) try {
  const example::Options options = example::parse_options({argv + 1, argv + argc});
  if (options.wants_help) {
    std::cout << example::usage << '\n';
  } else {
    run(options);
  }
} catch (const std::exception& error) {
  std::cerr << "screen: " << error.what() << '\n';
  return 1;
}
