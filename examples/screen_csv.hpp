#pragma once

// What screen does with a CSV file beyond what load_csv does, and how it tells the user: it takes
// a row of units, and leaves out a column that has text among its numbers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <weft/io/csv.hpp>

#include "csv_flags.hpp"
#include "csv_header.hpp"

namespace example {

using Cells = std::span<const weft::CsvCell>;

/// Whether a cell is text that says something. A sign such as ? or - more likely marks a gap.
inline bool is_word(const weft::CsvCell& cell) {
  return cell.is_text && cell.text.find_first_not_of("?-.*/: –—") != std::string_view::npos;
}

inline std::string counted(std::int64_t count, const std::string& thing) {
  return std::to_string(count) + ' ' + thing + (count == 1 ? "" : "s");
}

struct ScreenedCsv {
  ScreenedCsv(const std::string& path, weft::CsvOptions options) : file(path, options) {
    if (options.skip_below_header == 0) units_line = find_units();
    if (units_line > 0) {
      options.skip_below_header = 1;
      file = weft::CsvFile(path, options);
    }
    try {
      values = load_unless_in_doubt<double>(file, path, options).values;
    } catch (const weft::IoError&) {
      if (options.columns.empty()) find_strays();
      if (strays.empty() || strays.size() == file.columns().size()) throw;
      for (const auto& stray : strays) options.skip_columns.emplace_back(stray.first);
      file = weft::CsvFile(path, options);
      values = load_unless_in_doubt<double>(file, path, options).values;
    }
  }

  /// The separator, the decimal mark, the header and what was skipped.
  [[nodiscard]] std::string how_it_was_read() const {
    const weft::CsvFormat format = file.format();
    const auto quoted = [](char c) { return std::string{'\'', c, '\''}; };
    std::string text = "one column";
    if (const auto c = format.separator)
      text = "separator " + (c == '\t' ? "tab" : c == ' ' ? "space" : quoted(*c));
    text += ", decimal mark " + quoted(format.decimals[0]);
    if (format.decimals.size() > 1) text += " or " + quoted(format.decimals[1]) + " by column";
    text += format.header_line > 0 ? ", header on line " + std::to_string(format.header_line)
                                   : ", no header";
    if (units_line > 0) text += ", units on line " + std::to_string(units_line);
    text += ", " + counted(format.skipped_lines - (units_line > 0 ? 1 : 0), "line") + " skipped";
    if (format.empty_rows > 0) text += ", " + counted(format.empty_rows, "empty row") + " left out";
    return text;
  }

  /// Why each column of text, or with text, is left out: the first text in it.
  [[nodiscard]] std::map<std::int64_t, std::string> text_columns() const {
    constexpr int telling_rows = 100;
    std::map<std::int64_t, std::string> found;
    int rows = 0;
    file.for_each_row([&](std::int64_t line, Cells cells) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].is_text)
          found.try_emplace(static_cast<std::int64_t>(i), blame(line, cells[i]));
      }
      return ++rows < telling_rows;
    });
    return found;
  }

  weft::CsvFile file;
  weft::Tensor<double> values;
  std::int64_t units_line = 0;
  /// The columns that are mostly numbers but are left out, and why.
  std::map<std::int64_t, std::string> strays;

 private:
  static std::string blame(std::int64_t line, const weft::CsvCell& cell) {
    constexpr std::size_t longest = 40;
    std::size_t size = std::min(cell.text.size(), longest);
    // A letter of UTF-8 is not cut in two.
    while (size < cell.text.size() && (cell.text[size] & 0xC0) == 0x80) ++size;
    return '\'' + harmless(std::string(cell.text.substr(0, size))) +
           (size < cell.text.size() ? "..." : "") + "' on line " + std::to_string(line) +
           " is not a number" + (cell.text.ends_with('%') ? ", with its per cent sign" : "");
  }

  /// The line just below the header, if it has words over the numbers and no number. One word
  /// beside a label is more likely a remark in a row of data.
  [[nodiscard]] std::int64_t find_units() const {
    if (file.names().empty()) return 0;
    std::int64_t below_header = file.format().header_line + 1;
    for (const std::string& name : file.names())
      below_header += std::count(name.begin(), name.end(), '\n');
    std::int64_t found = 0;
    file.for_each_row([&](std::int64_t line, Cells cells) {
      std::ptrdiff_t words = 0;
      bool has_unit = false;
      for (const std::int64_t column : file.columns()) {
        const weft::CsvCell& cell = cells[static_cast<std::size_t>(column)];
        words += is_word(cell) ? 1 : 0;
        has_unit |= is_word(cell) && cell.text.find_first_of("0123456789") > 1;
      }
      const bool has_label = std::count_if(cells.begin(), cells.end(), is_word) > words;
      if (line == below_header && has_unit && (words > 1 || !has_label) &&
          std::none_of(cells.begin(), cells.end(), std::mem_fn(&weft::CsvCell::is_number)))
        found = line;
      return false;
    });
    return found;
  }

  /// A row with no number at all, such as a repeated header or a footer, is no column's fault.
  void find_strays() try {
    const std::vector<std::int64_t> columns = file.columns();
    file.for_each_row([&](std::int64_t line, Cells cells) {
      if (std::none_of(cells.begin(), cells.end(), std::mem_fn(&weft::CsvCell::is_number)))
        return true;
      for (const std::int64_t column : columns) {
        const weft::CsvCell& cell = cells[static_cast<std::size_t>(column)];
        if (is_word(cell) && !strays.contains(column)) strays[column] = blame(line, cell);
      }
      return true;
    });
  } catch (const weft::IoError&) {
    // A load reports this row too, or a fault above it that matters more.
  }
};

}  // namespace example
