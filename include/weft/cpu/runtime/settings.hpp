#pragma once

// Settings from the environment.

#include <atomic>
#include <cstdlib>
#include <string>

#include "weft/core/error.hpp"

namespace weft::detail {

/// Whether the library serves a file that was built without exceptions.
inline std::atomic<bool> aborts_on_bad_setting{false};

/// The value of an environment variable, or an empty string if it is not set.
WEFT_COLD inline const char* setting(const char* variable) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? text : "";
}

template <class E>
[[noreturn]] WEFT_COLD void reject_setting(const std::string& message) {
  if (aborts_on_bad_setting) abort_with(message);
  fail<E>("{}", message);
}

}  // namespace weft::detail
