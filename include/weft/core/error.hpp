#pragma once

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "weft/core/config.hpp"

namespace weft {

/// The base of every error that weft reports. The message names the op, the rule and the values.
class WEFT_VISIBLE Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A shape is invalid, or does not fit the op or another shape.
class WEFT_VISIBLE ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index or an axis is out of range.
class WEFT_VISIBLE IndexError : public Error {
 public:
  using Error::Error;
};

/// An argument has a value that the op cannot take.
class WEFT_VISIBLE ValueError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written.
class WEFT_VISIBLE IoError : public Error {
 public:
  using Error::Error;
};

/// A device failed, or the operands are on different devices.
class WEFT_VISIBLE DeviceError : public Error {
 public:
  using Error::Error;
};

/// An op needs new memory inside a `NoAllocationScope`.
class WEFT_VISIBLE AllocationError : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A number as text, whatever the locale. With no `format`, the result is the shortest text that
/// reads back as the number.
template <class T, class... Format>
std::string number_text(T value, Format... format) {
  constexpr std::size_t longest = 32;
  std::array<char, longest> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

/// A value for an error message, with its type erased so that a check adds little code to its
/// caller.
class MessagePart {
 public:
  template <class T>
  explicit MessagePart(const T& value) : value_(&value), append_(&append<T>) {}

  void append_to(std::string& text) const { append_(text, value_); }

 private:
  template <class T>
  WEFT_COLD static void append(std::string& text, const void* erased) {
    using std::to_string;
    const T& value = *static_cast<const T*>(erased);
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      text += std::string_view(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      text += number_text(value);
    } else {
      text += to_string(value);
    }
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

/// `pattern` with each `{}` replaced by the next of the `parts`.
WEFT_COLD inline std::string fill_in(std::string_view pattern,
                                     std::initializer_list<MessagePart> parts) {
  constexpr std::string_view gap = "{}";
  std::string text;
  for (const MessagePart& part : parts) {
    const std::size_t at = pattern.find(gap);
    text += pattern.substr(0, at);
    part.append_to(text);
    pattern.remove_prefix(at + gap.size());
  }
  text += pattern;
  return text;
}

[[noreturn]] WEFT_COLD inline void abort_with(const std::string& message) {
  std::fprintf(stderr, "weft: %s\n", message.c_str());
  std::abort();
}

template <class E>
[[noreturn]] WEFT_COLD void report(const char* pattern, std::initializer_list<MessagePart> parts) {
#if defined(__cpp_exceptions)
  throw E(fill_in(pattern, parts));
#else
  abort_with(fill_in(pattern, parts));
#endif
}

/// Throws an `E` whose message is `pattern` with each `{}` replaced by the next value. Without
/// exceptions it prints the message and aborts, and in a CUDA kernel it traps.
template <class E, class... Values>
[[noreturn]] WEFT_COLD WEFT_HOST_DEVICE void fail([[maybe_unused]] const char* pattern,
                                                  [[maybe_unused]] Values... values) {
#if defined(__CUDA_ARCH__)
  __trap();
  __builtin_unreachable();
#else
  report<E>(pattern, {MessagePart(values)...});
#endif
}

/// Lets a `static_assert` wait until its template is instantiated.
template <class...>
inline constexpr bool never = false;

}  // namespace detail
}  // namespace weft
