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

/// Which columns to load, and what the file cannot say for itself. All else is worked out.
struct CsvOptions {
  /// The columns to load, in this order. With none, it is all but a column of row names.
  std::vector<CsvColumn> columns{};
  /// Leaves out each column that is empty or mostly text, unless `columns` are given.
  bool skip_text = false;
  /// What stands between cells. A space means any run of spaces and tabs.
  std::optional<char> separator{};
  /// '.' or ','. The other one may then group thousands.
  std::optional<char> decimal{};
  /// Whether a row names the columns.
  std::optional<bool> header{};
  /// Lines to ignore at the top of the file.
  std::int64_t skip_lines = 0;
  /// Rows to ignore just below the header, such as one of units.
  std::int64_t skip_below_header = 0;
  /// Lines to ignore at the end, blank ones aside. If it is not set, a row of totals is refused.
  std::optional<std::int64_t> skip_footer{};
  /// More words for a missing value, such as "?" or "-".
  std::vector<std::string> gaps{};
  /// Takes a row of bare separators for a row of gaps, and not for a blank one.
  bool keep_empty_rows = false;
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace weft
