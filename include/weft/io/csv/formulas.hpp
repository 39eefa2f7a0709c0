#pragma once

// Text that a spreadsheet would run as a formula is saved after an apostrophe. So is a name that
// could pass for data. Reading a name takes that apostrophe off again, and no other.

#include <algorithm>
#include <string_view>

#include "weft/io/csv/numbers.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline bool starts_like_formula(std::string_view text) {
  text = trimmed(text);
  return !text.empty() && std::string_view("=+-@\t\r\n").find(text[0]) != std::string_view::npos;
}

/// Whether reading takes an apostrophe off this name.
inline bool is_guarded(std::string_view name) {
  if (!name.starts_with('\'')) return false;
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return starts_like_formula(name) || kind_of(name) != Kind::text;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
