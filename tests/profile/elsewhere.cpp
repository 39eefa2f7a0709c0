#include "elsewhere.hpp"

weft::Tensor<float> doubled_and_raised(const weft::Tensor<float>& t) {
  return t * 2 + 1;
}
