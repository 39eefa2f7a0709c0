// Runs weft on the OpenMP threads of a host program, so that there are not two pools to compete.

#include <omp.h>

#include <exception>
#include <iostream>
#include <weft/weft.hpp>

namespace {

/// weft uses it from its construction to its destruction.
class OpenMpExecutor final : public weft::Executor {
 public:
  OpenMpExecutor() {
    weft::set_num_threads(omp_get_max_threads());
    weft::set_executor(this);
  }
  OpenMpExecutor(const OpenMpExecutor&) = delete;
  OpenMpExecutor& operator=(const OpenMpExecutor&) = delete;
  ~OpenMpExecutor() override { weft::set_executor(nullptr); }

  void run(int count, weft::FunctionRef<void(int)> task) override {
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < count; ++i) task(i);
  }
};

}  // namespace

int main() try {
  const OpenMpExecutor executor;
  const auto x = weft::linspace<double>(0, 1, 10'000'000);
  const auto thread_of = map_elements([](double) { return omp_get_thread_num(); }, x);
  std::cout << "elements for each OpenMP thread: " << bincount(thread_of) << '\n'
            << "pi is about " << to_string(mean(4 * sqrt(1 - x * x)), {.precision = 6}) << '\n';
} catch (const std::exception& error) {
  std::cerr << "openmp: " << error.what() << '\n';
  return 1;
}
