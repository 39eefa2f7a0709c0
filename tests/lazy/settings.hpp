#pragma once

// The settings under which the tests run `lazily`, so that small tensors reach every path.

#include <atomic>
#include <optional>
#include <ostream>

#include "support/checks.hpp"
#include "weft/cpu/jit/settings.hpp"
#include "weft/lazy.hpp"

namespace weft::test {

struct LazyMode {
  friend std::ostream& operator<<(std::ostream& out, const LazyMode& mode) {
    return out << mode.threads << " threads, " << (mode.generates_code ? "generated" : "no")
               << " code, tiles of " << mode.tile_bytes << " bytes, recording from "
               << mode.least_recorded << " bytes";
  }

  int threads = 1;
  bool generates_code = true;
  /// For these two, 0 keeps the default.
  int tile_bytes = 0;
  int least_recorded = 1;
};

/// Gives an atomic setting another value until this object ends. A value of 0 changes nothing.
template <class T>
class Overridden {
 public:
  Overridden(std::atomic<T>& setting, int value) : setting_(setting) {
    if (value != 0) setting = static_cast<T>(value);
  }
  Overridden(const Overridden&) = delete;
  Overridden& operator=(const Overridden&) = delete;
  ~Overridden() { setting_ = before_; }

 private:
  std::atomic<T>& setting_;
  T before_ = setting_;
};

/// Applies a mode until this object ends. More than three threads take turns on the calling one, so
/// that each split is sure to be made.
class InLazyMode {
 public:
  explicit InLazyMode(const LazyMode& mode = {})
      : threads_(mode.threads),
        tile_bytes_(detail::lazy::tile_bytes, mode.tile_bytes),
        least_recorded_(detail::least_recorded_bytes, mode.least_recorded) {
    detail::jit::set_enabled(mode.generates_code);
    if (mode.threads > 3) executor_.emplace();
  }
  InLazyMode(const InLazyMode&) = delete;
  InLazyMode& operator=(const InLazyMode&) = delete;
  ~InLazyMode() { detail::jit::set_enabled(generated_code_); }

 private:
  ThreadCount threads_;
  Overridden<decltype(detail::lazy::tile_bytes)::value_type> tile_bytes_;
  Overridden<decltype(detail::least_recorded_bytes)::value_type> least_recorded_;
  bool generated_code_ = detail::jit::settings().is_enabled;
  std::optional<BackwardExecutor> executor_;
};

}  // namespace weft::test
