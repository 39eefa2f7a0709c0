// Screens a table for outliers: flags each cell that is more than sigma standard deviations from
// its column's mean, reports the worst columns, and saves the rows that have no flag.

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/io/npy.hpp>
#include <weft/weft.hpp>

namespace {

using weft::Tensor;

const std::string usage = "usage: screen [table.npy] [--sigma 3] [--out clean.npy]";

struct Options {
  std::optional<std::string> table;
  std::optional<std::string> out;
  double sigma = 3;
  bool wants_help = false;
};

double parse_sigma(const std::string& text) {
  double sigma = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, sigma).ptr != end || !std::isfinite(sigma) || sigma <= 0) {
    throw std::invalid_argument("--sigma needs a positive number, not '" + text + "'");
  }
  return sigma;
}

Options parse_options(const std::vector<std::string>& args) {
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

/// A million rows of bell-shaped noise: each cell is the sum of the bytes of a hash of its place.
Tensor<float> generate_table() {
  constexpr int rows = 1'000'000;
  constexpr int columns = 32;
  const auto noise = [](auto place) {
    const auto mixed = (place ^ (place >> 15)) * 0x9E3779B1U;
    const auto hash = (mixed ^ (mixed >> 16)) * 0x85EBCA6BU;
    return cast<float>((hash & 255) + (hash >> 8 & 255) + (hash >> 16 & 255) + (hash >> 24));
  };
  return fuse(noise, weft::arange<unsigned>(rows * columns)).reshape({rows, columns});
}

struct Screening {
  Tensor<bool> flags;
  /// For each column, the cells that are NaN or infinite.
  Tensor<std::int64_t> unusable;
};

/// A cell that is NaN or infinite is flagged, and left out of its column's statistics.
Screening screen(Tensor<double> table, double sigma) {
  const auto usable = fuse_count(
      0, [](auto x) { return isfinite(x); }, table);
  const auto mean_of = [&](auto term, const auto&... others) {
    const auto if_usable = [&](auto x, auto... rest) {
      return where(isfinite(x), term(x, rest...), 0.0);
    };
    return fuse_sum(0, if_usable, table, others...) / cast<double>(maximum(usable, 1));
  };
  const auto means = mean_of([](auto x) { return x; });
  const auto spreads =
      sqrt(mean_of([](auto x, auto mean) { return (x - mean) * (x - mean); }, means));

  const auto distances =
      fuse_along(std::move(table), {0}, means, [](auto x, auto mean) { return abs(x - mean); });
  // NaN fails every comparison, so asking which cells are within the limit catches it too.
  return {!compare_along(distances, {0}, sigma * spreads, weft::Compare::less_equal),
          distances.size(0) - usable};
}

void report_columns(const Screening& screening) {
  constexpr std::size_t most_shown = 5;
  const auto counts = count_nonzero(screening.flags, 0);
  std::vector<std::int64_t> columns = argwhere(counts).to_vector();
  std::ranges::stable_sort(columns, std::greater{},
                           [&](std::int64_t column) { return counts(column); });
  columns.resize(std::min(columns.size(), most_shown));
  if (!columns.empty()) std::cout << "worst columns:\n";
  for (const std::int64_t column : columns) {
    std::cout << "  column " << column << ": " << counts(column) << " flagged\n";
  }
  for (const std::int64_t column : argwhere(screening.unusable)) {
    std::cout << "warning: column " << column << " has " << screening.unusable(column)
              << " NaN or infinite cells, which are flagged and left out of its statistics\n";
  }
}

void run(const Options& options) {
  const weft::AnyTensor table = options.table ? weft::load_npy(*options.table) : generate_table();
  const std::string name = options.table.value_or("generated");
  if (table.shape().rank() != 2) {
    throw std::invalid_argument("'" + name + "' has shape " + to_string(table.shape()) +
                                ", but a table has rows and columns");
  }

  const auto start = std::chrono::steady_clock::now();
  const Screening screening = screen(table.cast<double>(), options.sigma);
  const auto is_clean = !any(screening.flags, 1);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  std::cout << "table: " << name << ", " << table.dtype() << ' ' << table.shape() << '\n'
            << "flagged cells: " << count_nonzero(screening.flags) << " (beyond " << options.sigma
            << " sigma)\n"
            << "clean rows: " << count_nonzero(is_clean) << " of " << table.shape()[0] << '\n';
  report_columns(screening);
  std::cout << "instruction set: " << weft::instruction_set()
            << ", threads: " << weft::num_threads() << ", time: " << time.count() << " ms\n";

  if (options.out) {
    table.visit(
        [&](const auto& typed) { weft::save_npy(*options.out, compress(typed, 0, is_clean)); });
    std::cout << "saved: " << *options.out << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse_options({argv + 1, argv + argc});
  if (options.wants_help) {
    std::cout << usage << '\n';
  } else {
    run(options);
  }
} catch (const std::exception& error) {
  std::cerr << "screen: " << error.what() << '\n';
  return 1;
}
