#include "grad/elsewhere.hpp"

namespace weft::test::elsewhere {

Tensor<double> squares(const Tensor<double>& x) {
  return x * x;
}
Tensor<float16> total(const Tensor<float16>& x) {
  return sum(erfc(x));
}

}  // namespace weft::test::elsewhere
