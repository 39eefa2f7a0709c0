// A program of a .cu file and a .cpp file, which needs no GPU.

#include <iostream>
#include <string_view>
#include <weft/cuda.hpp>

weft::Tensor<float> doubled_in_cpp(const weft::Tensor<float>& t);
std::string_view instruction_set_of_cpp();

int main() {
  const auto x = weft::arange<float>(1000);
  std::cout << weft::instruction_set() << " and " << instruction_set_of_cpp() << ": "
            << sum(doubled_in_cpp(x * 2)) << '\n';
  try {
    static_cast<void>(x.to(weft::Cuda{weft::Cuda::count()}));
  } catch (const weft::DeviceError& error) {
    std::cout << error.what() << ", but then " << max(x) << '\n';
  }
}
