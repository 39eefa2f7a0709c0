// A stone falls into a pond, and its ripples pass through two gaps in a wall. The simulation is
// ordinary tensor code. The program runs that code op by op and then inside weft::lazily.

#include <chrono>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include <weft/lazy.hpp>
#include <weft/weft.hpp>

#include "arguments.hpp"

namespace {

using Grid = weft::Tensor<double>;

struct Pond {
  weft::Tensor<bool> wall;
  Grid height;
  Grid speed;
};

Pond after_the_splash(std::int64_t size) {
  const Grid x = weft::linspace<double>(0, 1, size);
  const Grid y = abs(x - 0.5).unsqueeze(1);  // The distance from the middle row.
  const auto bank = maximum(abs(x - 0.5), y) > 0.499;
  const auto wall = bank | ((abs(x - 0.35) < 0.016) & (abs(y - 0.14) > 0.07));
  const Grid splash = exp(-300 * (square(x - 0.2) + square(y)));
  return {wall, where(wall, 0.0, splash), zeros_like(splash)};
}

/// How hard its four neighbours pull on each point inside the bank.
Grid pull(const Grid& height) {
  const weft::Slice in(1, -1);
  const weft::Slice lo({}, -2);
  const weft::Slice hi(2, {});
  Grid force = zeros_like(height);
  force.at({in, in}) = 0.4 * (height[{lo, in}] + height[{hi, in}] + height[{in, lo}] +
                              height[{in, hi}] - 4 * height[{in, in}]);
  return force;
}

Pond simulate(Pond pond, std::int64_t steps) {
  for (std::int64_t step = 0; step < steps; ++step) {
    pond.speed += where(pond.wall, 0.0, pull(pond.height));
    pond.height += pond.speed;
  }
  return pond;
}

/// The kinetic and potential energy, in the form that these leapfrog steps conserve exactly.
double energy(const Pond& pond) {
  return sum(square(pond.speed) - pond.height * pull(pond.height - pond.speed)).item() / 2;
}

/// Calm water is blank, and the highest crests and deepest troughs are darkest.
void draw(const Pond& pond) {
  constexpr std::string_view marks = " .:-=+*%@";
  const Grid swell = abs(pond.height);
  const auto shades = cast<std::uint8_t>(swell / max(swell) * (marks.size() - 0.5));
  const auto last = static_cast<double>(swell.size(0) - 1);
  const auto rows = cast<std::int64_t>(weft::linspace<double>(0, last, 31) + 0.5);
  const auto cols = cast<std::int64_t>(weft::linspace<double>(0, last, 72) + 0.5);
  for (const std::int64_t i : rows) {
    for (const std::int64_t j : cols) std::cout << (pond.wall(i, j) ? '#' : marks[shades(i, j)]);
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const example::Arguments arguments({argv + 1, argv + argc},
                                     {{"--size", "500"}, {"--steps", "300"}});
  if (arguments.wants_help || !arguments.words.empty()) {
    std::cout << "usage: ripples [--size 500] [--steps 300]\n";
    return arguments.wants_help ? 0 : 2;
  }
  const std::int64_t size = example::whole_number(arguments.options.at("--size"));
  const std::int64_t steps = example::whole_number(arguments.options.at("--steps"));
  if (size < 32 || size > 8192) throw std::runtime_error("--size must be from 32 to 8192");
  const Pond start = after_the_splash(size);

  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now();
  const Pond eager = simulate(start, steps);
  const auto between = Clock::now();
  const Pond lazy = weft::lazily([&] { return simulate(start, steps); });
  const std::chrono::duration<double, std::milli> lazy_time = Clock::now() - between;
  const std::chrono::duration<double, std::milli> eager_time = between - began;

  draw(lazy);
  std::cout << std::fixed << std::setprecision(9) << "The energy was " << energy(start)
            << " and is now " << energy(lazy) << ".\n"
            << std::setprecision(1) << "Op by op took " << eager_time.count()
            << " ms, and lazily took " << lazy_time.count() << " ms. Their results differ at "
            << count_nonzero(eager.height != lazy.height).item() << " points.\n";
} catch (const std::exception& error) {
  std::cerr << "ripples: " << error.what() << '\n';
  return 1;
}
