#pragma once

// A table's file in memory, decoded by iconv if its encoding is known, and errors that name a place
// in it.

#include <iconv.h>
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/cpu/runtime/memory.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/io/file.hpp"
#include "weft/io/text.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";

/// A cell's text in quotes, for a message.
inline std::string quote_for_message(std::string_view text) {
  constexpr std::size_t most = 60;
  return '\'' + printable(text, most) + (text.size() > most ? "...'" : "'");
}

/// A table's whole text. A file that is plainly binary or JSON is refused. The text is read and not
/// mapped, since a mapping would raise a signal if the file were shortened.
class Source : public File {
 public:
  /// With no `encoding` and no byte-order mark, the bytes stay as they are.
  Source(const char* op, const std::filesystem::path& path, std::string encoding) : File(op, path) {
    const InputFile file(op, path);
    if (file.remaining() == 0) reject("the file is empty");
    require_short_lines(file);
    read(file);
    if (text_.starts_with("\xFF\xFE")) encoding = "UTF-16LE";
    if (text_.starts_with("\xFE\xFF")) encoding = "UTF-16BE";
    if (!encoding.empty() && !text_.starts_with(utf8_bom)) decode(op, encoding);
    is_unicode_ = text_.starts_with(utf8_bom) || !encoding.empty();
    if (text_.starts_with(utf8_bom)) text_.remove_prefix(utf8_bom.size());

    constexpr std::size_t telling_bytes = 512;
    if (contains(text_.substr(0, telling_bytes), '\0'))
      reject("it is not text; save a workbook's sheet as CSV first, or set encoding for UTF-16");
    if (text_.starts_with("{\"") || text_.starts_with("[{\"")) reject("it is JSON, not a table");
  }

  [[nodiscard]] std::string_view text() const { return text_; }

  /// The line of a place in the text, from 1.
  [[nodiscard]] std::int64_t line_of(const char* place) const {
    return 1 + count_line_ends({text_.data(), place});
  }

  /// Whether the text is known to be UTF-8.
  [[nodiscard]] bool is_unicode() const { return is_unicode_; }

  /// Throws `IoError` about a cell, which must point into the text. `column` counts from 0, and the
  /// message counts lines and columns from 1.
  [[noreturn]] void reject_cell(std::string_view cell, std::size_t column, std::string_view cause,
                                std::string_view name = {}) const {
    reject("line {}, column {}{}: {} {}", line_of(cell.data()), column + 1,
           name.empty() ? "" : " (" + quote_for_message(name) + ")", quote_for_message(cell),
           cause);
  }

 private:
  /// Throws if a line is longer than the limit, before the file takes any memory. The search for a
  /// line end goes backwards from the limit, so an ordinary file costs one small read for each
  /// stretch of that length.
  void require_short_lines(const InputFile& file) const {
    constexpr std::uintmax_t limit = std::uintmax_t{256} << 20U;
    constexpr std::uintmax_t piece_bytes = 1 << 16;
    std::string piece;
    for (std::uintmax_t start = 0; file.remaining() - start > limit;) {
      std::uintmax_t at = start + limit + 1;
      do {
        if (at == start)
          reject("the line at byte {} is longer than the limit of {} MiB", start, limit >> 20U);
        piece.resize(static_cast<std::size_t>(std::min(piece_bytes, at - start)));
        at -= piece.size();
        file.require_read(file.read_at(piece.data(), piece.size(), at));
      } while (!contains(piece, '\n') && !contains(piece, '\r'));
      start = at + piece.find_last_of("\r\n") + 1;
    }
  }

  void read(const InputFile& file) {
    constexpr std::int64_t piece_bytes = std::int64_t{4} << 20U;
    const auto size = static_cast<std::int64_t>(file.remaining());
    bytes_ = allocate_block(static_cast<std::size_t>(size));
    auto* const text = static_cast<char*>(bytes_.data());
    std::vector<int> results(static_cast<std::size_t>((size + piece_bytes - 1) / piece_bytes));
    parallel_for(std::ssize(results), size, [&](std::int64_t first, std::int64_t last) {
      const std::int64_t start = first * piece_bytes;
      const auto count = static_cast<std::size_t>(std::min(last * piece_bytes, size) - start);
      results[static_cast<std::size_t>(first)] =
          file.read_at(text + start, count, static_cast<std::uintmax_t>(start));
    });
    for (const int result : results) file.require_read(result);
    text_ = {text, text + size};
  }

  void decode(const char* op, const std::string& encoding) {
    constexpr std::size_t most_growth = 3;
    std::size_t unread = text_.size();
    std::size_t unused = unread * most_growth;
    Buffer utf8 = allocate_block(unused);
    auto* from = static_cast<char*>(bytes_.data());
    auto* to = static_cast<char*>(utf8.data());
    iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(decoder) == -1)
      fail<ValueError>("{}: iconv knows no encoding named '{}'", op, printable(encoding));
    iconv(decoder, &from, &unread, &to, &unused);
    iconv(decoder, nullptr, nullptr, &to, &unused);  // A decoder may hold back the last letter.
    iconv_close(decoder);
    if (unread > 0) reject("byte {} is not valid {}", text_.size() - unread, encoding);
    text_ = {static_cast<const char*>(utf8.data()), to};
    bytes_ = std::move(utf8);
  }

  Buffer bytes_;
  std::string_view text_;
  bool is_unicode_ = false;
};

}  // namespace weft::detail::csv::inline WEFT_ISA
