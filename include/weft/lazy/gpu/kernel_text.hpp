#pragma once

// The source of a kernel. It is written for every plan and is the key of the cache of kernels, so
// it only lists patterns and numbers. They become characters on a miss.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "weft/cpu/runtime/small_vector.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// Appends a pattern to `text`, with what `next()` gives in place of each `$`.
template <class Next>
void append_filled(std::string& text, std::string_view pattern, Next next) {
  for (const char character : pattern) {
    if (character == '$') {
      text += next();
    } else {
      text += character;
    }
  }
}

class KernelText {
 public:
  /// Adds a pattern, which must last as long as the program, and a number for each `$` in it.
  template <std::integral... Numbers>
  void write(const char* pattern, Numbers... numbers) {
    std::uint64_t* next = tokens_.extend(1 + sizeof...(Numbers));
    *next++ = reinterpret_cast<std::uintptr_t>(pattern);
    ((*next++ = static_cast<std::uint64_t>(numbers)), ...);
  }

  [[nodiscard]] std::span<const std::uint64_t> tokens() const { return tokens_; }

 private:
  static constexpr std::size_t usual_tokens = 512;

  SmallVector<std::uint64_t, usual_tokens> tokens_;
};

inline std::string spelled_out(std::span<const std::uint64_t> tokens) {
  std::string text;
  for (auto next = tokens.begin(); next != tokens.end();) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const pattern = reinterpret_cast<const char*>(*next++);
    append_filled(text, pattern, [&] { return std::to_string(*next++); });
  }
  return text;
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
