// Draws the spectrogram of a sound as text, and says which frequency is the loudest over time. The
// sound is a 1-D .npy file, or else a rising whistle over a steady hum in noise.

#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <string_view>

#include <weft/fft.hpp>
#include <weft/io/npy.hpp>

#include "arguments.hpp"

namespace {

namespace fft = weft::fft;
using weft::Tensor;

constexpr double turn = 2 * std::numbers::pi;

/// Two seconds in which the whistle rises from 0.05 to 0.45 of the rate.
Tensor<float> made_up_sound(double rate) {
  const auto time = weft::arange<double>(2 * rate) / rate;
  const auto tones = fuse(
      [&](auto t) {
        return cast<float>(sin(turn * rate * t * (0.05 + 0.1 * t)) +
                           0.2 * sin(turn * rate / 8 * t));
      },
      time);
  weft::Philox random(1);
  return tones + weft::normal<float>(random, tones.shape(), 0, 0.05);
}

/// The power of `[frames, size / 2 + 1]` frequencies. The frames overlap by half, and fade in and
/// out so that a tone does not leak into distant frequencies.
Tensor<float> spectrogram(const Tensor<float>& sound, std::int64_t size) {
  const auto hann = 0.5 - 0.5 * cos(weft::arange<float>(size) * (turn / static_cast<double>(size)));
  const auto spectra = fft::rfft(sound.unfold(0, size, size / 2) * hann);
  return fuse([](auto term) { return real(term * conj(term)); }, spectra);
}

/// The greatest of each of up to `count` equal stretches of an axis. What is left over is dropped.
Tensor<float> shrunk(const Tensor<float>& power, int axis, std::int64_t count) {
  const std::int64_t stretch = (power.size(axis) + count - 1) / count;
  return max(power.unfold(axis, stretch, stretch), -1);
}

/// Time runs across and frequency up, with a darker mark for each 5 dB.
void draw(const Tensor<float>& power, const Tensor<double>& hertz) {
  constexpr std::string_view marks = " .:-=+*#@";
  const auto cells = shrunk(shrunk(power.narrow(1, 1, power.size(1) - 1), 0, 70), 1, 16);
  const auto decibels = 10 * log10(cells / max(cells));
  const auto shades = cast<std::uint8_t>(decibels / 5 + marks.size() - 0.5F);
  const std::int64_t band = (hertz.size() + 14) / 16;
  for (std::int64_t row = shades.size(1) - 1; row >= 0; --row) {
    std::cout << std::setw(6) << hertz(row * band) << " Hz |";
    for (const std::uint8_t shade : shades.slice({weft::Slice(), row})) std::cout << marks[shade];
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const example::Arguments arguments({argv + 1, argv + argc},
                                     {{"--rate", "8000"}, {"--frame", "256"}});
  if (arguments.wants_help || arguments.words.size() > 1) {
    std::cout << "usage: spectrogram [sound.npy] [--rate 8000] [--frame 256]\n";
    return arguments.wants_help ? 0 : 2;
  }
  const auto rate = static_cast<double>(example::whole_number(arguments.options.at("--rate")));
  const std::int64_t size = example::whole_number(arguments.options.at("--frame"));
  const Tensor<float> sound = arguments.words.empty()
                                  ? made_up_sound(rate)
                                  : weft::load_npy(arguments.words[0]).cast<float>();
  if (sound.rank() != 1 || size < 2 || size > sound.size() || rate == 0)
    throw std::runtime_error("it needs a 1-D sound, a rate, and a frame of 2 or more that fits");

  const Tensor<float> power = spectrogram(sound, size);
  const Tensor<double> hertz = fft::rfftfreq(size, 1 / rate);
  std::cout << std::fixed << std::setprecision(0);
  draw(power, hertz);
  const auto loudest = take(hertz, argmax(power, 1));
  std::cout << "The loudest frequency goes from " << loudest(0) << " Hz to " << loudest(-1)
            << " Hz.\n";
} catch (const std::exception& error) {
  std::cerr << "spectrogram: " << error.what() << '\n';
  return 1;
}
