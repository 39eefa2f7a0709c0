#pragma once

// The plan for a tape: its statements fused into groups, and the groups chained into bands. A
// schedule holds no address of a tensor, so it serves every tape that is alike.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <utility>

#include "weft/backend/op_call.hpp"
#include "weft/lazy/describe.hpp"
#include "weft/lazy/fusion.hpp"
#include "weft/lazy/wavefront.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Schedule {
  /// The cells of one group.
  using Cells = std::span<const Cell>;

 public:
  /// The steps of the tape must outlive the schedule.
  Schedule(const Tape& tape, int threads) : buffers_(tape.buffers.size()) {
    Groups plan = fuse_statements(tape);
    groups_ = arena_.make<Cells>(plan.groups.size());
    if (tape.profiler != nullptr) names_ = arena_.make<ProfileName>(plan.groups.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const auto group = static_cast<Index>(groups_.size() - 1 - i);
      groups_[i] = compile(tape, plan, group);
      if (tape.profiler != nullptr) names_[i] = describe(plan, group, group);
    }
    Band band(threads);
    for (std::size_t first = 0; first < groups_.size();) first = add_band(band, first);
  }

  void run(Starts starts, const Profiler* profile) const {
    for (const Part& part : parts_) {
      const auto start = profile != nullptr ? Clock::now() : Clock::time_point{};
      if (part.wavefront) {
        part.wavefront->run(starts);
      } else {
        for (const Cells cells : part.groups) {
          for (const Cell& cell : cells) cell.loop->run(cell, starts);
        }
      }
      if (profile != nullptr) report(*profile, part.groups, Clock::now() - start);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Some groups that run as a band, or else one after another.
  struct Part {
    std::span<const Cells> groups;
    std::optional<Wavefront> wavefront;
  };

  /// Makes a group's cells. The steps of a loop in the program give the same routine again and
  /// again, so groups share their loops.
  Cells compile(const Tape& tape, Groups& plan, Index group) {
    if (spare_.empty()) spare_.emplace_back();
    FusedLoop& fresh = spare_.front();
    GroupRoutine& routine = fresh.routine;
    routine.build(tape, plan, group);
    const auto cells = cells_of(
        plan, group, routine.operands(),
        [&](Index use) { return routine.operand_of(use, plan.uses[use]); }, arena_);
    for (const Cell& cell : cells) routine.may_repeat |= cell.repeating;

    auto found = loops_.begin();
    int left = compared_loops;
    while (found != loops_.end() && left-- > 0 && !found->routine.is_same_as(routine)) ++found;
    if (found != loops_.end() && left >= 0) {
      loops_.splice(loops_.begin(), loops_, found);
    } else {
      fresh.prepare();
      loops_.splice(loops_.begin(), spare_);
    }
    for (Cell& cell : cells) cell.loop = &loops_.front();
    return cells;
  }

  /// Puts as many groups as it can in a band, from `first` on, and returns the one after them.
  std::size_t extend(Band& band, std::size_t first) const {
    band.restart(1);
    std::size_t end = first;
    while (end < groups_.size() && band.add(groups_[end])) ++end;
    // Longer rows may suit the group that was refused.
    for (std::int64_t scale = 1; end < groups_.size() && band.wanted_coarsening() > 1;) {
      const std::int64_t finer = std::exchange(scale, scale * band.wanted_coarsening());
      band.restart(scale);
      std::size_t next = first;
      while (next < groups_.size() && band.add(groups_[next])) ++next;
      if (next <= end) {
        band.restart(finer);
        for (next = first; next < end; ++next) band.add(groups_[next]);
        break;
      }
      end = next;
    }
    return end;
  }

  /// Schedules some groups from `first` on, and returns the one after them.
  std::size_t add_band(Band& band, std::size_t first) {
    std::size_t end = extend(band, first);
    // Small groups that could not lead a band are given up one at a time, as the later ones may.
    if (!band.is_worth_tiling() && (end < groups_.size() || end == first)) end = first + 1;
    Part& part = parts_.emplace_back(Part{groups_.subspan(first, end - first), std::nullopt});
    if (band.is_worth_tiling()) part.wavefront.emplace(band, buffers_, arena_);
    return end;
  }

  /// The tiles of a band's groups take turns, so each group is given a part of the `time` by its
  /// work.
  WEFT_COLD void report(const Profiler& profile, std::span<const Cells> groups,
                        std::chrono::nanoseconds time) const {
    const auto bytes_of = [](Cells cells) {
      std::int64_t bytes = 0;
      for (const Cell& cell : cells) bytes += cell.bytes;
      return bytes;
    };
    const auto work_in = [&](Cells cells) {
      return static_cast<double>(bytes_of(cells) * cells.front().loop->cost());
    };
    double work = 0;
    for (const Cells cells : groups) work += work_in(cells);
    for (const Cells& cells : groups) {
      profile.note_group(
          names_[static_cast<std::size_t>(&cells - groups_.data())].data(),
          static_cast<std::size_t>(bytes_of(cells)),
          static_cast<std::int64_t>(work_in(cells) / work * static_cast<double>(time.count())));
    }
  }

  using Loops = std::list<FusedLoop, BlockAllocator<FusedLoop>>;

  std::size_t buffers_;
  Arena arena_;
  /// The distinct loops, with the latest to be used first, and one that is not in use.
  Loops loops_;
  Loops spare_;
  /// The groups in the order in which they run, and under a profile their names.
  std::span<Cells> groups_;
  std::span<ProfileName> names_;
  CachedVector<Part> parts_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
