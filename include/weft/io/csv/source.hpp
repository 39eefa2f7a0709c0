#pragma once

// A table's file as text, and errors that name a place in it.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cwchar>
#include <filesystem>
#include <locale>
#include <memory>
#include <string>
#include <string_view>

#include "weft/cpu/runtime/memory.hpp"
#include "weft/io/file.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
inline constexpr std::size_t most_bytes_per_unit = 3;

inline const auto& utf_converter() {
  return std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
}

/// Writes UTF-8 at `to`, and moves it on. Returns how many of the units were whole letters.
inline std::size_t write_utf8(std::u16string_view units, char*& to) {
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  auto* const start = reinterpret_cast<char8_t*>(to);
  char8_t* written = nullptr;
  utf_converter().out(state, units.data(), units.data() + units.size(), read, start,
                      start + units.size() * most_bytes_per_unit, written);
  to += written - start;
  return static_cast<std::size_t>(read - units.data());
}

inline bool is_utf8(std::string_view text) {
  std::mbstate_t state{};
  const auto* const start = reinterpret_cast<const char8_t*>(text.data());
  return static_cast<std::size_t>(
             utf_converter().length(state, start, start + text.size(), text.size())) == text.size();
}

/// The text itself if it is UTF-8. Otherwise it is read as Windows-1252, which Excel saves.
inline std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  // Its other letters have their Unicode numbers.
  constexpr std::u16string_view from_0x80 =
      u"\u20AC\x81\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\x8D\u017D\x8F"
      u"\x90\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\x9D\u017E"
      u"\u0178";
  std::u16string units;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    units += byte - 0x80U < from_0x80.size() ? from_0x80[byte - 0x80U] : char16_t{byte};
  }
  std::string result(units.size() * most_bytes_per_unit, '\0');
  char* end = result.data();
  write_utf8(units, end);
  return {result.data(), end};
}

/// A cell's text in quotes, for a message.
inline std::string shown(std::string_view text) {
  constexpr std::size_t most = 60;
  return "'" + printable(as_utf8(text), most) + (text.size() > most ? "...'" : "'");
}

/// The text of a file, in which ASCII characters are single bytes.
class Source : public File {
 public:
  Source(const char* op, const std::filesystem::path& path) : File(op, path) {
    InputFile file(op, path);
    const auto size = static_cast<std::size_t>(file.remaining());
    if (size == 0) reject("the file is empty");
    mapping_ = file.map();
    text_ = {static_cast<const char*>(mapping_.get()), size};
    if (text_.starts_with("\xFF\xFE")) {
      convert_utf16(file, std::endian::little);
    } else if (text_.starts_with("\xFE\xFF")) {
      convert_utf16(file, std::endian::big);
    }
    has_mark_ = text_.starts_with(utf8_mark);
    if (has_mark_) text_.remove_prefix(utf8_mark.size());
    constexpr std::size_t telling_bytes = 512;
    if (text_.substr(0, telling_bytes).find('\0') != std::string_view::npos) {
      reject("it is not text in UTF-8 or marked UTF-16; save a workbook's sheet as CSV first");
    }
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool has_byte_order_mark() const { return has_mark_; }

  /// The line of a place in the text, from 1.
  [[nodiscard]] std::int64_t line_of(const char* place) const {
    std::int64_t line = 1;
    char before = '\0';
    for (const char c : std::string_view(text_.data(), place)) {
      if (c == '\r' || (c == '\n' && before != '\r')) ++line;
      before = c;
    }
    return line;
  }

  /// Blames a cell, which is part of the text. The message counts columns from 1, as it does lines.
  [[noreturn]] void reject_cell(std::string_view cell, std::size_t column, std::string_view cause,
                                std::string_view name = {}) const {
    reject("line {}, column {}{}: {} {}", line_of(cell.data()), column + 1,
           name.empty() ? "" : " (" + shown(name) + ")", shown(cell), cause);
  }

 private:
  /// It reads a piece at a time, so that the file and its text are never both in memory.
  void convert_utf16(InputFile& file, std::endian order) {
    constexpr std::uintmax_t piece_units = 1U << 15U;
    converted_ = allocate_block(text_.size() / 2 * most_bytes_per_unit);
    auto* const start = static_cast<char*>(converted_.data());
    char* end = start;
    std::u16string units;
    while (file.remaining() > 0) {
      units.resize(static_cast<std::size_t>(std::min(file.remaining() / 2, piece_units)));
      file.read(units.data(), units.size() * 2, "the text");
      if (order != std::endian::native) {
        for (char16_t& unit : units) unit = static_cast<char16_t>(unit << 8U | unit >> 8U);
      }
      const std::size_t done = write_utf8(units, end);
      if (done == 0) reject("byte {} is not valid UTF-16", file.position() - units.size() * 2);
      if (done < units.size()) file.seek(file.position() - (units.size() - done) * 2);
    }
    text_ = {start, end};
    mapping_.reset();
  }

  std::shared_ptr<const void> mapping_;
  Buffer converted_;
  std::string_view text_;
  bool has_mark_ = false;
};

}  // namespace weft::detail::csv::inline WEFT_ISA
