// A baseline file and an AVX2 file, in one program, each run their own kernels.

#include <iostream>
#include <string>

#include "linking/kernels.hpp"

int main(int /*argc*/, char** argv) {
  const std::string file = std::string(argv[0]) + ".npy";
  const auto x = (weft::arange<float>(4096) % 64 / 8).reshape({64, 64});
  const Report baseline = on_baseline(x, file);
  std::cout << baseline.instruction_set;
  if (__builtin_cpu_supports("avx2") == 0) {
    std::cout << " alone\n";
    return 0;
  }
  const Report wide = on_avx2(x, file);
  std::cout << " and " << wide.instruction_set << std::boolalpha
            << "\nsame results: " << array_equal(baseline.exact, wide.exact)
            << "\nsame kernels: " << array_equal(baseline.exponentials, wide.exponentials) << '\n';
}
