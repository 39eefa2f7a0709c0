#pragma once

// Fusion. The tape is read backward, so that all the readers of a statement have their groups by
// the time that it is met. The first of these that applies is done with it:
//
// 1. Nothing reads it, and it is dropped.
// 2. It is a copy, and its readers load from its source instead.
// 3. Only groups read it, and it is computed inside them, with no store.
// 4. It joins the first group that reads it, which stores it for the others.
// 5. It starts a group.
//
// The last is what eager code does, so it is always right.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/formula/lanes.hpp"
#include "weft/lazy/cells.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Fusion {
 public:
  Fusion(const Tape& tape, Groups& plan) : tape_(tape), plan_(plan), writers_(tape.places.size()) {
    std::array<const Statement*, buffer_numbers> latest{};
    for (const Statement& statement : tape.statements) {
      const std::size_t out = statement.first_place + statement.inputs;
      for (std::size_t i = statement.first_place; i < out; ++i)
        writers_[i] = latest[tape.places[i].buffer];
      latest[tape.places[out].buffer] = &statement;
    }
  }

  void add(const Statement& statement) {
    statement_ = &statement;
    inputs_ = tape_.places.subspan(statement.first_place, statement.inputs);
    const Region written(tape_.places[statement.first_place + statement.inputs], statement.domain);
    Groups::Demand& demand = plan_.demand(written.place.buffer);
    find_readers(written);
    const Region* const cover = demand.cover == none ? nullptr : &plan_.uses[demand.cover].region;
    const bool is_needed = demand.is_needed && (cover == nullptr || !is_inside(written, *cover));
    Box overwritten;
    const bool is_mostly_overwritten =
        is_needed && is_copy() && cover != nullptr &&
        intersect(written, *cover, overwritten) == Overlap::box &&
        2 * count_of(overwritten.domain) > count_of(statement.domain);
    if (is_copy() && (!is_needed || is_mostly_overwritten)) forward_copy(written);

    if (readers_.size() == 0 && is_mostly_overwritten) {
      for_each_box_around({{}, statement.domain}, overwritten, [&](const Box& rim) {
        start_group(statement, {written.place, rim}, /*is_needed=*/true,
                    [&](std::size_t i) { return moved(inputs_[i], rim.first); });
      });
    } else if ((is_needed || (readers_.size() > 0 && !try_inline(written))) &&
               !try_join(written, is_needed)) {
      start_group(statement, written, is_needed, [&](std::size_t i) { return inputs_[i]; });
    }
    if (statement.clears_buffer) demand.is_needed = false;
  }

 private:
  using Places = SmallVector<Place, most_operands>;

  [[nodiscard]] bool is_copy() const { return statement_->steps == 0; }
  [[nodiscard]] bool reduces() const { return statement_->fold != Statement::no_fold; }

  void find_readers(const Region& written) {
    readers_.truncate(0);
    plan_.for_each_use(written.place.buffer, [&](Index number) {
      const Use& use = plan_.uses[number];
      if (use.is_open && may_meet(use.region, written)) *readers_.extend() = number;
    });
  }

  static bool has_strided_rows(const Place& place, const Domain& domain) {
    return domain.rank > 0 && std::abs(place.steps[domain.rank - 1]) > place.size;
  }

  /// A copy into an older tensor is left alone, since its source is likely to be a temporary that
  /// can be computed in its place.
  void forward_copy(const Region& written) {
    if (!statement_->builds_result) return;
    // A copy that makes its source dense is worth keeping for a second reader.
    if (has_strided_rows(inputs_[0], written.domain) && written.has_no_gaps() &&
        !is_read_once(written))
      return;
    const Index* const left = std::remove_if(
        readers_.begin(), readers_.end(), [&](Index load) { return try_forward(load, written); });
    readers_.truncate(static_cast<std::size_t>(left - readers_.begin()));
  }

  /// Has a load take from the copy's source what it took from the copy. Where that is only a part,
  /// as in a roll, the load is cut into pieces.
  bool try_forward(Index number, const Region& written) {
    const Use load = plan_.uses[number];
    const auto copied = copied_part({load.place, load.box}, written, inputs_[0]);
    if (!copied) return false;
    const auto& [source, part] = *copied;
    if (!are_same(part.domain, load.box.domain) && !may_cut(load.group, part)) return false;
    if (!plan_.may_load(source, part, load.group, load.statement)) return false;
    plan_.uses[number].is_gone = true;
    plan_.add_use(source, part, load.group, load.port, load.statement);
    for_each_box_around(load.box, part, [&](const Box& rest) {
      plan_.add_use(load.place, rest, load.group, load.port, load.statement);
    });
    return true;
  }

  [[nodiscard]] bool may_cut(Index group, const Box& part) const {
    const Domain& whole = plan_.groups[group].domain;
    if (plan_.groups[group].reduces || whole.rank == 0) return false;
    const std::int64_t row = whole.sizes[whole.rank - 1];
    if (row < shortest_cut_row && part.domain.sizes[whole.rank - 1] < row) return false;
    Grid grid(plan_, group);
    grid.cut_around(part);
    return grid.count() <= most_cells;
  }

  [[nodiscard]] std::int64_t elements_read() const {
    std::int64_t count = 0;
    for (const Index load : readers_) count += count_of(plan_.uses[load].box.domain);
    return count;
  }

  [[nodiscard]] bool is_read_once(const Region& written) const {
    return elements_read() <= count_of(written.domain);
  }

  [[nodiscard]] bool is_small(const Place& input) const {
    return Region(input, statement_->domain).distinct() * small_operand_ratio <=
           count_of(statement_->domain);
  }

  /// Whether the statement should go in a group so many `times`.
  [[nodiscard]] bool welcomes(Index group, std::size_t times) {
    return plan_.groups[group].weight < most_members &&
           plan_.groups[group].operands + times * inputs_.size() < most_operands &&
           std::ranges::none_of(inputs_,
                                [&](const Place& in) { return is_roll_of_output(in, group); });
  }

  /// Whether an input is pieced together from a buffer that a group writes, as in `u += roll(u,
  /// 1)`. In that group each such input would have to be stored, and outside it only their sum is.
  [[nodiscard]] bool is_roll_of_output(const Place& input, Index group) {
    const Statement* const writer =
        writers_[static_cast<std::size_t>(&input - tape_.places.data())];
    if (writer == nullptr || writer->steps > 0 || !writer->builds_result ||
        are_same(writer->domain, statement_->domain))
      return false;
    bool is_output = false;
    plan_.for_each_use(tape_.places[writer->first_place].buffer, [&](Index number) {
      is_output |= plan_.uses[number].port == none && plan_.uses[number].group >= group;
    });
    return is_output;
  }

  bool try_inline(const Region& written) {
    if (reduces() || std::ssize(readers_) > most_recomputations) return false;
    if (!is_read_once(written) &&
        !(statement_->cost == 1 &&
          elements_read() <= most_recomputations * count_of(written.domain) &&
          std::ranges::all_of(inputs_, [&](const Place& input) { return is_small(input); })))
      return false;
    Places places;
    bool may_wait = true;
    for (const Index number : readers_) {
      const Use& load = plan_.uses[number];
      if (!plan_.is_whole(load) || !welcomes(load.group, readers_.size())) return false;
      Place* const inputs = places.extend(inputs_.size());
      if (!map_inputs(load.region, written, inputs_, inputs)) return false;
      may_wait = may_wait && std::all_of(inputs, inputs + inputs_.size(), [&](const Place& input) {
                   return plan_.may_load(input, load.box, load.group, statement_);
                 });
    }
    if (!may_wait) return readers_.size() == 1 && try_inline_with_snapshots(written, places);
    inline_into_readers(places.begin());
    return true;
  }

  void inline_into_readers(const Place* places) {
    // An input may be the output, so the loads are first hidden from those that are being added.
    for (const Index load : readers_) plan_.uses[load].is_gone = true;
    for (const Index load : readers_) {
      plan_.replace_by_value(load);
      plan_.add_member(plan_.uses[load].group, *statement_,
                       [&](std::size_t i) { return places[i]; });
      places += inputs_.size();
    }
  }

  /// Finds the `inputs` of what is `written`, as operands of the loop that has `read` it.
  static bool map_inputs(const Region& read, const Region& written, std::span<const Place> inputs,
                         Place* mapped) {
    if (are_in_step(read.place, written.place) && are_same(read.domain, written.domain)) {
      std::ranges::copy(inputs, mapped);
      return true;
    }
    // One load across rows is cheaper than several.
    if (inputs.size() > 1 && has_strided_rows(read.place, read.domain) &&
        std::abs(read.place.steps[read.domain.rank - 1]) >
            written.place.steps[written.domain.rank - 1] * shortest_cut_row)
      return false;
    // With its axes merged, the writer can be read under another shape.
    Places merged;
    std::ranges::copy(inputs, merged.extend(inputs.size()));
    *merged.extend() = written.place;
    Domain domain = written.domain;
    merge_axes(domain, {merged.begin(), merged.end()});
    const auto map = IndexMap::between(read, {merged[inputs.size()], domain});
    if (map) std::transform(merged.begin(), merged.end() - 1, mapped, *map);
    return map.has_value();
  }

  /// Inlines a statement whose small inputs are overwritten too soon, as the pivot row is in an
  /// update of a whole matrix. Those inputs are first copied to the memory that the result leaves
  /// unused.
  bool try_inline_with_snapshots(const Region& written, Places& places) {
    const Use load = plan_.uses[readers_[0]];
    if (!written.has_no_gaps()) return false;
    struct Snapshot {
      Region copy;
      Place source;
    };
    SmallVector<Place, most_operands> inputs;
    CachedVector<Snapshot> snapshots;
    std::int64_t free = ceil_div(written.bytes.low, most_lanes) * most_lanes;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Place& input = *inputs.extend() = inputs_[i];
      if (input.buffer == written.place.buffer) return false;
      if (plan_.may_load(places[i], load.box, load.group, statement_)) continue;
      if (!is_small(input)) return false;
      Domain domain = written.domain;
      input = {written.place.buffer, input.size, free, {}};
      std::int64_t bytes = input.size;
      for (std::size_t axis = domain.rank; axis-- > 0;) {
        if (inputs_[i].steps[axis] == 0) domain.sizes[axis] = 1;
        if (domain.sizes[axis] > 1)
          input.steps[axis] = std::exchange(bytes, bytes * domain.sizes[axis]);
      }
      free += ceil_div(bytes, most_lanes) * most_lanes;
      snapshots.push_back({{input, domain}, inputs_[i]});
    }
    if (free > written.bytes.high ||
        !map_inputs(load.region, written, {inputs.begin(), inputs.end()}, places.begin()) ||
        !std::all_of(places.begin(), places.end(), [&](const Place& input) {
          return plan_.may_load(input, load.box, load.group, statement_);
        }))
      return false;
    inline_into_readers(places.begin());
    static constexpr Statement snapshot{"snapshot",         {}, 0,     1,    0, 0,
                                        Statement::no_fold, 1,  false, false};
    for (const Snapshot& each : snapshots) {
      find_readers(each.copy);
      start_group(snapshot, each.copy, /*is_needed=*/true,
                  [&](std::size_t) { return each.source; });
    }
    return true;
  }

  bool try_join(const Region& written, bool is_needed) {
    if (reduces() || readers_.size() == 0) return false;
    Index group = 0;
    for (const Index load : readers_) group = std::max(group, plan_.uses[load].group);
    const Box whole{{}, written.domain};
    if (plan_.groups[group].reduces || !are_same(plan_.groups[group].domain, written.domain) ||
        !welcomes(group, 1) || !plan_.may_store(written, group) ||
        !std::ranges::all_of(inputs_, [&](const Place& input) {
          return plan_.may_load(input, whole, group, statement_);
        }))
      return false;
    plan_.add_stored(group, *statement_, written, is_needed, readers_,
                     [&](std::size_t i) { return inputs_[i]; });
    return true;
  }

  template <class PlaceOf>
  void start_group(const Statement& statement, const Region& written, bool is_needed,
                   PlaceOf place_of) {
    plan_.add_stored(plan_.add_group(written.domain, statement.fold != Statement::no_fold),
                     statement, written, is_needed, readers_, place_of);
  }

  const Tape& tape_;
  Groups& plan_;
  /// For each input on the tape, the last statement before it to write any of its buffer.
  CachedVector<const Statement*> writers_;
  /// The statement that is being added, its inputs, and the open loads that may read its result.
  const Statement* statement_ = nullptr;
  std::span<const Place> inputs_;
  SmallVector<Index, most_operands> readers_;
};

inline Groups fuse_statements(const Tape& tape) {
  Groups plan(tape);
  Fusion fusion(tape, plan);
  for (std::size_t i = tape.statements.size(); i-- > 0;) fusion.add(tape.statements[i]);
  return plan;
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
