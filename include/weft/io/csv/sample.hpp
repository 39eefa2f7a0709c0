#pragma once

// A file's first rows, from which its separator and its header are worked out.

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "weft/io/csv/numbers.hpp"
#include "weft/io/csv/options.hpp"
#include "weft/io/csv/scanner.hpp"
#include "weft/io/csv/source.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

struct SampledCell : Cell {
  Kind kind = Kind::gap;
};

struct SampledRow {
  SampledRow(Scanner& scanner, const CsvOptions& options) {
    const char* const start = scanner.at;
    scanner.read_row([&](std::size_t column, const Cell& cell) {
      cells.push_back({cell, kind_of(cell.text, options.gaps)});
      if (!cell.text.empty()) used = column + 1;
      has_stray_quote |= !cell.is_quoted && cell.text.find('"') != std::string_view::npos;
    });
    text = {start, scanner.at};
  }

  [[nodiscard]] bool has(Kind kind) const {
    return std::any_of(cells.begin(), cells.end(), [=](auto& cell) { return cell.kind == kind; });
  }

  std::string_view text;
  std::vector<SampledCell> cells;
  /// The cells up to the last that is not empty.
  std::size_t used = 0;
  bool has_stray_quote = false;
  bool follows_blank_row = false;
};

/// The first rows as one separator cuts them.
class Sample {
 public:
  Sample(std::string_view text, char separator_tried, const CsvOptions& options)
      : separator(separator_tried) {
    constexpr std::size_t least_rows = 4;
    constexpr std::size_t most_rows = 200;
    constexpr std::ptrdiff_t enough_bytes = 1 << 16;
    Scanner scanner(text, {separator, true, options.keep_empty_rows});
    std::ptrdiff_t bytes = 0;
    bool after_blank_row = false;
    while (scanner.at != scanner.end && rows.size() < most_rows &&
           (rows.size() < least_rows || bytes < enough_bytes)) {
      if (scanner.at_blank_row()) {
        after_blank_row = true;
      } else if (!scanner.at_comment()) {
        rows.emplace_back(scanner, options).follows_blank_row =
            std::exchange(after_blank_row, false);
        bytes += std::ssize(rows.back().text);
      }
      scanner.skip_line();
    }
    if (rows.size() > 1) respect_quoted_names(rows[0], rows[1]);
    find_usual_size();
  }

  /// Whether a row has the table's columns. Empty cells at its end count only if they are needed.
  [[nodiscard]] bool fits(const SampledRow& row) const {
    return row.used <= usual_size && row.cells.size() >= used;
  }

  [[nodiscard]] bool is_data(const SampledRow& row) const {
    return fits(row) && row.has(Kind::number);
  }

  char separator;
  std::vector<SampledRow> rows;
  /// How many cells most rows of numbers have, and how many of those they use.
  std::size_t usual_size = 0;
  std::size_t used = 0;

 private:
  /// A first row that is all in quotes, above one that is not, is text even if it has numbers.
  static void respect_quoted_names(SampledRow& first, const SampledRow& second) {
    if (first.cells.size() != second.cells.size()) return;
    bool stands_out = false;
    for (std::size_t i = 0; i < first.cells.size(); ++i) {
      const SampledCell& cell = first.cells[i];
      if (!cell.is_quoted) return;
      // A number with a comma may have needed its quotes.
      stands_out |= cell.kind != Kind::text && !cell.text.empty() && !second.cells[i].is_quoted &&
                    !second.cells[i].text.empty() && cell.text.find(',') == std::string_view::npos;
    }
    for (SampledCell& cell : first.cells) {
      if (stands_out && !cell.text.empty()) cell.kind = Kind::text;
    }
  }

  void find_usual_size() {
    const auto is_split = [](const SampledRow& row) { return row.cells.size() > 1; };
    const auto has_numbers = [](const SampledRow& row) { return row.has(Kind::number); };
    // The rows that vote are those with numbers and separators, or else as near to that as any are.
    const auto rank = [&](const SampledRow& row) {
      return std::pair(has_numbers(row), is_split(row));
    };
    std::pair<bool, bool> best{};
    for (const SampledRow& row : rows) best = std::max(best, rank(row));
    std::map<std::size_t, int> votes;
    for (const SampledRow& row : rows) {
      if (rank(row) == best && ++votes[row.cells.size()] > votes[usual_size])
        usual_size = row.cells.size();
    }
    for (const SampledRow& row : rows) {
      if (rank(row) == best && row.cells.size() == usual_size)
        used = std::max({used, row.used, std::size_t{1}});
    }
  }
};

/// How well a separator makes a table of the first rows.
struct Merit {
  Merit() = default;
  explicit Merit(const Sample& sample) {
    if (sample.usual_size < 2 && sample.separator != no_separator) return;
    const SampledRow* above = nullptr;
    for (const SampledRow& row : sample.rows) {
      // A header's quoted names may have numbers in them, which a wrong separator lays bare.
      if (sample.is_data(row) && !(above == nullptr && row.has_stray_quote)) {
        if (data_rows++ == 0 && above != nullptr) {
          has_header = sample.fits(*above);
          splits_header = above->used > 1;
        }
        has_text |= row.has(Kind::text);
      }
      above = &row;
    }
  }

  [[nodiscard]] int rows() const { return data_rows + (has_header ? 1 : 0); }

  [[nodiscard]] bool beats(const Merit& other) const {
    return rows() != other.rows() ? rows() > other.rows() : other.has_text && !has_text;
  }

  int data_rows = 0;
  bool has_header = false;
  bool splits_header = false;
  bool has_text = false;
};

/// The sample of the separator that fits best. Of two that fit as well, the one that is rarer
/// inside cells wins.
inline Sample best_sample(const Source& source, std::string_view text, const CsvOptions& options) {
  Sample lines(text, no_separator, options);
  std::optional<Sample> best;
  Merit merit;
  for (const char separator : std::string_view("\t;|, ")) {
    const auto has_it = [=](const SampledRow& row) {
      return row.text.find(separator) != std::string_view::npos ||
             (separator == ' ' && row.text.find('\t') != std::string_view::npos);
    };
    if (std::none_of(lines.rows.begin(), lines.rows.end(), has_it)) continue;
    Sample sample(text, separator, options);
    const Merit tried(sample);
    // With no numbers to go by, a separator that is only ever inside quotes must not win.
    if (sample.usual_size < 2 || (tried.data_rows == 0 && sample.rows[0].has_stray_quote)) continue;
    if (!best || tried.beats(merit)) {
      best = std::move(sample);
      merit = tried;
    }
  }
  if (!best) return lines;

  // Rows with too few cells must not pass for one column, unless it has a name of its own.
  const Merit alone(lines);
  const bool may_be_one_column =
      merit.data_rows == 0 || best->separator == ' ' || (alone.has_header && !merit.splits_header);
  if (!may_be_one_column || alone.rows() <= merit.rows()) return *std::move(best);
  if (alone.data_rows == merit.data_rows && options.decimal != ',') {
    source.reject_cell(lines.rows.back().text, 0,
                       "may be one number or several; set separator, to ';' if it is one");
  }
  return lines;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
