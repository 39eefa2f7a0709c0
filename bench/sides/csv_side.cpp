// Loads a CSV file some number of times, each into fresh memory, and saves it if it is given a
// second path. It prints the least seconds of a load, those of the save, how much the first load
// raised the peak memory, and a checksum.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/io/csv.hpp>

namespace {

/// Linux's high-water mark, which unlike that of `getrusage` starts afresh with each program.
std::int64_t peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (word != "VmHWM:" && status) status >> word;
  std::int64_t kib = 0;
  status >> kib;
  return kib * 1024;
}

template <class F>
double seconds_of(F run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class T>
void measure(const std::vector<std::string>& arguments) {
  const weft::CsvOptions options{.skip_text = arguments[0] == "mixed"};
  weft::set_cache_limit(0);
  weft::CsvTable<T> table;
  const std::int64_t before = peak_bytes();
  std::int64_t growth = 0;
  double load = std::numeric_limits<double>::infinity();
  for (int round = 0; round < std::stoi(arguments[1]); ++round) {
    table = {};
    load = std::min(load, seconds_of([&] { table = weft::load_csv<T>(arguments[2], options); }));
    if (round == 0) growth = peak_bytes() - before;
  }
  const double save = seconds_of([&] {
    if (arguments.size() > 3) weft::save_csv(arguments[3], table.values, table.names);
  });
  double total = 0;
  for (const T value :
       std::span(table.values.data(), static_cast<std::size_t>(table.values.size())))
    total += value > 0 ? static_cast<double>(value) : 0;
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  std::cout << load << ' ' << save << ' ' << growth << ' ' << table.values.size() << ' ' << total
            << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 3)
    throw std::invalid_argument("usage: csv_side int64|float64|mixed ROUNDS IN [OUT]");
  arguments[0] == "int64" ? measure<std::int64_t>(arguments) : measure<double>(arguments);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
