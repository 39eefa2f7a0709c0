#pragma once

// A file's first rows, which give the table's separator and width.

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "weft/io/csv/numbers.hpp"
#include "weft/io/csv/options.hpp"
#include "weft/io/csv/scanner.hpp"
#include "weft/io/csv/source.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline constexpr std::size_t most_columns = 10'000'000;

struct SampledCell : Cell {
  /// Whether the cell is text. "Na" counts, since it is sodium more often than a gap.
  [[nodiscard]] bool is_text() const { return kind == Kind::text || text == "Na"; }
  [[nodiscard]] bool is_word() const { return is_text() && !is_placeholder(text); }

  Kind kind = Kind::gap;
};

struct SampledRow {
  SampledRow(Scanner& scanner, std::span<const std::string> gaps) {
    const char* const start = scanner.at;
    scanner.read_row([&](std::size_t column, const Cell& cell) {
      const Kind kind = kind_of(cell.text, gaps);
      cells.push_back({cell, kind});
      if (!cell.text.empty()) used = column + 1;
      has_number |= kind == Kind::number;
      has_text |= kind == Kind::text;
      has_stray_quote |= !cell.is_quoted && contains(cell.text, '"');
    });
    text = {start, scanner.at};
  }

  std::string_view text;
  std::vector<SampledCell> cells;
  /// The number of cells up to the last that is not empty.
  std::size_t used = 0;
  bool has_number = false;
  bool has_text = false;
  bool has_stray_quote = false;
  bool follows_blank_line = false;
};

/// A file's first rows, as one candidate separator cuts them.
struct Sample {
  Sample(const Source& source, std::string_view text, char tried, const CsvOptions& options)
      : separator(tried) {
    constexpr std::size_t least_rows = 4;
    constexpr std::size_t most_rows = 200;
    constexpr std::ptrdiff_t enough_bytes = 1 << 16;
    const Comments comments = options.comments == false ? Comments::none : Comments::all;
    Scanner scanner(text, {separator, 0, comments});
    std::ptrdiff_t bytes = 0;
    while (rows.size() < most_rows && (rows.size() < least_rows || bytes < enough_bytes)) {
      bool passes_blank_line = false;
      if (!scanner.next_row([&](Line line) { passes_blank_line |= line != Line::comment; })) break;
      if (scanner.count_cells() > most_columns) {
        source.reject("line {} has more cells than the limit of {} columns",
                      source.line_of(scanner.at), most_columns);
      }
      rows.emplace_back(scanner, options.gaps).follows_blank_line = passes_blank_line;
      bytes += std::ssize(rows.back().text);
      scanner.skip_line();
    }
    // The width is the commonest among the rows that have numbers and separators, or if there are
    // none, among the rows that come nearest to that.
    const auto rank = [](auto& row) {
      return std::pair(row.has_number && !is_comment_mark(row.text[0]), row.cells.size() > 1);
    };
    std::pair<bool, bool> best{};
    for (const SampledRow& row : rows) best = std::max(best, rank(row));
    std::map<std::size_t, int> counts;
    for (const SampledRow& row : rows) {
      if (rank(row) == best && ++counts[row.cells.size()] > counts[size]) size = row.cells.size();
    }
    for (const SampledRow& row : rows) {
      if (rank(row) == best && row.cells.size() == size) used = std::max(used, row.used);
    }
  }

  /// Whether a row has the table's columns. Empty cells at its end count only if they are needed.
  [[nodiscard]] bool fits(const SampledRow& row) const {
    return row.used <= size && row.cells.size() >= used;
  }

  [[nodiscard]] bool is_data(const SampledRow& row) const { return fits(row) && row.has_number; }

  [[nodiscard]] std::ptrdiff_t data_rows() const {
    return std::count_if(rows.begin(), rows.end(), [&](auto& row) { return is_data(row); });
  }

  /// How well the separator makes a table. A row that fits scores one point, or two if it has
  /// numbers and no text, and the number of data rows breaks ties.
  [[nodiscard]] std::pair<int, std::ptrdiff_t> score() const {
    int points = 0;
    for (const SampledRow& row : rows) {
      // Any prose has spaces, so for them the rows must be even.
      const bool counts = fits(row) || (separator != ' ' && (row.has_number || row.used > size));
      // A wrong separator cuts into a header's quoted names.
      if (counts && size > 1 && row.cells.size() > 1 && !(points == 0 && row.has_stray_quote))
        points += row.has_number && !row.has_text ? 2 : 1;
    }
    return {points, data_rows()};
  }

  char separator;
  std::vector<SampledRow> rows;
  /// How many cells most rows of numbers have, and how many of those they use.
  std::size_t size = 0;
  std::size_t used = 1;
};

/// The sample for the separator that fits best. Of two that fit equally, the one that is rarer
/// inside cells wins, since it is tried first.
inline Sample best_sample(const Source& source, std::string_view text, const CsvOptions& options) {
  Sample lines(source, text, no_separator, options);
  const auto splits = [](char separator, const SampledRow& line) {
    return contains(line.text, separator) || (separator == ' ' && contains(line.text, '\t'));
  };
  std::optional<Sample> best;
  for (const char separator : std::string_view("\t;|, ")) {
    const auto is_split = [&](const SampledRow& line) { return splits(separator, line); };
    if (std::none_of(lines.rows.begin(), lines.rows.end(), is_split)) continue;
    Sample sample(source, text, separator, options);
    if (sample.score().first > 0 && (!best || sample.score() > best->score()))
      best = std::move(sample);
  }
  if (!best) return lines;

  // Rows with too few cells must not pass for one column, unless it has a name of its own.
  const auto number =
      std::find_if(lines.rows.begin(), lines.rows.end(), [](auto& row) { return row.has_number; });
  if (number == lines.rows.end()) return *std::move(best);
  const bool is_named = number != lines.rows.begin() && !splits(best->separator, number[-1]) &&
                        !number[-1].has_stray_quote;
  const std::ptrdiff_t extra_rows = lines.data_rows() - best->data_rows();
  if (extra_rows > 0 && (is_named || best->data_rows() == 0 || best->separator == ' '))
    return lines;
  if (extra_rows != 0 || !is_named) return *std::move(best);
  if (options.decimal == ',') return lines;
  source.reject_cell(lines.rows.back().text, 0,
                     "may be one number or several; set separator, to ';' if it is one");
}

}  // namespace weft::detail::csv::inline WEFT_ISA
