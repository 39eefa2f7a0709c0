#pragma once

// What the C++ sides share: the inputs and the timing.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "random_bits.hpp"

namespace bench {

/// Floats in [0, 1).
std::vector<float> uniform(Stream stream, std::int64_t count);

/// Integers from 0 up to `limit`.
std::vector<std::int64_t> below(Stream stream, std::int64_t count, std::int64_t limit);

/// A value that the compiler cannot know.
int divisor();

/// Adds up a result with a weight for each place, so that the sides can be checked against each
/// other.
template <class T>
double checksum(const T* values, std::int64_t count) {
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    total += static_cast<double>(values[i]) * static_cast<double>(i % 1009 + 1);
  }
  return total;
}

/// The checksum of a number, of one of Eigen's column-major matrices, or of anything else with
/// row-major `data()` and `size()`.
template <class Result>
double checksum(const Result& result) {
  if constexpr (std::is_arithmetic_v<Result>) {
    return result;
  } else if constexpr (requires { result.transpose().eval(); }) {
    return checksum(result.transpose().reshaped().eval().data(), result.size());
  } else {
    return checksum(result.data(), static_cast<std::int64_t>(result.size()));
  }
}

/// The reading of a steady clock.
double microseconds();

/// The most memory that has been resident since the peak was last reset.
double peak_bytes();

/// A call's checksum, and its time and peak of memory without those of the checksum.
struct Checked {
  double checksum;
  double microseconds;
  double peak_bytes;
};

struct Case {
  std::string name;
  std::function<void(benchmark::IterationCount)> repeat;
  std::function<Checked()> check;
};

class Suite {
 public:
  /// `op` returns a new result, which `checksum` takes.
  template <class Op>
  void add(const char* name, Op op) {
    const auto repeat = [op](benchmark::IterationCount times) {
      for (; times > 0; --times) {
        auto result = op();
        benchmark::DoNotOptimize(result);
      }
    };
    const auto check = [op] {
      const double start = microseconds();
      const auto result = op();
      const double elapsed = microseconds() - start;
      const double peak = peak_bytes();
      return Checked{checksum(result), elapsed, peak};
    };
    add({name, repeat, check});
  }

  /// Lists the cases. Then it times each one named on standard input, and prints Google Benchmark's
  /// JSON. A case's first run, which also measures its memory, begins with `reset`.
  void run(const std::function<void()>& reset = [] {});

  Suite();
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;
  ~Suite();

 private:
  void add(Case added);

  std::vector<Case> cases_;
};

/// Each side defines this. It gets the arguments that are not Google Benchmark's.
void run_side(const std::vector<std::string>& arguments);

}  // namespace bench
