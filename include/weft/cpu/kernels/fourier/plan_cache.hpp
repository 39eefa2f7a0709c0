#pragma once

// A plan takes several times as long to make as to run, so the latest are kept for all threads.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "weft/cpu/kernels/fourier/problem.hpp"
#include "weft/cpu/kernels/fourier/thresholds.hpp"
#include "weft/cpu/runtime/platform.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// A share in the plan for a problem, which stays valid when the cache drops it.
template <class Plan>
class Cached {
 public:
  WEFT_NOINLINE explicit Cached(const Problem& problem) : plan_(find(problem)) {
    if (header_of(plan_) != nullptr) return;
    auto made = std::make_unique<Plan>(problem);
    Plan* const plan = made.get();
    plan_ = Buffer::owning(plan, std::move(made));
    keep({problem, plan_});
  }

  const Plan& operator*() const { return *static_cast<const Plan*>(plan_.data()); }

 private:
  struct Entry {
    Problem problem{};
    Buffer plan;
  };
  /// From the latest to be used.
  using Entries = std::array<Entry, tuning::kept_fourier_plans>;

  struct Shared {
    std::mutex mutex;
    Entries entries;
  };

  /// It is never destroyed, since a destructor of a static object may call for a transform.
  static Shared& shared() {
    static Shared* const all = [] {
      static auto* const made = new Shared;
      const auto unlock = [] { made->mutex.unlock(); };
      platform::on_fork([] { made->mutex.lock(); }, unlock, unlock);
      return made;
    }();
    return *all;
  }

  static Buffer find(const Problem& problem) {
    auto& [mutex, entries] = shared();
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find(entries, problem, &Entry::problem);
    if (found == entries.end()) return {};
    std::rotate(entries.begin(), found, found + 1);
    return entries.front().plan;
  }

  static void keep(Entry entry) {
    // These end after the lock, since freeing memory takes another.
    Entries dropped;
    auto& [mutex, entries] = shared();
    const std::lock_guard lock(mutex);
    std::swap(entries.back(), entry);
    std::rotate(entries.begin(), entries.end() - 1, entries.end());
    std::int64_t total = entries.front().problem.length;
    for (std::size_t i = 1; i < entries.size(); ++i) {
      total += entries[i].problem.length;
      if (total > tuning::kept_fourier_length) std::swap(entries[i], dropped[i]);
    }
  }

  Buffer plan_;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
