#pragma once

// Cooley and Tukey's transform, in place, with a line in each lane. The recursion is depth first,
// so all but the outermost stages run in the L1 cache.

#include <bit>
#include <cstdint>

#include "weft/cpu/kernels/fourier/butterflies.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Whether each prime factor of a length has a butterfly.
inline bool is_smooth(std::int64_t length) {
  for (int factor = 2; factor <= tuning::largest_radix && length > 1; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The stages for a smooth length, from the outermost. The exponent is negative.
template <class T>
class Stages {
 public:
  WEFT_NOINLINE explicit Stages(std::int64_t length)
      : length_(length),
        stages_(static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(length)))) {
    // An odd power of two goes last, where a radix of 8 has no twiddles to crowd the registers.
    const int twos = std::countr_zero(static_cast<std::uint64_t>(length));
    const int last = twos % 2 == 0 ? 1 : twos == 1 ? 2 : 8;
    std::int64_t rest = length / last;
    std::int64_t constants = 0;
    const auto add = [&](int radix, std::int64_t span) {
      stages_[count_++] = {radix, span, nullptr, nullptr};
      constants += radix + (radix - 1) * span;
    };
    while (rest % 4 == 0) add(4, (rest /= 4) * last);
    for (int radix = 3; rest > 1; radix += 2) {
      while (rest % radix == 0) add(radix, (rest /= radix) * last);
    }
    if (last > 1) add(last, 1);
    fill_constants(constants);
  }

  [[nodiscard]] std::int64_t length() const { return length_; }

  /// The place of term `j` in a scrambled line, which is in digit-reversed order.
  [[nodiscard]] std::int64_t scrambled(std::int64_t j) const {
    std::int64_t place = 0;
    for (int level = 0; level < count_; j /= stages_[level++].radix)
      place += j % stages_[level].radix * stages_[level].span;
    return place;
  }

  /// Decimation in time: transforms a scrambled line, and leaves it in order.
  void join(Points<T>* line, int level = 0) const {
    if (level == count_) return;
    const Stage<T>& stage = stages_[level];
    if (fits_cache(stage)) return join_block(line, level);
    for (int part = 0; part < stage.radix; ++part) join(line + part * stage.span, level + 1);
    run_stage<Twiddled::before>(stage, line, stage.length());
  }

  /// Decimation in frequency: transforms a line that is in order, and leaves it scrambled.
  void split(Points<T>* line, int level = 0) const {
    for (int inner = level; inner < count_; ++inner)
      run_stage<Twiddled::after>(stages_[inner], line, stages_[level].length());
  }

  /// Replaces a line by its circular convolution with the filter whose scrambled `spectrum` is
  /// given. The result is times the length, with its real and imaginary parts exchanged.
  void convolve(Points<T>* line, const Point<T>* spectrum, int level = 0) const {
    const Stage<T>& stage = stages_[level];
    if (fits_cache(stage)) {
      split(line, level);
      for (std::int64_t k = 0, count = stage.length(); k < count; ++k)
        line[k] = (line[k] * Points<T>::all(spectrum[k])).exchanged();
      return join_block(line, level);
    }
    run_stage<Twiddled::after>(stage, line, stage.length());
    for (int part = 0; part < stage.radix; ++part)
      convolve(line + part * stage.span, spectrum + part * stage.span, level + 1);
    run_stage<Twiddled::before>(stage, line, stage.length());
  }

 private:
  static_assert(tuning::largest_radix * size_of<Points<T>> <= tuning::fourier_block_bytes);

  static bool fits_cache(const Stage<T>& stage) {
    return stage.length() * size_of<Points<T>> <= tuning::fourier_block_bytes;
  }

  void join_block(Points<T>* block, int level) const {
    for (int inner = count_ - 1; inner >= level; --inner)
      run_stage<Twiddled::before>(stages_[inner], block, stages_[level].length());
  }

  void fill_constants(std::int64_t count) {
    constants_ = Table<Point<T>>(count);
    const Roots<T> roots(length_, Exponent::negative);
    Point<T>* next = constants_.data();
    for (int level = 0; level < count_; ++level) {
      Stage<T>& stage = stages_[level];
      stage.roots = next;
      for (int k = 0; k < stage.radix; ++k) *next++ = roots(length_ / stage.radix * k);
      stage.twiddles = next;
      const std::int64_t unit = length_ / stage.length();
      for (std::int64_t i = 0; i < stage.span; ++i) {
        for (int j = 1; j < stage.radix; ++j) *next++ = roots(unit * i * j);
      }
    }
  }

  std::int64_t length_;
  Table<Stage<T>> stages_;
  int count_ = 0;
  Table<Point<T>> constants_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
