#pragma once

// load_csv takes a first row of bare numbers for data, as save_csv means it. In people's files such
// a row may be a header, so screen and convert ask when it is unlike the rest.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>
#include <weft/io/csv.hpp>

namespace example {

using Numbers = std::vector<double>;

inline bool is_whole(double x) {
  return x == std::floor(x);
}

inline bool are_years(const Numbers& row) {
  return std::all_of(row.begin(), row.end(),
                     [](double x) { return x >= 1800 && x <= 2100 && is_whole(x); });
}

inline bool steps_evenly(const Numbers& row) {
  const auto is_uneven = [&](double a, double b) { return a == b || b - a != row[1] - row[0]; };
  return row.size() > 2 && std::adjacent_find(row.begin(), row.end(), is_uneven) == row.end();
}

/// Whether a column's first number lies far outside the others, or is its only whole one.
inline bool stands_out(Numbers column, bool minds_fractions) {
  const double first = column[0];
  column.erase(column.begin());
  std::erase_if(column, [](double x) { return !std::isfinite(x); });
  if (!std::isfinite(first) || column.size() < 2) return false;
  if (minds_fractions && is_whole(first) && std::none_of(column.begin(), column.end(), is_whole))
    return true;
  // The range of a few numbers says little, so it must be exceeded by more.
  const double ranges = column.size() < 10 ? 10 : 3;
  const auto [low, high] = std::minmax_element(column.begin(), column.end());
  return std::max(*low - first, first - *high) > ranges * (*high - *low);
}

/// Whether the first row is years or even steps and the next is not, or most of it stands out.
inline bool starts_unlike_the_rest(const std::vector<Numbers>& columns) {
  Numbers first;
  Numbers second;
  for (const Numbers& column : columns) {
    if (column.size() < 2 || !std::isfinite(column[0])) continue;
    first.push_back(column[0]);
    second.push_back(column[1]);
  }
  if ((are_years(first) && !are_years(second)) || (steps_evenly(first) && !steps_evenly(second)))
    return true;
  // Names differ from each other, while a series often starts with zeros.
  if (std::adjacent_find(first.begin(), first.end()) != first.end()) return false;
  const auto unlike = std::count_if(columns.begin(), columns.end(), [&](const Numbers& column) {
    return !column.empty() && stands_out(column, first.size() > 1);
  });
  return 2 * unlike > std::ssize(first);
}

/// Loads an open table, unless its first row may be a header and the options do not say.
template <class T>
weft::CsvTable<T> load_unless_in_doubt(const weft::CsvFile& file, const std::string& path,
                                       const weft::CsvOptions& options) {
  constexpr std::int64_t telling_rows = 200;
  weft::CsvTable<T> table = file.load<T>();
  if (options.header || !file.names().empty()) return table;
  const auto values = table.values.view();
  std::vector<Numbers> columns(file.columns().size());
  for (std::int64_t row = 0; row < std::min(file.rows(), telling_rows); ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i].push_back(static_cast<double>(values(row, i)));
  }
  if (!starts_unlike_the_rest(columns)) return table;
  std::int64_t line = 0;
  file.for_each_row([&](std::int64_t at, auto /*cells*/) {
    line = at;
    return false;
  });
  throw weft::IoError(
      "'" + path + "': line " + std::to_string(line) +
      " is unlike the rows below it, so it may be names or data; set header to say which");
}

}  // namespace example
