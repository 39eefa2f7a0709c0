#pragma once

// Runs a band, as band.hpp describes. A buffer whose values are all made and used up inside the
// band is not touched, except at the seams: each thread keeps its latest rows in a ring.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "weft/cpu/runtime/threads.hpp"
#include "weft/cpu/runtime/workspaces.hpp"
#include "weft/lazy/band.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Wavefront {
 public:
  Wavefront(const Band& band, std::size_t buffers, Arena& arena)
      : stages_(arena.copy<Stage>(band.stages)),
        extent_(band.extent),
        rings_(arena.make<Ring>(buffers)) {
    const Band::Extent& extent = band.extent;
    std::ranges::uninitialized_fill(rings_, Ring{});
    for (const Stage& stage : band.stages) {
      begin_ = std::min(begin_, stage.lag);
      end_ = std::max(end_, stage.lag + stage.rows);
    }
    const std::int64_t positions = end_ - begin_;
    tile_ =
        tile_bytes.load(std::memory_order_relaxed) / std::max<std::int64_t>(extent.row_bytes, 1);
    tile_ = aligned(std::clamp<std::int64_t>(tile_, 1, ceil_div(positions, band.threads)));
    // With no seams, every tile is a chunk.
    chunk_ = extent.seam == 0 ? tile_
                              : std::max(aligned(ceil_div(positions, band.threads)), extent.seam);
    chunks_ = extent.seam == 0
                  ? ceil_div(positions, chunk_)
                  : std::clamp<std::int64_t>(rounded_div(positions, chunk_), 1, band.threads);
    find_rings();
    has_streams_ = std::ranges::any_of(stages_, [&](const Stage& stage) { return streams(stage); });
  }

  void run(Starts starts) const {
    const std::int64_t work = extent_.work;
    std::optional<Workspaces> workspaces;
    if (ring_bytes_ > 0)
      workspaces.emplace(std::min<std::int64_t>(threads_for(work), chunks_), ring_bytes_);
    parallel_for(chunks_, work, [&](std::int64_t first, std::int64_t last) {
      const SerialScope one_thread_for_each_chunk;
      std::optional<Workspaces::Lease> lease;
      std::byte* const rings = workspaces ? lease.emplace(*workspaces).data() : nullptr;
      for (; first < last; ++first) run_chunk(first, starts, rings);
      if (has_streams_) finish_streaming();
    });
    if (extent_.seam == 0 || chunks_ == 1) return;
    parallel_for(chunks_ - 1, work, [&](std::int64_t first, std::int64_t last) {
      const SerialScope one_thread_for_each_seam;
      for (; first < last; ++first) {
        const std::int64_t at = begin_ + (first + 1) * chunk_;
        for (const Stage& stage : stages_)
          run_rows(stage, at - stage.lag, at - stage.lead, {starts});
      }
      if (has_streams_) finish_streaming();
    });
  }

 private:
  static constexpr std::int64_t unbounded = Limits<std::int64_t>::max() / 4;

  /// How the stages use a buffer. A delay is the position at which a use reaches the buffer's row
  /// 0.
  struct Ring {
    enum class State { unused, possible, impossible };

    State state = State::unused;
    bool is_read = false;
    std::int64_t pitch = 0;
    std::int64_t most_delay = -unbounded;
    std::int64_t least_delay = unbounded;
    /// The least delay if each stage's lag were its lead.
    std::int64_t least_lead = unbounded;
    std::int64_t rows = 0;
    std::int64_t offset = 0;
  };

  /// The positions of one thread's chunk, and its rings. The first and last chunks have no seam at
  /// their outer ends, and a seam has no rings.
  struct Chunk {
    Starts starts;
    std::int64_t origin = 0;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::byte* rings = nullptr;
  };

  /// Where a row is one element, tiles of whole packs keep the loops aligned.
  static std::int64_t aligned(std::int64_t rows) {
    return rows > std::int64_t{4} * most_lanes ? rows - rows % most_lanes : rows;
  }

  void find_rings() {
    for (const Stage& stage : stages_) {
      for (std::size_t i = 0; i < stage.cell->places.size(); ++i) note_use(stage, i);
    }
    for (Ring& ring : rings_) {
      if (ring.state != Ring::State::possible) continue;
      ring.rows = tile_ + ring.most_delay - ring.least_delay;
      if (ring.rows >= extent_.rows) continue;
      ring.offset = ring_bytes_;
      ring_bytes_ += ceil_div(ring.rows * ring.pitch, most_lanes) * most_lanes;
    }
    for (Ring& ring : rings_) {
      if (ring.rows >= extent_.rows) ring.state = Ring::State::impossible;
    }
  }

  void note_use(const Stage& stage, std::size_t operand) {
    const Track track(stage, operand);
    Ring& ring = rings_[track.buffer];
    ring.is_read |= !track.is_write;
    // Groups run from the greatest number down.
    const Index partner = stage.cell->partners[operand];
    const bool is_inside_band =
        partner <= stages_.front().cell->group && partner >= stages_.back().cell->group;
    if (ring.state == Ring::State::unused) ring.pitch = track.step;
    const bool has_one_row = track.step > 0 && track.first.high - track.first.low == track.step;
    const bool fits = is_inside_band && has_one_row && track.step == ring.pitch;
    ring.state = fits && ring.state != Ring::State::impossible ? Ring::State::possible
                                                               : Ring::State::impossible;
    if (!fits) return;
    const std::int64_t first_row = track.first.low / track.step;
    ring.most_delay = std::max(ring.most_delay, stage.lag - first_row);
    ring.least_delay = std::min(ring.least_delay, stage.lag - first_row);
    ring.least_lead = std::min(ring.least_lead, stage.lead - first_row);
  }

  void run_chunk(std::int64_t number, Starts starts, std::byte* rings) const {
    const std::int64_t origin = begin_ + number * chunk_;
    const Chunk chunk{starts, origin, number == 0 ? -unbounded : origin,
                      number + 1 == chunks_ ? unbounded : origin + chunk_, rings};
    const std::int64_t end = std::min(chunk.end, end_);
    for (std::int64_t at = origin; at < end; at += tile_) {
      for (const Stage& stage : stages_) {
        run_rows(stage, std::max(at - stage.lag, chunk.begin - stage.lead),
                 std::min(at + tile_, end) - stage.lag, chunk);
      }
    }
  }

  /// Runs those of a stage's rows that lie from `first` up to `last`, in as many parts as its rings
  /// break them into.
  void run_rows(const Stage& stage, std::int64_t first, std::int64_t last,
                const Chunk& chunk) const {
    const Cell& cell = *stage.cell;
    FusedLoop::Addresses data;
    last = std::min(last, stage.rows);
    for (first = std::max<std::int64_t>(first, 0); first < last;) {
      std::int64_t rows = last - first;
      for (std::size_t i = 0; i < cell.places.size(); ++i) {
        const Place& place = cell.places[i];
        const std::int64_t offset = place.offset + first * stage.grain * place.steps[0];
        std::byte* const in_ring = find_in_ring(rings_[place.buffer], offset, chunk, rows);
        data[i] = in_ring != nullptr ? in_ring : address_in(chunk.starts, place.buffer, offset);
      }
      Domain part = cell.domain;
      if (part.rank > 0)
        part.sizes[0] = std::min(rows * stage.grain, part.sizes[0] - first * stage.grain);
      cell.loop->run(cell, part, data, has_streams_ && streams(stage));
      first += rows;
    }
  }

  /// The address in its ring of a buffer's byte, or null if that is in the buffer itself. Shortens
  /// `rows` to those that follow it there.
  static std::byte* find_in_ring(const Ring& ring, std::int64_t offset, const Chunk& chunk,
                                 std::int64_t& rows) {
    if (ring.state != Ring::State::possible || chunk.rings == nullptr) return nullptr;
    const std::int64_t row = offset / ring.pitch;
    const std::int64_t after_seam = chunk.begin - ring.least_lead;
    const std::int64_t next_seam = chunk.end - ring.most_delay;
    if (row < after_seam) rows = std::min(rows, after_seam - row);
    if (row < after_seam || row >= next_seam) return nullptr;
    const std::int64_t slot = (row - chunk.origin + ring.most_delay) % ring.rows;
    rows = std::min({rows, next_seam - row, ring.rows - slot});
    return chunk.rings + (ring.offset + offset + (slot - row) * ring.pitch);
  }

  /// Whether a stage's output is too large for the cache, and no stage reads it.
  [[nodiscard]] bool streams(const Stage& stage) const {
    const Cell& cell = *stage.cell;
    const Place& out = cell.places.back();
    return cell.domain.rank > 0 &&
           cell.domain.sizes[0] * out.steps[0] >= tuning::streamed_result_bytes &&
           !rings_[out.buffer].is_read && !cell.loop->reduces() &&
           (cell.domain.rank == 1 || out.steps[cell.domain.rank - 2] % platform::cache_line == 0);
  }

  std::span<const Stage> stages_;
  Band::Extent extent_;
  std::span<Ring> rings_;
  std::int64_t ring_bytes_ = 0;
  std::int64_t begin_ = unbounded;
  std::int64_t end_ = -unbounded;
  std::int64_t tile_;
  std::int64_t chunk_;
  std::int64_t chunks_;
  bool has_streams_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
