#pragma once

// Splitting text into rows and cells, whatever the cells mean.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "weft/io/text.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// The separator of a table with one column: a control character that text does not have.
inline constexpr char no_separator = '\x1F';

constexpr bool is_comment_mark(char c) {
  return c == '#' || c == '%';
}

/// Whether a character can stand between cells: it must be no part of a number or of quoting.
constexpr bool may_separate(char c) {
  return contains("\t ,;|:!$%&*/=?@\\^_`~", c);
}

/// The last line that has more than spaces and the usual separators.
inline std::string_view last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n\t ,;") + 1);
  return text.substr(text.find_last_of("\r\n") + 1);
}

/// Which lines that start with "# " are comments: none, those narrower than the table, or all.
enum class Comments : std::uint8_t { none, narrow, all };

/// What a line is. An `empty_row` has as many cells as the table or more, all of them empty.
enum class Line : std::uint8_t { row, blank, empty_row, comment };

struct Syntax {
  /// A space stands for any run of spaces and tabs.
  char separator = ',';
  std::size_t width = 0;
  Comments comments = Comments::all;
  bool keeps_empty_rows = false;
};

inline constexpr const char* broken_quote = "opens a quote that does not close at the cell's end";

struct Cell {
  /// The cell's text, with doubled quotes made single.
  [[nodiscard]] std::string unquoted() const {
    std::string result;
    for (std::size_t i = 0; i < text.size(); i += is_quoted && text[i] == '"' ? 2U : 1U)
      result += text[i];
    return result;
  }

  /// The cell's part of the file, without the quotes or spaces around it.
  std::string_view text;
  bool is_quoted = false;
  /// Whether the cell's quote is never closed, or is closed before the cell ends. `text` then has
  /// the quotes too.
  bool is_broken = false;
};

/// A cursor that moves through the text, a cell or a line at a time.
struct Scanner {
  Scanner(std::string_view text, Syntax rules)
      : at(text.data()), end(text.data() + text.size()), syntax(rules) {}

  [[nodiscard]] WEFT_HOST_INLINE bool is_space(char c) const {
    return c == ' ' || (c == '\t' && syntax.separator != '\t');
  }
  [[nodiscard]] WEFT_HOST_INLINE bool ends_cell(char c) const {
    return c == syntax.separator || is_line_end(c) || (c == '\t' && syntax.separator == ' ');
  }
  [[nodiscard]] WEFT_HOST_INLINE bool at_row_end() const { return at == end || is_line_end(*at); }

  WEFT_HOST_INLINE void skip_spaces() {
    while (at != end && is_space(*at)) ++at;
  }

  /// Goes to the start of the next line, whatever quotes this one has.
  WEFT_HOST_INLINE void skip_line() {
    while (!at_row_end()) ++at;
    std::string_view rest(at, end);
    if (!rest.empty()) take_line_end(rest);
    at = rest.data();
  }

  /// From the start or the end of a line, goes to the next row, and calls `on_skipped` with the
  /// kind of each line on the way. Returns false if no row is left.
  template <class F>
  WEFT_HOST_INLINE bool next_row(F on_skipped) {
    for (;; skip_line()) {
      for (; at != end && is_line_end(*at); ++at) on_skipped(Line::blank);
      if (at == end) return false;
      const Line line = kind_of_line();
      if (line == Line::row) return true;
      on_skipped(line);
    }
  }

  WEFT_HOST_INLINE bool next_row() {
    return next_row([](Line /*line*/) {});
  }

  /// Reads a cell, up to the separator or the line end after it.
  WEFT_HOST_INLINE Cell cell() {
    skip_spaces();
    const char* const start = at;
    const bool is_quoted = at != end && *at == '"';
    const char* const quote = is_quoted ? closing_quote(at, end) : nullptr;
    if (quote == end) return {{start, at = end}, false, true};
    if (is_quoted) at = quote + 1;
    while (at != end && !ends_cell(*at)) ++at;
    const char* stop = at;
    while (stop != start && is_space(stop[-1])) --stop;
    if (is_quoted && stop == quote + 1) return {{start + 1, quote}, true, false};
    return {{start, stop}, false, is_quoted};
  }

  /// After a cell, skips the separator. Returns false at the end of the row.
  WEFT_HOST_INLINE bool next_cell() {
    if (syntax.separator == ' ') skip_spaces();
    if (at_row_end()) return false;
    if (syntax.separator != ' ') ++at;
    return true;
  }

  /// After a cell, skips the rest of the row. Returns false at a cell that is not empty.
  WEFT_HOST_INLINE bool skip_empty_cells() {
    while (next_cell()) {
      if (!cell().text.empty()) return false;
    }
    return true;
  }

  /// Calls `visit(column, cell)` for each cell of a row, and returns their number.
  template <class F>
  std::size_t read_row(F visit) {
    std::size_t column = 0;
    do {
      visit(column++, cell());
    } while (next_cell());
    return column;
  }

  std::size_t skip_row() {
    return read_row([](std::size_t /*column*/, const Cell& /*cell*/) {});
  }

  [[nodiscard]] std::size_t count_cells() const { return Scanner(*this).skip_row(); }

  const char* at;
  const char* end;
  Syntax syntax;

 private:
  [[nodiscard]] WEFT_HOST_INLINE Line kind_of_line() const {
    // The space after the sign tells a comment from a spreadsheet's error, such as #DIV/0!.
    const bool is_marked = *at == '#' && syntax.comments != Comments::none &&
                           (at + 1 == end || at[1] == ' ' || is_line_end(at[1]));
    std::size_t cells = 1;
    for (const char* p = at; p != end && !is_line_end(*p); ++p) {
      if (*p == syntax.separator && *p != ' ') {
        ++cells;
      } else if (!is_marked && !is_space(*p)) {
        return Line::row;
      }
    }
    const bool is_wide = cells > 1 && cells >= syntax.width;
    if (is_marked)
      return is_wide && syntax.comments == Comments::narrow ? Line::row : Line::comment;
    if (!is_wide) return Line::blank;
    return syntax.keeps_empty_rows ? Line::row : Line::empty_row;
  }

  static const char* closing_quote(const char* opening, const char* end) {
    const char* quote = find_byte(opening + 1, end, '"');
    while (end - quote > 1 && quote[1] == '"') quote = find_byte(quote + 2, end, '"');
    return quote;
  }
};

}  // namespace weft::detail::csv::inline WEFT_ISA
