#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace weft {

/// A column's name, or its number from 0. A negative number counts from the end.
using CsvColumn = std::variant<std::int64_t, std::string>;

// The initialisers let a caller name some members with no warning about the rest.
// NOLINTBEGIN(readability-redundant-member-init)

/// Which columns of a table to load, and what the file cannot say for itself. An option that is not
/// set is worked out from the file.
struct CsvOptions {
  /// The columns to load, in this order. By default, all but a column of row names are loaded.
  std::vector<CsvColumn> columns{};
  /// Leaves out each column that is empty or mostly text, unless `columns` are given.
  bool skip_text = false;
  /// The character between cells. A space means any run of spaces and tabs.
  std::optional<char> separator{};
  /// The decimal mark, '.' or ',', of each column whose first number with a mark can be read that
  /// way.
  std::optional<char> decimal{};
  /// Whether a row names the columns.
  std::optional<bool> header{};
  /// Lines to ignore at the top of the file.
  std::int64_t skip_lines = 0;
  /// Rows to ignore just below the header, such as one of units.
  std::int64_t skip_below_header = 0;
  /// Lines to ignore at the end, blank ones aside. If unset, a last row of totals is refused.
  std::optional<std::int64_t> skip_footer{};
  /// More words for a missing value, such as "?" or "-".
  std::vector<std::string> gaps{};
  /// Whether a row of bare separators is a row of gaps, or is skipped. If unset, it is refused.
  std::optional<bool> keep_empty_rows{};
  /// The columns to leave out.
  std::vector<CsvColumn> skip_columns{};
  /// Whether a line that starts with "# " is a comment, even if it is as wide as the table.
  std::optional<bool> comments{};
  /// iconv's name for the file's encoding, such as "windows-1252". A byte-order mark overrides it.
  std::string encoding{};
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace weft
