#pragma once

// Scans along the fastest axis. A line gets a warp, or if lines are few, several blocks.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/look_back.hpp"
#include "weft/cuda/kernels/warp.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// The lines of a scan. In `starts`, operand 0 is the input and operand 1 the output.
template <class Total, class R, class T>
struct ScannedLines {
  [[nodiscard]] __device__ static Total total_of(T value) {
    return convert<Total>(Lane(value)).value;
  }

  [[nodiscard]] __device__ static R result_of(Total total) { return convert<R>(Lane(total)).value; }

  const T* in;
  R* out;
  std::int64_t in_step;
  std::int64_t out_step;
  std::int64_t length;
  Grid<usual_operands> starts;
  Total identity;
};

/// A part of a dense line in a warp's registers: `Count` stretches, of a group for each thread.
template <class Op, class Total, class R, class T, int Count>
class WarpPart {
 public:
  static constexpr int lanes = std::min(group_lanes<R, T>, 8);
  static constexpr int stretch = lanes * warp_threads;
  static constexpr int size = Count * stretch;

  /// Loads part `number` of the line at `start`. The line's first group is short if that aligns the
  /// stores of the others.
  __device__ __forceinline__ WarpPart(const ScannedLines<Total, R, T>& lines,
                                      const Offsets<usual_operands>& start, std::int64_t number)
      : lines_(lines) {
    const std::int64_t first = number * size - (start[1] / std::int64_t{sizeof(R)} & (lanes - 1));
    begin_ = first < 0 ? static_cast<int>(-first) : 0;
    end_ = static_cast<int>(std::clamp<std::int64_t>(lines.length - first, 0, int{size}));
    out_ = moved_by(lines.out, start[1]) + first;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (count(i) <= 0) continue;
      const T* const from = moved_by(lines.in, start[0] + (first + low(i)) * lines.in_step);
      values_[i] = Group<T, lanes>::load(from, lines.in_step, count(i));
    }
  }

  [[nodiscard]] __device__ bool is_empty() const {
    return end_ == 0;
  }

  /// Works out the running totals, which go on from `carry`, and returns the last one.
  __device__ __forceinline__ Total scan(Total carry) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (i * stretch < end_) running_[i] = scan_stretch(i, carry);
    }
    return carry;
  }

  /// Writes `finish` of each running total.
  template <class Finish>
  __device__ __forceinline__ void write(Finish finish) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (count(i) <= 0) continue;
      Group<R, lanes> results{};
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane)
        results.put(lane, lines_.result_of(finish(running_[i][lane])));
      results.store(out_ + low(i), sizeof(R), count(i));
    }
  }

 private:
  /// Where this thread's group in stretch `i` starts in the part. `low` and `count` clip it to the
  /// line.
  [[nodiscard]] __device__ static int own(int i) {
    return i * stretch + lane_in_warp() * lanes;
  }
  [[nodiscard]] __device__ int low(int i) const {
    return i == 0 ? std::max(own(0), begin_) : own(i);
  }
  [[nodiscard]] __device__ int count(int i) const {
    return std::min(own(i) + lanes, end_) - low(i);
  }

  /// Sklansky's scan of one stretch. An earlier total is combined with each element after it, and
  /// not with their sum, since only then do equal running totals round alike.
  __device__ __forceinline__ std::array<Total, lanes> scan_stretch(int which, Total& carry) const {
    const Combiner<Op> combine;
    std::array<Total, lanes> running;
#pragma unroll
    for (int i = 0; i < lanes; ++i) {
      const Total term = i < count(which) ? lines_.total_of(values_[which][i]) : lines_.identity;
      running[i] = i == 0 ? term : combine(running[i - 1], term);
    }
#pragma unroll
    for (int bit = 1; bit < warp_threads; bit *= 2) {
      const Total last = from_lane(running[lanes - 1], (lane_in_warp() & ~bit) | (bit - 1));
      const Total earlier = (lane_in_warp() & bit) != 0 ? last : lines_.identity;
#pragma unroll
      for (Total& total : running) total = combine(earlier, total);
    }
#pragma unroll
    for (Total& total : running) total = combine(carry, total);
    carry = from_lane(running[lanes - 1], warp_threads - 1);
    return running;
  }

  const ScannedLines<Total, R, T>& lines_;
  R* out_;
  /// The range of the part's positions that lie inside the line.
  int begin_;
  int end_;
  Group<T, lanes> values_[Count]{};
  std::array<Total, lanes> running_[Count];
};

/// A warp scans a whole line, one part after another.
template <class Op, class Total, class R, class T>
struct ScanByWarp : ScannedLines<Total, R, T> {
  __device__ void operator()(std::int64_t thread) const {
    const auto start = this->starts[thread / warp_threads].offsets;
    Total carry = this->identity;
    for (std::int64_t number = 0;; ++number) {
      WarpPart<Op, Total, R, T, tuning::groups_in_flight> part(*this, start, number);
      if (part.is_empty()) return;
      carry = part.scan(carry);
      part.write([](Total total) { return total; });
    }
  }
};

/// Several blocks scan one line. Each holds its piece in registers while it looks back for the
/// total of the pieces before.
template <class Op, class Total, class R, class T>
struct ScanByBlocks : ScannedLines<Total, R, T> {
  using Part = WarpPart<Op, Total, R, T, tuning::groups_held_by_scan>;

  __device__ void operator()(std::int64_t block) const {
    // Without this alignment, a vector load also reads the variable before, which compute-sanitizer
    // reports as a race.
    __shared__ __align__(sizeof(uint4)) Total of_warps[block_warps];
    const Combiner<Op> combine;
    const unsigned piece = static_cast<unsigned>(block) % pieces;
    const unsigned warp = threadIdx.x / warp_threads;
    Part part(*this, this->starts[static_cast<unsigned>(block) / pieces].offsets,
              std::int64_t{piece} * block_warps + warp);
    const Total own = part.scan(this->identity);
    if (lane_in_warp() == 0) of_warps[warp] = own;
    __syncthreads();
    Total whole = this->identity;
    Total before = whole;
#pragma unroll
    for (unsigned i = 0; i < block_warps; ++i) {
      if (i == warp) before = whole;
      whole = combine(whole, of_warps[i]);
    }
    const Total base = total_before<Op>(statuses + block, piece, whole, this->identity);
    part.write([&](Total total) { return combine(base, combine(before, total)); });
  }

  unsigned pieces;
  BlockStatus<Total>* statuses;
};

template <class Op, class Total, class R, class T>
inline constexpr int resident_blocks<ScanByBlocks<Op, Total, R, T>> = tuning::scanning_blocks;
template <class Op, class Total, class R, class T>
inline constexpr int resident_blocks<EachItem<ScanByWarp<Op, Total, R, T>>> =
    tuning::scanning_blocks;

template <class Op, class Total, class R, class T>
void scan_by_warps(const Queue& queue, const ScannedLines<Total, R, T>& given) {
  using Blocks = ScanByBlocks<Op, Total, R, T>;
  constexpr std::int64_t piece = Blocks::Part::size * block_warps;
  const std::int64_t lines = given.starts.items();
  if (lines >= tuning::enough_scanned_rows || given.length < piece / 2)
    return queue.run_items(lines * warp_threads, ScanByWarp<Op, Total, R, T>{given});
  const std::int64_t pieces = ceil_div(given.length + Blocks::Part::lanes - 1, piece);
  const Temporary<BlockStatus<Total>> statuses(queue, lines * pieces);
  const auto bytes = static_cast<std::size_t>(lines * pieces) * sizeof(BlockStatus<Total>);
  require_success(cudaMemsetAsync(statuses.data(), 0, bytes, queue.stream()), "scanning");
  queue.run_blocks(lines * pieces, Blocks{given, static_cast<unsigned>(pieces), statuses.data()});
}

}  // namespace weft::detail::gpu
