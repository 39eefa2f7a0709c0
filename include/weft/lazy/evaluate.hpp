#pragma once

// Evaluating a tape: fuse its statements into groups, chain the groups into bands, and run those.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <string_view>
#include <utility>

#include "weft/backend/op_call.hpp"
#include "weft/cpu/runtime/profile_name.hpp"
#include "weft/lazy/fusion.hpp"
#include "weft/lazy/wavefront.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Evaluation {
 public:
  explicit Evaluation(const Tape& tape)
      : tape_(tape), plan_(fuse_statements(tape)), band_(threads_to_tile_for(tape)) {}

  void run() {
    for (auto group = static_cast<Index>(plan_.groups.size()); group-- > 0;) {
      const FusedLoop& loop = loops_.emplace_back(tape_, plan_, group);
      const bool is_alone = group == 0 && loops_.size() == 1 && loop.cells().size() == 1;
      if (!is_alone && (band_.add(loop) || try_coarser_band())) continue;
      const bool was_first = loops_.size() == 1;
      run_loops(loops_.size() - 1);
      if (was_first || !(band_.add(loop) || try_coarser_band())) run_loops(1);
    }
    run_loops(loops_.size());
  }

 private:
  static int threads_to_tile_for(const Tape& tape) {
    std::int64_t largest = 0;
    for (const Statement& statement : tape.statements) {
      if (statement.fold != Statement::no_fold) return nominal_threads;
      largest = std::max(largest, work_of(count_of(statement.domain), statement.cost));
    }
    // A band of several stages moves at least this many bytes for each position.
    constexpr std::int64_t usual_bytes = 32;
    return threads_for(largest * usual_bytes);
  }

  bool try_coarser_band() {
    auto coarser = band_.coarser();
    if (!coarser ||
        !std::ranges::all_of(loops_, [&](const FusedLoop& loop) { return coarser->add(loop); }))
      return false;
    band_ = *std::move(coarser);
    return true;
  }

  /// Runs the first `count` loops, which are all that the band has, and starts a new band.
  void run_loops(std::size_t count) {
    const auto end = std::next(loops_.begin(), static_cast<std::ptrdiff_t>(count));
    const auto start = tape_.profiler != nullptr ? Clock::now() : Clock::time_point{};
    if (band_.extent.long_stages > 1) {
      Wavefront(band_, tape_.buffers.size()).run();
    } else {
      for (auto loop = loops_.begin(); loop != end; ++loop) {
        for (const Cell& cell : loop->cells()) loop->run(cell);
      }
    }
    if (tape_.profiler != nullptr) report(end, Clock::now() - start);
    loops_.erase(loops_.begin(), end);
    band_.clear();
  }

  using Clock = std::chrono::steady_clock;
  using Loops = std::list<FusedLoop, BlockAllocator<FusedLoop>>;

  /// Tells the profile of the loops up to `end`. Their tiles take turns, so each is given a part of
  /// the `time` by its work.
  WEFT_COLD void report(Loops::const_iterator end, std::chrono::nanoseconds time) const {
    const auto total = [](const FusedLoop& loop, auto measure) {
      double sum = 0;
      for (const Cell& cell : loop.cells()) sum += static_cast<double>((loop.*measure)(cell));
      return sum;
    };
    double work = 0;
    for (auto loop = loops_.begin(); loop != end; ++loop) work += total(*loop, &FusedLoop::work);
    for (auto loop = loops_.begin(); loop != end; ++loop) {
      const double share = total(*loop, &FusedLoop::work) / work;
      tape_.profiler->note_group(
          describe(plan_.groups[loop->group]).data(),
          static_cast<std::size_t>(total(*loop, &FusedLoop::bytes_of)),
          static_cast<std::int64_t>(share * static_cast<double>(time.count())));
    }
  }

  /// A group's shape and ops, such as "[300, 200] 3 ops: * + sum".
  [[nodiscard]] ProfileName describe(const Group& group) const {
    ProfileName name;
    name.append_shape({group.domain.sizes.data(), group.domain.rank});
    name.append(" %d %s:", group.members, group.members == 1 ? "op" : "ops");
    for (Index member = group.first_member; member != none; member = plan_.members[member].next) {
      std::string_view op = plan_.members[member].statement->op;
      if (constexpr std::string_view prefix = "operator"; op.starts_with(prefix))
        op.remove_prefix(prefix.size());
      name.append(" %s", op.data());
    }
    return name;
  }

  const Tape& tape_;
  Groups plan_;
  /// The loops of the band, and then the one that is being added.
  Loops loops_;
  Band band_;
};

WEFT_NOINLINE inline void evaluate(const Tape& tape) {
  Evaluation(tape).run();
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
