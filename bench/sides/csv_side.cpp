// Loads a CSV file once, as the type that is named, and saves it if it is given a second path. It
// prints the seconds of each, the growth of the peak memory in the load, and a checksum.

#include <chrono>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/io/csv.hpp>

namespace {

/// Linux's high-water mark, which unlike that of `getrusage` starts afresh with each program.
std::int64_t peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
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
  weft::CsvTable<T> table;
  const std::int64_t before = peak_bytes();
  const double load = seconds_of(
      [&] { table = weft::load_csv<T>(arguments[1], {.skip_text = arguments[0] == "mixed"}); });
  const std::int64_t growth = peak_bytes() - before;
  const double save = seconds_of([&] {
    if (arguments.size() > 2) weft::save_csv(arguments[2], table.values, table.names);
  });
  double total = 0;
  for (const T value : table.values) total += value > 0 ? static_cast<double>(value) : 0;
  std::cout.precision(17);
  std::cout << load << ' ' << save << ' ' << growth << ' ' << table.values.size() << ' ' << total
            << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 2)
    throw std::invalid_argument("usage: csv_side int64|float64|mixed IN [OUT]");
  arguments[0] == "int64" ? measure<std::int64_t>(arguments) : measure<double>(arguments);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
