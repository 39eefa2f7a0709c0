#pragma once

#include <atomic>
#include <cstdint>

#include "weft/cpu/runtime/job.hpp"
#include "weft/cpu/runtime/platform.hpp"

namespace weft::detail {

/// One thread's place in a job, on a cache line of its own. In each job the seat is offered once
/// and then taken once, and any thread of the job may claim pieces of its share meanwhile.
template <template <class> class Atomic>
class alignas(platform::cache_line) Seat {
 public:
  /// Takes the seat for the leader of a new job, which gets the next serial number.
  void take_as_leader(Job& job) {
    job_.store(&job, std::memory_order_relaxed);
    state_.store((serial() + 1) << serial_shift, std::memory_order_relaxed);
  }

  /// Offers the seat on behalf of the seat `inviter`, and returns true, unless it has already been
  /// offered for the job with that `serial` number.
  bool offer(Job& job, std::uint64_t serial, int inviter) {
    std::uint64_t seen = state_.load(std::memory_order_relaxed);
    if (seen >> serial_shift == serial) return false;
    // Rivals for the offer are all in the same job, so they store the same address.
    job_.store(&job, std::memory_order_relaxed);
    return state_.compare_exchange_strong(
        seen,
        serial << serial_shift | static_cast<std::uint64_t>(inviter) << inviter_shift | vacant);
  }

  /// Whether the seat is on offer.
  [[nodiscard]] bool is_vacant() const { return (state_.load() & vacant) != 0; }

  /// Takes the seat, or returns false if it is not on offer.
  bool take() {
    return is_vacant() && (state_.fetch_and(~vacant, std::memory_order_acquire) & vacant) != 0;
  }

  /// The number of a piece of the seat's share that no other thread gets. The number may lie past
  /// the share's end.
  std::int64_t claim_piece() { return pieces_in(state_.fetch_add(1, std::memory_order_relaxed)); }

  // What follows is meaningful only to a thread that is in the job.

  [[nodiscard]] std::int64_t claimed_pieces() const { return pieces_in(state()); }
  [[nodiscard]] Job& job() const { return *job_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t serial() const { return state() >> serial_shift; }
  [[nodiscard]] int inviter() const {
    return static_cast<int>((state() >> inviter_shift) % most_threads);
  }

 private:
  // From its lowest bit, the state holds the count of claimed pieces, whether the seat is vacant,
  // the inviter and the serial number. They share a word so that one offer sets them all.
  static constexpr std::uint64_t vacant = 1U << 7U;
  static constexpr unsigned inviter_shift = 8;
  static constexpr unsigned serial_shift = 16;
  static_assert(most_threads == 1U << (serial_shift - inviter_shift));
  // A share has up to twice `pieces_per_share`, and its few visitors each claim one too many.
  static_assert(4 * tuning::pieces_per_share < std::int64_t{vacant});

  [[nodiscard]] std::uint64_t state() const { return state_.load(std::memory_order_relaxed); }
  static std::int64_t pieces_in(std::uint64_t state) {
    return static_cast<std::int64_t>(state % vacant);
  }

  Atomic<std::uint64_t> state_{0};
  Atomic<Job*> job_{nullptr};
};

}  // namespace weft::detail
