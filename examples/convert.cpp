// Converts between .npy, .npz, .safetensors and CSV, or lists what a file holds.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
#include <weft/io/csv.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>

#include "csv_flags.hpp"
#include "csv_header.hpp"

namespace {

using std::filesystem::path;

const std::string usage =
    "usage: convert IN                  lists the names, types and shapes\n"
    "       convert IN OUT [OPTIONS]    converts\n"
    "Each file ends in .npy, .npz, .safetensors or .csv. Any other input is read as CSV.\n"
    "  --deflate           compresses a .npz output\n"
    "  --no-inflate-limit  lets a .npz input inflate to more than 4 GiB\n"
    "  --type float32      the type of a CSV input's numbers, if not float64\n" +
    example::csv_usage;

struct Options {
  weft::Compression compression = weft::Compression::stored;
  weft::InflateLimit limit;
  std::optional<std::string> type;
  weft::CsvOptions csv;
};

enum class Format { npy, npz, safetensors, csv };

Format format_of(const path& file) {
  const std::string ending = example::ending_of(file);
  if (ending == ".npy") return Format::npy;
  if (ending == ".npz") return Format::npz;
  if (ending == ".safetensors") return Format::safetensors;
  if (ending == ".csv") return Format::csv;
  throw std::invalid_argument("'" + file.string() +
                              "' does not end in .npy, .npz, .safetensors or .csv");
}

struct Contents {
  weft::NamedTensors tensors;
  weft::Metadata metadata;
  std::vector<std::string> column_names;
};

/// Whether a cell is a whole number in digits, and they are not those of `value`.
bool is_rounded(std::string_view text, double value) {
  if (text.ends_with(".0") || text.ends_with(",0")) text.remove_suffix(2);
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size()));
  std::array<char, 400> exact{};
  char* const end = std::to_chars(exact.data(), exact.data() + exact.size(), std::abs(value),
                                  std::chars_format::fixed, 0)
                        .ptr;
  return text.find_first_not_of("0123456789") == std::string_view::npos &&
         text != std::string_view(exact.data(), end);
}

/// Identifiers and times in nanoseconds have more digits than float64 holds.
void require_exact_integers(const path& in, const weft::CsvFile& file,
                            const weft::Tensor<double>& values) {
  const auto is_large = [](double x) { return std::abs(x) >= 0x1p53 && std::isfinite(x); };
  const double* value = values.data();
  if (std::none_of(value, value + values.size(), is_large)) return;
  const std::vector<std::int64_t> columns = file.columns();
  file.for_each_row([&](std::int64_t line, std::span<const weft::CsvCell> cells) {
    for (const std::int64_t column : columns) {
      const std::string_view text = cells[static_cast<std::size_t>(column)].text;
      if (const double x = *value++; !is_large(x) || !is_rounded(text, x)) continue;
      throw std::invalid_argument("'" + in.string() + "': line " + std::to_string(line) +
                                  ": float64 would round " + std::string(text) +
                                  "; give --type int64, with --columns if others have fractions or "
                                  "gaps, or --type float64 to round it");
    }
    return true;
  });
}

/// Loads a table as the first of the types that has the name which the options give.
template <class T, class... Others>
Contents load_table(const path& in, const Options& options) {
  if (options.type.value_or("float64") == to_string(weft::dtype_of<T>)) {
    const weft::CsvFile file(in, options.csv);
    const auto [values, names] = example::load_unless_in_doubt<T>(file, in.string(), options.csv);
    if constexpr (std::is_same_v<T, double>) {
      if (!options.type) require_exact_integers(in, file, values);
    }
    return {{{in.stem().string(), values}}, {}, names};
  }
  if constexpr (sizeof...(Others) > 0) return load_table<Others...>(in, options);
  throw std::invalid_argument("a table cannot be read as '" + *options.type + "'");
}

/// The one tensor of a .npy file or a table is named for the file.
Contents load(const path& in, const Options& options) {
  if (example::is_text_table(in)) {
    return load_table<double, float, weft::float16, weft::bfloat16, std::int64_t, std::int32_t,
                      std::int16_t, std::int8_t, std::uint64_t, std::uint32_t, std::uint16_t,
                      std::uint8_t, bool>(in, options);
  }
  const Format format = format_of(in);
  if (format == Format::npy) return {{{in.stem().string(), weft::map_npy(in)}}, {}, {}};
  if (format == Format::npz) return {weft::load_npz(in, options.limit), {}, {}};
  return {weft::map_safetensors(in), weft::safetensors_metadata(in), {}};
}

std::map<std::string, weft::TensorInfo> inspect(const path& in) {
  const Format format = format_of(in);
  if (format == Format::npy) return {{in.stem().string(), weft::inspect_npy(in)}};
  return format == Format::npz ? weft::inspect_npz(in) : weft::inspect_safetensors(in);
}

void list(const path& in, const Options& options) {
  const auto show = [](const std::string& name, weft::DType dtype, const weft::Shape& shape) {
    std::cout << example::harmless(name) << ": " << dtype << ' ' << shape << '\n';
  };
  if (!example::is_text_table(in)) {
    for (const auto& [name, info] : inspect(in)) show(name, info.dtype, info.shape);
    return;
  }
  const Contents table = load(in, options);
  for (const auto& [name, values] : table.tensors) show(name, values.dtype(), values.shape());
  for (const std::string& name : table.column_names)
    std::cout << "  " << example::harmless(name) << '\n';
}

void save_table(const path& out, const weft::AnyTensor& t, const std::vector<std::string>& names) {
  t.visit_all([&]<class T>(const weft::Tensor<T>& values) {
    if constexpr (weft::ComplexElement<T>) {
      throw std::invalid_argument("a .csv file holds real numbers, but the tensor is " +
                                  std::string(to_string(t.dtype())) + "; convert it to .npy");
    } else if constexpr (weft::Float8Element<T>) {
      weft::save_csv(out, cast<float>(values), names);
    } else {
      weft::save_csv(out, values, names);
    }
  });
}

void convert(const path& in, const path& out, const Options& options) {
  const Format format = format_of(out);
  if (options.compression == weft::Compression::deflated && format != Format::npz) {
    throw std::invalid_argument("only a .npz file can be deflated");
  }
  const auto [tensors, metadata, column_names] = load(in, options);
  if (format == Format::safetensors) {
    weft::save_safetensors(out, tensors, metadata);
  } else if (format == Format::npz) {
    weft::save_npz(out, tensors, options.compression);
  } else if (tensors.size() != 1) {
    throw std::invalid_argument("'" + in.string() + "' has " + std::to_string(tensors.size()) +
                                " tensors, but a " + example::ending_of(out) + " file holds one");
  } else if (format == Format::npy) {
    weft::save_npy(out, tensors.begin()->second);
  } else {
    save_table(out, tensors.begin()->second, column_names);
  }
  if (!metadata.empty() && format != Format::safetensors)
    std::cerr << "convert: warning: the metadata has no place in " << out << '\n';
  if (!column_names.empty() && format != Format::csv)
    std::cerr << "convert: warning: the columns' names have no place in " << out << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> files(argv + 1, argv + argc);
  const bool wants_help = std::erase(files, "--help") + std::erase(files, "-h") > 0;
  const bool deflates = std::erase(files, "--deflate") > 0;
  Options options;
  if (deflates) options.compression = weft::Compression::deflated;
  if (std::erase(files, "--no-inflate-limit") > 0) options.limit.bytes = UINT64_MAX;
  const std::size_t with_csv_flags = files.size();
  options.csv = example::take_csv_flags(files);
  options.type = example::take_flag(files, "--type");
  if (wants_help) {
    std::cout << usage << '\n';
  } else if (!files.empty() && files.size() < with_csv_flags && !example::is_text_table(files[0])) {
    throw std::invalid_argument("the flags for reading CSV need a .csv input, or another of text");
  } else if (files.size() == 1 && !deflates) {
    list(files[0], options);
  } else if (files.size() == 2) {
    convert(files[0], files[1], options);
  } else {
    throw std::invalid_argument(usage);
  }
} catch (const weft::IoError& error) {
  std::cerr << "convert: " << example::with_flags(error.what()) << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "convert: " << error.what() << '\n';
  return 1;
}
