#pragma once

#include <weft/weft.hpp>

/// `t * 2 + 1`, from a file that does not include lazy.hpp.
weft::Tensor<float> doubled_and_raised(const weft::Tensor<float>& t);
