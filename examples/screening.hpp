#pragma once

// What screen.cpp and screen_mpi.cpp share: the options, the job, and the report.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <weft/io/npy.hpp>
#include <weft/weft.hpp>

namespace example {

using weft::Tensor;

inline const std::string usage =
    "usage: screen [table.npy] [--sigma 3] [--out clean.npy] [--cells flagged.npy] [--device cuda]";

struct Options {
  std::optional<std::string> table;
  std::optional<std::string> out;
  std::optional<std::string> cells;
  std::string device = "cpu";
  double sigma = 3;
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

inline Options parse_options(const std::vector<std::string>& args) {
  Options options;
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
  return options;
}

inline void require_table(const Options& options, const weft::AnyTensor& table) {
  if (table.shape().rank() == 2) return;
  throw std::invalid_argument("'" + options.table.value_or("") + "' has shape " +
                              to_string(table.shape()) + ", but a table has rows and columns");
}

struct Screening {
  /// The row and the column of each flagged cell.
  Tensor<std::int64_t> cells;
  /// For each column, the cells that are NaN or infinite.
  Tensor<std::int64_t> unusable;
};

/// Flags each cell that is more than `sigma` standard deviations from its column's mean. One that
/// is NaN or infinite is flagged too, and left out of the statistics. Where `table` is only some of
/// the rows, `overall` turns each of its column totals into that of all the rows.
template <class T, class D, class Overall = std::identity>
Screening screen(const Tensor<T, D>& table, double sigma, Overall overall = {}) {
  // Each cell becomes a double only as it is read, so the table is never copied.
  const auto value = [](auto cell) { return cast<double>(cell); };
  const auto square = [=](auto cell, auto mean) {
    return (value(cell) - mean) * (value(cell) - mean);
  };
  const auto is_usable = [](auto cell) { return isfinite(cell); };
  const auto if_usable = [=](auto term) {
    return
        [=](auto cell, auto... rest) { return where(is_usable(cell), term(cell, rest...), 0.0); };
  };

  // A cell that is not finite shows in its column's sum. Without one, none need be looked for.
  auto totals = sum<double>(table, 0);
  const bool has_gaps = !all(isfinite(totals)).item();
  if (has_gaps) totals = fuse_sum(0, if_usable(value), table);
  const auto usable = has_gaps
                          ? fuse_count(0, is_usable, table)
                          : weft::full<std::int64_t>(totals.shape(), table.size(0), table.device());
  const auto counts = cast<double>(maximum(overall(usable), 1));
  const auto means = overall(totals) / counts;
  const auto squares =
      has_gaps ? fuse_sum(0, if_usable(square), table, means) : fuse_sum(0, square, table, means);
  const auto limits = sigma * sqrt(overall(squares) / counts);

  // NaN fails every comparison, so asking which cells are within the limit catches it too.
  const auto is_flagged = [=](auto cell, auto mean, auto limit) {
    return !(abs(value(cell) - mean) <= limit);
  };
  return {argwhere(fuse(is_flagged, table, means, limits)).to(weft::Cpu{}),
          overall(table.size(0) - usable).to(weft::Cpu{})};
}

/// `screen` of a table of any type, on the CPU or on a device that is named at run time.
Screening screen_on_cpu(const weft::AnyTensor& table, double sigma);
Screening screen_on(const std::string& device, const weft::AnyTensor& table, double sigma);

inline void report_columns(const Tensor<std::int64_t>& flagged_columns,
                           const Tensor<std::int64_t>& unusable) {
  constexpr std::int64_t most_shown = 5;
  const auto all_counts = bincount(flagged_columns);
  const auto [counts, columns] =
      topk(all_counts, std::min(count_nonzero(all_counts).item(), most_shown));
  if (columns.size() > 0) std::cout << "worst columns:\n";
  for (std::int64_t i = 0; i < columns.size(); ++i)
    std::cout << "  column " << columns(i) << ": " << counts(i) << " flagged\n";
  for (const std::int64_t column : argwhere(unusable)) {
    std::cout << "warning: column " << column << " has " << unusable(column)
              << " NaN or infinite cells, which are flagged and left out of its statistics\n";
  }
}

/// Prints what was found, and saves what the options ask for.
inline void report(const Options& options, const weft::AnyTensor& table, const Screening& found) {
  const auto [rows, columns] = unstack<2>(found.cells, 1);
  const auto is_clean = scatter(weft::ones<bool>({table.shape()[0]}), 0, rows, false);
  std::cout << "table: " << options.table.value_or("generated") << ", " << table.dtype() << ' '
            << table.shape() << '\n'
            << "flagged cells: " << rows.size() << " (beyond " << options.sigma << " sigma)\n"
            << "clean rows: " << count_nonzero(is_clean) << " of " << is_clean.size() << '\n';
  report_columns(columns, found.unusable);
  if (options.out) {
    table.visit(
        [&](const auto& typed) { weft::save_npy(*options.out, compress(typed, 0, is_clean)); });
    std::cout << "saved: " << *options.out << '\n';
  }
  if (options.cells) {
    weft::save_npy(*options.cells, found.cells);
    std::cout << "saved: " << *options.cells << '\n';
  }
}

}  // namespace example
