// Prints each math function's name and worst error in ULP, for float and for double.

#include <cstdint>
#include <iostream>

#include "support/accuracy.hpp"

int main() try {
  constexpr std::int64_t points_of_each_kind = 1'000'000;
  const auto floats = weft::test::math_functions<float>();
  const auto doubles = weft::test::math_functions<double>();
  for (std::size_t i = 0; i < floats.size(); ++i) {
    std::cout << floats[i].name << ' ' << worst_error(floats[i], points_of_each_kind).ulp << ' '
              << worst_error(doubles[i], points_of_each_kind).ulp << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
