#pragma once

// The groups that a tape is fused into, and the record of the memory that each reads and writes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/lazy/region.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// A position in one of the lists of `Groups`.
using Index = std::uint32_t;
inline constexpr Index none = ~Index{0};

/// A group's load or store.
struct Use {
  /// The operand over the group's whole domain, although it holds only inside `box`.
  Place place;
  Box box;
  Region region;
  Index group;
  /// The input that a load feeds, or `none` for a store.
  Index port;
  /// The last statement that reads a load, or the statement that a store is the result of.
  const Statement* statement;
  /// For a load, the group that stores all of it. For a store, the last group that reads it. `none`
  /// if that is not known, or is outside the tape.
  Index partner = none;
  Index next_of_buffer = none;
  Index next_of_group = none;
  /// Whether a load's writer has yet to be met.
  bool is_open;
  /// Whether a load has been replaced, by a value or by other loads.
  bool is_gone = false;
};

/// A statement as a part of a group.
struct Member {
  const Statement* statement;
  /// Where the ports of its inputs begin in `inputs`.
  Index first_input;
  Index store = none;
  /// The member that runs next.
  Index next;
  /// The bytes in one element of its first input.
  std::uint32_t size;
  /// The member's value in the routine of its group, once that is made.
  Argument value{};
};

/// A statement's share of a group. On a GPU a long formula counts for more, since the group is
/// compiled as a whole.
inline std::int64_t weight_of(const Statement& statement) {
  return 1 + (statement.queued != nullptr ? statement.queued->effort / effort_per_member : 0);
}

/// Statements that run as one loop.
struct Group {
  Domain domain;
  bool reduces;
  Index first_member = none;
  Index first_use = none;
  int members = 0;
  /// The sum of the members' `weight_of`.
  std::int64_t weight = 0;
  std::size_t operands = 0;
};

/// The groups, which are made from the last to run to the first. So a group with a greater number
/// runs earlier, and a new member goes before all the others of its group.
class Groups {
 public:
  explicit Groups(const Tape& tape) : buffers_(tape.buffers.size()) {
    for (std::size_t i = 0; i < buffers_.size(); ++i)
      buffers_[i].is_needed = tape.buffers[i].is_needed;
    constexpr std::size_t usual_uses = 3;
    uses.reserve(usual_uses * tape.statements.size());
    inputs.reserve(usual_uses * tape.statements.size());
    ports.reserve(usual_uses * tape.statements.size());
    members.reserve(tape.statements.size());
    groups.reserve(tape.statements.size());
  }

  /// What is known of the readers of a buffer, other than its open loads.
  struct Demand {
    Index first_use = none;
    bool is_needed = false;
    /// A store that covers a part of the buffer before those readers come, so that an earlier write
    /// to that part is not needed.
    Index cover = none;
  };

  Demand& demand(std::uint32_t buffer) { return buffers_[buffer]; }

  Index add_group(const Domain& domain, bool reduces) {
    groups.push_back({domain, reduces});
    return static_cast<Index>(groups.size() - 1);
  }

  /// Calls `f` with the number of each use of a buffer by a group that statements may still join.
  /// The others are dropped from the buffer's list, and what they still had to read becomes needed.
  template <class F>
  void for_each_use(std::uint32_t buffer, F f) {
    Demand& of = buffers_[buffer];
    for (Index* link = &of.first_use; *link != none;) {
      Use& use = uses[*link];
      if (!use.is_gone && use.group + open_groups >= groups.size()) {
        f(*link);
        link = &use.next_of_buffer;
        continue;
      }
      if (use.is_open && !use.is_gone) {
        if (!of.is_needed || (of.cover != none && may_meet(use.region, uses[of.cover].region)))
          of.cover = none;
        of.is_needed = true;
      }
      *link = use.next_of_buffer;
    }
  }

  /// Whether a statement's read can be put off until `group` runs. Inside the group, the `reader`
  /// must come no later than a store to the same elements.
  bool may_load(const Place& place, const Box& box, Index group, const Statement* reader) {
    const Region region(place, box);
    bool may = true;
    for_each_use(place.buffer, [&](Index number) {
      const Use& use = uses[number];
      if (!may || use.port != none || use.group < group) return;
      if (use.group == group && !groups[group].reduces && reader <= use.statement &&
          are_in_step(place, use.place))
        return;
      may = !may_meet(region, use.region);
    });
    return may;
  }

  /// Whether a statement's write can be put off until `group` runs. The group's own loads must be
  /// able to take the value instead.
  bool may_store(const Region& region, Index group) {
    bool may = true;
    for_each_use(region.place.buffer, [&](Index number) {
      const Use& use = uses[number];
      if (!may || use.group < group) return;
      if (use.group == group && use.is_open && is_whole(use) &&
          are_in_step(region.place, use.place))
        return;
      may = !may_meet(region, use.region);
    });
    return may;
  }

  [[nodiscard]] bool is_whole(const Use& use) const {
    return are_same(use.box.domain, groups[use.group].domain);
  }

  /// Puts a statement first in a group. `place_of(i)` is its input `i`, over the group's domain.
  template <class PlaceOf>
  Index add_member(Index group, const Statement& statement, PlaceOf place_of) {
    const auto member = static_cast<Index>(members.size());
    members.push_back({&statement, static_cast<Index>(inputs.size()), none,
                       std::exchange(groups[group].first_member, member),
                       statement.inputs > 0 ? place_of(0).size : 0});
    ++groups[group].members;
    groups[group].weight += weight_of(statement);
    for (std::size_t i = 0; i < statement.inputs; ++i)
      inputs.push_back(port_for(place_of(i), group, statement));
    return member;
  }

  /// Adds a member whose value is stored, and closes the loads of its `readers`.
  template <class PlaceOf>
  void add_stored(Index group, const Statement& statement, const Region& written, bool is_needed,
                  std::span<const Index> readers, PlaceOf place_of) {
    const Index store = add_use(written.place, {{}, written.domain}, group, none, &statement);
    ++groups[group].operands;
    Index last_reader = group;
    bool is_read_beyond = false;
    for (const Index number : readers) {
      Use& load = uses[number];
      load.is_open = false;
      last_reader = std::min(last_reader, load.group);
      if (load.group == group) {
        replace_by_value(number);
      } else if (is_inside(load.region, output_region(written))) {
        load.partner = group;
      } else {
        is_read_beyond = true;
      }
    }
    if (!is_needed) uses[store].partner = last_reader;
    note_cover(store, is_read_beyond);
    const Index member = add_member(group, statement, place_of);
    members[member].store = store;
  }

  Index add_use(const Place& place, const Box& box, Index group, Index port,
                const Statement* statement) {
    const auto number = static_cast<Index>(uses.size());
    uses.push_back({place, box, Region(place, box), group, port, statement, none,
                    std::exchange(buffers_[place.buffer].first_use, number),
                    std::exchange(groups[group].first_use, number), port != none});
    return number;
  }

  /// Has a load's readers take the value of the `member` that is about to be added to its group.
  void replace_by_value(Index load) {
    Use& use = uses[load];
    use.is_gone = true;
    ports[use.port] = static_cast<Index>(members.size());
    --groups[use.group].operands;
  }

  CachedVector<Group> groups;
  CachedVector<Member> members;
  CachedVector<Use> uses;
  /// The port of each input of each member.
  CachedVector<Index> inputs;
  /// For each port, the member whose value it is, or `none` if it is loaded.
  CachedVector<Index> ports;

 private:
  /// A region without the axes that a reduction's output does not have.
  static Region output_region(Region written) {
    for (std::size_t axis = 0; axis < written.domain.rank; ++axis) {
      if (!written.moves_along(axis)) written.domain.sizes[axis] = 1;
    }
    return written;
  }

  /// Keeps a store as its buffer's `Demand::cover` if it is the largest. If one of its readers also
  /// reads beyond it, the rest of the buffer is needed, even under the old cover.
  void note_cover(Index store, bool is_read_beyond) {
    const Region& written = uses[store].region;
    Demand& demand = buffers_[written.place.buffer];
    if (is_read_beyond || !demand.is_needed) demand.cover = none;
    demand.is_needed |= is_read_beyond;
    if (!groups[uses[store].group].reduces &&
        (demand.cover == none || written.distinct() > uses[demand.cover].region.distinct()))
      demand.cover = store;
  }

  /// The port of a group that loads a place, which is added if the group has none.
  Index port_for(const Place& place, Index group, const Statement& reader) {
    Index port = none;
    for_each_use(place.buffer, [&](Index number) {
      const Use& use = uses[number];
      if (use.group == group && use.is_open && are_in_step(place, use.place) && is_whole(use))
        port = use.port;
    });
    if (port != none) return port;
    port = static_cast<Index>(ports.size());
    ports.push_back(none);
    ++groups[group].operands;
    add_use(place, {{}, groups[group].domain}, group, port, &reader);
    return port;
  }

  CachedVector<Demand> buffers_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
