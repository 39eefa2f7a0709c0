#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include "weft/core/config.hpp"
#include "weft/core/function_ref.hpp"

namespace weft {

/// While one exists, the ops of the thread that made it run on that thread alone.
class SerialScope {
 public:
  SerialScope() : was_serial_(std::exchange(is_serial(), true)) {}
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;
  ~SerialScope() { is_serial() = was_serial_; }

  /// Whether the calling thread is inside one, as every thread is while it runs part of an op.
  [[nodiscard]] static bool is_active() { return is_serial(); }

 private:
  static bool& is_serial() {
    static constinit thread_local bool flag = false;
    return flag;
  }

  bool was_serial_;
};

namespace detail {

/// Does the items from the first argument up to the second.
using RangeBody = FunctionRef<void(std::int64_t, std::int64_t)>;

/// A range of items that several threads work through, and the first exception that any threw.
class Job {
 public:
  Job(RangeBody body, std::int64_t count, int shares)
      : body_(body), share_size_(count / shares), longer_shares_(count % shares), shares_(shares) {}

  [[nodiscard]] int shares() const { return shares_; }
  [[nodiscard]] std::int64_t share_size() const { return share_size_; }
  [[nodiscard]] std::int64_t share_start(int share) const {
    return share * share_size_ + std::min<std::int64_t>(share, longer_shares_);
  }

  WEFT_NOINLINE void run(std::int64_t first, std::int64_t last) noexcept {
    if (has_failed_.load(std::memory_order_relaxed)) return;
    const SerialScope nested_ops_stay_here;
#if defined(__cpp_exceptions)
    try {
      body_(first, last);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
#else
    body_(first, last);
#endif
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  RangeBody body_;
  std::int64_t share_size_;
  std::int64_t longer_shares_;
  int shares_;
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
};

}  // namespace detail
}  // namespace weft
