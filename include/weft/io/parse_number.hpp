#pragma once

// Digits to numbers, in any locale. fast_float reads floats, since libc++ and Apple's library have
// `std::from_chars` for them only in their newest versions.

#include <fast_float/fast_float.h>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <type_traits>

#include "weft/io/text.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Parses the number at `start` into `to`, and returns its end, or null if there is none. A float
/// that is out of range gives infinity or zero and counts as parsed, since only later versions of
/// fast_float report it.
template <class T>
WEFT_HOST_INLINE const char* parse_number(const char* start, const char* end, char decimal, T& to) {
  if constexpr (std::is_floating_point_v<T>) {
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const auto result = fast_float::from_chars_advanced(start, end, to, options);
    return result.ec != std::errc::invalid_argument ? result.ptr : nullptr;
  } else {
    const auto result = std::from_chars(start, end, to);
    return result.ec == std::errc{} ? result.ptr : nullptr;
  }
}

template <class T>
inline constexpr std::array<T, 8> powers_of_ten{1,      10,      100,       1'000,
                                                10'000, 100'000, 1'000'000, 10'000'000};

/// Parses the digits and the decimal mark among the first 8 characters into `to`, and returns their
/// end, or null. The caller must check that the number stops there. The characters are handled as
/// one word (SWAR), since a loop over so few would spend its time on mispredicting their number.
/// The digits and the power of ten are both exact, so their quotient is correctly rounded.
template <class T>
WEFT_HOST_INLINE const char* parse_short_float(const char* start, const char* end, char decimal,
                                               T& to) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  if (std::endian::native != std::endian::little || end - start <= 8) return nullptr;
  std::uint64_t word = 0;
  std::memcpy(&word, start, sizeof word);
  word ^= '0' * ones;
  // The top bit of each byte that is no digit.
  std::uint64_t others = (((word & 0x7F * ones) + 0x76 * ones) | word) & 0x80 * ones;
  const int whole = std::countr_zero(others) / 8;
  int length = whole;
  int decimals = 0;
  if (whole < 8 && start[whole] == decimal) {
    const std::uint64_t through_mark = others ^ (others - 1);
    length = std::countr_zero(others & ~through_mark) / 8;
    decimals = length - whole - 1;
    if (decimals == 0) return nullptr;
    // Moving the whole part up by a byte overwrites the mark, and leaves a leading zero.
    word = (word << 8U & through_mark) | (word & ~through_mark);
  }
  if (whole == 0) return nullptr;
  // With the last digit in the last byte, neighbours are joined into 2, 4 and then 8 digits.
  word <<= 8 * (8 - length);
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
  const auto digits = static_cast<std::int32_t>(word * 10'000 + (word >> 32U));
  to = static_cast<T>(digits) / powers_of_ten<T>[static_cast<std::size_t>(decimals)];
  return start + length;
}

}  // namespace weft::detail::inline WEFT_ISA
