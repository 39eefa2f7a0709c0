#include "flags/fast_math.hpp"

namespace weft::test {

template <class T>
std::vector<MathFunction<T>> fast_math_functions() {
  auto functions = math_functions<T>();
  for (const auto& function : exact_functions<T>()) functions.push_back(function);
  return functions;
}

template std::vector<MathFunction<float>> fast_math_functions();
template std::vector<MathFunction<double>> fast_math_functions();

}  // namespace weft::test
