#include <weft/linalg.hpp>

weft::Tensor<float> squared(const weft::Tensor<float>& x) {
  return matmul(x, x);
}
