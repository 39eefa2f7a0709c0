#pragma once

// Moves lines from a tensor into lanes, and back.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/backend/raw_operand.hpp"
#include "weft/cpu/kernels/fourier/lane_plan.hpp"
#include "weft/cpu/plan/transpose.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Evenly spaced lines of a tensor, each seen as `values` real numbers. Steps are in bytes.
template <class T>
struct Lines {
  Lines(const RawOperand& operand, int axis, std::int64_t apart)
      : first(operand.data),
        element_size(operand.element_size),
        step(operand.layout->strides()[axis] * element_size),
        line_step(apart),
        values(operand.layout->shape()[axis] * element_size / size_of<T>) {}

  [[nodiscard]] Lines moved(std::int64_t bytes) const {
    Lines lines = *this;
    lines.first += bytes;
    return lines;
  }

  [[nodiscard]] bool is_complex() const { return element_size > size_of<T>; }
  [[nodiscard]] bool are_dense() const { return step == element_size; }
  [[nodiscard]] bool are_neighbours() const { return line_step == element_size; }

  [[nodiscard]] WEFT_HOST_INLINE std::byte* at(std::int64_t line, std::int64_t value) const {
    return first + (line * line_step +
                    (is_complex() ? (value >> 1) * step + (value & 1) * size_of<T> : value * step));
  }

  std::byte* first;
  std::int64_t element_size;
  std::int64_t step;
  std::int64_t line_step;
  std::int64_t values;
};

/// Some lines in groups that fill the lanes, `pitch` points apart. The last group overlaps the one
/// before it, if there is one.
template <class T>
class Panel {
 public:
  Panel(Points<T>* memory, std::int64_t pitch, std::int64_t lines)
      : memory_(memory), pitch_(pitch), lines_(lines) {}

  [[nodiscard]] std::int64_t groups() const { return (lines_ + lanes<T> - 1) / lanes<T>; }
  [[nodiscard]] Points<T>* group(std::int64_t g) const { return memory_ + g * pitch_; }
  [[nodiscard]] std::int64_t first_line(std::int64_t g) const {
    return std::max<std::int64_t>(std::min(g * lanes<T>, lines_ - lanes<T>), 0);
  }

  /// Loads value `i` of the lines to `places[i]` of their group.
  void load(const Lines<T>& from, const std::int32_t* places) const {
    if (is_full() && from.are_neighbours()) return load_neighbours(*this, from, places);
    for (std::int64_t g = 0; g < groups(); ++g) {
      const Lines<T> lines = from.moved(first_line(g) * from.line_step);
      if (is_full() && from.are_dense() && from.values >= strip_values) {
        load_dense(group(g), lines, places);
      } else {
        load_singly(group(g), lines, places, std::min(lines_, lanes<T>));
      }
    }
  }

  /// Stores the groups to the lines. Non-temporal stores were slower on Zen 3, even for results far
  /// larger than the cache.
  void store(const Lines<T>& to) const {
    if (is_full() && to.are_neighbours()) return store_neighbours(*this, to);
    const std::int64_t count = std::min(lines_, lanes<T>);
    for (std::int64_t g = 0; g < groups(); ++g) {
      const Lines<T> lines = to.moved(first_line(g) * to.line_step);
      if (to.are_dense() && fits_transpose(size_of<T>, count, to.values)) {
        transpose<Unsigned<sizeof(T)>>(lines.first, to.line_step, value_at(group(g), 0),
                                       register_bytes, count, to.values, false);
      } else {
        store_singly(lines, group(g), count);
      }
    }
  }

 private:
  static constexpr std::int64_t strip_values = strip_bytes / size_of<T>;

  [[nodiscard]] bool is_full() const { return lines_ >= lanes<T>; }

  // The loops below take their arguments by value, since the compiler must assume that a vector's
  // store may change any member.

  WEFT_NOINLINE static void load_neighbours(Panel panel, Lines<T> from,
                                            const std::int32_t* places) {
    const std::int64_t groups = panel.groups();
    for (std::int64_t i = 0; i < from.values; i += from.is_complex() ? 2 : 1) {
      const std::byte* const row = from.at(0, i);
      const std::int64_t place = places[i];
      for (std::int64_t g = 0; g < groups; ++g) {
        const std::byte* const run = row + panel.first_line(g) * from.line_step;
        platform::prefetch(run, tuning::fourier_rows_ahead * from.step);
        if (from.is_complex()) {
          panel.group(g)[place >> 1] = load_points<T>(run);
        } else {
          Reals<T>::load(run).store(value_at(panel.group(g), place));
        }
      }
    }
  }

  WEFT_NOINLINE static void store_neighbours(Panel panel, Lines<T> to) {
    const std::int64_t groups = panel.groups();
    for (std::int64_t i = 0; i < to.values; i += to.is_complex() ? 2 : 1) {
      std::byte* const row = to.at(0, i);
      for (std::int64_t g = 0; g < groups; ++g) {
        std::byte* const run = row + panel.first_line(g) * to.line_step;
        platform::prefetch(run, tuning::fourier_rows_ahead * to.step);
        if (to.is_complex()) {
          store_points(run, panel.group(g)[i >> 1]);
        } else {
          Reals<T>::load(value_at(panel.group(g), i)).store(run);
        }
      }
    }
  }

  WEFT_NOINLINE static void load_dense(Points<T>* group, Lines<T> from,
                                       const std::int32_t* places) {
    for (std::int64_t next = 0; next < from.values; next += strip_values) {
      const std::int64_t first = std::min(next, from.values - strip_values);
      std::array<Bytes, strip_bytes / sizeof(T)> tile;
      transpose_tile<Unsigned<sizeof(T)>>(reinterpret_cast<std::byte*>(tile.data()), register_bytes,
                                          from.first + first * size_of<T>, from.line_step, false);
      WEFT_UNROLL
      for (std::int64_t i = 0; i < strip_values; ++i)
        store_register(value_at(group, places[first + i]), tile.data()[i]);
    }
  }

  WEFT_NOINLINE static void load_singly(Points<T>* group, Lines<T> from, const std::int32_t* places,
                                        std::int64_t count) {
    for (std::int64_t i = 0; i < from.values; ++i) {
      std::byte* const to = value_at(group, places[i]);
      // Stale values in idle lanes might be slow to compute with, or trap.
      if (count < lanes<T>) Reals<T>(0).store(to);
      const std::byte* const value = from.at(0, i);
      WEFT_UNROLL_BY_FOUR
      for (std::int64_t lane = 0; lane < count; ++lane)
        std::memcpy(to + lane * size_of<T>, value + lane * from.line_step, sizeof(T));
    }
  }

  WEFT_NOINLINE static void store_singly(Lines<T> to, Points<T>* group, std::int64_t count) {
    for (std::int64_t i = 0; i < to.values; ++i) {
      std::byte* const value = to.at(0, i);
      WEFT_UNROLL_BY_FOUR
      for (std::int64_t lane = 0; lane < count; ++lane)
        std::memcpy(value + lane * to.line_step, value_at(group, i) + lane * size_of<T>, sizeof(T));
    }
  }

  Points<T>* memory_;
  std::int64_t pitch_;
  std::int64_t lines_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
