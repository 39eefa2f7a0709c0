// Random programs give the same bits, reads and errors in `lazily` as outside it.
// WEFT_TEST_SEEDS=N runs N times as many of them.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "lazy/random_program.hpp"
#include "lazy/settings.hpp"

namespace weft::test {
namespace {

struct ProgramTrial {
  /// How the lazy run differs from the eager one, after the lazy run's listing, or else nothing.
  [[nodiscard]] std::string difference() const {
    // The lazy run is first, so that no recycled block holds the right values by chance.
    RandomProgram lazy(seed, elements);
    {
      const InLazyMode in_mode(mode);
      lazily([&] { lazy.run(statements); });
    }
    RandomProgram eager(seed, elements);
    eager.run(statements);
    std::string found;
    if (lazy.listing() != eager.listing()) found = "\nbut eagerly:\n" + eager.listing();
    std::apply([&](const auto&... each) { ((found += compared(each, eager)), ...); },
               lazy.variables);
    return found.empty() ? found : lazy.listing() + found;
  }

  template <class T>
  static std::string compared(const RandomProgram::Variables<T>& actual,
                              const RandomProgram& eager) {
    const auto& expected = std::get<RandomProgram::Variables<T>>(eager.variables);
    std::string found;
    const auto compare = [&](const std::string& name, const Tensor<T>& a, const Tensor<T>& b) {
      if (const Verdict verdict = identical(a, b); !verdict)
        found += "\n" + std::string(to_string(dtype_of<T>)) + name + ": " + verdict.difference;
    };
    for (std::size_t i = 0; i < actual.tensors.size(); ++i)
      compare("_" + std::to_string(i), actual.tensors.at(i), expected.tensors.at(i));
    compare(" writer", actual.writer.clone(), expected.writer.clone());
    return found;
  }

  /// Leaves out each statement that the failure does not need.
  void shorten() {
    for (int number = statements.back(); number >= 0; --number) {
      ProgramTrial shorter = *this;
      std::erase(shorter.statements, number);
      if (!shorter.difference().empty()) *this = shorter;
    }
  }

  u64 seed;
  i64 elements;
  LazyMode mode;
  std::vector<int> statements;
};

/// Runs `count` programs, each with its own number of threads, length and choice of generated code.
void check_random_programs(int count, i64 elements, int tile_bytes, int least_recorded) {
  // On a GPU each program compiles a few kernels.
  if constexpr (!Tested::is_host) count = count / 40 + 3;
  if (const char* const factor = std::getenv("WEFT_TEST_SEEDS"))
    count *= static_cast<int>(std::strtol(factor, nullptr, 10));
  constexpr std::array threads{1, 2, 3, 5, 7};
  for (int number = 0; number < count; ++number) {
    const LazyMode mode{threads.at(static_cast<std::size_t>(number) % threads.size()),
                        number % 2 == 0 || !Tested::is_host, tile_bytes, least_recorded};
    ProgramTrial trial{static_cast<u64>(elements * 1000003 + number), elements, mode,
                       std::vector<int>(static_cast<std::size_t>(2 + number % 23))};
    std::iota(trial.statements.begin(), trial.statements.end(), 0);
    CAPTURE(trial.seed, mode);
    std::string difference = trial.difference();
    if (!difference.empty()) {
      trial.shorten();
      // A race may not show again.
      if (std::string shorter = trial.difference(); !shorter.empty()) difference.swap(shorter);
    }
    INFO(difference);
    REQUIRE(difference.empty());
  }
}

TEST_CASE("random programs on a few elements agree with eager ones") {
  check_random_programs(600, 40, 0, 1);
}

TEST_CASE("random programs in small tiles agree with eager ones") {
  check_random_programs(800, 1500, 256, 1);
}

TEST_CASE("random programs that record only some of their ops agree with eager ones") {
  check_random_programs(300, 900, 4096, 3000);
}

TEST_CASE("random programs on large tensors agree with eager ones") {
  check_random_programs(30, 70000, 0, 0);
}

}  // namespace
}  // namespace weft::test
