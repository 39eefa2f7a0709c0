// Fourier transforms of batches of lines, of images, and at prime lengths.

#include <weft/fft.hpp>

#include "fft_cases.hpp"

namespace bench {

void run_side(const std::vector<std::string>& /*arguments*/) {
  using Double = std::complex<double>;
  const auto fft = [](const auto& x) { return weft::fft::fft(x); };
  const auto ifft = [](const auto& x) { return weft::fft::ifft(x); };
  const auto rfft = [](const auto& x) { return weft::fft::rfft(x); };
  const auto irfft = [](const auto& x) { return weft::fft::irfft(x); };
  const auto fft2 = [](const auto& x) { return weft::fft::fft2(x); };
  const auto ifft2 = [](const auto& x) { return weft::fft::ifft2(x); };
  const auto rfft2 = [](const auto& x) { return weft::fft::rfft2(x); };
  const auto irfft2 = [](const auto& x) { return weft::fft::irfft2(x); };
  Suite suite;
  add_complex_fouriers(suite, fft, ifft, fft2, ifft2);
  add_fourier<Double>(suite, "fft", {100003}, fft);
  add_fourier<float>(suite, "rfft", {2048, 512}, rfft);
  add_fourier<double>(suite, "rfft", {512, 1001}, rfft);
  add_fourier<double>(suite, "rfft", {32, 4099}, rfft);
  add_fourier<Double>(suite, "irfft", {512, 1025}, irfft);
  add_fourier<float>(suite, "rfft2", {1080, 1920}, rfft2);
  add_fourier<Double>(suite, "irfft2", {1024, 513}, irfft2);
  suite.run();
}

}  // namespace bench
