#pragma once

// What a cell's text means.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weft/core/element.hpp"
#include "weft/core/strict_float.hpp"
#include "weft/io/parse_number.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// How a column writes numbers.
struct Notation {
  [[nodiscard]] char other_mark() const { return decimal == '.' ? ',' : '.'; }

  char decimal = '.';
  /// Whether the decimal mark is known, so that the other one can only group thousands.
  bool is_certain = true;
};

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Whether a cell stands for a missing value, by one of the usual words or one of `more`.
inline bool is_gap(std::string_view text, std::span<const std::string> more) {
  constexpr std::array<std::string_view, 8> usual{"",     "na",   "nan",  "n/a",
                                                  "#n/a", "<na>", "null", "none"};
  const auto matches = [=](std::string_view word) { return equal_ignoring_case(text, word); };
  return std::any_of(usual.begin(), usual.end(), matches) ||
         std::any_of(more.begin(), more.end(), matches);
}

/// Whether text has only the signs that people put for a missing value, such as `?` or a dash.
inline bool is_placeholder(std::string_view text) {
  return text == "\xE2\x80\x93" || text == "\xE2\x80\x94" ||
         text.find_first_not_of("?-.*/: ") == std::string_view::npos;
}

/// Whether text may be a number that went wrong, as `1.5x`, `12kg` and `$5` may. A name such as
/// `x1`, `2nd` or `1/22/20` may not.
inline bool is_garbled(std::string_view text) {
  const auto count = [=](auto test) { return std::count_if(text.begin(), text.end(), test); };
  if (count(is_digit) == 0 || is_letter(text[0]) || text[0] == '\'') return false;
  const bool is_ordinal =
      text.ends_with("st") || text.ends_with("nd") || text.ends_with("rd") || text.ends_with("th");
  const bool is_date = count([](char c) { return c == '/' || c == '-'; }) > 1;
  return !is_ordinal && !is_date && (count(is_letter) <= 3 || contains(text, '.'));
}

/// Moves the groups of three digits that follow a number's first few from `text` to `digits`.
inline void take_thousands(std::string_view& text, const Notation& notation, std::string& digits) {
  // Thousands separators: points, commas, apostrophes, and the spaces of UTF-8 and Windows-1252.
  constexpr std::array<std::string_view, 8> marks{
      ".", ",", "'", "\xE2\x80\x99", " ", "\xC2\xA0", "\xE2\x80\xAF", "\xA0"};
  for (const std::string_view mark : marks) {
    if (!text.starts_with(mark) || mark[0] == notation.decimal) continue;
    if (mark[0] == notation.other_mark() && !notation.is_certain) return;
    for (std::string_view rest = text; take_prefix(rest, mark); text = rest) {
      const std::string_view group = take_digits(rest);
      if (group.size() != 3) return;
      digits += group;
    }
    return;
  }
}

/// A number rewritten in the one form that `parse_number` reads, or nothing if the text is no
/// number.
inline std::optional<std::string> plain_number(std::string_view text, const Notation& notation) {
  if (equal_ignoring_case(text, "true")) return "1";
  if (equal_ignoring_case(text, "false")) return "0";
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, minus_sign)) {
    plain += '-';
  } else {
    take_prefix(text, "+");
  }
  const std::string_view first = take_digits(text);
  plain += first;
  if (!first.empty() && first.size() <= 3 && first[0] != '0') take_thousands(text, notation, plain);
  if (text.starts_with(notation.other_mark()) || text.starts_with('-')) return std::nullopt;
  if (take_prefix(text, {&notation.decimal, 1})) {
    if (notation.decimal == ',' && (text.empty() || !is_digit(text[0]))) return std::nullopt;
    plain += '.';
  }
  plain += text;
  double ignored = 0;
  if (parse_number(plain.data(), end_of(plain), '.', ignored) != end_of(plain)) return std::nullopt;
  return plain;
}

inline bool is_number(std::string_view text, char decimal) {
  return plain_number(trimmed(text), {decimal}).has_value();
}

/// Whether text is digits alone, perhaps after a minus sign.
inline bool is_bare_integer(std::string_view text) {
  take_prefix(text, "-");
  return !take_digits(text).empty() && text.empty();
}

enum class Kind : std::uint8_t { gap, number, text };

/// Whether a cell is a gap, a number with either decimal mark, or text.
inline Kind kind_of(std::string_view text, std::span<const std::string> more_gaps = {}) {
  if (is_gap(trimmed(text), more_gaps)) return Kind::gap;
  return is_number(text, '.') || is_number(text, ',') ? Kind::number : Kind::text;
}

/// Why a cell cannot be read as an element type.
enum class Flaw : std::uint8_t { none, gap, text, fraction, range };

/// The type that `parse_number` reads before the value is narrowed to `T`.
template <class T>
using Parsed = std::conditional_t<Half<T>, double, std::conditional_t<Boolean<T>, std::uint8_t, T>>;

/// Stores a parsed value, and says whether it fits.
template <class T>
WEFT_HOST_INLINE bool narrow_into(T& to, Parsed<T> value) {
  to = static_cast<T>(value);
  if constexpr (Half<T>) return is_finite(static_cast<double>(to)) || !is_finite(value);
  return !Boolean<T> || value <= 1;
}

/// Rewrites a plain number, such as 3.0 or 1e6, as the digits of an integer.
inline Flaw spell_as_integer(std::string& plain) {
  if (!is_digit(plain.back()) && plain.back() != '.') return Flaw::range;
  std::string_view rest = plain;
  const bool is_negative = take_prefix(rest, "-");
  std::string digits(take_digits(rest));
  const std::string_view fraction = take_prefix(rest, ".") ? take_digits(rest) : "";
  digits += fraction;
  std::int64_t power = -std::ssize(fraction);
  if (!rest.empty()) {
    std::int32_t exponent = INT32_MAX;  // `from_chars` leaves this value on overflow.
    std::from_chars(rest.data() + (is_digit(rest[1]) ? 1 : 2), end_of(rest), exponent);
    power += rest[1] == '-' ? -exponent : exponent;
  }
  digits.erase(0, digits.find_first_not_of('0'));
  for (; digits.ends_with('0'); ++power) digits.pop_back();
  if (digits.empty()) power = 0;
  if (power < 0) return Flaw::fraction;
  if (std::ssize(digits) + power > Limits<std::uint64_t>::digits10 + 1) return Flaw::range;
  plain = (is_negative && !digits.empty() ? "-0" : "0") + digits;
  plain.append(static_cast<std::size_t>(power), '0');
  return Flaw::none;
}

/// Reads a cell in any of the forms that a number may take.
template <class T>
WEFT_NOINLINE Flaw read_number(std::string_view text, Notation notation, T& to,
                               std::span<const std::string> more_gaps = {}) {
  text = trimmed(text);
  if (is_gap(text, more_gaps)) {
    to = Limits<T>::quiet_NaN();
    return FloatElement<T> ? Flaw::none : Flaw::gap;
  }
  std::optional<std::string> plain = plain_number(text, notation);
  if (!plain) return Flaw::text;
  if constexpr (!FloatElement<T>) {
    if (const Flaw flaw = spell_as_integer(*plain); flaw != Flaw::none) return flaw;
  }
  Parsed<T> value{};
  if (parse_number(plain->data(), end_of(*plain), '.', value) == nullptr) return Flaw::range;
  if constexpr (FloatElement<T>) {
    if (!is_finite(value) && (is_digit(plain->back()) || plain->back() == '.')) return Flaw::range;
  }
  return narrow_into(to, value) ? Flaw::none : Flaw::range;
}

/// The fast path for a plain number at `start`. Returns the number's end, or null to leave the cell
/// to `read_number`.
template <class T>
WEFT_HOST_INLINE const char* read_leading_number(const char* start, const char* end, char decimal,
                                                 char separator, T& to) {
  // The parser branches on a sign, and in real data that would be mispredicted half the time.
  const bool is_negative = FloatElement<T> && *start == '-';
  start += static_cast<int>(is_negative);
  Parsed<T> value{};
  const char* stop = nullptr;
  if constexpr (FloatElement<T>) {
    using Bits = Unsigned<sizeof(value)>;
    stop = parse_short_float(start, end, decimal, value);
    // Line ends, spaces and quotes are all at most '"'. Any other character but the separator may
    // continue the number, which then needs the full parser.
    if (stop == nullptr || (*stop != separator && *stop > '"')) {
      stop = parse_number(start, end, decimal, value);
      // As unsigned bits, an overflow and a second sign both exceed the largest finite value. So
      // do the words for infinity and NaN, which start with a letter and are allowed.
      const bool exceeds_max =
          std::bit_cast<Bits>(value) > std::bit_cast<Bits>(Limits<Parsed<T>>::max());
      if (stop == nullptr || (exceeds_max && !is_letter(*start)) || stop[-1] == ',') return nullptr;
    }
    const Bits sign = static_cast<Bits>(is_negative) << (Limits<Bits>::digits - 1);
    value = std::bit_cast<Parsed<T>>(std::bit_cast<Bits>(value) | sign);
  } else {
    stop = parse_number(start, end, decimal, value);
  }
  return stop != nullptr && narrow_into(to, value) ? stop : nullptr;
}

}  // namespace weft::detail::csv::inline WEFT_ISA
