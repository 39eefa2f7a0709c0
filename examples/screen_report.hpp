#pragma once

// The files that screen.cpp and screen_mpi.cpp read and write, and their report.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <weft/io/csv.hpp>
#include <weft/io/npy.hpp>

#include "screen_csv.hpp"
#include "screen_options.hpp"
#include "screening.hpp"

namespace example {

struct Table {
  explicit Table(weft::AnyTensor numbers)
      : values(std::move(numbers)), places(weft::arange<std::int64_t>(values.shape()[1])) {}

  explicit Table(ScreenedCsv opened)
      : values(opened.values),
        places(weft::from_data(opened.file.columns())),
        csv(std::move(opened)) {}

  /// A column of the file, by its name if it has one.
  [[nodiscard]] std::string label(std::int64_t place) const {
    const auto at = static_cast<std::size_t>(place);
    if (!csv || csv->file.names().empty() || csv->file.names()[at].empty())
      return std::to_string(place);
    return '\'' + harmless(csv->file.names()[at]) + "'";
  }

  weft::AnyTensor values;
  /// For each column of the values, its number in the file, which may have text between them.
  Tensor<std::int64_t> places;
  std::optional<ScreenedCsv> csv;
};

/// `--out` saves a .npy file under any name but a .csv one, and such a file must open again.
inline bool starts_as_npy(const std::string& path) {
  std::string start(6, '\0');
  if (std::filesystem::is_regular_file(path))
    std::ifstream(path, std::ios::binary).read(start.data(), 6);
  return start == "\x93NUMPY";
}

template <class OpenNpy>
Table open_npy_table(const Options& options, OpenNpy open_npy) {
  const weft::AnyTensor values = open_npy(*options.table);
  if (values.shape().rank() != 2) {
    throw std::invalid_argument("'" + *options.table + "' has shape " + to_string(values.shape()) +
                                ", but a table has rows and columns");
  }
  if (values.dtype() == weft::DType::complex64 || values.dtype() == weft::DType::complex128) {
    throw std::invalid_argument("'" + *options.table +
                                "' has complex numbers; screen their parts or their magnitudes");
  }
  return Table(values);
}

/// Opens the table that the options name, with `open_npy` unless it is text.
template <class OpenNpy>
Table open_table(const Options& options, OpenNpy open_npy) try {
  const std::string& path = *options.table;
  const bool is_text = is_text_table(path) && !starts_as_npy(path);
  Table table = is_text ? Table(ScreenedCsv(path, options.csv)) : open_npy_table(options, open_npy);
  if (table.values.shape()[0] > 0) return table;
  throw std::invalid_argument(
      "'" + path + "' has no rows of numbers to screen" +
      (is_text ? "; it was read with " + table.csv->how_it_was_read() : ""));
} catch (const weft::IoError& error) {
  const bool is_file = std::filesystem::is_regular_file(*options.table);
  throw std::runtime_error(with_flags(error.what()) +
                           (is_file ? "" : "\nGive it the path of a .csv or .npy file."));
}

inline constexpr std::int64_t most_shown = 5;

/// The first few items, and how many more there are.
inline std::string short_list(const std::vector<std::string>& items) {
  std::string list;
  for (std::size_t i = 0; i < items.size() && i < most_shown; ++i)
    list += (i > 0 ? ", " : "") + items[i];
  if (items.size() <= most_shown) return list;
  return list + " and " + std::to_string(items.size() - most_shown) + " more";
}

/// How the file was read, which columns are left out, and why.
inline void report_reading(const Table& table) {
  const ScreenedCsv& csv = *table.csv;
  std::cout << "read with: " << csv.how_it_was_read() << '\n';
  const auto is_left = scatter(weft::ones<bool>({csv.file.width()}), 0, table.places, false);
  std::vector<std::string> labels;
  for (const std::int64_t place : argwhere(is_left)) labels.push_back(table.label(place));
  if (labels.empty()) return;
  std::cout << "columns not screened: " << short_list(labels) << '\n';
  for (const auto& [place, cause] : csv.strays)
    std::cout << "warning: column " << table.label(place) << " is left out, since " << cause
              << '\n';
  std::int64_t shown = 0;
  for (const auto& [place, cause] : csv.text_columns()) {
    if (!csv.strays.contains(place) && shown++ < most_shown)
      std::cout << "  column " << table.label(place) << ": " << cause << '\n';
  }
}

inline void report_outliers(const Table& table, const Tensor<std::int64_t>& outliers) {
  const auto [counts, columns] =
      topk(outliers, std::min(count_nonzero(outliers).item(), most_shown));
  if (columns.size() > 0) std::cout << "worst columns:\n";
  for (std::int64_t i = 0; i < columns.size(); ++i) {
    std::cout << "  column " << table.label(table.places(columns(i))) << ": " << counts(i)
              << " flagged\n";
  }
}

inline void report_gaps(const Table& table, const Tensor<std::int64_t>& gaps) {
  const auto [counts, columns] = topk(gaps, count_nonzero(gaps).item());
  if (columns.size() == 0) return;
  std::vector<std::string> others;
  for (std::int64_t i = 1; i < columns.size(); ++i)
    others.push_back(table.label(table.places(columns(i))) + " has " + std::to_string(counts(i)));
  std::cout << "warning: column " << table.label(table.places(columns(0))) << " has " << counts(0)
            << (table.csv ? " empty, NaN" : " NaN")
            << " or infinite cells, which are flagged and left out of its statistics"
            << (others.empty() ? "" : "; column ") << short_list(others) << '\n';
}

template <class T>
void save(const std::string& path, const Tensor<T>& t, const std::vector<std::string>& names = {}) {
  ending_of(path) == ".csv" ? weft::save_csv(path, t, names) : weft::save_npy(path, t);
}

inline void save_clean_rows(const std::string& path, const Table& table,
                            const Tensor<bool>& is_clean) {
  if (table.csv && ending_of(path) == ".csv")
    return table.csv->file.save_rows(path, is_clean.view(), table.csv->units_line > 0);
  table.values.visit([&](const auto& typed) { save(path, compress(typed, 0, is_clean)); });
  if (table.csv && table.csv->file.width() > table.places.size())
    std::cout << "warning: " << path << " has only the screened columns; a .csv file keeps all\n";
}

/// Prints what was found, and saves what the options ask for.
inline void report(const Options& options, const Table& table, const Screening& found) {
  const weft::Shape& shape = table.values.shape();
  const auto [rows, columns] = unstack<2>(found.cells, 1);
  const auto is_clean = scatter(weft::ones<bool>({shape[0]}), 0, rows, false);
  const std::int64_t gaps = sum(found.unusable).item();
  std::cout << "table: " << options.table.value_or("generated") << ", " << table.values.dtype()
            << ' ' << shape << '\n';
  if (table.csv) report_reading(table);
  std::cout << "flagged cells: " << rows.size() << " (";
  if (gaps > 0) std::cout << "gaps: " << gaps << ", outliers: " << rows.size() - gaps << ' ';
  std::cout << "beyond " << options.sigma << " sigma)\n"
            << "clean rows: " << count_nonzero(is_clean) << " of " << is_clean.size() << '\n';
  report_outliers(table, bincount(columns, shape[1]) - found.unusable);
  report_gaps(table, found.unusable);
  if (options.out) {
    save_clean_rows(*options.out, table, is_clean);
    std::cout << "saved: " << *options.out << '\n';
  }
  if (options.cells) {
    save(*options.cells, weft::stack({rows, select(table.places, 0, columns)}, 1),
         {"row", "column"});
    std::cout << "saved: " << *options.cells << '\n';
  }
}

}  // namespace example
