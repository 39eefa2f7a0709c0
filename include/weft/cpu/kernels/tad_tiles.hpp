#pragma once

// On the CPU, all the passes run on a few whole TADs before any runs on the next few, so each
// operand crosses the memory bus once. The tiles follow from the layouts alone, never the threads.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/cpu/runtime/workspaces.hpp"
#include "weft/primitives/pass_runner.hpp"

namespace weft::detail::inline WEFT_ISA {

template <std::size_t MaxOperands>
class TadTiles {
 public:
  /// The operands are the inputs, the outputs, and last a layout with one element for each TAD.
  TadTiles(const char* op, const PassList& list, const Shape& shape,
           std::span<const RawOperand> operands)
      : op_(op),
        list_(list),
        operands_(operands.first(operands.size() - 1)),
        nest_(shape, operands) {
    const std::int64_t size = nest_.count();
    const bool reduces = operands.back().layout->size() < size;
    nest_.sort_by(reduces ? largest_of(operands.first(list.inputs())) : list.inputs());
    nest_.merge();
    element_bytes_ =
        static_cast<std::int64_t>(list.element_slots().count) * list.element_slots().element_size;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (is_whole(i)) element_bytes_ += operands_[i].element_size;
      streams_ |= i >= list.inputs() && is_streamed(i);
    }
    // About half of the values for each TAD are seldom computed.
    const Slots per_tad = list.tad_slots();
    element_bytes_ += static_cast<std::int64_t>(per_tad.count) * per_tad.element_size / 2 /
                      (size / operands.back().layout->size());
    element_bytes_ = std::max<std::int64_t>(element_bytes_, 1);
    choose_sizes();
    if (fits_cache()) choose_staging();
  }

  /// `device` is the `Cpu`, which the passes are handed.
  void run(const void* device) const {
    std::int64_t tiles = 1;
    for (int level = 0; level < nest_.depth(); ++level) tiles *= pieces(level);
    std::int64_t tads = 1;
    for (int level = 0; level < nest_.depth(); ++level) {
      if (!is_reduced(level)) tads *= sizes_[level];
    }
    const PassRunner runner(op_, device, list_, tile_size(), tads);
    const auto passes = std::min<std::int64_t>(std::ssize(list_.passes()), 4);
    const std::int64_t work =
        takes_turns(tiles) ? 0 : work_of(nest_.count(), element_bytes_ * passes);
    std::int64_t bytes = values_bytes(runner) + runner.scratch_bytes();
    for (std::size_t i = 0; i < operands_.size(); ++i) bytes += staged_bytes(i);
    Workspaces workspaces(std::min<std::int64_t>(threads_for(work), tiles), bytes);
    parallel_for(tiles, work, [&](std::int64_t first, std::int64_t last) {
      run_tiles(runner, Workspaces::Lease(workspaces).data(), first, last);
    });
  }

 private:
  [[nodiscard]] bool is_reduced(int level) const {
    return nest_[level].strides[operands_.size()] == 0;
  }
  [[nodiscard]] std::int64_t pieces(int level) const {
    return ceil_div(nest_[level].size, sizes_[level]);
  }
  [[nodiscard]] std::int64_t tile_size() const { return AxisSet::all().count(sizes_); }
  [[nodiscard]] bool fits_cache() const {
    return tile_size() <= tuning::most_tad_tile_bytes / element_bytes_;
  }

  /// A few large tiles take turns, and each of their passes has all the threads. Such a pass may
  /// allocate, which must not fail once a tile of an input has been overwritten.
  [[nodiscard]] bool takes_turns(std::int64_t tiles) const {
    const int threads = threads_for(work_of(tile_size(), element_bytes_));
    return tile_size() > tuning::large_tad_tile_bytes / element_bytes_ &&
           tiles < threads * tuning::pieces_per_share && !is_an_input(list_.inputs());
  }

  static std::int64_t values_bytes(const PassRunner& runner) {
    return PassRunner::slot_bytes(static_cast<std::int64_t>(runner.value_count()),
                                  sizeof(Location));
  }

  /// Whether an operand moves along every loop.
  [[nodiscard]] bool is_whole(std::size_t operand) const {
    for (int level = 0; level < nest_.depth(); ++level) {
      if (nest_[level].strides[operand] == 0) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_an_input(std::size_t output) const {
    const auto inputs = operands_.first(list_.inputs());
    return std::any_of(inputs.begin(), inputs.end(), [&](const RawOperand& input) {
      return input.data == operands_[output].data;
    });
  }

  /// An output that is also an input is in the cache already, so streaming would gain nothing.
  [[nodiscard]] bool is_streamed(std::size_t output) const {
    const RawOperand& out = operands_[output];
    return !is_an_input(output) &&
           out.layout->size() * out.element_size >= tuning::streamed_result_bytes;
  }

  void choose_sizes() {
    for (int level = 0; level < nest_.depth(); ++level) {
      sizes_.push_back(is_reduced(level) ? nest_[level].size : 1);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (is_whole(i)) cover_run_of(i);
    }
    const std::int64_t wanted =
        fits_cache() ? tuning::tad_tile_bytes / element_bytes_ : Limits<std::int64_t>::max();
    for (int level = 0; level < nest_.depth(); ++level) {
      // Out of the cache, only the loops inside the TAD's are worth taking whole.
      if (!fits_cache() && is_reduced(level)) return;
      std::int64_t size = wanted / (tile_size() / sizes_[level]);
      if (size > most_lanes) size -= size % most_lanes;
      sizes_[level] = std::clamp(size, sizes_[level], nest_[level].size);
    }
  }

  /// Grows the tile along the loops in which an operand's elements are nearest to each other.
  void cover_run_of(std::size_t operand) {
    std::int64_t run = operands_[operand].element_size;
    for (int level = 0; level < nest_.depth() && run < tuning::tad_tile_run_bytes; ++level) {
      const Loop<MaxOperands>& loop = nest_[level];
      if (std::abs(loop.strides[operand]) != run) continue;
      const std::int64_t enough = ceil_div(tuning::tad_tile_run_bytes, run);
      sizes_[level] = std::max(sizes_[level], std::min(enough, loop.size));
      run *= loop.size;
      level = -1;
    }
  }

  /// An input that several passes read is first copied, if its rows are not dense. A tile with
  /// short rows is turned, and then the outputs are copied to their places last.
  void choose_staging() {
    if (nest_.depth() == 0) return;
    const bool is_turned = sizes_[0] < tuning::shortest_tad_row;
    if (is_turned) {
      const auto longest = std::max_element(sizes_.begin(), sizes_.end()) - sizes_.begin();
      std::swap(nest_[0], nest_[static_cast<int>(longest)]);
      std::swap(sizes_[0], sizes_[longest]);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      is_staged_[i] =
          is_whole(i) && nest_[0].strides[i] != operands_[i].element_size &&
          (i < list_.inputs() ? list_.readers_of(static_cast<ValueId>(i)) > 1 : is_turned);
    }
  }

  /// The layouts of everything in a tile of one shape. Its innermost loop is its last axis.
  struct Layouts {
    Layout elements;
    Layout tads;
    std::array<Layout, MaxOperands> operands;
  };

  void lay_out(const Shape& tile, Layouts& layouts) const {
    const auto moving = [&](std::size_t operand) {
      Shape shape = tile;
      for (int level = 0; level < nest_.depth(); ++level) {
        if (nest_[level].strides[operand] == 0) shape[-1 - level] = 1;
      }
      return shape;
    };
    layouts.elements = Layout(tile);
    layouts.tads = Layout(moving(operands_.size()));
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      Strides strides = tile;
      for (int level = 0; level < nest_.depth(); ++level) {
        strides[-1 - level] = nest_[level].strides[i] / operands_[i].element_size;
      }
      layouts.operands[i] = Layout(moving(i), strides);
    }
  }

  /// Finds where a tile starts in each operand, and returns its shape.
  Shape locate(std::int64_t number, std::array<Location, MaxOperands>& places) const {
    Shape tile = sizes_;
    for (std::size_t i = 0; i < operands_.size(); ++i) places[i].data = operands_[i].data;
    for (int level = 0; level < nest_.depth(); ++level) {
      const std::int64_t count = pieces(level);
      const std::int64_t start = number % count * sizes_[level];
      number /= count;
      tile[-1 - level] = std::min(sizes_[level], nest_[level].size - start);
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        places[i].data += start * nest_[level].strides[i];
      }
    }
    return tile;
  }

  [[nodiscard]] std::int64_t staged_bytes(std::size_t operand) const {
    return is_staged_[operand]
               ? PassRunner::slot_bytes(tile_size(), operands_[operand].element_size)
               : 0;
  }

  [[nodiscard]] Traffic traffic_of_tiles() const {
    Traffic traffic{.streams = streams_};
    for (std::size_t i = list_.inputs(); i < operands_.size(); ++i)
      traffic.streams &= !is_staged_[i];
    int level = 0;
    while (level < nest_.depth() && pieces(level) == 1) ++level;
    const bool is_far =
        operands_[0].layout->size() * operands_[0].element_size >= tuning::prefetched_input_bytes;
    if (level < nest_.depth() && is_far && !is_staged_[0]) {
      const std::int64_t step = sizes_[level] * nest_[level].strides[0];
      if (std::abs(step) <= tuning::tad_tile_bytes) traffic.ahead = static_cast<std::int32_t>(step);
    }
    return traffic;
  }

  WEFT_NOINLINE void run_tiles(const PassRunner& runner, std::byte* memory, std::int64_t first,
                               std::int64_t last) const {
    auto* const values = reinterpret_cast<Location*>(memory);
    std::byte* const scratch = memory + values_bytes(runner);
    Local<Layouts> local;
    Layouts& layouts = *local;
    std::array<Location, MaxOperands> homes;
    std::array<Location, MaxOperands> places;
    const auto copy = [&](std::size_t operand, const Location& to, const Location& from) {
      const std::int64_t size = operands_[operand].element_size;
      copy_kernel({to.data, *to.layout, size}, {from.data, *from.layout, size});
    };
    const Traffic traffic = traffic_of_tiles();
    for (; first < last; ++first) {
      const Shape tile = locate(first, homes);
      if (tile != layouts.elements.shape()) lay_out(tile, layouts);
      std::byte* spare = scratch + runner.scratch_bytes();
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        homes[i].layout = &layouts.operands[i];
        places[i] = is_staged_[i] ? Location{spare, &layouts.elements} : homes[i];
        spare += staged_bytes(i);
        if (is_staged_[i] && i < list_.inputs()) copy(i, places[i], homes[i]);
      }
      runner.run(places, values, scratch, layouts.elements, layouts.tads, traffic);
      for (std::size_t i = list_.inputs(); i < operands_.size(); ++i) {
        if (is_staged_[i]) copy(i, homes[i], places[i]);
      }
    }
  }

  const char* op_;
  const PassList& list_;
  std::span<const RawOperand> operands_;
  LoopNest<MaxOperands> nest_;
  /// How much of each loop a tile covers.
  Shape sizes_;
  /// The memory that one element of a tile takes, in all the operands and stored values.
  std::int64_t element_bytes_;
  std::array<bool, MaxOperands> is_staged_{};
  bool streams_ = false;
};

}  // namespace weft::detail::inline WEFT_ISA
