#pragma once

// A chain is some consecutive groups that run as one kernel. Each is over the chain's domain, or
// has one position for each of its rows. A value passes from one group to the next in a register,
// and is stored only if something after the chain reads it.
//
// All the loads of a kernel see memory as it was before, and threads run in any order. So no thread
// may store what another loads. A stencil that is updated in place would. Its result is displaced
// instead: stored in the memory of one of its own temporaries, and read from there until the next
// step has written it back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/lazy/gpu/rows.hpp"
#include "weft/lazy/groups.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// Elements that belong in a `home`, and for now lie in a `shelter` over the same domain.
struct Displacement {
  [[nodiscard]] bool is_replaced_by(const Region& stored) const {
    return are_in_step(stored.place, home.place) && are_same(stored.domain, home.domain);
  }

  Region home;
  Place shelter;
  /// The `Use::partner` of the store.
  Index last_reader;
};

/// An upper bound on the arguments that a group adds to a kernel.
struct ArgumentCount {
  void add(const Groups& plan, Index group) {
    constexpr std::size_t per_axis = 3;  // A step, and the two ends of a piece.
    scalars += plan.groups[group].weight * effort_per_member * scalars_per_effort;
    for (Index use = plan.groups[group].first_use; use != none;
         use = plan.uses[use].next_of_group) {
      if (!plan.uses[use].is_gone) add_piece(1 + per_axis * plan.groups[group].domain.rank);
    }
  }

  void add_piece(std::size_t arguments) { for_each_sweep += static_cast<std::int64_t>(arguments); }

  [[nodiscard]] bool fits(int sweeps) const {
    return scalars + sweeps * for_each_sweep <= most_kernel_arguments;
  }

  std::int64_t scalars = 0;
  std::int64_t for_each_sweep = 0;
};

class Chain {
 public:
  struct Load {
    Piece piece;
    Index group;
    Index port;
    /// The chain's store whose value this load takes, or `none` if it reads memory.
    Index store;
    bool reads_shelter;
  };

  struct Store {
    Region home;
    Index group;
    Index use;
    /// How many reductions come one after another before the value is known.
    int level;
    /// Whether the value goes to memory, and where: to its home or to a shelter.
    bool is_written;
    Place target;
  };

  /// The longest chain from the group `first` on. It is empty if what is `displaced` is in the way
  /// even of that group.
  Chain(const Groups& plan, std::span<const Displacement> displaced, Index first)
      : first_(first),
        plan_(plan),
        displaced_(displaced),
        state_{{plan.groups[first].domain, {}}, first + 1} {
    State best = state_;
    bool is_placed = false;
    while (state_.last > 0 && try_add(state_.last - 1)) {
      is_placed = place_stores();
      if (is_placed) best = state_;
    }
    state_ = best;
    std::erase_if(loads, [&](const Load& load) { return load.group < last(); });
    std::erase_if(stores, [&](const Store& store) { return store.group < last(); });
    if (!is_placed && !is_empty()) place_stores();
  }

  [[nodiscard]] bool is_empty() const { return last() > first_; }
  /// The groups, whose numbers go down.
  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] Index last() const { return state_.last; }
  [[nodiscard]] const Rows& rows() const { return state_.rows; }

  CachedVector<Load> loads;
  CachedVector<Store> stores;

 private:
  struct State {
    Rows rows;
    Index last;
    int folds = 0;
    int sweeps = 1;
    ArgumentCount arguments{};
  };

  static bool collide(const Region& a, const Region& b) {
    return a.place.buffer == b.place.buffer && may_meet(a, b);
  }

  /// Whether two regions over the chain's domain have an element that is not at one position in
  /// both.
  static bool cross(const Region& a, const Place& a_place, const Region& b) {
    return !are_in_step(a_place, b.place) && collide(a, b);
  }

  [[nodiscard]] AxisMask axes_reduced_by(Index group) const {
    if (!plan_.groups[group].reduces) return {};
    Index use = plan_.groups[group].first_use;
    while (plan_.uses[use].port != none) use = plan_.uses[use].next_of_group;
    return axes_repeated_along(plan_.uses[use].region);
  }

  /// An operand of a group that has one position for each row, over the chain's whole domain.
  [[nodiscard]] Piece spread(const Use& use) const {
    Piece piece{use.place, {{}, rows().domain}};
    piece.place.steps = {};
    for (std::size_t axis = 0, own = 0; axis < rows().domain.rank; ++axis) {
      if (rows().reduced[axis]) continue;
      piece.place.steps[axis] = use.place.steps[own];
      piece.box.first[axis] = use.box.first[own];
      piece.box.domain.sizes[axis] = use.box.domain.sizes[own++];
    }
    return piece;
  }

  bool try_add(Index group) {
    const AxisMask reduced = axes_reduced_by(group);
    const bool is_per_row = !are_same(plan_.groups[group].domain, rows().domain);
    if (is_per_row ? reduced.any() || !are_same(plan_.groups[group].domain, rows().kept())
                   : reduced.any() && rows().reduced.any() && reduced != rows().reduced)
      return false;
    const auto for_each_use = [&](bool of_loads, auto f) {
      for (Index next = plan_.groups[group].first_use; next != none;
           next = plan_.uses[next].next_of_group) {
        const Use& use = plan_.uses[next];
        if (!use.is_gone && (use.port != none) == of_loads)
          f(next, is_per_row ? spread(use) : Piece{use.place, use.box});
      }
    };
    bool is_possible = true;
    int level = 0;
    for_each_use(true, [&](Index use, const Piece& piece) {
      is_possible =
          is_possible && try_load({piece, group, plan_.uses[use].port, none, false}, level);
    });
    state_.rows.reduced |= reduced;
    state_.folds += reduced.any() ? 1 : 0;
    if (!is_per_row) state_.sweeps = std::max(state_.sweeps, level + 1);
    state_.arguments.add(plan_, group);
    if (!is_possible || state_.folds > most_folds || state_.sweeps > most_sweeps ||
        !state_.arguments.fits(state_.sweeps) ||
        (group != first_ && loads.size() + stores.size() > most_chained_uses))
      return false;
    for_each_use(false, [&](Index use, const Piece& piece) {
      stores.push_back(
          {piece.region(), group, use, level + (reduced.any() ? 1 : 0), false, piece.place});
    });
    state_.last = group;
    return true;
  }

  /// Adds a load, and raises `level` to that of the value which it takes.
  bool try_load(Load load, int& level) {
    const Region region = load.piece.region();
    for (auto store = static_cast<Index>(stores.size()); store-- > 0;) {
      if (!collide(region, stores[store].home)) continue;
      if (!are_in_step(load.piece.place, stores[store].home.place) ||
          !are_same(region.domain, rows().domain))
        return false;
      load.store = store;
      level = std::max(level, stores[store].level);
      loads.push_back(load);
      return true;
    }
    const auto moved = std::ranges::find_if(
        displaced_, [&](const Displacement& each) { return collide(region, each.home); });
    if (moved == displaced_.end()) {
      loads.push_back(load);
      return true;
    }
    const auto sheltered = copied_part(load.piece, moved->home, moved->shelter);
    if (!sheltered) return false;
    bool is_possible = true;
    for_each_box_around(load.piece.box, sheltered->box, [&](const Box& rest) {
      state_.arguments.add_piece(1 + 3 * rest.domain.rank);
      is_possible = is_possible &&
                    try_load({{load.piece.place, rest}, load.group, load.port, none, false}, level);
    });
    loads.push_back({*sheltered, load.group, load.port, none, true});
    return is_possible;
  }

  /// Whether nothing after the chain reads a store.
  [[nodiscard]] bool is_temporary(const Store& store) const {
    const Index last_reader = plan_.uses[store.use].partner;
    return last_reader != none && last_reader >= last();
  }

  /// Decides which stores are written, and where. Returns whether the groups so far make a kernel.
  bool place_stores() {
    for (auto store = stores.begin(); store != stores.end(); ++store) {
      store->target = store->home.place;
      store->is_written =
          !is_temporary(*store) && std::none_of(store + 1, stores.end(), [&](const Store& later) {
            return are_in_step(later.home.place, store->home.place);
          });
    }
    Rows& all = state_.rows;
    all.lead_bytes = 0;
    for (Store& store : stores) {
      if (!store.is_written) continue;
      if (is_in_the_way(store) ||
          (is_loaded_elsewhere(store.home, store.group) && !try_displace(store)))
        return false;
      all.consider({store.target, {{}, all.domain}});
    }
    for (const Load& load : loads) {
      if (load.store == none && all.reduced.any()) all.consider(load.piece);
    }
    return state_.sweeps == 1 || all.suit_several_sweeps();
  }

  /// Whether a thread loads an element that another would store. Fusion has settled that for the
  /// `group` of the store itself.
  [[nodiscard]] bool is_loaded_elsewhere(const Region& stored, Index group) const {
    return std::ranges::any_of(loads, [&](const Load& load) {
      return load.store == none && load.piece.place.buffer == stored.place.buffer &&
             (load.group != group || load.reads_shelter) &&
             cross(load.piece.region(), load.piece.place, stored);
    });
  }

  /// Whether a store would spoil another, or what is displaced.
  [[nodiscard]] bool is_in_the_way(const Store& store) const {
    return std::ranges::any_of(stores,
                               [&](const Store& other) {
                                 return other.is_written && other.group != store.group &&
                                        collide(store.home, other.home);
                               }) ||
           std::ranges::any_of(displaced_, [&](const Displacement& each) {
             return !each.is_replaced_by(store.home) && touches(store.home, each);
           });
  }

  static bool touches(const Region& region, const Displacement& displaced) {
    return collide(region, displaced.home) ||
           collide(region, {displaced.shelter, displaced.home.domain});
  }

  bool try_displace(Store& store) {
    const auto is_free = [&](const Region& region) {
      return axes_repeated_along(region).none() &&
             std::ranges::none_of(displaced_,
                                  [&](const Displacement& each) { return touches(region, each); });
    };
    const auto shelter = std::ranges::find_if(stores, [&](const Store& temporary) {
      return is_temporary(temporary) && temporary.home.place.size == store.home.place.size &&
             is_free(temporary.home) && !is_loaded_elsewhere(temporary.home, none) &&
             std::ranges::none_of(stores, [&](const Store& other) {
               return other.is_written && (collide(temporary.home, other.home) ||
                                           collide(temporary.home, {other.target, rows().domain}));
             });
    });
    if (shelter == stores.end() || !is_free(store.home)) return false;
    store.target = shelter->home.place;
    return true;
  }

  Index first_;
  const Groups& plan_;
  std::span<const Displacement> displaced_;
  State state_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
