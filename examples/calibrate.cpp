// Dye spreads, drifts and fades in a shallow stream. From one noisy picture of it, the program
// recovers the four rates of the simulation, by following the gradient through all of its steps.

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include <weft/grad.hpp>
#include <weft/lazy.hpp>
#include <weft/weft.hpp>

#include "arguments.hpp"

namespace {

using Grid = weft::Tensor<double>;
using Rates = weft::Tensor<double>;

constexpr std::array rate_names{"diffusivity", "drift in x", "drift in y", "decay"};

/// Two patches of dye, with a peak of about 1.
Grid spill(std::int64_t size) {
  const Grid x = weft::linspace<double>(0, 1, size);
  const Grid y = x.unsqueeze(1);
  return exp(-120 * (square(x - 0.3) + square(y - 0.6))) +
         0.7 * exp(-300 * (square(x - 0.55) + square(y - 0.4)));
}

/// Explicit steps of advection, diffusion and decay over one unit of time. Lengths are in cells.
Grid simulate(Grid dye, const Rates& rates, std::int64_t steps) {
  const weft::Slice in(1, -1);
  const weft::Slice lo({}, -2);
  const weft::Slice hi(2, {});
  const auto [diffusivity, drift_x, drift_y, decay] =
      unstack<4>(rates / static_cast<double>(steps), 0);
  const Grid left = diffusivity + drift_x / 2;
  const Grid right = diffusivity - drift_x / 2;
  const Grid above = diffusivity + drift_y / 2;
  const Grid below = diffusivity - drift_y / 2;
  const Grid lost = 4 * diffusivity + decay;
  for (std::int64_t step = 0; step < steps; ++step) {
    dye.at({in, in}) += left * dye[{in, lo}] + right * dye[{in, hi}] + above * dye[{lo, in}] +
                        below * dye[{hi, in}] - lost * dye[{in, in}];
  }
  return dye;
}

void print_rates(const Rates& truth, const Rates& guess, const Rates& found) {
  std::cout << "                   true     guess     found\n"
            << std::fixed << std::setprecision(4);
  std::int64_t i = 0;
  for (const char* name : rate_names) {
    std::cout << std::left << std::setw(13) << name << std::right << std::setw(10) << truth(i)
              << std::setw(10) << guess(i) << std::setw(10) << found(i) << '\n';
    ++i;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const example::Arguments arguments(
      {argv + 1, argv + argc},
      {{"--size", "96"}, {"--steps", "60"}, {"--noise", "2"}, {"--seed", "0"}});
  if (arguments.wants_help || !arguments.words.empty()) {
    std::cout << "usage: calibrate [--size 96] [--steps 60] [--noise 2] [--seed 0]\n"
                 "The noise is in percent of the dye's first peak.\n";
    return arguments.wants_help ? 0 : 2;
  }
  const auto option = [&](const char* name) {
    return example::whole_number(arguments.options.at(name));
  };
  const std::int64_t size = option("--size");
  const std::int64_t steps = option("--steps");
  const double noise = static_cast<double>(option("--noise")) / 100;
  if (size < 48 || size > 512) throw std::runtime_error("--size must be from 48 to 512");
  // With fewer steps, the simulation would be unstable at the true diffusivity.
  if (steps < 40 || steps > 500) throw std::runtime_error("--steps must be from 40 to 500");

  const Rates truth{8, 12, -6, 0.3};
  const Grid start = spill(size);
  weft::Philox random(static_cast<std::uint64_t>(option("--seed")));
  const Grid picture =
      simulate(start, truth, steps) + noise * weft::normal<double>(random, start.shape());

  const auto misfit = [&](const Rates& rates) {
    return mean(square(simulate(start, rates, steps) - picture));
  };
  const Rates guess{1, 0, 0, 0};
  const auto began = std::chrono::steady_clock::now();
  const auto fit = weft::lazily([&] { return weft::lbfgs(misfit, guess); });
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - began;

  print_rates(truth, guess, fit.solution);
  std::cout << "The root mean square misfit fell from " << std::sqrt(misfit(guess).item()) << " to "
            << std::sqrt(fit.value) << ", and the noise is " << noise << ".\n"
            << "L-BFGS " << (fit.converged ? "converged" : "gave up") << " after " << fit.iterations
            << " iterations and " << fit.evaluations << " simulations, in " << std::setprecision(0)
            << time.count() << " ms.\n";
  return fit.converged ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "calibrate: " << error.what() << '\n';
  return 1;
}
