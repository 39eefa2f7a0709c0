#pragma once

// The command line of screen.cpp and screen_mpi.cpp.

#include <cmath>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "csv_flags.hpp"

namespace example {

inline const std::string usage =
    "usage: screen [table.csv] [--sigma 3] [--out clean.csv] [--cells flagged.csv] [--device "
    "cuda]\n"
    "The table is text unless it ends in .npy. What is saved is .npy unless it ends in .csv.\n" +
    csv_usage;

struct Options {
  std::optional<std::string> table;
  std::optional<std::string> out;
  std::optional<std::string> cells;
  std::string device = "cpu";
  double sigma = 3;
  weft::CsvOptions csv;
  bool wants_help = false;
};

inline double parse_sigma(const std::string& text) {
  double sigma = 0;
  std::istringstream number(text);
  if (!(number >> sigma) || !number.eof() || !std::isfinite(sigma) || sigma <= 0) {
    throw std::invalid_argument("--sigma needs a positive number, not '" + text + "'");
  }
  return sigma;
}

inline Options parse_options(std::vector<std::string> args) {
  Options options;
  const std::size_t given = args.size();
  options.csv = take_csv_flags(args);
  options.csv.skip_text = true;
  // A row of gaps would be flagged, so the clean rows are the same without it.
  options.csv.keep_empty_rows = options.csv.keep_empty_rows.value_or(false);
  for (auto arg = args.begin(); arg != args.end(); ++arg) {
    const auto value = [&] {
      if (arg + 1 == args.end()) throw std::invalid_argument(*arg + " needs a value\n" + usage);
      return *++arg;
    };
    if (*arg == "--sigma") {
      options.sigma = parse_sigma(value());
    } else if (*arg == "--out") {
      options.out = value();
    } else if (*arg == "--device") {
      options.device = value();
    } else if (*arg == "--cells") {
      options.cells = value();
    } else if (*arg == "--help" || *arg == "-h") {
      options.wants_help = true;
    } else if (arg->starts_with('-') || options.table) {
      throw std::invalid_argument("unexpected argument '" + *arg + "'\n" + usage);
    } else {
      options.table = *arg;
    }
  }
  if (args.size() < given && !(options.table && is_text_table(*options.table))) {
    throw std::invalid_argument("the flags for reading CSV need a .csv file, or another of text");
  }
  if (ending_of(options.out.value_or("")) == ".tsv" ||
      ending_of(options.cells.value_or("")) == ".tsv") {
    throw std::invalid_argument("it saves .csv and .npy files, but not .tsv");
  }
  return options;
}

}  // namespace example
