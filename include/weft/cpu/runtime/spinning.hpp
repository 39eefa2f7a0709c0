#pragma once

#include <chrono>
#include <thread>

#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail {

using SteadyClock = std::chrono::steady_clock;
inline constexpr std::chrono::microseconds spin_time{tuning::spin_microseconds};

/// Spins until `is_ready()`, and returns false if that takes longer than `spin_time`.
template <class F>
bool spin_until(F is_ready) {
  constexpr int checks_between_yields = 256;
  SteadyClock::time_point deadline{};
  while (true) {
    for (int i = 0; i < checks_between_yields; ++i) {
      if (is_ready()) return true;
      platform::relax();
    }
    const SteadyClock::time_point now = SteadyClock::now();
    if (deadline == SteadyClock::time_point{}) deadline = now + spin_time;
    if (now > deadline) return false;
    std::this_thread::yield();
  }
}

}  // namespace weft::detail
