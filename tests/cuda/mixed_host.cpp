// The half of mixed_test.cu that the host's compiler builds, with the vector kernels.

#include <string_view>
#include <weft/weft.hpp>

weft::Tensor<float> doubled_in_cpp(const weft::Tensor<float>& t) {
  return t * 2;
}

std::string_view instruction_set_of_cpp() {
  return weft::instruction_set();
}
