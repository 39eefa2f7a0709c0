#pragma once

// Where a table's header and rows are. Only titles and comments are skipped: a row as wide as the
// table is its header or its data, or is refused.

#include <algorithm>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/io/csv/header.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

struct Outline {
  Syntax syntax;
  /// The header's cell for each column, or no cells if there is no header.
  std::vector<Cell> header;
  /// The text of the rows that `skip_below_header` skips.
  std::string_view below_header;
  /// The text of the rows of data.
  std::string_view body;
  /// A row may stop after this many cells, since the other columns hold no numbers.
  std::size_t least_cells = 0;
  /// Whether the first column has the row names that pandas and R add.
  bool has_row_names = false;
};

class OutlineFinder {
 public:
  /// `text` is what the sample was cut from, and `above` has the comments before it too.
  OutlineFinder(const Source& source, std::string_view above, std::string_view text, Sample sample,
                const CsvOptions& options)
      : source_(source),
        above_(above),
        text_(text),
        sample_(widen_to_header(std::move(sample))),
        options_(options) {}

  [[nodiscard]] Outline outline() const {
    const auto first = std::find_if(begin(), end(), [&](auto& row) { return sample_.fits(row); });
    if (first == end()) source_.reject("the file has no rows");
    auto top = skip_padded_titles(first);
    Outline found;
    found.syntax = {sample_.separator, sample_.used, comments(), options_.keep_empty_rows == true};
    found.body = {top == begin() ? text_.data() : top->text.data(), end_of(text_)};
    found.least_cells = sample_.used;
    Role role = wants_header() == false ? Role::data : judge_.role_of(top);
    if (role == Role::data && wants_header() != false) {
      if (top != begin() && judge_.lacks_name_for_row_names(top - 1)) {
        --top;
        role = Role::names;
      } else if (found.header = header_in_comment(top); found.header.empty()) {
        role = wants_header() ? Role::names : judge_.role_by_numbers(top, top != first);
      }
    }
    for (auto row = begin(); row != top; ++row) require_title(row, top, role != Role::data);
    if (role == Role::either && !wants_header()) reject_as_ambiguous(top);
    if (role != Role::data) set_header(top, found);
    return found;
  }

 private:
  [[nodiscard]] Row begin() const { return sample_.rows.begin(); }
  [[nodiscard]] Row end() const { return sample_.rows.end(); }
  [[nodiscard]] std::int64_t line_of(Row row) const { return source_.line_of(row->text.data()); }

  [[nodiscard]] std::optional<bool> wants_header() const {
    for (const auto* columns : {&options_.columns, &options_.skip_columns}) {
      for (const CsvColumn& column : *columns) {
        if (std::holds_alternative<std::string>(column)) return options_.header.value_or(true);
      }
    }
    return options_.header;
  }

  [[nodiscard]] Comments comments() const {
    if (options_.comments) return *options_.comments ? Comments::all : Comments::none;
    return judge_.holds_numbers(0) ? Comments::all : Comments::narrow;
  }

  [[nodiscard]] bool is_marked(Row row) const {
    return options_.comments != false && is_comment_mark(row->text[0]);
  }

  /// Widens the table to a header that has more columns than most rows, if any row has them all, as
  /// happens with a last column of notes.
  [[nodiscard]] Sample widen_to_header(Sample sample) const {
    const auto last = sample.rows.end();
    for (auto row = sample.rows.begin(); last - row > 1 && !sample.is_data(*row); ++row) {
      const char* const limit = end_of(row[1].has_number ? text_ : last[-1].text);
      Scanner rest({end_of(row->text), limit}, {sample.separator});
      while (row->used > sample.size && !row->has_number && sample.separator != ' ' &&
             rest.next_row()) {
        if (rest.skip_row() == row->cells.size()) sample.size = row->cells.size();
      }
    }
    return sample;
  }

  /// The first row after any titles that fit the table, as one does by its empty cells, or by
  /// chance if it has a comment mark. Such a row counts as a title only above a row that may be a
  /// header.
  [[nodiscard]] Row skip_padded_titles(Row first) const {
    while (first + 1 != end() && is_marked(first) && is_marked(first + 1) &&
           sample_.fits(first[1]) && !first[1].has_number)
      ++first;
    auto row = first;
    bool has_data = false;
    for (; row + 1 != end(); ++row) {
      if (!sample_.fits(*row)) continue;
      const bool is_apart = row->used == 1 || row[1].follows_blank_line;
      const bool is_narrow =
          row->used < judge_.numbers_end || (row->used < sample_.used && is_apart);
      const bool is_remark =
          is_marked(row) && (contains(row->text, ' ') || (row->has_number && !row[1].has_number));
      if (!row->has_text || !(is_narrow || is_remark)) break;
      has_data |= !is_remark && row->has_number && judge_.role_of(row) == Role::data;
    }
    if (row == first || !sample_.fits(*row)) return first;
    Role role = judge_.role_of(row);
    if (has_data) return role == Role::names && row->follows_blank_line ? row : first;
    if (role == Role::data && row == first + 1 && first->used == 1)
      role = judge_.role_by_numbers(row, true);
    return role != Role::data ? row : first;
  }

  /// The names in a comment just above the first row, where NumPy's savetxt writes them, or none.
  [[nodiscard]] std::vector<Cell> header_in_comment(Row top) const {
    const std::string_view line = last_line({above_.data(), top->text.data()});
    if (line.empty() || options_.comments == false || !is_comment_mark(line[0])) return {};
    const auto bare = line.substr(std::min(line.find_first_not_of("#% \t"), line.size()));
    const bool is_name = line.starts_with("# of ") && sample_.separator != ' ';
    if (sample_.used == 1 && !is_name && !wants_header()) return {};
    for (const std::string_view text : {is_name ? line : bare, line}) {
      Scanner scanner(text, {sample_.separator});
      if (scanner.count_cells() > most_columns) break;
      const SampledRow names(scanner, options_.gaps);
      if (names.used == sample_.used && !names.has_number && !names.has_stray_quote)
        return {names.cells.begin(), names.cells.begin() + static_cast<std::ptrdiff_t>(names.used)};
      if (sample_.separator == ' ') break;
    }
    return {};
  }

  /// Throws for an unclosed quote in a header. In a title, one is harmless unless it swallows a
  /// line.
  void require_closed_quotes(Row row, bool is_header) const {
    for (std::size_t i = 0; i < row->cells.size(); ++i) {
      if (row->cells[i].is_broken && (is_header || count_line_ends(row->cells[i].text) > 0))
        source_.reject_cell(row->cells[i].text, i, broken_quote);
    }
  }

  /// Throws unless a row above the table can safely be skipped as a title.
  void require_title(Row row, Row top, bool has_header) const {
    require_closed_quotes(row, false);
    const bool is_wide = row->used > sample_.used && !contains(row->text, ' ');
    const bool is_close = !has_header && row->used > 1 && !top->follows_blank_line;
    const bool may_be_names =
        row + 1 == top && (is_close || (is_wide && !(has_header && row->has_number)));
    if (is_marked(row) || !(may_be_names || (row->has_number && !row->has_text))) return;
    source_.reject("line {}: {} has {} cells, but line {} has {}; {}", line_of(row),
                   quote_for_message(row->text), row->cells.size(), line_of(top), top->cells.size(),
                   advice_to_skip_to(top));
  }

  [[nodiscard]] std::string advice_to_skip_to(Row row) const {
    return "set skip_lines to " + std::to_string(line_of(row) - 1) + " if it is a title";
  }

  [[noreturn]] void reject_as_ambiguous(Row top) const {
    if (top + 1 != end() && sample_.fits(top[1]) && judge_.role_of(top + 1) == Role::names)
      source_.reject("line {}: {} is as wide as the table; {}", line_of(top),
                     quote_for_message(top->text), advice_to_skip_to(top + 1));
    source_.reject("line {}: {} may be names or data; set header to say which", line_of(top),
                   quote_for_message(top->text));
  }

  void set_header(Row header, Outline& found) const {
    const std::size_t width = found.syntax.width = std::max(sample_.used, header->used);
    found.header.assign(header->cells.begin(), header->cells.end());
    if (!sample_.fits(*header))
      found.header.insert(found.header.begin(), {header->text.substr(0, 0)});
    found.header.resize(width);
    require_closed_quotes(header, true);
    found.least_cells = judge_.numbers_end > 0 ? judge_.numbers_end : width;
    found.has_row_names = width > 1 && found.header[0].text.empty() && judge_.has_labels(header);
    Scanner below({end_of(header->text), end_of(text_)}, found.syntax);
    for (std::int64_t i = 0; i < options_.skip_below_header && below.next_row(); ++i)
      below.skip_row();
    found.below_header = {end_of(header->text), below.at};
    found.body = {below.at, below.end};
  }

  const Source& source_;
  std::string_view above_;
  std::string_view text_;
  Sample sample_;
  HeaderJudge judge_{sample_};
  const CsvOptions& options_;
};

/// The text after the comments at its top. A lone line that starts with '%' may be a header.
inline std::string_view skip_comments(std::string_view text) {
  Scanner top(text, {no_separator, 0, Comments::none});
  const char* past = text.data();
  while (top.next_row() && is_comment_mark(*top.at)) {
    const char* const start = top.at;
    top.skip_line();
    const std::string_view line(start, top.at);
    const bool is_lone =
        line[0] == '%' && past == text.data() && !(top.next_row() && *top.at == '%');
    const bool has_words = std::any_of(line.begin(), line.end(), is_letter) ||
                           line.find_first_of("0123456789") != std::string_view::npos;
    if (is_lone || (has_words && !contains(" \t#%", line[1]))) break;
    past = end_of(line);
  }
  return {past, top.end};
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
  std::string_view all(top.at, top.end);
  for (std::int64_t i = 0; i < options.skip_footer.value_or(0) && !all.empty(); ++i)
    all = {all.data(), last_line(all).data()};
  const std::string_view text = options.comments == false ? all : skip_comments(all);
  Sample sample =
      separator ? Sample(source, text, *separator, options) : best_sample(source, text, options);
  Outline outline = OutlineFinder(source, all, text, std::move(sample), options).outline();
  if (options.keep_empty_rows != true) {
    // Spreadsheets leave rows of bare separators below a table.
    const std::string blanks{' ', '\t', '\r', '\n', outline.syntax.separator};
    const std::size_t last = outline.body.find_last_not_of(blanks);
    const bool has_rows = last != std::string_view::npos;
    outline.body = outline.body.substr(0, has_rows ? outline.body.find_first_of("\r\n", last) : 0);
  }

  // A row of totals would load unnoticed: its numbers parse, and its label may be in a column that
  // is not loaded.
  const std::string_view label = Scanner(last_line(outline.body), outline.syntax).cell().text;
  for (const std::string_view word : {"total", "totals", "total:", "grand total", "sum"}) {
    if (!options.skip_footer && equal_ignoring_case(label, word))
      source.reject_cell(label, 0,
                         "may start a row of totals; set skip_footer to 1, or 0 to keep it");
  }
  return outline;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
