#pragma once

// The Fourier transforms that are timed. fft.py lists the same cases.

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include <weft/weft.hpp>

#include "harness.hpp"

namespace bench {

/// A result as real numbers, for the checksum.
template <class T>
struct Parts {
  using Real = decltype(std::abs(T{}));

  [[nodiscard]] const Real* data() const { return reinterpret_cast<const Real*>(result.data()); }
  [[nodiscard]] std::int64_t size() const {
    return result.size() * (weft::ComplexElement<T> ? 2 : 1);
  }

  weft::Tensor<T> result;
};

template <class T>
weft::Tensor<T> fourier_input(const weft::Shape& shape) {
  const std::int64_t size = weft::Layout(shape).size();
  if constexpr (weft::ComplexElement<T>) {
    const auto pairs = weft::from_data(uniform(Stream::x, 2 * size), {size, 2});
    const auto [re, im] = unstack<2>(pairs, 1);
    return cast<T>(make_complex(re, im)).reshape(shape);
  } else {
    return cast<T>(weft::from_data(uniform(Stream::x, size), shape));
  }
}

/// Adds the case with a name such as `fft_c64_16x8`.
template <class T, class Transform>
void add_fourier(Suite& suite, std::string name, const weft::Shape& shape, Transform transform) {
  name.append(weft::ComplexElement<T> ? "_c" : "_f").append(std::to_string(8 * sizeof(T)));
  for (int axis = 0; axis < shape.rank(); ++axis)
    name.append(axis == 0 ? "_" : "x").append(std::to_string(shape[axis]));
  suite.add(name.c_str(), [transform, x = fourier_input<T>(shape)] {
    auto result = transform(x);
    return Parts<typename decltype(result)::value_type>{std::move(result)};
  });
}

/// The cases from complex numbers to complex ones, but for the longest prime.
void add_complex_fouriers(Suite& suite, auto fft, auto ifft, auto fft2, auto ifft2) {
  using Single = std::complex<float>;
  using Double = std::complex<double>;
  add_fourier<Single>(suite, "fft", {16384, 64}, fft);
  add_fourier<Single>(suite, "fft", {1024, 1024}, fft);
  add_fourier<Double>(suite, "fft", {1000, 1000}, fft);
  add_fourier<Double>(suite, "ifft", {64, 8192}, ifft);
  add_fourier<Double>(suite, "fft", {1048576}, fft);
  add_fourier<Single>(suite, "fft2", {1024, 1024}, fft2);
  add_fourier<Double>(suite, "fft2", {256, 256}, fft2);
  add_fourier<Double>(suite, "ifft2", {64, 96, 96}, ifft2);
  add_fourier<Double>(suite, "fft", {8192, 31}, fft);
  add_fourier<Single>(suite, "fft", {1024, 251}, fft);
  add_fourier<Double>(suite, "fft", {64, 1009}, fft);
}

}  // namespace bench
