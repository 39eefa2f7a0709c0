#pragma once

// From text to rows and cells. It knows no numbers.

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include "weft/core/config.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// The separator of a table with one column: a control character that text does not have.
inline constexpr char no_separator = '\x1F';

constexpr bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

/// Whether a character can stand between cells, being no part of a number or of their syntax.
constexpr bool may_separate(char c) {
  return std::string_view("\t ,;|:!$%&*/=?@\\^_`~").find(c) != std::string_view::npos;
}

/// The first `c` in a range, or its end.
inline const char* find_byte(const char* from, const char* end, char c) {
  const void* const found = std::memchr(from, c, static_cast<std::size_t>(end - from));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

/// The last line that has more than spaces and the usual separators.
inline std::string_view last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n\t ,;") + 1);
  return text.substr(text.find_last_of("\r\n") + 1);
}

struct Syntax {
  /// A space stands for any run of spaces and tabs.
  char separator = ',';
  bool has_comments = true;
  bool keeps_empty_rows = false;
};

inline constexpr const char* broken_quote = "opens a quote that does not close at the cell's end";

struct Cell {
  /// With its doubled quotes made single.
  [[nodiscard]] std::string unquoted() const {
    std::string result;
    for (std::size_t i = 0; i < text.size(); i += is_quoted && text[i] == '"' ? 2U : 1U)
      result += text[i];
    return result;
  }

  /// The part of the file, without the quotes or spaces around it.
  std::string_view text;
  bool is_quoted = false;
  /// Its quote is never closed, or is closed before the cell ends. `text` then has the quotes too.
  bool is_broken = false;
};

/// A place in the text, which moves through it in order.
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
    if (at != end && *at++ == '\r' && at != end && *at == '\n') ++at;
  }

  /// From the start or the end of a line, passes blank rows and comments. False if no row is left.
  WEFT_HOST_INLINE bool next_row() {
    while (true) {
      while (at != end && is_line_end(*at)) ++at;
      if (at == end) return false;
      if (!at_blank_row() && !at_comment()) return true;
      skip_line();
    }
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

  /// After a cell, passes the separator. False at the end of the row.
  WEFT_HOST_INLINE bool next_cell() {
    if (syntax.separator == ' ') skip_spaces();
    if (at_row_end()) return false;
    if (syntax.separator != ' ') ++at;
    return true;
  }

  /// After a cell, passes the rest of the row. False if any of it is not empty.
  WEFT_HOST_INLINE bool skip_empty_cells() {
    while (next_cell()) {
      if (!cell().text.empty()) return false;
    }
    return true;
  }

  /// Calls `take(column, cell)` for each cell of a row.
  template <class F>
  void read_row(F take) {
    std::size_t column = 0;
    do {
      take(column++, cell());
    } while (next_cell());
  }

  void skip_row() {
    read_row([](std::size_t /*column*/, const Cell& /*cell*/) {});
  }

  /// The space after the sign tells it from a spreadsheet's error, such as #DIV/0!.
  [[nodiscard]] WEFT_HOST_INLINE bool at_comment() const {
    return *at == '#' && syntax.has_comments &&
           (at + 1 == end || at[1] == ' ' || is_line_end(at[1]));
  }

  [[nodiscard]] WEFT_HOST_INLINE bool at_blank_row() const {
    const char* p = at;
    while (p != end && (is_space(*p) || (*p == syntax.separator && !syntax.keeps_empty_rows))) ++p;
    return p == end || is_line_end(*p);
  }

  const char* at;
  const char* end;
  Syntax syntax;

 private:
  static const char* closing_quote(const char* opening, const char* end) {
    const char* quote = find_byte(opening + 1, end, '"');
    while (end - quote > 1 && quote[1] == '"') quote = find_byte(quote + 2, end, '"');
    return quote;
  }
};

}  // namespace weft::detail::csv::inline WEFT_ISA
