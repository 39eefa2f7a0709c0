#pragma once

// Cutting text into runs of whole rows, so that threads can parse straight into the result.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "weft/cpu/runtime/threads.hpp"
#include "weft/io/csv/scanner.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// A chunk fits the L2 cache, so that the searches for each kind of character after the first read
/// it from there.
inline constexpr std::int64_t chunk_bytes = 128 * tuning::kib;

struct Chunk {
  std::string_view text;
  std::int64_t rows = 0;
  std::int64_t comments = 0;
  std::int64_t empty_rows = 0;
  const char* first_empty_row = nullptr;
  std::int64_t first_row = 0;
};

/// Finds the next occurrence of one character, and searches again only once that has been passed.
class NextByte {
 public:
  NextByte(char wanted, const char* from, const char* end)
      : wanted_(wanted), end_(end), found_(find_byte(from, end, wanted)) {}

  const char* from(const char* place) {
    if (found_ < place) found_ = find_byte(place, end_, wanted_);
    return found_;
  }

 private:
  char wanted_;
  const char* end_;
  const char* found_;
};

/// Whether a line that has a quote surely ends outside quotes. That is so if the last quote follows
/// a cell's text, since it then neither opens a cell nor is half of a doubled quote.
inline bool closes_its_quotes(const Scanner& row, const char* line_end, NextByte& quotes) {
  // Often only a label at the start is quoted, and the search from the end would be a long one.
  const char* last = line_end[-1] == '"' ? line_end : quotes.from(quotes.from(row.at) + 1);
  if (last >= line_end || quotes.from(last + 1) < line_end) {
    for (last = line_end - 1; *last != '"';) --last;
  }
  return last != row.at && last[-1] != '"' && !row.is_space(last[-1]) && !row.ends_cell(last[-1]);
}

/// A mask of all ones if `c` is one of `options`, and otherwise zero, computed with no branch.
template <class... Chars>
WEFT_HOST_INLINE std::uint8_t match_mask(char c, Chars... options) {
  return static_cast<std::uint8_t>(
      (static_cast<std::uint8_t>(-static_cast<int>(c == options)) | ...));
}

/// Counts rows a block at a time, while the text has no quote and no line that may be blank or a
/// comment. The scanner is left at the end of a line.
inline std::int64_t count_plain_rows(Scanner& rows) {
  // A loop of a fixed length with no branch becomes vector instructions.
  constexpr std::ptrdiff_t block = 128;
  const char separator = rows.syntax.separator;
  const char* at = rows.at;
  if (!is_line_end(*at)) return 0;
  std::int64_t count = 0;
  for (; rows.end - at > block; at += block) {
    std::uint8_t starts = 0;
    std::uint8_t doubts = 0;
    for (std::ptrdiff_t i = 0; i < block; ++i) {
      const char c = at[i + 1];
      const std::uint8_t begins = match_mask(at[i], '\n', '\r') & ~match_mask(c, '\n', '\r');
      starts -= begins;
      doubts |= static_cast<std::uint8_t>(match_mask(c, '"') |
                                          (begins & match_mask(c, ' ', '\t', '#', separator)));
    }
    if (doubts != 0) break;
    count += starts;
  }
  // The line in which the loop stopped is left for the caller to count.
  for (rows.at = at; !is_line_end(*rows.at);) --rows.at;
  return rows.at == at ? count : count - 1;
}

/// The chunk of the rows that begin before `limit`, which is the end of a line. The last row may
/// run past `limit`, inside quotes.
inline Chunk count_rows(const char* start, const char* limit, const char* end, Syntax syntax) {
  if (start >= limit) return {{start, start}};
  Scanner rows({start, limit}, syntax);
  Chunk chunk{{}, count_plain_rows(rows)};
  const auto note = [&](Line line) {
    if (line == Line::comment) ++chunk.comments;
    if (line == Line::empty_row && chunk.empty_rows++ == 0) chunk.first_empty_row = rows.at;
  };
  NextByte feeds('\n', rows.at, limit);
  NextByte returns('\r', rows.at, limit);
  NextByte quotes('"', rows.at, limit);
  while (rows.at < limit && rows.next_row(note)) {
    ++chunk.rows;
    const char* const line_end = std::min(feeds.from(rows.at), returns.from(rows.at));
    const char* const quote = quotes.from(rows.at);
    if (quote >= line_end || closes_its_quotes(rows, line_end, quotes)) {
      rows.at = line_end;
    } else {
      // The cells before the first quote cannot hide the row's end.
      Scanner cells({quote, end}, syntax);
      while (cells.at != rows.at && !cells.ends_cell(cells.at[-1])) --cells.at;
      cells.skip_row();
      rows.at = cells.at;
    }
  }
  chunk.text = {start, rows.at};
  return chunk;
}

/// Cuts text into chunks, and counts their rows on threads. Each cut is at a line end, on the guess
/// that it is outside quotes. Where the guess was wrong, the chunk before runs on, and the one
/// after is counted again.
inline std::vector<Chunk> cut_into_chunks(std::string_view text, Syntax syntax) {
  const char* const end = end_of(text);
  std::vector<const char*> cuts{text.data()};
  while (cuts.back() != end) {
    const char* const least = cuts.back() + std::min<std::int64_t>(chunk_bytes, end - cuts.back());
    cuts.push_back(std::find_if(least, end, is_line_end));
  }
  std::vector<Chunk> chunks(cuts.size() - 1);
  parallel_for(std::ssize(chunks), std::ssize(text), [&](std::int64_t first, std::int64_t last) {
    for (auto i = static_cast<std::size_t>(first); i < static_cast<std::size_t>(last); ++i)
      chunks[i] = count_rows(cuts[i], cuts[i + 1], end, syntax);
  });
  for (std::size_t i = 1; i < chunks.size(); ++i) {
    const Chunk& before = chunks[i - 1];
    const char* const start = end_of(before.text);
    if (start != cuts[i]) chunks[i] = count_rows(start, cuts[i + 1], end, syntax);
    chunks[i].first_row = before.first_row + before.rows;
  }
  return chunks;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
