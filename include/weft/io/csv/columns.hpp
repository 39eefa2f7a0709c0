#pragma once

// Which columns to load, and how they write their numbers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "weft/io/csv/chunks.hpp"
#include "weft/io/csv/formulas.hpp"
#include "weft/io/csv/outline.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

using Names = std::vector<std::string>;
using Columns = std::vector<std::size_t>;

inline Names names_of(const Outline& outline) {
  Names names;
  for (const Cell& cell : outline.header) {
    std::string& name = names.emplace_back(as_utf8(cell.unquoted()));
    if (is_guarded(name)) name.erase(0, 1);
  }
  return names;
}

/// The column of that very name, or else of that name in another case.
inline std::size_t column_named(const Source& source, const Names& names, const std::string& name) {
  const bool is_exact = std::find(names.begin(), names.end(), name) != names.end();
  Columns found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] == name : equal_in_any_case(names[i], name)) found.push_back(i);
  }
  if (found.size() > 1)
    source.reject("several columns are named {}; choose by number", shown(name));
  if (found.size() == 1) return found[0];
  constexpr std::size_t most_shown = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i)
    list += (i > 0 ? ", " : "") + shown(names[i]);
  source.reject("no column is named {}; the file has {}{}", shown(name),
                names.empty() ? "no header" : list, names.size() > most_shown ? " and more" : "");
}

inline std::size_t column_numbered(const Source& source, std::size_t width, std::int64_t number) {
  const auto count = static_cast<std::int64_t>(width);
  if (number < -count || number >= count)
    source.reject("there is no column {} among {}, which count from 0", number, width);
  return static_cast<std::size_t>(number < 0 ? number + count : number);
}

/// Removes the columns that have no number, or more text than numbers in their first filled cells.
inline void drop_text_columns(Columns& columns, const Outline& outline, const CsvOptions& options) {
  constexpr int enough = 100;
  struct Tally {
    int numbers = 0;
    int filled = 0;
  };
  std::vector<Tally> tallies(outline.width);
  Scanner scanner(outline.body, outline.syntax);
  if (!scanner.next_row()) return;
  for (std::size_t open = outline.width; open > 0 && scanner.next_row();) {
    scanner.read_row([&](std::size_t column, const Cell& cell) {
      if (column >= outline.width || tallies[column].filled == enough) return;
      const Kind kind = kind_of(cell.text, options.gaps);
      if (kind == Kind::number) ++tallies[column].numbers;
      if (kind != Kind::gap && ++tallies[column].filled == enough) --open;
    });
  }
  std::erase_if(columns, [&](std::size_t column) {
    return tallies[column].numbers == 0 || 2 * tallies[column].numbers < tallies[column].filled;
  });
}

inline Columns choose_columns(const Source& source, const Outline& outline, const Names& names,
                              const CsvOptions& options) {
  Columns columns;
  std::vector<bool> is_chosen(outline.width);
  for (const CsvColumn& wanted : options.columns) {
    const auto* const name = std::get_if<std::string>(&wanted);
    const std::size_t column =
        name != nullptr ? column_named(source, names, *name)
                        : column_numbered(source, outline.width, std::get<std::int64_t>(wanted));
    if (is_chosen[column]) source.reject("column {}, counted from 0, is chosen twice", column);
    is_chosen[column] = true;
    columns.push_back(column);
  }
  if (!columns.empty()) return columns;
  for (std::size_t i = outline.has_row_names ? 1 : 0; i < outline.width; ++i) columns.push_back(i);
  if (options.skip_text) drop_text_columns(columns, outline, options);
  if (columns.empty()) source.reject("no column holds numbers");
  return columns;
}

/// Looks for the first number that can be read with only one of the decimal marks.
class DecimalSearch {
 public:
  DecimalSearch(const Outline& outline, const Columns& columns)
      : syntax_(outline.syntax), seen_(outline.width) {
    for (const std::size_t column : columns) seen_[column].is_chosen = true;
  }

  std::optional<char> search(std::string_view text) {
    std::optional<char> found;
    for (Scanner scanner(text, syntax_); !found && scanner.next_row();) {
      scanner.read_row([&](std::size_t column, const Cell& cell) {
        if (!found && column < seen_.size() && seen_[column].is_chosen)
          found = mark_of(cell.text, seen_[column]);
      });
    }
    return found;
  }

  /// Refuses a column such as 987, 1.234, which is what thousands with points look like.
  void require_no_doubt(const Source& source) const {
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      if (seen_[i].has_integer && !seen_[i].doubtful.empty())
        source.reject_cell(seen_[i].doubtful, i, ambiguous_mark);
    }
  }

  static constexpr const char* ambiguous_mark =
      "is ambiguous, since its mark may be a decimal one or group thousands; set decimal";

 private:
  struct Seen {
    bool is_chosen = false;
    bool has_integer = false;
    std::string_view doubtful;
  };

  static std::optional<char> mark_of(std::string_view text, Seen& seen) {
    if (text.find_first_of(".,") == std::string_view::npos) {
      seen.has_integer = seen.has_integer || is_bare_integer(text);
      return std::nullopt;
    }
    const bool takes_point = is_number(text, '.');
    if (takes_point != is_number(text, ',')) return takes_point ? '.' : ',';
    if (takes_point && seen.doubtful.empty()) seen.doubtful = text;
    return std::nullopt;
  }

  Syntax syntax_;
  std::vector<Seen> seen_;
};

/// Where no number settles it, the mark is the one that goes with the separator. It is then not
/// certain, so a number with the other mark is refused.
inline Notation find_notation(const Source& source, const Outline& outline,
                              const std::vector<Chunk>& chunks, const Columns& columns) {
  const char separator = outline.syntax.separator;
  const bool expects_points = separator == ',' || separator == ' ';
  DecimalSearch decimals(outline, columns);
  for (const Chunk& chunk : chunks) {
    const auto has = [&](char c) { return chunk.text.find(c) != std::string_view::npos; };
    if (has('.') || has(separator == ',' ? '"' : ',')) {
      if (const std::optional<char> mark = decimals.search(chunk.text)) return {*mark};
    }
    if (expects_points) break;
  }
  if (separator == '\t') decimals.require_no_doubt(source);
  return {separator == ';' ? ',' : '.', false};
}

}  // namespace weft::detail::csv::inline WEFT_ISA
