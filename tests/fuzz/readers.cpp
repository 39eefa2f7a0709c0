// A libFuzzer target for the reader that WEFT_FUZZ_FORMAT names. Any input must load or throw
// `IoError`, and whatever loads must be readable to its last element. A table must also read
// back as it was, once it is saved.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <weft/io/csv.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/npz.hpp>
#include <weft/io/safetensors.hpp>

namespace {

const std::string format = std::getenv("WEFT_FUZZ_FORMAT");
const std::string path = "input." + format;

weft::NamedTensors load(bool maps) {
  if (format == "npy") return {{"", maps ? weft::map_npy(path) : weft::load_npy(path)}};
  if (format == "npz") return weft::load_npz(path, weft::InflateLimit{1U << 24U});
  return maps ? weft::map_safetensors(path) : weft::load_safetensors(path);
}

/// The bytes of all the elements, or the word that the file was refused.
std::string contents(bool maps) try {
  std::string bytes;
  for (const auto& [name, tensor] : load(maps)) {
    weft::detail::ElementBytes elements(tensor);
    for (auto piece = elements.next(); !piece.empty(); piece = elements.next()) {
      bytes.append(reinterpret_cast<const char*>(piece.data()), piece.size());
    }
  }
  return bytes;
} catch (const weft::IoError&) {
  return "refused";
}

template <class T>
void check_table(const weft::CsvOptions& options) {
  weft::CsvTable<T> table;
  try {
    const weft::CsvFile file(path, options);
    table = file.load<T>();
    const auto all_rows = weft::full<bool>({file.rows()}, true);
    file.save_rows("/dev/null", all_rows.view(), true);
    file.for_each_row([](std::int64_t /*line*/, auto /*cells*/) { return true; });
    if (file.format().skipped_lines < 0) std::abort();
  } catch (const weft::IoError& error) {
    // This would mean that two ways of reading a row disagree.
    if (std::string(error.what()).ends_with("cannot be read")) std::abort();
    return;
  }
  const auto has_zero = [](const std::string& name) {
    return name.find('\0') != std::string::npos;
  };
  if (table.values.size() == 0 && table.names.empty()) return;
  if (std::any_of(table.names.begin(), table.names.end(), has_zero)) return;
  std::remove("saved.csv");  // A save over a file would wait for the disk.
  weft::save_csv("saved.csv", table.values, table.names);
  const auto [values, names] = weft::load_csv<T>("saved.csv");
  if (names != table.names || values.shape() != table.values.shape()) std::abort();
  const auto same = [](T a, T b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  if (!std::equal(values.begin(), values.end(), table.values.begin(), same)) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
  if (format == "csv") {
    check_table<double>({});
    check_table<std::int64_t>({.skip_text = true, .header = true, .keep_empty_rows = true});
    check_table<float>(
        {.skip_text = true, .skip_below_header = 1, .skip_footer = 1, .comments = false});
  } else if (contents(false) != contents(true)) {
    std::abort();
  }
  return 0;
}
