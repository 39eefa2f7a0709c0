#pragma once

// How n threads share a job, with about log n visitors to any cache line that they write.
//
// Each share of the job has a seat, and the caller has seat 0. The neighbours of seat i are the
// seats i + 1, i + 2, i + 4 and so on, modulo n. An idle worker polls only its own seat. A thread
// that has taken its seat:
//
// 1. offers each neighbour's seat, unless another has done so, and wakes those guests;
// 2. runs its own share, and then steals what is left of its neighbours';
// 3. takes the seat of each guest that has not come, and offers that seat's neighbours in turn;
// 4. releases its seat, without waiting for anyone.
//
// So each worker's seat is offered and taken exactly once, whichever workers turn up, and the
// offers form a tree. A seat closes once it has been released and its guests' seats have closed.
// The job is over when seat 0 closes, which cannot happen while any thread still holds a seat.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <thread>

#include "weft/cpu/runtime/job.hpp"
#include "weft/cpu/runtime/seat.hpp"
#include "weft/cpu/runtime/sleepers.hpp"
#include "weft/cpu/runtime/spinning.hpp"

namespace weft::detail {

/// The protocol of the pool's threads. `Atomic` is `std::atomic`, or a type that counts its uses.
template <template <class> class Atomic>
class Team {
 public:
  /// Runs the job with those workers that come in time. Only one thread may lead at once.
  WEFT_TAGGED void lead(Job& job) noexcept {
    seat(0).take_as_leader(job);
    take_part(0);
    while (!spin_until([&] { return holds(0).load(std::memory_order_acquire) == 0; })) {
      std::this_thread::sleep_for(spin_time);
    }
  }

  /// Helps with each job that is offered to the worker, and returns once none has come for a while.
  WEFT_TAGGED void serve(int worker) {
    while (spin_until([&] { return seat(worker).take(); })) take_part(worker);
  }

  /// Blocks the worker until it is wanted for a job, or has just missed one.
  WEFT_TAGGED void sleep(int worker) {
    sleepers_.sleep(worker, [&] { return seat(worker).is_vacant(); });
  }

  [[nodiscard]] bool is_asleep(int worker) { return sleepers_.is_asleep(worker); }

 private:
  /// What a thread knows of the job that it is in.
  struct Turn {
    Job& job;
    std::uint64_t serial;
    /// The time at which the thread stops waiting for owners, once it has begun to.
    SteadyClock::time_point deadline{};
    /// The seats that the thread has offered.
    std::array<std::uint8_t, most_threads> guests{};
    std::size_t guest_count = 0;
  };

  /// The count of holds on a seat, which closes at 0. Polling of the seat does not touch this line.
  struct alignas(platform::cache_line) Holds {
    Atomic<int> count{0};
  };

  /// A seat opens with this many holds. Each guest gets one, and the seat's holder keeps the rest.
  static constexpr int all_holds = most_threads;

  template <class F>
  static void for_each_neighbour(int own, int seats, F visit) {
    for (int step = 1; step < seats; step *= 2)
      visit(own + step - (own + step < seats ? 0 : seats));
  }

  WEFT_NOINLINE void take_part(int own) {
    Turn turn{seat(own).job(), seat(own).serial()};
    const int seats = turn.job.shares();
    const int own_holds = invite_neighbours(turn, own);
    for (std::size_t i = 0; i < turn.guest_count; ++i) sleepers_.wake(turn.guests[i], seats);
    {
      const ThreadBlocks::Participation part(turn.job.demand(), /*is_guest=*/false);
      run_share(turn, own, /*is_patient=*/false);
      for_each_neighbour(own, seats,
                         [&](int other) { run_share(turn, other, /*is_patient=*/true); });
      // The list grows meanwhile. The new guests are not woken, or one thread might wake them all.
      for (std::size_t i = 0; i < turn.guest_count; ++i) {
        const int guest = turn.guests[i];
        run_share(turn, guest, /*is_patient=*/true);
        if (seat(guest).take()) release(guest, invite_neighbours(turn, guest));
      }
    }
    release(own, own_holds);
  }

  /// Offers the neighbours of a seat that this thread has taken, and returns the holds that the
  /// thread keeps on that seat.
  WEFT_TAGGED int invite_neighbours(Turn& turn, int inviter) {
    int kept = all_holds;
    holds(inviter).store(kept, std::memory_order_relaxed);
    for_each_neighbour(inviter, turn.job.shares(), [&](int other) {
      if (other == 0 || !seat(other).offer(turn.job, turn.serial, inviter)) return;
      turn.guests[turn.guest_count++] = static_cast<std::uint8_t>(other);
      --kept;
    });
    return kept;
  }

  /// Drops some holds on a seat. The thread that closes a seat drops its hold on the inviter's.
  WEFT_TAGGED void release(int number, int count) {
    while (holds(number).fetch_sub(count, std::memory_order_acq_rel) == count && number != 0) {
      number = seat(number).inviter();
      count = 1;
    }
  }

  /// Runs pieces of a share until all have been claimed. A patient thread first lets the owner try.
  WEFT_NOINLINE void run_share(Turn& turn, int share, bool is_patient) {
    Seat<Atomic>& from = seat(share);
    const std::int64_t start = turn.job.share_start(share);
    const std::int64_t size = turn.job.share_start(share + 1) - start;
    const std::int64_t piece =
        std::max<std::int64_t>(turn.job.share_size() / tuning::pieces_per_share, 1);
    // Every other job takes its pieces in reverse, so it starts on what the last left in the cache.
    const bool is_backward = turn.serial % 2 == 0;
    for (std::int64_t claimed = 0; (claimed = from.claimed_pieces() * piece) < size;) {
      if (is_patient && claimed > 0 && waits_for_owner(turn)) continue;
      is_patient = false;
      const std::int64_t first = from.claim_piece() * piece;
      if (first >= size) return;
      const std::int64_t last = std::min(first + piece, size);
      turn.job.run(start + (is_backward ? size - last : first),
                   start + (is_backward ? size - first : last));
    }
  }

  /// Gives the owner of a share that has been begun a moment to finish it, or returns false if the
  /// thread's patience is spent. Stealing a piece would move its data to this core, which would
  /// make the owner late for the next job too, and so on.
  static bool waits_for_owner(Turn& turn) {
    constexpr std::chrono::microseconds patience{tuning::patience_microseconds};
    // Looks are spaced out, since each takes the seat's cache line from the owner.
    constexpr std::chrono::nanoseconds between_looks{700};
    const SteadyClock::time_point now = SteadyClock::now();
    if (turn.deadline == SteadyClock::time_point{}) turn.deadline = now + patience;
    if (now > turn.deadline) return false;
    while (SteadyClock::now() < now + between_looks) platform::relax();
    return true;
  }

  Seat<Atomic>& seat(int number) { return seats_[static_cast<std::size_t>(number)]; }
  Atomic<int>& holds(int number) { return holds_[static_cast<std::size_t>(number)].count; }

  std::array<Seat<Atomic>, most_threads> seats_{};
  std::array<Holds, most_threads> holds_{};
  Sleepers<Atomic> sleepers_;
};

}  // namespace weft::detail
