#pragma once

// Reads the table of train.cpp: one column of labels, which may be words, and the rest numbers.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>
#include <weft/io/csv.hpp>

#include "csv_flags.hpp"
#include "csv_header.hpp"

namespace example {

struct LabelledTable {
  /// `[rows, features]`, all finite.
  weft::Tensor<double> features;
  /// Each row's class, from 0.
  weft::Tensor<std::int64_t> labels;
  std::int64_t classes = 0;
  std::string label_column;
};

inline std::string column_title(const weft::CsvFile& file, std::int64_t column) {
  if (file.names().empty()) return "column " + std::to_string(column);
  return "column '" + harmless(file.names()[static_cast<std::size_t>(column)]) + "'";
}

/// The position of a column that the file is known to have.
inline std::int64_t position_of(const weft::CsvFile& file, const weft::CsvColumn& column) {
  if (const auto* number = std::get_if<std::int64_t>(&column))
    return *number < 0 ? *number + file.width() : *number;
  const auto& names = file.names();
  return std::find(names.begin(), names.end(), std::get<std::string>(column)) - names.begin();
}

/// A label's text, without the zeros that would make 1 and 1.0 two classes.
inline std::string class_name(const weft::CsvCell& cell) {
  std::string name(cell.text);
  const std::size_t mark = name.find_first_of(".,");
  if (cell.is_number && mark != std::string::npos &&
      name.find_first_not_of('0', mark + 1) == std::string::npos)
    name.erase(mark);
  return name;
}

/// Throws unless the labels can be learnt, and some rows can be spared to test that.
inline void require_learnable(const LabelledTable& table) {
  constexpr std::int64_t least_rows = 10;
  const std::int64_t rows = table.labels.size();
  if (rows < least_rows) {
    throw std::runtime_error("training needs at least " + std::to_string(least_rows) +
                             " rows, but the table has " + std::to_string(rows));
  }
  if (table.classes < 2)
    throw std::runtime_error(table.label_column + " has only one class; name another with --label");
  if (2 * table.classes > rows) {
    throw std::runtime_error(table.label_column + " has " + std::to_string(table.classes) +
                             " different values in " + std::to_string(rows) +
                             " rows, so they are not classes; name another with --label");
  }
}

inline LabelledTable load_labelled(const std::string& path, weft::CsvOptions options,
                                   const weft::CsvColumn& label) {
  options.skip_columns.push_back(label);
  const weft::CsvFile file(path, options);
  const std::int64_t label_position = position_of(file, label);
  const std::vector<std::int64_t> columns = file.columns();

  LabelledTable table;
  table.features = load_unless_in_doubt<double>(file, path, options).values;
  table.label_column = column_title(file, label_position);
  const auto values = table.features.view();
  std::map<std::string, std::int64_t> classes;
  std::vector<std::int64_t> labels;
  file.for_each_row([&](std::int64_t line, std::span<const weft::CsvCell> cells) {
    const auto refusal = [&](std::int64_t column, const std::string& needed) {
      return std::runtime_error("line " + std::to_string(line) + " has no " + needed + " in " +
                                column_title(file, column) + "; fill it in, or remove the row");
    };
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!std::isfinite(values(labels.size(), i))) throw refusal(columns[i], "finite number");
    }
    const weft::CsvCell& cell = cells[static_cast<std::size_t>(label_position)];
    if (!cell.is_text && !cell.is_number) throw refusal(label_position, "label");
    labels.push_back(classes.try_emplace(class_name(cell), std::ssize(classes)).first->second);
    return true;
  });
  table.labels = weft::from_data(std::move(labels));
  table.classes = std::ssize(classes);
  require_learnable(table);
  return table;
}

}  // namespace example
