#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "weft/core/shape.hpp"
#include "weft/cpu/plan/bytes.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Packs short strided rows together, a window of bytes at a time.
///
/// Each window of the result draws on a few windows of the source in the same pattern, so one plan,
/// worked out at run time, covers steps, reversals, repeats and interleaving at any element size.
class Shuffle {
 public:
  /// Plans for rows of `cols` elements, and returns whether that beats copying element by element.
  WEFT_NOINLINE bool plan(std::int64_t size, std::int64_t cols, Steps from) {
    row_bytes_ = size * cols;
    row_step_ = from.row;
    if (!has_windows || row_bytes_ > window_bytes || from.row == 0) return false;
    rows_at_once_ = window_bytes / row_bytes_;
    const auto most_windows =
        std::min<std::int64_t>(tuning::most_shuffle_windows, rows_at_once_ * cols / 2);

    // Going in order of address lets each new window start where it is first needed.
    Dimension outer{rows_at_once_, from.row, row_bytes_};
    Dimension inner{cols, from.col, size};
    if (std::abs(from.col) > std::abs(from.row)) std::swap(outer, inner);
    windows_ = 0;
    bool is_ascending = true;
    std::int64_t needed_end = Limits<std::int64_t>::min();
    std::int64_t read_end = needed_end;
    for (std::int64_t i = 0; i < outer.count; ++i) {
      for (std::int64_t j = 0; j < inner.count; ++j) {
        const std::int64_t source = outer.nth(i) * outer.from + inner.nth(j) * inner.from;
        if (windows_ == 0 || source < latest().start || source >= latest().start + window_bytes) {
          is_ascending = is_ascending && source >= read_end;
          if (windows_++ == most_windows) return false;
          latest().start = source;
          latest().bytes.fill(no_source);
          read_end = std::max(read_end, source + window_bytes);
        }
        needed_end = std::max(needed_end, source + size);
        std::uint8_t* to =
            latest().bytes.data() + outer.nth(i) * outer.to + inner.nth(j) * inner.to;
        const std::uint8_t* numbers = lane_numbers<std::uint8_t>.data() + (source - latest().start);
        with_word(size, [&](auto word) { std::memcpy(to, numbers, sizeof word); });
      }
    }

    // Ending the last window with the last element often keeps all the reads inside the rows.
    const std::int64_t excess = latest().start + window_bytes - needed_end;
    if (is_ascending && excess > 0 && latest().start - excess >= sources_[0].start) {
      latest().start -= excess;
      for (std::uint8_t& byte : latest().bytes) {
        byte = static_cast<std::uint8_t>(byte == no_source ? byte : byte + excess);
      }
      read_end = needed_end;
    }

    // Whole windows are read and written, so the rows at the edges are left to the caller.
    const std::int64_t guard = ceil_div(read_end - needed_end, std::abs(from.row));
    first_row_ = from.row < 0 ? guard : 0;
    trailing_rows_ =
        std::max<std::int64_t>(guard - first_row_, window_bytes % row_bytes_ != 0 ? 1 : 0);
    return true;
  }

  /// Copies those of `rows` rows whose windows stay in bounds, and returns their range. The caller
  /// copies the rest.
  std::pair<std::int64_t, std::int64_t> operator()(std::byte* to, const std::byte* from,
                                                   std::int64_t rows, bool streams) const {
    const std::int64_t last = rows - trailing_rows_ - rows_at_once_;
    if (last < first_row_) return {0, 0};
    streams = streams && window_bytes % row_bytes_ == 0;
    switch (windows_) {
      case 1: copy<1>(to, from, last, streams); break;
      case 2: copy<2>(to, from, last, streams); break;
      case 3: copy<3>(to, from, last, streams); break;
      default: copy<0>(to, from, last, streams);
    }
    return {first_row_, last + rows_at_once_};
  }

 private:
  /// The rows or the columns of one window, with their steps in the source and in the result.
  struct Dimension {
    /// The index that is `i`-th in order of source address.
    [[nodiscard]] std::int64_t nth(std::int64_t i) const { return from < 0 ? count - 1 - i : i; }

    std::int64_t count;
    std::int64_t from;
    std::int64_t to;
  };

  /// A window of the source at offset `start`, and which of its bytes goes to each byte of the
  /// result.
  struct Source {
    std::array<std::uint8_t, window_bytes> bytes;
    std::int64_t start;
  };

  Source& latest() { return sources_[static_cast<std::size_t>(windows_ - 1)]; }

  /// `Known` is the number of windows, which lets their patterns stay in registers, or 0 for any.
  template <std::size_t Known>
  WEFT_NOINLINE void copy(std::byte* __restrict to, const std::byte* from, std::int64_t last,
                          bool streams) const {
    // The members are copied to locals. A store of bytes may alias any member, so each would be
    // loaded again for every window, from the stack of another thread.
    const std::size_t windows = Known != 0 ? Known : static_cast<std::size_t>(windows_);
    const std::int64_t step = row_step_;
    const std::int64_t row_bytes = row_bytes_;
    const std::int64_t rows_at_once = rows_at_once_;
    std::array<Source, Known> known{};
    const Source* next_source = sources_.data();
    for (Source& source : known) source = *next_source++;
    const Source* const sources = Known != 0 ? known.data() : sources_.data();
    for (std::int64_t next = first_row_; next < last + rows_at_once; next += rows_at_once) {
      // `next` advances apart from `row`, so that no iteration waits for the `min` of the one
      // before.
      const std::int64_t row = std::min(next, last);
      Window packed = zero_window();
      WEFT_UNROLL
      for (std::size_t i = 0; i < windows; ++i) {
        const Window window = load_window(from + (row * step + sources[i].start));
        packed = pick_bytes(packed, window, load_window(sources[i].bytes.data()));
      }
      std::byte* const place = to + row * row_bytes;
      store_window(place, packed, streams && misalignment(place) == 0);
    }
  }

  std::array<Source, tuning::most_shuffle_windows> sources_;
  std::int64_t windows_;
  std::int64_t row_bytes_;
  std::int64_t row_step_;
  std::int64_t rows_at_once_;
  std::int64_t first_row_;
  std::int64_t trailing_rows_;
};

}  // namespace weft::detail::inline WEFT_ISA
