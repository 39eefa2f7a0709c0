#pragma once

// On the CPU, all the passes run on a tile of a few whole TADs (the sub-tensors that are reduced)
// before any runs on the next tile, so each operand crosses the memory bus once. The tiles follow
// from the layouts alone, never from the number of threads.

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
#include "weft/formula/lanes.hpp"
#include "weft/primitives/pass_runner.hpp"

namespace weft::detail::inline WEFT_ISA {

using CopyKernel = void (*)(const RawOperand& out, const RawOperand& in);

template <std::size_t MaxOperands>
class TadTiles {
 public:
  TadTiles(const PassProgram& program, CopyKernel copy)
      : program_(program),
        list_(program.list),
        copy_(copy),
        operands_(program.operands.first(program.operands.size() - 1)),
        nest_(program.shape, program.operands) {
    const std::int64_t tads = program.operands.back().layout->size();
    const std::int64_t size = nest_.count();
    nest_.sort_by(tads < size ? largest_of(operands_.first(list_.inputs)) : list_.inputs);
    nest_.merge();
    element_bytes_ =
        static_cast<std::int64_t>(list_.element_slots.count) * list_.element_slots.element_size;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (is_whole(i)) element_bytes_ += operands_[i].element_size;
      streams_ |= i >= list_.inputs && is_streamed(i);
    }
    // Only half of the values for each TAD count, since the others are in passes that are mostly
    // skipped.
    const Slots per_tad = list_.tad_slots;
    element_bytes_ +=
        static_cast<std::int64_t>(per_tad.count) * per_tad.element_size / 2 / (size / tads);
    element_bytes_ = std::max<std::int64_t>(element_bytes_, 1);
    choose_sizes();
    if (fits_cache()) choose_staging();
  }

  void run() const {
    std::int64_t tiles = 1;
    for (int level = 0; level < nest_.depth(); ++level) tiles *= pieces(level);
    std::int64_t tads = 1;
    for (int level = 0; level < nest_.depth(); ++level) {
      if (!is_reduced(level)) tads *= sizes_[level];
    }
    const PassRunner runner(program_, tile_size(), tads);
    // Passes after the first few are mostly cheap or skipped, so they do not count as work.
    constexpr std::int64_t most_counted_passes = 4;
    const auto passes = std::min<std::int64_t>(std::ssize(list_.passes), most_counted_passes);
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
  [[nodiscard]] std::int64_t tile_size() const { return element_count(sizes_); }
  [[nodiscard]] bool fits_cache() const {
    return tile_size() <= tuning::most_tad_tile_bytes / element_bytes_;
  }

  /// Whether the tiles are so few and large that they run one after another, with all the threads
  /// in each pass. Such a pass may allocate, and so fail, which rules out writing over an input.
  [[nodiscard]] bool takes_turns(std::int64_t tiles) const {
    const int threads = threads_for(work_of(tile_size(), element_bytes_));
    return tile_size() > tuning::large_tad_tile_bytes / element_bytes_ &&
           tiles < threads * tuning::pieces_per_share && !is_an_input(list_.inputs);
  }

  static std::int64_t values_bytes(const PassRunner& runner) {
    return PassRunner::aligned_bytes(static_cast<std::int64_t>(runner.value_count()),
                                     sizeof(RawOperand));
  }

  /// Whether an operand moves along every loop.
  [[nodiscard]] bool is_whole(std::size_t operand) const {
    for (int level = 0; level < nest_.depth(); ++level) {
      if (nest_[level].strides[operand] == 0) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_an_input(std::size_t output) const {
    const auto inputs = operands_.first(list_.inputs);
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

  /// Starts from one whole TAD, and grows the tile from the innermost loop outward.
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
      // A tile that is too large for the cache anyway grows only along the loops inside the reduced
      // ones.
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
      // The loop that continues this run may be an earlier one.
      level = -1;
    }
  }

  /// How many of the passes that always run read a value.
  [[nodiscard]] std::int64_t readers_of(ValueId id) const {
    return std::count_if(list_.passes.begin(), list_.passes.end(), [&](const Pass& pass) {
      const auto read = list_.arguments_of(pass);
      return pass.condition == ValueId::none && std::count(read.begin(), read.end(), id) > 0;
    });
  }

  /// Picks the operands that are staged in dense scratch memory. An input is copied there first, if
  /// its rows are not dense and several passes read it. A tile with short rows is transposed, and
  /// then the outputs are staged too, and copied to their places last.
  void choose_staging() {
    if (nest_.depth() == 0) return;
    const bool is_transposed = sizes_[0] < tuning::shortest_tad_row;
    if (is_transposed) {
      const auto longest = std::max_element(sizes_.begin(), sizes_.end()) - sizes_.begin();
      std::swap(nest_[0], nest_[static_cast<int>(longest)]);
      std::swap(sizes_[0], sizes_[longest]);
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      is_staged_[i] = is_whole(i) && nest_[0].strides[i] != operands_[i].element_size &&
                      (i < list_.inputs ? readers_of(static_cast<ValueId>(i)) > 1 : is_transposed);
    }
  }

  /// The layouts of everything in a tile of one shape. The innermost loop is the last axis.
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
  Shape locate(std::int64_t number, std::array<RawOperand, MaxOperands>& places) const {
    Shape tile = sizes_;
    for (std::size_t i = 0; i < operands_.size(); ++i) places[i] = operands_[i];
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
               ? PassRunner::aligned_bytes(tile_size(), operands_[operand].element_size)
               : 0;
  }

  /// Whether the passes stream the outputs, and how far ahead they prefetch the first input.
  [[nodiscard]] Traffic traffic_of_tiles() const {
    Traffic traffic{.streams = streams_};
    for (std::size_t i = list_.inputs; i < operands_.size(); ++i) traffic.streams &= !is_staged_[i];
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
    auto* const values = reinterpret_cast<RawOperand*>(memory);
    std::byte* const scratch = memory + values_bytes(runner);
    Local<Layouts> local;
    Layouts& layouts = *local;
    // `homes` is where each operand lies, and `places` where the passes find it, which differs if
    // it is staged.
    std::array<RawOperand, MaxOperands> homes;
    std::array<RawOperand, MaxOperands> places;
    const Traffic traffic = traffic_of_tiles();
    for (; first < last; ++first) {
      const Shape tile = locate(first, homes);
      if (tile != layouts.elements.shape()) lay_out(tile, layouts);
      std::byte* spare = scratch + runner.scratch_bytes();
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        homes[i].layout = &layouts.operands[i];
        places[i] =
            is_staged_[i] ? RawOperand(spare, layouts.elements, homes[i].element_size) : homes[i];
        spare += staged_bytes(i);
        if (is_staged_[i] && i < list_.inputs) copy_(places[i], homes[i]);
      }
      runner.run(places.data(), values, scratch, layouts.elements, layouts.tads, traffic);
      for (std::size_t i = list_.inputs; i < operands_.size(); ++i) {
        if (is_staged_[i]) copy_(homes[i], places[i]);
      }
    }
  }

  const PassProgram& program_;
  const PassList& list_;
  CopyKernel copy_;
  std::span<const RawOperand> operands_;
  LoopNest<MaxOperands> nest_;
  /// How much of each loop a tile covers.
  Shape sizes_;
  /// The memory that one element of a tile takes, in all the operands and stored values.
  std::int64_t element_bytes_;
  std::array<bool, MaxOperands> is_staged_{};
  bool streams_ = false;
};

inline bool is_tiled(const PassProgram& program) {
  return element_count(program.shape) > tuning::untiled_elements;
}

/// Runs a program on the CPU. `MaxOperands` is at least the number of the program's `operands`.
template <std::size_t MaxOperands>
WEFT_NOINLINE void run_in_tiles(const PassProgram& program, CopyKernel copy) {
  if (is_tiled(program)) return TadTiles<MaxOperands>(program, copy).run();
  run_untiled(program, [](std::size_t bytes) { return allocate_block(bytes); });
}

}  // namespace weft::detail::inline WEFT_ISA
