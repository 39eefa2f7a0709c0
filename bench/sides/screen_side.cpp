// The job of examples/screen.cpp, on n rows of 32 floats.

#include "../../examples/screening.hpp"
#include "harness.hpp"

void bench::run_side(const std::vector<std::string>& arguments) {
  const weft::Shape shape{std::stoll(arguments[0]), 32};
  const auto table = weft::from_data(uniform(Stream::x, shape[0] * shape[1]), shape);
  // Uniform values reach no further than the square root of 3 deviations from their mean.
  constexpr double sigma = 1.73;
  Suite suite;
  suite.add("screen", [&] { return example::screen(table, sigma).cells; });
  suite.run();
}
