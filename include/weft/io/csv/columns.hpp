#pragma once

// Which columns to load, and how they write their numbers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "weft/io/csv/chunks.hpp"
#include "weft/io/csv/outline.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

using Names = std::vector<std::string>;
using Columns = std::vector<std::size_t>;

inline bool starts_like_formula(std::string_view text) {
  return !trimmed(text).empty() && contains("=+-@\t\r\n", trimmed(text)[0]);
}

/// Whether a name starts with an apostrophe that saving added, and that reading takes off again.
/// Saving escapes a name that a spreadsheet would run, or that could pass for data.
inline bool is_escaped(std::string_view name) {
  if (!name.starts_with('\'')) return false;
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return starts_like_formula(name) || kind_of(name) != Kind::text;
}

inline Names names_of(const Outline& outline) {
  Names names;
  for (const Cell& cell : outline.header) {
    std::string& name = names.emplace_back(cell.unquoted());
    if (is_escaped(name)) name.erase(0, 1);
  }
  return names;
}

/// The column with exactly this name, or else with this name in another case.
inline std::size_t find_column_by_name(const Source& source, const Names& names,
                                       const std::string& name) {
  const bool is_exact = std::find(names.begin(), names.end(), name) != names.end();
  Columns found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] == name : equal_ignoring_case(names[i], name)) found.push_back(i);
  }
  if (found.size() > 1)
    source.reject("several columns are named {}; choose by number", quote_for_message(name));
  if (found.size() == 1) return found[0];
  constexpr std::size_t most_shown = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i)
    list += (i > 0 ? ", " : "") + quote_for_message(names[i]);
  source.reject("no column is named {}; the file has {}{}", quote_for_message(name),
                names.empty() ? "no header" : list, names.size() > most_shown ? " and more" : "");
}

inline std::size_t find_column(const Source& source, const Names& names, std::size_t width,
                               const CsvColumn& wanted) {
  if (const auto* name = std::get_if<std::string>(&wanted))
    return find_column_by_name(source, names, *name);
  const std::int64_t number = std::get<std::int64_t>(wanted);
  const auto count = static_cast<std::int64_t>(width);
  if (number < -count || number >= count)
    source.reject("there is no column {} among {}, which count from 0", number, width);
  return static_cast<std::size_t>(number < 0 ? number + count : number);
}

/// The columns that have numbers, and no more text than numbers in their first filled cells.
inline Columns numeric_columns(Columns columns, const Outline& outline, const CsvOptions& options) {
  constexpr int enough = 100;
  struct Tally {
    int numbers = 0;
    int filled = 0;
  };
  std::vector<Tally> tallies(outline.syntax.width);
  Scanner scanner(outline.body, outline.syntax);
  if (!scanner.next_row()) return columns;
  for (std::size_t open = tallies.size(); open > 0 && scanner.next_row();) {
    scanner.read_row([&](std::size_t column, const Cell& cell) {
      if (column >= tallies.size() || tallies[column].filled == enough) return;
      const Kind kind = kind_of(cell.text, options.gaps);
      if (kind == Kind::number) ++tallies[column].numbers;
      if (kind != Kind::gap && ++tallies[column].filled == enough) --open;
    });
  }
  std::erase_if(columns, [&](std::size_t column) {
    return tallies[column].numbers == 0 || 2 * tallies[column].numbers < tallies[column].filled;
  });
  return columns;
}

inline Columns choose_columns(const Source& source, const Outline& outline, const Names& names,
                              const CsvOptions& options) {
  const std::size_t width = outline.syntax.width;
  Columns columns;
  std::vector<bool> is_chosen(width);
  for (const CsvColumn& wanted : options.columns) {
    const std::size_t column = columns.emplace_back(find_column(source, names, width, wanted));
    if (is_chosen[column]) source.reject("column {}, counted from 0, is chosen twice", column);
    is_chosen[column] = true;
  }
  if (columns.empty()) {
    for (std::size_t i = outline.has_row_names ? 1 : 0; i < width; ++i) columns.push_back(i);
    if (options.skip_text) columns = numeric_columns(std::move(columns), outline, options);
  }
  std::vector<bool> is_skipped(width);
  for (const CsvColumn& unwanted : options.skip_columns)
    is_skipped[find_column(source, names, width, unwanted)] = true;
  std::erase_if(columns, [&](std::size_t column) { return is_skipped[column]; });
  return columns;
}

/// Finds each column's decimal mark. A column's first number that reads only one way settles the
/// mark. Other columns can only allow or forbid the plain reading of a number such as 1.234.
class DecimalSearch {
 public:
  DecimalSearch(Syntax syntax, const Columns& columns, const CsvOptions& options)
      : syntax_(syntax), options_(options), seen_(syntax.width), open_(columns.size()) {
    for (const std::size_t column : columns) seen_[column].is_open = true;
  }

  /// Searches the rows. Unless `reads_all` is set, the search stops once the unsettled columns have
  /// a safe mark to try.
  void run(const std::vector<Chunk>& chunks, bool reads_all) {
    const bool has_commas = syntax_.separator == ',';
    for (const Chunk& chunk : chunks) {
      const bool has_marks =
          contains(chunk.text, '.') || contains(chunk.text, has_commas ? '"' : ',');
      if (!has_marks && &chunk != chunks.data()) continue;
      for (Scanner scanner(chunk.text, syntax_); open_ > 0 && scanner.next_row();) {
        scanner.read_row([&](std::size_t column, const Cell& cell) {
          if (column < seen_.size() && seen_[column].is_open) note(cell, seen_[column]);
        });
      }
      const bool is_safe =
          options_.decimal || (has_commas ? !contains(found_, ',') : found_.size() == 1);
      if (open_ == 0 || (is_safe && !reads_all)) break;
    }
  }

  /// The marks that the columns use, or else the one that goes with the separator.
  [[nodiscard]] std::string marks() const {
    std::string all = found_;
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      if (seen_[i].doubtful != 0 && !contains(all, notation(i).decimal)) all += notation(i).decimal;
    }
    return all.empty() ? std::string(1, options_.decimal.value_or(usual())) : all;
  }

  /// The notation of a column. If its mark is in doubt, the notation refuses a number such as
  /// 1.234.
  [[nodiscard]] Notation notation(std::size_t column) const {
    const Seen& seen = seen_[column];
    if (seen.settled != 0) return {seen.settled};
    if (options_.decimal) return {*options_.decimal};
    if (seen.doubtful == 0)
      return {found_.empty() || syntax_.separator == ',' ? usual() : found_[0], false};
    // Between commas, the plain reading of a comma is that it groups thousands.
    const char plain = syntax_.separator == ',' ? '.' : seen.doubtful;
    // 987 above 1.234 is what a spreadsheet's thousands look like, and it copies them with tabs.
    const bool is_usual =
        seen.doubtful == usual() && !(syntax_.separator == '\t' && seen.has_integer);
    const bool is_bare = syntax_.separator == ',' && !seen.is_quoted;
    if (is_bare || (found_.empty() ? is_usual : found_ == std::string(1, plain)))
      return {plain, plain != seen.doubtful};
    return {seen.doubtful == '.' ? ',' : '.', false};
  }

 private:
  /// What the search has found in one column, which `is_open` until its mark is settled.
  struct Seen {
    bool is_open = false;
    bool has_integer = false;
    bool is_quoted = false;
    char settled = 0;
    /// The mark in the column's first number that reads both ways.
    char doubtful = 0;
  };

  [[nodiscard]] char usual() const { return syntax_.separator == ';' ? ',' : '.'; }

  void note(const Cell& cell, Seen& seen) {
    const std::size_t mark = cell.text.find_first_of(".,");
    seen.has_integer = seen.has_integer || is_bare_integer(cell.text);
    if (mark == std::string_view::npos || is_gap(trimmed(cell.text), options_.gaps)) return;
    const bool takes_point = is_number(cell.text, '.');
    const bool takes_comma = is_number(cell.text, ',');
    if (takes_point != takes_comma) {
      seen.settled = takes_point ? '.' : ',';
    } else if (takes_point && options_.decimal) {
      seen.settled = *options_.decimal;
    } else if (takes_point && seen.doubtful == 0) {
      seen.doubtful = cell.text[mark];
      seen.is_quoted = cell.is_quoted;
    }
    if (seen.settled == 0) return;
    seen.is_open = false;
    --open_;
    if (!contains(found_, seen.settled)) found_ += seen.settled;
  }

  Syntax syntax_;
  const CsvOptions& options_;
  std::vector<Seen> seen_;
  std::size_t open_;
  std::string found_;
};

}  // namespace weft::detail::csv::inline WEFT_ISA
