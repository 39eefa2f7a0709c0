#pragma once

// Where a table's header and rows are. What is skipped must be a title or a comment: any line that
// may be data stays among the rows, where it is either read or refused.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "weft/io/csv/sample.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

struct Outline {
  Syntax syntax;
  /// All the text of the rows.
  std::string_view body;
  std::size_t width = 0;
  /// A cell for each column, or none at all.
  std::vector<Cell> header;
  /// Whether the first column has the row names that pandas and R add.
  bool has_row_names = false;
};

class OutlineFinder {
  using Row = std::vector<SampledRow>::const_iterator;

 public:
  OutlineFinder(const Source& source, std::string_view text, Sample sample,
                const CsvOptions& options)
      : source_(source), text_(text), sample_(std::move(sample)), options_(options) {
    if (rows().empty()) source_.reject("the file has no rows");
    for (const CsvColumn& column : options.columns) {
      if (!wants_header_ && std::holds_alternative<std::string>(column)) wants_header_ = true;
    }
    std::vector<int> lead(sample_.usual_size);
    for (const SampledRow& row : rows()) {
      for (std::size_t i = 0; sample_.is_data(row) && i < row.used; ++i) {
        if (row.cells[i].kind != Kind::gap) lead[i] += row.cells[i].kind == Kind::number ? 1 : -1;
      }
    }
    for (const int numbers : lead) holds_numbers_.push_back(numbers >= 0);
    first_data_ = std::find_if(rows().begin(), rows().end(), [&](const SampledRow& row) {
      return sample_.is_data(row) && count(row, Kind::text) == 0;
    });
  }

  [[nodiscard]] Outline outline() const {
    const auto [top, is_header] = find_top();
    std::for_each(rows().begin(), top, [&](const SampledRow& row) { require_title(row); });
    Outline found{{sample_.separator, holds_numbers_[0], options_.keep_empty_rows},
                  {top->text.data(), text_.data() + text_.size()},
                  sample_.used,
                  {}};
    if (is_header) {
      take_header(top, found);
    } else if (wants_header_ != false) {
      found.header = header_in_comment(top);
    }
    return found;
  }

 private:
  [[nodiscard]] const std::vector<SampledRow>& rows() const { return sample_.rows; }

  /// The cells of a kind that a row has in the columns of numbers.
  [[nodiscard]] std::size_t count(const SampledRow& row, Kind kind) const {
    std::size_t found = 0;
    for (std::size_t i = 0; i < std::min(row.cells.size(), holds_numbers_.size()); ++i)
      found += holds_numbers_[i] && row.cells[i].kind == kind ? 1U : 0U;
    return found;
  }

  /// Whether `test` holds for each row of data below `row`.
  template <class Test>
  [[nodiscard]] bool all_below(Row row, Test test) const {
    return std::all_of(row + 1, rows().end(), [&](const SampledRow& below) {
      return !sample_.is_data(below) || test(below);
    });
  }

  /// The table's first row, and whether that is its header.
  [[nodiscard]] std::pair<Row, bool> find_top() const {
    if (wants_header_ != false) {
      if (first_data_ != rows().begin() && lacks_name_for_row_names(first_data_ - 1))
        return {first_data_ - 1, true};
      if (const auto row = likeliest_header(); row != first_data_) {
        if (count(*row, Kind::number) > 0 && !wants_header_) reject_as_ambiguous(*row);
        return {row, true};
      }
    }
    const auto top = std::find_if(rows().begin(), rows().end(),
                                  [&](const SampledRow& row) { return sample_.fits(row); });
    if (top != rows().begin() && !top->follows_blank_row) {
      const SampledRow& above = top[-1];
      if (above.used > 1 && !above.text.starts_with('#')) reject_as_misfit(above, *top);
    }
    if (wants_header_ == false || !header_in_comment(top).empty()) return {top, false};
    return {top, wants_header_ == true || numbers_are_names(top)};
  }

  /// The first of the rows above the data that have the most text over the numbers. A later one
  /// takes over only from a comment or across a blank row, or it could be a bad row of data.
  [[nodiscard]] Row likeliest_header() const {
    auto best = first_data_;
    std::size_t most = 0;
    for (auto row = rows().begin(); row != first_data_; ++row) {
      const std::size_t names = sample_.fits(*row) ? count(*row, Kind::text) : 0;
      const bool starts_afresh = most > 0 && first_data_ != rows().end() &&
                                 count(*row, Kind::number) == 0 &&
                                 (row->follows_blank_row || best->text.starts_with('#'));
      if (names > most || (names == most && starts_afresh)) {
        best = row;
        most = names;
      }
    }
    return best;
  }

  /// R's write.table has no name above its row names, which are text or count from 1.
  [[nodiscard]] bool lacks_name_for_row_names(Row row) const {
    if (row + 1 == rows().end() || row[1].follows_blank_row || row->has(Kind::number) ||
        row->used + 1 != sample_.used || row->cells.size() != row->used) {
      return false;
    }
    const bool is_spaced = sample_.separator == ' ' || sample_.separator == '\t';
    if (row->used == 1 && !row->cells[0].is_quoted) return false;  // It may be a title.
    return !holds_numbers_[0] || (is_spaced && first_column_counts(row, 1)) ||
           all_below(row, [](const SampledRow& below) {
             return below.cells[0].is_quoted && is_bare_integer(below.cells[0].text);
           });
  }

  [[nodiscard]] bool first_column_counts(Row header, std::int64_t from) const {
    return rows().end() - header > 2 && all_below(header, [&](const SampledRow& row) {
             return row.cells[0].text == std::to_string(from++);
           });
  }

  /// Whether a first row with no text over the numbers is a header all the same.
  [[nodiscard]] bool numbers_are_names(Row top) const {
    if (top + 1 == rows().end() || !top->has(Kind::number)) return false;
    const bool has_corner = top->cells[0].text.empty();
    if (has_corner && (!holds_numbers_[0] || first_column_counts(top, 0))) return true;

    // pandas numbers the columns that have no names, and never writes a float as a bare integer.
    const std::size_t first = has_corner ? 1 : 0;
    bool is_numbered = true;
    for (std::size_t i = first; i < top->used && is_numbered; ++i)
      is_numbered = top->cells[i].text == std::to_string(i - first);
    const auto has_only_floats = [](const SampledRow& row) {
      return std::none_of(row.cells.begin(), row.cells.end(),
                          [](const Cell& cell) { return is_bare_integer(cell.text); });
    };
    if (is_numbered && (has_corner || all_below(top, has_only_floats))) {
      if (top->used < 3) reject_as_ambiguous(*top);
      return true;
    }
    if (!holds_numbers_[0] && rises(*top)) reject_as_ambiguous(*top);
    return false;
  }

  /// Whether a row has several numbers and each is above the last, as years in a header are.
  [[nodiscard]] static bool rises(const SampledRow& row) {
    std::vector<double> values;
    for (const SampledCell& cell : row.cells) {
      double value = 0;
      if (cell.kind == Kind::number && read_number(cell.text, {}, value) == Flaw::none)
        values.push_back(value);
    }
    return values.size() > 1 &&
           std::adjacent_find(values.begin(), values.end(), std::greater_equal{}) == values.end();
  }

  void take_header(Row header, Outline& found) const {
    found.header.assign(header->cells.begin(), header->cells.end());
    if (!sample_.fits(*header)) found.header.insert(found.header.begin(), Cell{});
    found.width = std::max(sample_.used, header->used);
    found.header.resize(found.width);
    for (std::size_t i = 0; i < found.width; ++i) {
      if (found.header[i].is_broken) source_.reject_cell(found.header[i].text, i, broken_quote);
    }
    found.has_row_names =
        found.width > 1 && found.header[0].text.empty() && all_below(header, [&](auto& row) {
          const SampledCell& label = row.cells[0];
          return !holds_numbers_[0] || label.kind != Kind::number || is_bare_integer(label.text);
        });
    Scanner below({header->text.data() + header->text.size(), text_.data() + text_.size()},
                  found.syntax);
    for (std::int64_t i = 0; i < options_.skip_below_header && below.next_row(); ++i)
      below.skip_row();
    found.body = {below.at, below.end};
  }

  /// NumPy's savetxt writes the header as a comment, just above the first row.
  [[nodiscard]] std::vector<Cell> header_in_comment(Row top) const {
    std::string_view above = last_line({text_.data(), top->text.data()});
    if (!take_prefix(above, "# ") || (sample_.used == 1 && !wants_header_)) return {};
    Scanner scanner(above, {sample_.separator});
    SampledRow names(scanner, options_);
    if (names.used != sample_.used || names.has(Kind::number) || names.has_stray_quote) return {};
    names.cells.resize(names.used);
    return {names.cells.begin(), names.cells.end()};
  }

  void require_title(const SampledRow& row) const {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      if (cell.is_broken && std::any_of(cell.text.begin(), cell.text.end(), is_line_end))
        source_.reject_cell(cell.text, i, broken_quote);
    }
    if (row.has(Kind::number) && !row.has(Kind::text)) {
      source_.reject(
          "line {}: {} has numbers, but does not fit the table of {} columns below it; "
          "set skip_lines if it is no part of it",
          source_.line_of(row.text.data()), shown(row.text), sample_.used);
    }
  }

  [[noreturn]] void reject_as_misfit(const SampledRow& above, const SampledRow& row) const {
    source_.reject("line {}: {} has {} cells, but line {} has {}; set skip_lines if it is a title",
                   source_.line_of(above.text.data()), shown(above.text), above.cells.size(),
                   source_.line_of(row.text.data()), row.cells.size());
  }

  [[noreturn]] void reject_as_ambiguous(const SampledRow& row) const {
    const Kind telling = count(row, Kind::text) > 0 ? Kind::text : Kind::number;
    std::size_t column = 0;
    while (column + 1 < row.used && !(holds_numbers_[column] && row.cells[column].kind == telling))
      ++column;
    source_.reject_cell(row.cells[column].text, column,
                        "is in a row that may be names or data; set header to say which");
  }

  const Source& source_;
  std::string_view text_;
  Sample sample_;
  const CsvOptions& options_;
  std::optional<bool> wants_header_ = options_.header;
  /// For each column, whether the rows of data have no more text in it than numbers.
  std::vector<bool> holds_numbers_;
  /// The first row that has numbers, and no text among them.
  Row first_data_;
};

/// Its numbers are sound, and its label may be in a column that is not loaded.
inline void require_no_totals(const Source& source, const Outline& outline) {
  const std::string_view label = Scanner(last_line(outline.body), outline.syntax).cell().text;
  for (const std::string_view word : {"total", "totals", "total:", "grand total", "sum"}) {
    if (equal_in_any_case(label, word))
      source.reject_cell(label, 0,
                         "may start a row of totals; set skip_footer to 1, or 0 to keep it");
  }
}

inline Outline find_outline(const Source& source, const CsvOptions& options) {
  Scanner top(source.text(), {});
  for (std::int64_t i = 0; i < options.skip_lines && top.at != top.end; ++i) top.skip_line();
  // Excel takes the separator from a first line such as `sep=;`.
  std::optional<char> separator = options.separator;
  if (std::string_view rest(top.at, top.end); take_prefix(rest, "sep=") && rest.size() > 1 &&
                                              is_line_end(rest[1]) && may_separate(rest[0])) {
    separator = separator.value_or(rest[0]);
    top.skip_line();
  }
  std::string_view text(top.at, top.end);
  for (std::int64_t i = 0; i < options.skip_footer.value_or(0) && !text.empty(); ++i)
    text = {text.data(), last_line(text).data()};
  Sample sample =
      separator ? Sample(text, *separator, options) : best_sample(source, text, options);
  Outline outline = OutlineFinder(source, text, std::move(sample), options).outline();
  if (!options.skip_footer) require_no_totals(source, outline);
  return outline;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
