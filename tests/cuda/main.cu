#include <iostream>
#include <weft/cuda.hpp>

#include "support/skip.hpp"

int run_catch(int argc, char** argv);

int main(int argc, char** argv) {
  if (weft::Cuda::count() == 0) {
    std::cout << "Skipped: there is no GPU\n";
    return weft::test::skipped_status;
  }
  // The suite expects the CPU's bits. One test of its own turns this off.
  weft::Cuda::set_deterministic(true);
  return run_catch(argc, argv);
}
