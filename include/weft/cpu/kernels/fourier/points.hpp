#pragma once

// Complex numbers in lanes. The two parts have a register each, so arithmetic needs no shuffle.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/cpu/kernels/fourier/roots.hpp"
#include "weft/cpu/plan/bytes.hpp"
#include "weft/formula/functors/series.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

template <class T>
inline constexpr std::int64_t lanes = register_lanes<T>;

template <class T>
using Reals = Pack<T, register_lanes<T>>;

template <class T>
struct Points {
  // The copies are written out, since GCC's own move half a register at a time, and the next whole
  // load stalls on them.
  Points() = default;
  WEFT_HOST_INLINE Points(const Reals<T>& real, const Reals<T>& imaginary) { set(real, imaginary); }
  WEFT_HOST_INLINE Points(const Points& other) { set(other.re, other.im); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  WEFT_HOST_INLINE Points& operator=(const Points& other) {
    set(other.re, other.im);
    return *this;
  }
  ~Points() = default;

  WEFT_HOST_INLINE static Points all(Point<T> point) { return {point.re, point.im}; }
  WEFT_HOST_INLINE static Points zero() { return all({}); }

  WEFT_HOST_INLINE friend Points operator+(const Points& a, const Points& b) {
    return {a.re + b.re, a.im + b.im};
  }
  WEFT_HOST_INLINE friend Points operator-(const Points& a, const Points& b) {
    return {a.re - b.re, a.im - b.im};
  }
  WEFT_HOST_INLINE friend Points operator*(const Points& a, const Points& b) {
    return {a.re * b.re - a.im * b.im, mul_add(a.im, b.re, a.re * b.im)};
  }
  WEFT_HOST_INLINE friend Points operator*(const Points& a, const Reals<T>& factor) {
    return {a.re * factor, a.im * factor};
  }

  [[nodiscard]] WEFT_HOST_INLINE Points plus_i_times(const Points& b) const {
    return {re - b.im, im + b.re};
  }
  [[nodiscard]] WEFT_HOST_INLINE Points minus_i_times(const Points& b) const {
    return {re + b.im, im - b.re};
  }
  [[nodiscard]] WEFT_HOST_INLINE Points plus_scaled(const Points& b, const Reals<T>& factor) const {
    return {mul_add(b.re, factor, re), mul_add(b.im, factor, im)};
  }
  [[nodiscard]] WEFT_HOST_INLINE Points conjugate() const { return {re, T{0} - im}; }

  /// Exchanging the parts before and after a transform changes the sign of its exponent.
  [[nodiscard]] WEFT_HOST_INLINE Points exchanged() const { return {im, re}; }

  Reals<T> re;
  Reals<T> im;

 private:
  WEFT_HOST_INLINE void set(const Reals<T>& real, const Reals<T>& imaginary) {
    re.parts[0].data = real.parts[0].data;
    im.parts[0].data = imaginary.parts[0].data;
  }
};

template <class T>
WEFT_HOST_INLINE Bytes to_bytes(const Reals<T>& values) {
  return as_register<std::uint8_t>(values.parts[0]);
}

template <class T>
WEFT_HOST_INLINE Reals<T> to_reals(const Bytes& bytes) {
  Reals<T> values;
  values.parts[0] = as_register<T>(bytes);
  return values;
}

/// The reverse of `load_strips`.
WEFT_HOST_INLINE void store_strips(std::byte* to, std::int64_t step, const Bytes& bytes) {
  const auto all = lanes_of(bytes);
  WEFT_UNROLL
  for (int strip = 0; strip < register_bytes / strip_bytes; ++strip)
    std::memcpy(to + strip * step, all.data() + std::ptrdiff_t{strip} * strip_bytes, strip_bytes);
}

/// Loads a register's worth of consecutive complex numbers, and separates their parts.
template <class T>
WEFT_HOST_INLINE Points<T> load_points(const void* from) {
  constexpr std::int64_t step = std::int64_t{2} * strip_bytes;
  Bytes a = load_strips(static_cast<const std::byte*>(from), step);
  Bytes b = load_strips(static_cast<const std::byte*>(from) + strip_bytes, step);
  WEFT_UNROLL
  for (std::size_t run = sizeof(T); run < strip_bytes; run *= 2) {
    const Bytes low = zip<sizeof(T), Part::low>(a, b);
    b = zip<sizeof(T), Part::high>(a, b);
    a = low;
  }
  return {to_reals<T>(a), to_reals<T>(b)};
}

template <class T>
WEFT_HOST_INLINE void store_points(void* to, const Points<T>& points) {
  constexpr std::int64_t step = std::int64_t{2} * strip_bytes;
  const Bytes re = to_bytes<T>(points.re);
  const Bytes im = to_bytes<T>(points.im);
  store_strips(static_cast<std::byte*>(to), step, zip<sizeof(T), Part::low>(re, im));
  store_strips(static_cast<std::byte*>(to) + strip_bytes, step, zip<sizeof(T), Part::high>(re, im));
}

template <int Group>
WEFT_HOST_INLINE Bytes reverse_groups(const Bytes& bytes) {
  if constexpr (Group == register_bytes) {
    return bytes;
  } else {
    return reverse_groups<2 * Group>(swap_groups<Group>(bytes));
  }
}

template <class T>
WEFT_HOST_INLINE Points<T> reversed(const Points<T>& points) {
  return {to_reals<T>(reverse_groups<sizeof(T)>(to_bytes<T>(points.re))),
          to_reals<T>(reverse_groups<sizeof(T)>(to_bytes<T>(points.im)))};
}

/// Loads up to a register's worth of `count` points from `first`, forward or for a `Step` of -1
/// backward. Missing lanes are 0.
template <int Step = 1, class T>
WEFT_HOST_INLINE Points<T> read(const Point<T>* first, std::int64_t count) {
  if (count < lanes<T>) {
    std::array<Point<T>, register_lanes<T>> padded{};
    for (std::int64_t i = 0; i < count; ++i) padded.data()[i] = first[Step * i];
    return load_points<T>(padded.data());
  }
  return Step > 0 ? load_points<T>(first) : reversed(load_points<T>(first + 1 - lanes<T>));
}

/// The reverse of `read`.
template <int Step = 1, class T>
WEFT_HOST_INLINE void write(Point<T>* first, std::int64_t count, const Points<T>& points) {
  if (count < lanes<T>) {
    std::array<Point<T>, register_lanes<T>> padded;
    store_points(padded.data(), points);
    for (std::int64_t i = 0; i < count; ++i) first[Step * i] = padded.data()[i];
  } else if constexpr (Step > 0) {
    store_points(first, points);
  } else {
    store_points(first + 1 - lanes<T>, reversed(points));
  }
}

}  // namespace weft::detail::fourier::inline WEFT_ISA
