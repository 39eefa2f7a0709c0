#pragma once

// A chain is some consecutive groups that run as the stages of one kernel. A value passes from one
// to the next in a register, and is stored only if something after the chain reads it.
//
// All the loads of a kernel see memory as it was before, and threads run in any order. So no thread
// may store what another loads. A stencil that is updated in place would. Its result is displaced
// instead: stored in the memory of one of its own temporaries, and read from there until the next
// step has written it back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/lazy/gpu/stage.hpp"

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

class Chain {
 public:
  struct Load {
    Piece piece;
    Index group;
    Index port;
    int component;
    /// The chain's store whose value this load takes, or `none` if it reads memory.
    Index store;
    bool reads_shelter;
  };

  struct Store {
    Region home;
    Index group;
    Index use;
    int component;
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
    split_off_components();
    State best = state_;
    bool is_placed = false;
    while (state_.last > 0 && try_add(state_.last - 1)) {
      is_placed = place_stores();
      if (is_placed) best = state_;
    }
    state_ = best;
    std::erase_if(loads, [&](const Load& load) { return load.group < last(); });
    std::erase_if(stores, [&](const Store& store) { return store.group < last(); });
    std::erase_if(stages, [&](const KernelStage& stage) { return stage.group < last(); });
    if (!is_placed && !is_empty()) place_stores();
  }

  [[nodiscard]] bool is_empty() const { return last() > first_; }
  /// The groups, whose numbers go down.
  [[nodiscard]] Index first() const { return first_; }
  [[nodiscard]] Index last() const { return state_.last; }
  [[nodiscard]] const Rows& rows() const { return state_.rows; }

  CachedVector<KernelStage> stages;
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

  /// A chain that starts by reducing a short last axis has that axis as components.
  void split_off_components() {
    Domain& domain = state_.rows.domain;
    if (domain.rank < 2 || plan_.groups[first_].members == 1) return;
    const std::size_t axis = domain.rank - 1;
    if (domain.sizes[axis] > most_components ||
        axes_reduced_by(plan_, first_) != AxisMask().set(axis))
      return;
    ArgumentCount arguments;
    arguments.add(plan_, first_, most_components);
    if (arguments.fits(1))
      components_ = static_cast<int>(std::exchange(domain.sizes[--domain.rank], 0));
  }

  /// Calls `f` with the number, the component and the piece of each of a stage's loads or stores.
  template <class F>
  void for_each_piece(const KernelStage& stage, bool of_loads, F f) const {
    for (Index next = plan_.groups[stage.group].first_use; next != none;
         next = plan_.uses[next].next_of_group) {
      const Use& use = plan_.uses[next];
      if (use.is_gone || (use.port != none) != of_loads) continue;
      for (int component = 0; component < stage.components; ++component) {
        if (const auto piece = stage.piece_of(use, component, rows().domain))
          f(next, component, *piece);
      }
    }
  }

  bool try_add(Index group) {
    const auto stage = KernelStage::of(plan_, group, rows(), components_);
    if (!stage) return false;
    bool is_possible = true;
    int level = 0;
    for_each_piece(*stage, /*of_loads=*/true, [&](Index use, int component, const Piece& piece) {
      is_possible = is_possible &&
                    try_load({piece, group, plan_.uses[use].port, component, none, false}, level);
    });
    state_.rows.reduced |= stage->reduced;
    state_.folds += stage->reduced.any() ? stage->components : 0;
    if (!stage->is_per_row) state_.sweeps = std::max(state_.sweeps, level + 1);
    state_.arguments.add(plan_, group, stage->components);
    if (!is_possible || state_.folds > most_folds || state_.sweeps > most_sweeps ||
        !state_.arguments.fits(state_.sweeps) ||
        (group != first_ && loads.size() + stores.size() > most_chained_uses))
      return false;
    level += stage->reduced.any() ? 1 : 0;
    for_each_piece(*stage, /*of_loads=*/false, [&](Index use, int component, const Piece& piece) {
      if (stage->stores_at(component))
        stores.push_back({piece.region(), group, use, component, level, false, piece.place});
    });
    stages.push_back(*stage);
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
      state_.arguments.add_pieces(1, rest.domain);
      load.piece.box = rest;
      is_possible = is_possible && try_load(load, level);
    });
    loads.push_back({*sheltered, load.group, load.port, load.component, none, true});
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
             !are_in_step(load.piece.place, stored.place) && may_meet(load.piece.region(), stored);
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
  int components_ = 1;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
