// A program of each kind that gains or loses by fusion, written op by op as it would be in NumPy.
// lazily_jax.py and lazily_numba.py have the twins, and lazily.py has their inputs.

#include <utility>

#include "programs.hpp"

namespace bench {
namespace {

using weft::Slice;

const Slice all;
const Slice in(1, -1);
const Slice lo({}, -2);
const Slice hi(2, {});

/// The sum of the four neighbours of each interior point of the last two axes.
Doubles around(const Doubles& t) {
  return t.slice({weft::ellipsis, lo, in}) + t.slice({weft::ellipsis, hi, in}) +
         t.slice({weft::ellipsis, in, lo}) + t.slice({weft::ellipsis, in, hi});
}

Doubles diffusion(Doubles heat) {
  for (int step = 0; step < 40; ++step) {
    heat.at({in, in}) += 0.2 * (around(heat) - 4 * heat.slice({in, in}));
  }
  return heat;
}

Floats acoustics(const Floats& start) {
  Floats earlier = start;
  Floats now = start;
  for (int step = 0; step < 16; ++step) {
    const Floats neighbours = now.slice({lo, in, in}) + now.slice({hi, in, in}) +
                              now.slice({in, lo, in}) + now.slice({in, hi, in}) +
                              now.slice({in, in, lo}) + now.slice({in, in, hi});
    earlier.at({in, in, in}) =
        0.125F * neighbours + 1.25F * now.slice({in, in, in}) - earlier.slice({in, in, in});
    std::swap(earlier, now);
  }
  return now;
}

/// Fourth-order diffusion of each level, without the fluxes that would steepen a gradient.
Doubles limited_diffusion(const Doubles& field) {
  const Slice head({}, -1);
  const Slice tail(1, {});
  const Doubles inner = field.slice({all, in, in});
  const Doubles curvature = 4 * inner - around(field);
  const auto down = [&](const Doubles& t) {
    return t.slice({all, tail, in}) - t.slice({all, head, in});
  };
  const auto across = [&](const Doubles& t) {
    return t.slice({all, in, tail}) - t.slice({all, in, head});
  };
  const auto limited = [](const Doubles& flux, const Doubles& slope) {
    return where(flux * slope > 0, 0.0, flux);
  };
  const Doubles south = limited(down(curvature), down(inner));
  const Doubles east = limited(across(curvature), across(inner));
  const Doubles outflow = south.slice({all, tail}) - south.slice({all, head}) +
                          east.slice({all, all, tail}) - east.slice({all, all, head});
  return inner.slice({all, in, in}) - 0.025 * outflow;
}

/// The flow in a box under a sliding lid, as a stream function and its vorticity.
Doubles cavity(Doubles vorticity) {
  const auto down = [](const Doubles& t) { return t.slice({hi, in}) - t.slice({lo, in}); };
  const auto across = [](const Doubles& t) { return t.slice({in, hi}) - t.slice({in, lo}); };
  Doubles stream = zeros_like(vorticity);
  for (int step = 0; step < 50; ++step) {
    for (int sweep = 0; sweep < 6; ++sweep) {
      const Doubles old = stream.clone();
      stream.at({in, in}) = 0.25 * (around(old) + vorticity.slice({in, in}));
    }
    vorticity.at(0) = -2 * stream[1];
    vorticity.at(-1) = -2 * stream[-2] - 2;
    vorticity.at({all, 0}) = -2 * stream.slice({all, 1});
    vorticity.at({all, -1}) = -2 * stream.slice({all, -2});
    const Doubles old = vorticity.clone();
    const Doubles carried = down(stream) * across(old) - across(stream) * down(old);
    vorticity.at({in, in}) = 0.2 * (old.slice({in, in}) + around(old)) - 0.01 * carried;
  }
  return stream;
}

/// The Allen-Cahn equation on a torus.
Floats phase_field(Floats phase) {
  for (int step = 0; step < 30; ++step) {
    const Floats neighbours =
        roll(phase, 1, 0) + roll(phase, -1, 0) + roll(phase, 1, 1) + roll(phase, -1, 1);
    phase += 0.1F * (neighbours - 3.F * phase - phase * phase * phase);
  }
  return phase;
}

/// The equivalent potential temperature, by Bolton's formulas.
Doubles moist_air(const Doubles& celsius, const Doubles& humidity, const Doubles& pressure) {
  const Doubles kelvin = celsius + 273.15;
  const Doubles vapour = humidity * 6.112 * exp(17.67 * celsius / (celsius + 243.5));
  const Doubles mixing = 0.622 * vapour / (pressure - vapour);
  const Doubles condensing = 2840 / (3.5 * log(kelvin) - log(vapour) - 4.805) + 55;
  const Doubles dry = kelvin * pow(1000 / pressure, 0.2854 * (1 - 0.28 * mixing));
  return dry * exp((3376 / condensing - 2.54) * mixing * (1 + 0.81 * mixing));
}

/// How often each leaky integrate-and-fire neuron fires.
Doubles neurons(const Doubles& drive) {
  Doubles voltage = zeros_like(drive);
  Doubles spikes = zeros_like(drive);
  for (int step = 0; step < 100; ++step) {
    voltage += 0.1 * (drive - voltage);
    const auto fired = voltage > 1;
    voltage.at(fired) = 0;
    spikes += cast<double>(fired);
  }
  return spikes;
}

/// The softened potential at each of some charges in a plane.
Floats potential(const Floats& x, const Floats& y, const Floats& charge) {
  const Floats dx = x.unsqueeze(1) - x;
  const Floats dy = y.unsqueeze(1) - y;
  return sum(charge / sqrt(dx * dx + dy * dy + 0.01F), 1);
}

Floats normalise_rows(const Floats& x, const Floats& gain, const Floats& bias) {
  const Floats centre = mean(x, 1, weft::keepdims);
  const Floats variance = var(x, 1, weft::keepdims);
  return (x - centre) / sqrt(variance + 1e-5F) * gain + bias;
}

/// Jacobi's method for a screened Poisson equation, until the solution stops changing.
Doubles converge(const Doubles& source) {
  Doubles solution = zeros_like(source);
  for (double change = 1; change > 1e-9;) {
    const Doubles next = 0.23 * around(solution) + source.slice({in, in});
    change = max(abs(next - solution.slice({in, in}))).item();
    solution.at({in, in}) = next;
  }
  return solution;
}

/// A few damped springs that stiffen as they stretch.
Doubles springs(Doubles x) {
  Doubles speed = zeros_like(x);
  for (int step = 0; step < 2000; ++step) {
    speed -= 0.01 * (x + x * x * x + 0.05 * speed);
    x += 0.01 * speed;
  }
  return x * x + speed * speed;
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  Programs programs(arguments);
  programs.add("diffusion", diffusion, doubles(Stream::x, {600, 600}));
  programs.add("acoustics", acoustics, floats(Stream::x, {128, 128, 128}));
  programs.add("limited_diffusion", limited_diffusion, doubles(Stream::x, {60, 200, 200}));
  programs.add("cavity", cavity, doubles(Stream::x, {64, 64}));
  programs.add("phase_field", phase_field, floats(Stream::x, {512, 512}));
  programs.add("moist_air", moist_air, 30 * doubles(Stream::x, {1000000}),
               0.5 * doubles(Stream::y, {1000000}) + 0.5,
               300 * doubles(Stream::k, {1000000}) + 700);
  programs.add("neurons", neurons, 3 * doubles(Stream::x, {100000}));
  programs.add("potential", potential, floats(Stream::x, {2000}), floats(Stream::y, {2000}),
               floats(Stream::k, {2000}));
  programs.add("normalise_rows", normalise_rows, floats(Stream::x, {8192, 768}),
               floats(Stream::y, {768}), floats(Stream::k, {768}));
  programs.add("converge", converge, doubles(Stream::x, {128, 128}));
  programs.add("springs", springs, doubles(Stream::x, {16}));
  programs.run();
}

}  // namespace bench
