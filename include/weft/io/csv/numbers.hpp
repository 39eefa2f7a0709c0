#pragma once

// What a cell's text means. The digits themselves are always read by `std::from_chars`.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "weft/core/element.hpp"
#include "weft/core/strict_float.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

/// How a file writes numbers.
struct Notation {
  [[nodiscard]] char other_mark() const { return decimal == '.' ? ',' : '.'; }

  char decimal = '.';
  /// Whether the decimal mark is known, so that the other one can only group thousands.
  bool is_certain = true;
  std::span<const std::string> more_gaps{};  // NOLINT(readability-redundant-member-init)
};

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool equal_in_any_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [=](char x, char y) { return lower(x) == lower(y); });
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

inline bool is_gap(std::string_view text, std::span<const std::string> more) {
  constexpr std::array<std::string_view, 8> usual{"",     "na",   "nan",  "n/a",
                                                  "#n/a", "<na>", "null", "none"};
  const auto matches = [=](std::string_view word) { return equal_in_any_case(text, word); };
  return std::any_of(usual.begin(), usual.end(), matches) ||
         std::any_of(more.begin(), more.end(), matches);
}

/// Moves the groups of three digits that follow a number's first few from `text` to `digits`.
inline void take_thousands(std::string_view& text, const Notation& notation, std::string& digits) {
  // Apostrophes, and the spaces of UTF-8 and Windows-1252.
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

/// A number in the one form that `from_chars` reads, or nothing if the text is no number.
inline std::optional<std::string> plain_number(std::string_view text, const Notation& notation) {
  if (equal_in_any_case(text, "true")) return "1";
  if (equal_in_any_case(text, "false")) return "0";
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, minus_sign)) {
    plain = "-";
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
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, ignored);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  return plain;
}

inline bool is_number(std::string_view text, char decimal) {
  return plain_number(trimmed(text), {decimal}).has_value();
}

/// Whether it is written with digits alone.
inline bool is_bare_integer(std::string_view text) {
  take_prefix(text, "-");
  return !take_digits(text).empty() && text.empty();
}

enum class Kind : std::uint8_t { gap, number, text };

/// What a cell is, with either decimal mark.
inline Kind kind_of(std::string_view text, std::span<const std::string> more_gaps = {}) {
  if (is_gap(trimmed(text), more_gaps)) return Kind::gap;
  return is_number(text, '.') || is_number(text, ',') ? Kind::number : Kind::text;
}

/// The exact magnitude of a finite plain number: `digits` times ten to the `power`.
struct Magnitude {
  explicit Magnitude(std::string_view plain) {
    take_prefix(plain, "-");
    digits = take_digits(plain);
    if (take_prefix(plain, ".")) {
      const std::string_view fraction = take_digits(plain);
      digits += fraction;
      power = -std::ssize(fraction);
    }
    if (!plain.empty()) {
      const bool is_negative = plain[1] == '-';
      plain.remove_prefix(is_digit(plain[1]) ? 1 : 2);
      std::int32_t exponent = INT32_MAX;  // It stays if the true one is larger still.
      std::from_chars(plain.data(), plain.data() + plain.size(), exponent);
      power += is_negative ? -exponent : exponent;
    }
    digits.erase(0, digits.find_first_not_of('0'));
    for (; digits.ends_with('0'); ++power) digits.pop_back();
    if (digits.empty()) power = 0;
  }

  [[nodiscard]] std::int64_t digits_before_point() const { return std::ssize(digits) + power; }

  /// With no zero at either end.
  std::string digits;
  std::int64_t power = 0;
};

enum class Flaw : std::uint8_t { none, gap, text, fraction, range };

/// What `from_chars` reads a `T` as.
template <class T>
using Parsed = std::conditional_t<Half<T>, double, std::conditional_t<Boolean<T>, std::uint8_t, T>>;

/// Stores a parsed value, and says whether it fits.
template <class T>
WEFT_HOST_INLINE bool narrow_into(T& to, Parsed<T> value) {
  to = static_cast<T>(value);
  if constexpr (Half<T>) {
    return is_finite(static_cast<double>(to)) || !is_finite(value);
  } else if constexpr (Boolean<T>) {
    return value <= 1;
  } else {
    return true;
  }
}

/// Rewrites a plain number, such as 3.0 or 1e6, as the digits of an integer.
inline Flaw spell_as_integer(std::string& plain) {
  if (!is_digit(plain.back()) && plain.back() != '.') return Flaw::range;
  const Magnitude magnitude(plain);
  if (magnitude.power < 0) return Flaw::fraction;
  if (magnitude.digits_before_point() > Limits<std::uint64_t>::digits10 + 1) return Flaw::range;
  plain = (plain[0] == '-' && !magnitude.digits.empty() ? "-0" : "0") + magnitude.digits;
  plain.append(static_cast<std::size_t>(magnitude.power), '0');
  return Flaw::none;
}

/// Reads a cell in any of the forms that a number may take.
template <class T>
WEFT_NOINLINE Flaw read_number(std::string_view text, const Notation& notation, T& to) {
  text = trimmed(text);
  if (is_gap(text, notation.more_gaps)) {
    to = Limits<T>::quiet_NaN();
    return FloatElement<T> ? Flaw::none : Flaw::gap;
  }
  std::optional<std::string> plain = plain_number(text, notation);
  if (!plain) return Flaw::text;
  if constexpr (!FloatElement<T>) {
    if (const Flaw flaw = spell_as_integer(*plain); flaw != Flaw::none) return flaw;
  }
  Parsed<T> value{};
  if (std::from_chars(plain->data(), plain->data() + plain->size(), value).ec != std::errc{}) {
    // What is too small for a float rounds to a zero of its sign.
    if (!FloatElement<T> || Magnitude(*plain).digits_before_point() > 0) return Flaw::range;
    plain = plain->starts_with('-') ? "-0" : "0";
    std::from_chars(plain->data(), plain->data() + plain->size(), value);
  }
  return narrow_into(to, value) ? Flaw::none : Flaw::range;
}

/// Reads the number that some text starts with, and returns its end, or null.
template <class T>
WEFT_HOST_INLINE const char* read_leading_number(const char* start, const char* end, T& to) {
  // `from_chars` branches on a sign, and in real data that would be mispredicted half the time.
  const bool is_negative = FloatElement<T> && *start == '-';
  Parsed<T> value{};
  const auto [stop, error] = std::from_chars(start + static_cast<int>(is_negative), end, value);
  if (error != std::errc{}) return nullptr;
  if constexpr (FloatElement<T>) {
    using Bits = Unsigned<sizeof(value)>;
    constexpr int sign = Limits<Bits>::digits - 1;
    const auto bits = std::bit_cast<Bits>(value);
    if (bits >> sign != 0) return nullptr;
    value = std::bit_cast<Parsed<T>>(bits | static_cast<Bits>(is_negative) << sign);
  }
  return narrow_into(to, value) ? stop : nullptr;
}

/// Likewise, with a decimal comma.
template <class T>
WEFT_HOST_INLINE const char* read_leading_comma_number(const char* start, const char* end, T& to) {
  // A copy has the two marks swapped. Its fixed size makes that a few vector instructions.
  std::array<char, 32> copy{};
  if (end - start < std::ssize(copy)) return nullptr;
  std::memcpy(copy.data(), start, copy.size());
  for (char& c : copy) c = static_cast<char>(c == ',' || c == '.' ? c ^ ',' ^ '.' : c);
  const char* const stop = read_leading_number(copy.data(), copy.data() + copy.size(), to);
  if (stop == nullptr || stop == copy.data() + copy.size() || stop[-1] == '.') return nullptr;
  return start + (stop - copy.data());
}

}  // namespace weft::detail::csv::inline WEFT_ISA
