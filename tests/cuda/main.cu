#include <iostream>
#include <weft/cuda.hpp>

int run_catch(int argc, char** argv);

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (weft::Cuda::count() == 0) {
    std::cout << "There is no GPU.\n";
    return skipped;
  }
  // The suite expects the CPU's bits. One test of its own turns this off.
  weft::Cuda::set_deterministic(true);
  return run_catch(argc, argv);
}
