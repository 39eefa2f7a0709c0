#pragma once

// Functions of a file that does not include grad.hpp.

#include "weft/weft.hpp"

namespace weft::test::elsewhere {

Tensor<double> squares(const Tensor<double>& x);
Tensor<float16> total(const Tensor<float16>& x);

}  // namespace weft::test::elsewhere
