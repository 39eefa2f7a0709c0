#pragma once

// A table's file as text, and errors that name a place in it.

#include <filesystem>
#include <string>
#include <string_view>

#include "weft/io/text_file.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// A cell's text in quotes, for a message.
inline std::string quote_for_message(std::string_view text) {
  constexpr std::size_t most = 60;
  return '\'' + printable(text, most) + (text.size() > most ? "...'" : "'");
}

/// A table's text. A file that is plainly binary or JSON is refused.
struct Source : TextFile {
  Source(const char* op, const std::filesystem::path& path, const std::string& encoding)
      : TextFile(op, path, encoding) {
    constexpr std::size_t telling_bytes = 512;
    if (contains(text().substr(0, telling_bytes), '\0'))
      reject("it is not text; save a workbook's sheet as CSV first, or set encoding for UTF-16");
    if (text().starts_with("{\"") || text().starts_with("[{\"")) reject("it is JSON, not a table");
  }

  /// Throws `IoError` about a cell, which must point into the text. `column` counts from 0, and the
  /// message counts lines and columns from 1.
  [[noreturn]] void reject_cell(std::string_view cell, std::size_t column, std::string_view cause,
                                std::string_view name = {}) const {
    reject("line {}, column {}{}: {} {}", line_of(cell.data()), column + 1,
           name.empty() ? "" : " (" + quote_for_message(name) + ")", quote_for_message(cell),
           cause);
  }
};

}  // namespace weft::detail::csv::inline WEFT_ISA
