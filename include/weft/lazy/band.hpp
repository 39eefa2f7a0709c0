#pragma once

// A band is a chain of loops that run tile by tile along their outermost axes, so that each finds
// in the cache what the one before has written. This is skewed tiling, with split tiles for
// threads.
//
// A stage is one cell of a loop, cut into rows. It does its row `i` when the band is at position
// `i + lag`, which is late enough for every earlier row that it depends on. A thread takes a chunk
// of positions. At the chunk's start `p` a stage can begin only with row `p - lead`, since the rows
// before depend on the chunk before. The rows from `p - lag` up to `p - lead` are a seam, and run
// afterwards.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "weft/lazy/fused_loop.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

inline std::int64_t floor_div(std::int64_t a, std::int64_t positive) {
  return a / positive - (a % positive < 0 ? 1 : 0);
}

inline std::int64_t rounded_div(std::int64_t a, std::int64_t positive) {
  return (a + positive / 2) / positive;
}

struct Stage {
  [[nodiscard]] std::int64_t outer_size() const {
    return std::max<std::int64_t>(cell->domain.sizes[0], 1);
  }

  const Cell* cell;
  /// The positions along the cell's outermost axis that make one row.
  std::int64_t grain;
  std::int64_t rows;
  std::int64_t lag;
  std::int64_t lead;
};

/// The memory that an operand of a stage may touch, row by row.
struct Track {
  Track(const Stage& stage, std::size_t operand)
      : buffer(stage.cell->places[operand].buffer),
        is_write(operand >= stage.cell->loop->inputs()),
        rows(stage.rows),
        lag(stage.lag),
        lead(stage.lead) {
    const Place& place = stage.cell->places[operand];
    Domain row = stage.cell->domain;
    if (rows > 1 && place.steps[0] > 0) {
      row.sizes[0] = stage.grain;
      step = stage.grain * place.steps[0];
    }
    first = Region(place, row).bytes;
    if (step == 0) return;
    bytes = std::min(step, first.high - first.low);
    // Widened to whole rows of the buffer, the slices of a stencil mostly have the same tracks.
    first = {first.low / step * step, ceil_div(first.high, step) * step};
  }

  [[nodiscard]] Interval at(std::int64_t row) const {
    return {first.low + row * step, first.high + row * step};
  }
  [[nodiscard]] Interval whole() const { return {first.low, at(rows - 1).high}; }

  /// The first row that reaches into some bytes, and the last, even if the track has no such rows.
  [[nodiscard]] std::int64_t first_row_in(Interval range) const {
    return step == 0 ? 0 : floor_div(range.low - first.high, step) + 1;
  }
  [[nodiscard]] std::int64_t last_row_in(Interval range) const {
    return step == 0 ? rows - 1 : floor_div(range.high - 1 - first.low, step);
  }

  std::uint32_t buffer;
  bool is_write;
  std::int64_t rows;
  /// The bytes from one row to the next, or 0 if every row may touch all of `first`.
  std::int64_t step = 0;
  Interval first;
  /// How much of the cache a row takes.
  std::int64_t bytes = 0;
  /// The greatest lag and the least lead of the stages that have this track.
  std::int64_t lag;
  std::int64_t lead;
};

class Band {
 public:
  explicit Band(int thread_count) : threads(thread_count) {}

  /// Empties the band. `scale` is the grain of the first stage that has several rows.
  void restart(std::int64_t scale) {
    stages.clear();
    tracks_.clear();
    extent = {};
    scale_ = scale;
    groups_ = 0;
  }

  /// Adds all the cells of a group, or returns false and adds none. The band then takes no more.
  bool add(std::span<const Cell> cells) {
    const std::size_t earlier = stages.size();
    const Extent before = extent;
    ++groups_;
    if (tracks_.size() < most_tracks &&
        std::ranges::all_of(cells, [&](const Cell& cell) { return add_stage(cell); }))
      return true;
    stages.resize(earlier);
    extent = before;
    return false;
  }

  /// After a refusal, how many times longer the rows would have had to be.
  [[nodiscard]] std::int64_t wanted_coarsening() const { return wanted_coarsening_; }

  /// A lone stage is tiled too if its rows need no staging, which spares it the planner.
  [[nodiscard]] bool is_worth_tiling() const {
    return extent.has_large_stage && (extent.long_stages > 1 || extent.has_direct_stage);
  }

  struct Extent {
    /// The most rows of a stage, and of a seam.
    std::int64_t rows = 1;
    std::int64_t seam = 0;
    std::int64_t row_bytes = 0;
    std::int64_t work = 0;
    std::size_t long_stages = 0;
    bool has_large_stage = false;
    bool has_direct_stage = false;
  };

  int threads;
  CachedVector<Stage> stages;
  Extent extent;

 private:
  /// Whether a cell can be cut along its outermost axis, and still be read efficiently.
  static bool has_rows(const Cell& cell) {
    if (cell.domain.rank == 0 || cell.places.back().steps[0] == 0) return false;
    const std::size_t last = cell.domain.rank - 1;
    return std::ranges::none_of(cell.places, [&](const Place& place) {
      return place.steps[0] != 0 && std::abs(place.steps[0]) < std::abs(place.steps[last]);
    });
  }

  /// A track of the band, and an operand of the new stage in the same buffer.
  struct Anchor {
    const Track* track = nullptr;
    const Place* place = nullptr;
  };

  /// The pair that a new stage's rows should be lined up by: at best, one with a write.
  [[nodiscard]] Anchor anchor_for(const Cell& cell) const {
    Anchor anchor;
    for (std::size_t i = cell.places.size(); i-- > 0;) {
      const Place& place = cell.places[i];
      if (cell.domain.rank > 0 && place.steps[0] <= 0) continue;
      for (std::size_t number = tracks_.size(); number-- > 0;) {
        const Track* const track = &tracks_[number];
        if (track->buffer != place.buffer || track->step == 0) continue;
        if (track->is_write || i >= cell.loop->inputs()) return {track, &place};
        if (anchor.track == nullptr) anchor = {track, &place};
      }
    }
    return anchor;
  }

  /// The grain with which a stage keeps pace with the band, or 0 if the band's rows are too short.
  std::int64_t grain_for(const Stage& stage, Anchor anchor, bool is_large) {
    const std::int64_t outer = stage.outer_size();
    if (!has_rows(*stage.cell)) return outer;
    if (extent.rows == 1) {
      const bool is_run = stage.cell->domain.rank == 1 && stage.cell->has_dense_rows;
      return is_run && !is_large ? outer : scale_;
    }
    // The stage moves `ours` for each position, while the band moves `theirs` for each row.
    const std::int64_t ours = anchor.track != nullptr ? anchor.place->steps[0] : extent.rows;
    const std::int64_t theirs = anchor.track != nullptr ? anchor.track->step : outer;
    wanted_coarsening_ = rounded_div(ours, theirs);
    return wanted_coarsening_ > 1 ? 0 : rounded_div(theirs, ours);
  }

  bool add_stage(const Cell& cell) {
    const bool is_large = 2 * cell.bytes > tile_bytes.load(std::memory_order_relaxed);
    const Anchor anchor = anchor_for(cell);
    Stage stage{&cell, 1, 1, 0, 0};
    wanted_coarsening_ = 1;
    stage.grain = std::min(grain_for(stage, anchor, is_large), stage.outer_size());
    if (stage.grain == 0) return false;
    stage.rows = ceil_div(stage.outer_size(), stage.grain);
    if (is_large && stage.rows < std::int64_t{2} * threads) return false;

    SmallVector<Track, most_operands> own;
    for (std::size_t i = 0; i < cell.places.size(); ++i) *own.extend() = Track(stage, i);
    if (!follow_conflicts(stage, own) && anchor.track != nullptr) {
      const std::int64_t shift = anchor.track->last_row_in({0, anchor.place->offset + 1});
      // A longer shift is to another part of the buffer, unless the stage is a single row.
      if (stage.rows == 1 || 2 * std::abs(shift) < extent.rows)
        stage.lag = stage.lead = anchor.track->lead + shift;
    }
    for (Track& track : own) remember(track, stage);
    extent.rows = std::max(extent.rows, stage.rows);
    extent.seam = std::max(extent.seam, stage.lag - stage.lead);
    extent.work += cell.bytes * cell.loop->cost();
    extent.has_large_stage |= is_large;
    extent.has_direct_stage |= is_large && cell.has_dense_rows && !cell.loop->reduces() &&
                               !cell.loop->routine.is_copy() &&
                               cell.domain.sizes[cell.domain.rank - 1] >= most_lanes;
    extent.long_stages += stage.rows > 1 ? 1 : 0;
    stages.push_back(stage);
    return extent.long_stages < 2 ? has_short_seams() : has_short_seams() && fits_cache();
  }

  /// Sets a stage's lag and lead from the earlier tracks that it must follow, if there are any.
  bool follow_conflicts(Stage& stage, const SmallVector<Track, most_operands>& own) const {
    bool has_any = false;
    for (const Track& later : own) {
      for (const Track& earlier : tracks_) {
        if (earlier.buffer != later.buffer || !(earlier.is_write || later.is_write) ||
            !earlier.whole().overlaps(later.whole()))
          continue;
        // The distance between rows that conflict is linear, so it is extreme at the two ends.
        for (const std::int64_t row :
             {std::max<std::int64_t>(later.first_row_in(earlier.whole()), 0),
              std::min(later.last_row_in(earlier.whole()), later.rows - 1)}) {
          const std::int64_t lag = earlier.lag + earlier.last_row_in(later.at(row)) - row;
          const std::int64_t lead = earlier.lead + earlier.first_row_in(later.at(row)) - row;
          stage.lag = has_any ? std::max(stage.lag, lag) : lag;
          stage.lead = has_any ? std::min(stage.lead, lead) : lead;
          has_any = true;
        }
      }
    }
    return has_any;
  }

  void remember(Track& track, const Stage& stage) {
    track.lag = stage.lag;
    track.lead = stage.lead;
    std::int64_t counted = 0;
    Track* twin = nullptr;
    for (Track& earlier : tracks_) {
      if (earlier.buffer != track.buffer || !earlier.whole().overlaps(track.whole())) continue;
      counted = std::max(counted, earlier.bytes);
      if (earlier.is_write == track.is_write && earlier.rows == track.rows &&
          earlier.step == track.step && earlier.first.low == track.first.low &&
          earlier.first.high == track.first.high)
        twin = &earlier;
    }
    extent.row_bytes += std::max<std::int64_t>(track.bytes - counted, 0);
    if (twin == nullptr) return tracks_.push_back(track);
    twin->lag = std::max(twin->lag, track.lag);
    twin->lead = std::min(twin->lead, track.lead);
    twin->bytes = std::max(twin->bytes, track.bytes);
  }

  /// One step of a stencil in place, whose seam is two rows, is worth a band even on few rows.
  [[nodiscard]] bool has_short_seams() const {
    const std::int64_t chunk = extent.rows / threads;
    return extent.seam <= std::max(chunk / chunk_to_seam, std::min<std::int64_t>(chunk / 2, 2));
  }

  [[nodiscard]] bool fits_cache() const {
    const std::int64_t limit = groups_ <= wide_band_groups ? wide_band_bytes : band_bytes;
    return extent.row_bytes <= limit / (extent.seam + 1);
  }

  std::int64_t scale_;
  std::int64_t wanted_coarsening_ = 0;
  std::size_t groups_ = 0;
  CachedVector<Track> tracks_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
