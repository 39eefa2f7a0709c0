#pragma once

// Evaluating a tape, by the schedule of an earlier one if that was alike. A loop in the program
// records the same statements again and again, on buffers that may change places.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>

#include "weft/lazy/schedule.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// A schedule, with a copy of the tape that it was made for.
class Plan {
 public:
  Plan(const Tape& tape, int threads)
      : threads_(threads), tape_(copied(tape)), schedule_(tape_, threads) {}

  [[nodiscard]] std::size_t size() const { return tape_.statements.size(); }

  /// Runs a tape and returns true if it is like the plan's own.
  [[nodiscard]] bool try_run(const Tape& tape, int threads) const {
    Pairing pairing(tape_, tape);
    if (threads != threads_ ||
        !std::ranges::equal(tape_.statements, tape.statements,
                            [&](const Statement& ours, const Statement& theirs) {
                              return pairing.are_alike(ours, theirs);
                            }))
      return false;
    schedule_.run(pairing.starts.data(), tape.profiler);
    return true;
  }

  /// Runs the tape that the plan was just made for.
  void run() const {
    std::array<std::byte*, buffer_numbers> starts;
    std::ranges::transform(tape_.buffers, starts.begin(), &BufferState::start);
    schedule_.run(starts.data(), tape_.profiler);
  }

 private:
  /// Compares two tapes, and pairs each buffer of the first with one of the second on the way.
  class Pairing {
   public:
    Pairing(const Tape& ours, const Tape& theirs) : ours_(ours), theirs_(theirs) {
      for (const std::uint32_t fixed : {foreign_buffer, constants_buffer}) pair(fixed, fixed);
    }

    bool are_alike(const Statement& a, const Statement& b) {
      if (a.inputs != b.inputs || a.steps != b.steps || a.fold != b.fold ||
          a.clears_buffer != b.clears_buffer || a.builds_result != b.builds_result ||
          !are_same(a.domain, b.domain) || (ours_.profiler != nullptr && a.op != b.op))
        return false;
      for (std::size_t i = 0; i <= a.inputs; ++i) {
        const Place& p = ours_.places[a.first_place + i];
        const Place& q = theirs_.places[b.first_place + i];
        if (p.offset != q.offset || p.size != q.size || !are_equal(p.steps, q.steps) ||
            !pair(p.buffer, q.buffer))
          return false;
      }
      for (std::size_t i = 0; i < a.steps; ++i) {
        const bool is_fold = a.fold != Statement::no_fold && ours_.folds[a.fold].step == i;
        if (!are_alike(ours_.steps[a.first_step + i], theirs_.steps[b.first_step + i],
                       is_fold ? a.fold : Statement::no_fold))
          return false;
      }
      return true;
    }

    /// The start of the second tape's buffer for each of the first's.
    std::array<std::byte*, buffer_numbers> starts;

   private:
    [[nodiscard]] bool are_alike(const Step& a, const Step& b, std::size_t fold) const {
      if (a.loop.run != b.loop.run ||
          !std::ranges::equal(ours_.arguments.subspan(a.first_argument, a.arity),
                              theirs_.arguments.subspan(b.first_argument, b.arity)))
        return false;
      const void* const ours = ours_.states.data() + a.state;
      const void* const theirs = theirs_.states.data() + b.state;
      return fold == Statement::no_fold ? are_same_loop(a.loop, ours, b.loop, theirs)
                                        : are_same_fold(ours_.folds[fold].kernel, ours,
                                                        theirs_.folds[fold].kernel, theirs);
    }

    bool pair(std::uint32_t ours, std::uint32_t theirs) {
      if (partner_of_ours_[ours] != 0) return partner_of_ours_[ours] == theirs + 1;
      if (is_paired_[theirs] || ours_.buffers[ours].is_needed != theirs_.buffers[theirs].is_needed)
        return false;
      partner_of_ours_[ours] = static_cast<std::uint8_t>(theirs + 1);
      is_paired_[theirs] = true;
      starts[ours] = theirs_.buffers[theirs].start;
      return true;
    }

    const Tape& ours_;
    const Tape& theirs_;
    /// One more than the partner's number, or 0.
    std::array<std::uint8_t, buffer_numbers> partner_of_ours_{};
    std::array<bool, buffer_numbers> is_paired_{};
  };

  Tape copied(const Tape& tape) {
    return {arena_.copy(tape.statements), arena_.copy(tape.places),
            arena_.copy(tape.steps),      arena_.copy(tape.folds),
            arena_.copy(tape.arguments),  arena_.copy(tape.states),
            arena_.copy(tape.buffers),    tape.profiler};
  }

  int threads_;
  Arena arena_;
  Tape tape_;
  Schedule schedule_;
};

inline int threads_to_tile_for(const Tape& tape) {
  std::int64_t largest = 0;
  for (const Statement& statement : tape.statements) {
    // A reduction over its outermost axis is never cut into rows.
    const Place& out = tape.places[statement.first_place + statement.inputs];
    if (statement.fold != Statement::no_fold && out.steps[0] != 0) return nominal_threads;
    largest = std::max(largest, work_of(count_of(statement.domain), statement.cost));
  }
  // A band of several stages moves at least this many bytes for each position.
  constexpr std::int64_t usual_bytes = 32;
  return threads_for(largest * usual_bytes);
}

/// The latest plans first. A `Buffer` owns them, so that the library's callers need not know their
/// type.
struct PlanCache : BufferHeader {
  PlanCache() : BufferHeader(nullptr, &destroy, false) {}

  /// The cache that a buffer owns, which is made if the buffer is empty.
  static PlanCache& in(Buffer& owner) {
    if (header_of(owner) == nullptr)
      owner = Buffer(new (BlockAllocator<PlanCache>::allocate(1)) PlanCache);
    return *static_cast<PlanCache*>(header_of(owner));
  }

  static void destroy(BufferHeader* header) noexcept {
    auto* const cache = static_cast<PlanCache*>(header);
    std::destroy_at(cache);
    BlockAllocator<PlanCache>::deallocate(cache, 1);
  }

  std::list<Plan, BlockAllocator<Plan>> plans;
};

/// Runs a tape. `cache` starts empty, and keeps the latest plans from one call to the next.
WEFT_NOINLINE inline void evaluate(const Tape& tape, Buffer& cache) {
  auto& plans = PlanCache::in(cache).plans;
  const int threads = threads_to_tile_for(tape);
  std::size_t kept = tape.statements.size();
  auto first_dropped = plans.end();
  for (auto plan = plans.begin(); plan != plans.end(); ++plan) {
    if (plan->try_run(tape, threads)) return plans.splice(plans.begin(), plans, plan);
    kept += std::max(plan->size(), planned_statements / most_plans);
    if (kept > planned_statements && first_dropped == plans.end()) first_dropped = plan;
  }
  plans.erase(first_dropped, plans.end());
  plans.emplace_front(tape, threads).run();
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
