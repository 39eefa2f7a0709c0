#pragma once

// Small tests and searches on ASCII text, in any locale.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "weft/core/config.hpp"

namespace weft::detail::inline WEFT_ISA {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [=](char x, char y) { return lower(x) == lower(y); });
}

inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

constexpr bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

constexpr bool contains(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

constexpr const char* end_of(std::string_view text) {
  return text.data() + text.size();
}

/// Removes `prefix` from the front of `text`, and returns whether it was there.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

/// Removes one line end from the front of `text`, or else one character. CR CR LF counts as one,
/// since Python's csv module writes it to a text file on Windows.
constexpr void take_line_end(std::string_view& text) {
  if (!take_prefix(text, "\r\n") && !take_prefix(text, "\r\r\n")) text.remove_prefix(1);
}

constexpr std::int64_t count_line_ends(std::string_view text) {
  std::int64_t count = 0;
  for (; !text.empty(); take_line_end(text)) count += is_line_end(text[0]) ? 1 : 0;
  return count;
}

/// The first `c` in a range, or `end` if there is none.
inline const char* find_byte(const char* from, const char* end, char c) {
  const void* const found = std::memchr(from, c, static_cast<std::size_t>(end - from));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

}  // namespace weft::detail::inline WEFT_ISA
