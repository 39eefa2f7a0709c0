// The scoreboard on a GPU. Its argument is n. Each line is a case, its microseconds and its
// checksum.

#include "gpu_timer.hpp"
#include "scoreboard.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "This is one side of a comparison. Run both with: cmake/build.sh gpu-bench\n";
    return 2;
  }
  const volatile int divisor = 7;
  bench::Timer timer;
  bench::run_scoreboard(timer, bench::Maker{}, std::stoll(argv[1]), divisor, [] {});
}
