#pragma once

// Transforms of any length and kind, with a line in each lane.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/fourier/problem.hpp"
#include "weft/cpu/kernels/fourier/stages.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// The address of the `i`-th real number of a line, where each point counts as two.
template <class T>
WEFT_HOST_INLINE std::byte* value_at(Points<T>* line, std::int64_t i) {
  return reinterpret_cast<std::byte*>(line) + i * register_bytes;
}

template <class T>
class LanePlan {
 public:
  WEFT_NOINLINE explicit LanePlan(const Problem& problem)
      : problem_(problem),
        points_(problem.points()),
        chirp_(is_smooth(points_) ? Chirp<T>() : Chirp<T>(points_, problem.exponent)),
        stages_(convolves() ? chirp_.padded : points_),
        twists_(make_twists<T>(problem)),
        slots_(points_),
        places_(problem.inputs()) {
    if (convolves()) transform_filter();
    // Reading a line backward from its first term changes the sign of the exponent.
    const bool is_backward = problem.exponent == Exponent::positive;
    for (std::int64_t j = 0; j < points_; ++j) {
      slots_[j] = static_cast<std::int32_t>(
          convolves() ? j : stages_.scrambled(is_backward && j > 0 ? points_ - j : j));
    }
    for (std::int64_t i = 0; i < problem.inputs(); ++i)
      places_[i] = static_cast<std::int32_t>(place_of(i));
  }

  /// Where each real number of the input goes before `run`, as an argument for `value_at`.
  [[nodiscard]] const std::int32_t* places() const { return places_.data(); }

  /// The points of memory that `run` needs, to give `outputs` real numbers.
  [[nodiscard]] std::int64_t scratch_points(std::int64_t outputs) const {
    return std::max(stages_.length() + (problem_.kind == Kind::to_real ? problem_.half() : 0),
                    outputs / 2);
  }

  /// Transforms the first `inputs` real numbers, and leaves `outputs` of them in order.
  WEFT_NOINLINE void run(Points<T>* line, std::int64_t inputs, std::int64_t outputs,
                         T scale) const {
    for (std::int64_t i = inputs; i < problem_.inputs(); ++i)
      Reals<T>(0).store(value_at(line, places_[i]));
    if (problem_.kind == Kind::complex) {
      transform(line);
    } else if (problem_.kind == Kind::to_real) {
      transform_to_real(line);
    } else {
      transform_from_real(line);
      for (std::int64_t k = problem_.half(); k < outputs / 2; ++k)
        line[k] = line[problem_.length - k].conjugate();
    }
    if (scale == 1) return;
    for (std::int64_t i = 0; i < outputs; ++i)
      (Reals<T>::load(value_at(line, i)) * scale).store(value_at(line, i));
  }

 private:
  /// Whether the length has a large prime factor, and so takes Bluestein's convolution.
  [[nodiscard]] bool convolves() const { return chirp_.n > 0; }

  [[nodiscard]] std::int64_t place_of(std::int64_t i) const {
    if (problem_.kind == Kind::to_real) return 2 * stages_.length() + i;
    if (problem_.kind == Kind::from_real && !problem_.is_paired())
      return std::int64_t{2} * slots_[i];
    return std::int64_t{2} * slots_[i / 2] + i % 2;
  }

  void transform_filter() {
    const Array<Points<T>> filter(chirp_.padded);
    for (std::int64_t k = 0; k < chirp_.padded; ++k) filter[k] = Points<T>::all(chirp_.filter(k));
    stages_.split(filter.data());
    spectrum_ = Table<Point<T>>(chirp_.padded);
    for (std::int64_t k = 0; k < chirp_.padded; ++k) write(&spectrum_[k], 1, filter[k]);
  }

  void transform(Points<T>* line) const {
    if (!convolves()) return stages_.join(line);
    const Point<T>* const factors = chirp_.factors.data();
    const std::int64_t points = points_;
    for (std::int64_t j = 0; j < points; ++j) line[j] = line[j] * Points<T>::all(factors[j]);
    std::fill(line + points, line + chirp_.padded, Points<T>::zero());
    stages_.convolve(line, spectrum_.data());
    for (std::int64_t k = 0; k < points; ++k)
      line[k] = line[k].exchanged() * Points<T>::all(factors[k]);
  }

  void transform_from_real(Points<T>* line) const {
    const std::int64_t points = points_;
    if (!problem_.is_paired()) {
      for (std::int64_t j = 0; j < points; ++j) line[j] = {line[j].re, 0};
      transform(line);
      line[0] = {line[0].re, 0};
      return;
    }
    transform(line);
    const Points<T> sums = line[0];
    line[0] = {sums.re + sums.im, 0};
    line[points] = {sums.re - sums.im, 0};
    const Reals<T> half = T{0.5};
    const Point<T>* const twists = twists_.data();
    for (std::int64_t k = 1; 2 * k <= points; ++k) {
      const auto [low, high] = untangle(line[k], line[points - k], Points<T>::all(twists[k]));
      line[points - k] = high * half;
      line[k] = low * half;
    }
  }

  void transform_to_real(Points<T>* line) const {
    const Points<T>* const terms = line + stages_.length();
    const std::int32_t* const slots = slots_.data();
    const std::int64_t points = points_;
    if (!problem_.is_paired()) {
      line[0] = {terms[0].re, 0};
      for (std::int64_t k = 1; 2 * k < points; ++k) {
        line[slots[k]] = terms[k];
        line[slots[points - k]] = terms[k].conjugate();
      }
      transform(line);
      for (std::int64_t j = 0; j < points; ++j) line[j].re.store(value_at(line, j));
      return;
    }
    line[0] = {terms[0].re + terms[points].re, terms[0].re - terms[points].re};
    const Point<T>* const twists = twists_.data();
    for (std::int64_t k = 1; 2 * k <= points; ++k) {
      const auto [low, high] = untangle(terms[k], terms[points - k], Points<T>::all(twists[k]));
      line[slots[points - k]] = high;
      line[slots[k]] = low;
    }
    transform(line);
  }

  Problem problem_;
  std::int64_t points_;
  Chirp<T> chirp_;
  Stages<T> stages_;
  Table<Point<T>> spectrum_;
  Table<Point<T>> twists_;
  /// Where `transform` wants each term.
  Table<std::int32_t> slots_;
  Table<std::int32_t> places_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
