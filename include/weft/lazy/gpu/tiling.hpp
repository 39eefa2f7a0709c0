#pragma once

// How the threads of a kernel cover its domain. A team of threads sweeps a row, or a span of one
// that is split among blocks. Each thread takes a few groups of neighbouring elements at a time. A
// kernel that only maps has rows too, so that the work of finding an element is done once for many.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <tuple>

#include "weft/lazy/gpu/dataflow.hpp"
#include "weft/lazy/raw_operands.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

struct Sharing {
  [[nodiscard]] int block() const { return std::max(team, gpu_tuning::block_threads); }
  [[nodiscard]] std::int64_t splits() const { return ceil_div(groups, span); }
  [[nodiscard]] std::int64_t blocks() const { return ceil_div(rows, block() / team) * splits(); }
  [[nodiscard]] bool loops() const { return span > std::int64_t{team} * unroll; }

  /// The sharing of the second kernel, which merges the totals of the splits.
  [[nodiscard]] Sharing of_splits() const {
    return {rows, splits(), splits(), gpu::threads_covering(splits() / 4)};
  }

  std::int64_t rows;
  /// The groups in a row, and those of them that one team takes.
  std::int64_t groups;
  std::int64_t span;
  int team;
  /// The distance between a team's threads, which is over 1 if the teams are interleaved.
  int gap = 1;
  /// The elements in a group, and the groups that a thread loads at once.
  int lanes = 1;
  int unroll = 1;
};

class Tiling {
 public:
  Tiling(const Dataflow& flow, Starts starts) : flow_(flow), starts_(starts) {
    arrange_axes();
    if (flow.rows.reduced.none()) {
      share_map();
    } else if (flow.rows.lie_across()) {
      share_columns();
    } else {
      share_rows();
    }
    constexpr std::int64_t narrow_limit = std::int64_t{1} << 30;
    is_wide = sharing.rows >= narrow_limit || count_of(domain) / sharing.rows >= narrow_limit ||
              std::ranges::any_of(places(), [&](const Place& place) {
                return std::ranges::any_of(
                    place.steps, [](std::int64_t step) { return std::abs(step) >= narrow_limit; });
              });
  }

  /// The place of each piece of the dataflow, over `domain`.
  [[nodiscard]] std::span<const Place> places() const {
    return std::span(places_).first(flow_.pieces.size());
  }

  /// Calls `f(axis, first, end)` for each axis along which a piece holds only for some positions.
  template <class F>
  void for_each_bound(std::size_t piece, F f) const {
    const Box& box = flow_.pieces[piece].box;
    for (const Place& marker : std::span(places_).subspan(flow_.pieces.size() + 1)) {
      const auto given = static_cast<std::size_t>(marker.offset);
      if (box.domain.sizes[given] == flow_.rows.domain.sizes[given]) continue;
      f(static_cast<std::size_t>(std::ranges::find(marker.steps, 1) - marker.steps.begin()),
        box.first[given], box.first[given] + box.domain.sizes[given]);
    }
  }

  /// The axes are merged. The first `kept` of them number the rows, and the others lie along one.
  Domain domain{};
  std::size_t kept = 0;
  Sharing sharing{};
  /// Whether some position or step needs 64 bits.
  bool is_wide;

 private:
  /// Sorts and merges the axes. Markers, which are places that no memory has, keep apart the axes
  /// that must stay so: the first moves along all the kept axes, and each other along one that a
  /// piece is cut on, which its `offset` names.
  void arrange_axes() {
    const Rows& rows = flow_.rows;
    std::array<std::size_t, most_axes> order;
    std::iota(order.begin(), order.end(), 0);
    // Rows that repeat the lead come together, so that all but the first find it in the cache.
    const bool repeats_go_last = rows.reduced.any() && !rows.lie_across();
    std::ranges::sort(order, {}, [&](std::size_t axis) {
      const bool goes_first = rows.lead[axis] == 0 && (rows.reduced[axis] || !repeats_go_last);
      return std::tuple(axis >= rows.domain.rank, rows.reduced[axis], !goes_first,
                        -std::abs(rows.lead[axis]), axis);
    });
    const auto sorted = [&](const PerAxis& given) {
      PerAxis result;
      std::ranges::transform(order, result.begin(), [&](std::size_t axis) { return given[axis]; });
      return result;
    };
    domain = {rows.domain.rank, sorted(rows.domain.sizes)};
    for (const Piece& piece : flow_.pieces)
      places_.emplace_back(piece.place).steps = sorted(piece.place.steps);
    Place& of_rows = places_.emplace_back();
    std::int64_t step = 1;
    for (std::size_t axis = domain.rank - rows.reduced.count(); axis-- > 0;
         step *= domain.sizes[axis])
      of_rows.steps[axis] = step;
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      const auto is_cut = [&](const Piece& piece) {
        return piece.box.domain.sizes[order[axis]] < domain.sizes[axis];
      };
      if (std::ranges::any_of(flow_.pieces, is_cut))
        places_.emplace_back(Place{0, 0, static_cast<std::int64_t>(order[axis]), {}}).steps[axis] =
            1;
    }
    merge_axes(domain, places_);
    if (domain.rank == 0) domain = {1, {1}};
    if (rows.reduced.any())
      kept = most_axes -
             static_cast<std::size_t>(std::ranges::count(places_[flow_.pieces.size()].steps, 0));
  }

  [[nodiscard]] std::size_t innermost() const { return domain.rank - 1; }

  /// The size of the widest element that is loaded or stored along a row.
  [[nodiscard]] int widest() const {
    std::uint32_t size = 0;
    for (const Place& place : places())
      size = std::max(size, place.steps[innermost()] != 0 ? place.size : 0);
    return static_cast<int>(size > 0 ? size : sizeof(float));
  }

  [[nodiscard]] bool allows_lanes(int lanes) const {
    bool allows = domain.sizes[innermost()] % lanes == 0;
    for (std::size_t piece = 0; allows && piece < places().size(); ++piece) {
      for_each_bound(piece, [&](std::size_t axis, std::int64_t first, std::int64_t end) {
        allows &= axis != innermost() || (first | end) % lanes == 0;
      });
      const Place& place = places()[piece];
      if (place.steps[innermost()] == 0) continue;
      auto distances =
          reinterpret_cast<std::uintptr_t>(address_in(starts_, place.buffer, place.offset));
      for (std::size_t axis = 0; axis < innermost(); ++axis)
        distances |= static_cast<std::uintptr_t>(place.steps[axis]);
      allows &= place.steps[innermost()] == place.size &&
                distances % (place.size * static_cast<std::uintptr_t>(lanes)) == 0;
    }
    return allows;
  }

  [[nodiscard]] bool is_short_of_threads() const {
    return flow_.effort > long_effort && count_of(domain) < gpu_tuning::enough_threads;
  }

  [[nodiscard]] int most_lanes_allowed() const {
    // A long formula on few elements ends soonest with a thread for each.
    if (is_short_of_threads()) return 1;
    int lanes = std::min(static_cast<int>(gpu_tuning::group_bytes) / widest(), most_gpu_lanes);
    while (lanes > 1 && (lanes * flow_.effort > 2 * unrolled_effort || !allows_lanes(lanes)))
      lanes /= 2;
    return lanes;
  }

  /// The groups that make so many `bytes` of the widest operand, if there is room for them.
  [[nodiscard]] int unroll_for(int bytes) const {
    int words = 0;
    for (const Dataflow::Value& value : flow_.values) {
      if (value.kind == Dataflow::Value::Kind::load &&
          places()[value.first].steps[innermost()] != 0)
        words += std::max(static_cast<int>(value.size) * sharing.lanes / 4, 1);
    }
    const int most = std::min({bytes / (widest() * sharing.lanes), most_gpu_lanes,
                               most_loaded_words / std::max(words, 1),
                               unrolled_effort / std::max(flow_.effort * sharing.lanes, 1)});
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(most, 1))));
  }

  void count_rows(int lanes) {
    sharing.lanes = lanes;
    sharing.rows = count_of({kept, domain.sizes});
    sharing.span = sharing.groups = count_of(domain) / sharing.rows / lanes;
  }

  /// An axis along which a large input is dense, if each of its elements in a row has its own
  /// sector.
  [[nodiscard]] std::size_t transposed_axis() const {
    for (const Place& place : places()) {
      if (std::abs(place.steps[innermost()]) < gpu_tuning::sector_bytes ||
          Region(place, domain).distinct() * small_operand_ratio <= count_of(domain))
        continue;
      for (std::size_t axis = 0; axis < innermost(); ++axis) {
        if (std::abs(place.steps[axis]) == place.size) return axis;
      }
    }
    return most_axes;
  }

  void share_map() {
    const int lanes = most_lanes_allowed();
    const std::size_t transposed = transposed_axis();
    int team = row_team;
    if (transposed < most_axes) {
      // A block of many short rows uses the whole of each cache line that it reads.
      std::swap(domain.sizes[transposed], domain.sizes[innermost() - 1]);
      for (Place& place : places_) std::swap(place.steps[transposed], place.steps[innermost() - 1]);
      team = static_cast<int>(gpu_tuning::sector_bytes) / std::max(widest(), 2);
    }
    const std::int64_t groups = domain.sizes[innermost()] / lanes;
    // With one load for each operand, idle threads would leave too few bytes in flight.
    const bool has_idlers =
        lanes > 1 && ceil_div(groups, team) * team > groups + groups / idle_share;
    if (transposed < most_axes || (groups >= shortest_own_row && !has_idlers)) kept = innermost();
    count_rows(lanes);
    sharing.unroll = is_short_of_threads() ? 1 : unroll_for(gpu_tuning::group_bytes);
    sharing.team = kept == 0
                       ? gpu_tuning::block_threads
                       : gpu::threads_covering(ceil_div(sharing.groups, sharing.unroll), team);
    sharing.span = std::int64_t{sharing.team} * sharing.unroll;
  }

  void share_rows() {
    count_rows(most_lanes_allowed());
    const std::int64_t groups = sharing.groups;
    const std::int64_t length = groups * sharing.lanes;
    const int coalescing =
        gpu::threads_covering(groups / 2, coalesced_bytes / (widest() * sharing.lanes));
    if (flow_.sweeps == 1) {
      const int filling =
          gpu::threads_covering(std::min(gpu_tuning::enough_threads / sharing.rows, groups));
      sharing.team =
          std::max({coalescing, filling, gpu::threads_covering(length / folded_by_a_thread)});
    } else if (length <= gpu_tuning::most_held_elements) {
      sharing.team = std::max(
          coalescing, gpu::threads_covering(
                          ceil_div(length, widest() > 2 ? held_by_a_thread / 2 : held_by_a_thread),
                          largest_holding_team));
    } else {
      sharing.team = largest_team;
    }
    share_chain();
  }

  void share_columns() {
    count_rows(1);
    const bool is_alone = sharing.groups <= gpu_tuning::shortest_chain;
    const int side_by_side = gpu::threads_covering(sharing.rows, gpu_tuning::coalesced_threads);
    sharing.team = is_alone ? 1 : gpu_tuning::block_threads / side_by_side;
    sharing.gap = is_alone ? 1 : side_by_side;
    share_chain();
  }

  /// Decides how a thread goes through its groups of a row, once the team is known.
  void share_chain() {
    const std::int64_t chain = ceil_div(sharing.groups, sharing.team);
    const bool is_held = flow_.sweeps > 1 && chain * sharing.lanes <= held_by_a_thread;
    sharing.unroll =
        gpu::threads_covering(chain, is_held ? held_by_a_thread : unroll_for(looped_bytes));
    if (flow_.sweeps == 1)
      sharing.span = gpu::share_of_chain(chain, sharing.blocks()) * sharing.team;
  }

  const Dataflow& flow_;
  Starts starts_;
  CachedVector<Place> places_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
