#pragma once

#include <utility>

#include "weft/core/config.hpp"

namespace weft {

/// While a `SerialScope` exists, the ops of the thread that made it run on that thread alone.
class SerialScope {
 public:
  /// Keeps the calling thread's ops on that thread until the scope ends. Scopes may nest.
  SerialScope() : was_serial_(std::exchange(is_serial(), true)) {}
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;
  ~SerialScope() { is_serial() = was_serial_; }

  /// Whether the calling thread is inside a `SerialScope`, as every thread is while it runs part of
  /// a parallel op.
  [[nodiscard]] static bool is_active() { return is_serial(); }

 private:
#if defined(WEFT_COMPILED)
  // A shared library must see the flag of a program that hides its symbols.
  WEFT_VISIBLE
#endif
  static bool& is_serial() {
    static constinit thread_local bool flag = false;
    return flag;
  }

  bool was_serial_;
};

}  // namespace weft
