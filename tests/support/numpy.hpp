#pragma once

#include <string>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {

/// Checks that NumPy gives the shape and the values of `actual` for a Python expression, in which
/// the inputs are `a`, `b`, `c` and so on. The tolerance is relative to the largest finite
/// magnitude. Without NumPy 2, as in a build for another machine, CTest shows the file as skipped.
void check_numpy(const std::string& expression, const Elements& actual,
                 const std::vector<Elements>& inputs = {}, double tolerance = 0);

}  // namespace weft::test
