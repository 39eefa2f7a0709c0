#pragma once

#include <bit>
#include <string>
#include <vector>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/csv.hpp"

namespace weft::test {

using CsvNames = std::vector<std::string>;

template <class T = double>
CsvTable<T> from_csv(const std::string& text, const CsvOptions& options = {}) {
  const ScratchDirectory directory;
  return load_csv<T>(directory.write("t.csv", text), options);
}

template <class T = double>
std::string csv_refusal(const std::string& text, const CsvOptions& options = {}) {
  return why_refused("load_csv", text, [&](auto& path) { return load_csv<T>(path, options); });
}

template <class Table>
std::string to_csv(const Table& t, const CsvNames& names = {}) {
  const ScratchDirectory directory;
  save_csv(directory / "t.csv", t, names);
  return directory.read("t.csv");
}

inline std::string substituted(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

inline std::string utf16_bytes(std::u16string_view units, std::endian order) {
  std::string bytes;
  for (const char16_t unit : units) {
    const char high = static_cast<char>(unit >> 8U);
    const char low = static_cast<char>(unit);
    bytes += order == std::endian::big ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

}  // namespace weft::test
