#pragma once

// A line along the fastest axis gets a warp, and any other a thread. If that leaves the GPU idle,
// the lines are cut into pieces. In every way the order is fixed, and adding a zero changes no
// total.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/reduction.hpp"
#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/warp.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// The pieces of the lines of a scan, of which operand 0 is the input and 1 the output. A piece
/// leaves its total in `totals`, or else writes its results, each combined with the total in
/// `bases` of the pieces before.
template <class Op, class Total, class R, class T>
struct Pieces {
  [[nodiscard]] __device__ static Total total_of(T value) {
    return convert<Total>(Lane(value)).value;
  }

  [[nodiscard]] __device__ R result_of(Total base, Total total) const {
    return convert<R>(Lane(bases != nullptr ? Combiner<Op>{}(base, total) : total)).value;
  }

  [[nodiscard]] __device__ Total base_of(std::int64_t item) const {
    return bases != nullptr && item >= starts.items() ? bases[item - starts.items()] : identity;
  }

  const T* in;
  R* out;
  std::int64_t in_step;
  std::int64_t out_step;
  std::int64_t length;
  Grid<usual_operands> starts;
  Total identity;
  std::int64_t piece = length;
  Total* totals = nullptr;
  const Total* bases = nullptr;
};

template <class Op, class Total, class R, class T>
struct ScanByThread : Pieces<Op, Total, R, T> {
  static constexpr int threads = 1;

  __device__ void operator()(std::int64_t item) const {
    constexpr int in_flight = 8;
    const auto start = this->starts[item % this->starts.items()].offsets;
    const std::int64_t first = item / this->starts.items() * this->piece;
    const std::int64_t end = std::min(first + this->piece, this->length);
    const Total base = this->base_of(item);
    Total total = this->identity;
    for (std::int64_t next = first; next < end; next += in_flight) {
      T values[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i)
        values[i] = *moved_by(this->in, start[0] + std::min(next + i, end - 1) * this->in_step);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (next + i >= end) break;
        total = Combiner<Op>{}(total, this->total_of(values[i]));
        if (this->totals == nullptr)
          *moved_by(this->out, start[1] + (next + i) * this->out_step) =
              this->result_of(base, total);
      }
    }
    if (this->totals != nullptr) this->totals[item] = total;
  }
};

template <class Op, class Total, class R, class T>
struct ScanByWarp : Pieces<Op, Total, R, T> {
  static constexpr int threads = warp_threads;
  static constexpr int lanes = std::min(group_lanes<R, T>, 8);
  static constexpr int stretch = lanes * warp_threads;

  __device__ void operator()(std::int64_t thread) const {
    constexpr int in_flight = tuning::groups_in_flight;
    const std::int64_t item = thread / warp_threads;
    const auto start = this->starts[item % this->starts.items()].offsets;
    const T* const from = moved_by(this->in, start[0]);
    R* const to = moved_by(this->out, start[1]);
    const std::int64_t first = item / this->starts.items() * this->piece;
    const std::int64_t end = std::min(first + this->piece, this->length);
    const Total base = this->base_of(item);
    Total carry = this->identity;
    // The first group is short, if the others are then aligned.
    const std::int64_t lead = (start[1] / std::int64_t{sizeof(R)} + first) & (lanes - 1);
    for (std::int64_t next = first - lead; next < end; next += in_flight * stretch) {
      const auto own = [next](int i) { return next + i * stretch + lane_in_warp() * lanes; };
      const auto low = [&](int i) { return std::max(own(i), first); };
      const auto count = [&](int i) {
        return static_cast<int>(std::min(own(i) + lanes, end) - low(i));
      };
      Group<T, lanes> values[in_flight]{};
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (count(i) > 0)
          values[i] = Group<T, lanes>::load(moved_by(from, low(i) * this->in_step), this->in_step,
                                            count(i));
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (next + i * stretch >= end) break;
        const auto results = scan_stretch(values[i], count(i), base, carry);
        if (this->totals == nullptr && count(i) > 0)
          results.store(to + low(i), sizeof(R), count(i));
      }
    }
    if (this->totals != nullptr && lane_in_warp() == 0) this->totals[item] = carry;
  }

  /// Sklansky's scan. A total is joined to each element after it, and not to their sum, since only
  /// then do equal running totals round alike.
  __device__ __forceinline__ Group<R, lanes> scan_stretch(const Group<T, lanes>& values, int count,
                                                          Total base, Total& carry) const {
    const Combiner<Op> combine;
    Total running[lanes];
#pragma unroll
    for (int i = 0; i < lanes; ++i) {
      const Total term = i < count ? this->total_of(values[i]) : this->identity;
      running[i] = i == 0 ? term : combine(running[i - 1], term);
    }
#pragma unroll
    for (int bit = 1; bit < warp_threads; bit *= 2) {
      const Total earlier = from_lane(running[lanes - 1], (lane_in_warp() & ~bit) | (bit - 1));
#pragma unroll
      for (Total& total : running) {
        if ((lane_in_warp() & bit) != 0) total = combine(earlier, total);
      }
    }
    Group<R, lanes> results{};
#pragma unroll
    for (int i = 0; i < lanes; ++i) {
      running[i] = combine(carry, running[i]);
      results.put(i, this->result_of(base, running[i]));
    }
    carry = from_lane(running[lanes - 1], warp_threads - 1);
    return results;
  }
};

/// Turns the totals of a line's pieces into running ones, strictly in order. A warp only shares
/// the loads.
template <class Op, class Total>
struct ChainPieces {
  __device__ void operator()(std::int64_t thread) const {
    Total* const own = totals + thread / warp_threads + lane_in_warp() * lines;
    const auto term_at = [&](std::int64_t first) {
      return first + lane_in_warp() < pieces ? own[first * lines] : identity;
    };
    Total running = identity;
    Total coming = term_at(0);
    for (std::int64_t first = 0; first < pieces; first += warp_threads) {
      const Total term = coming;
      coming = term_at(first + warp_threads);
      Total result = running;
#pragma unroll
      for (int lane = 0; lane < warp_threads; ++lane) {
        running = Combiner<Op>{}(running, from_lane(term, lane));
        if (lane == lane_in_warp()) result = running;
      }
      if (first + lane_in_warp() < pieces) own[first * lines] = result;
    }
  }

  Total* totals;
  std::int64_t lines;
  std::int64_t pieces;
  Total identity;
};

template <class Op, class Scan>
void scan_in_pieces(const Queue& queue, Scan scan) {
  using Total = decltype(scan.identity);
  const std::int64_t lines = scan.starts.items();
  const std::int64_t wanted =
      std::min({tuning::enough_scan_threads / (lines * Scan::threads),
                scan.length / (tuning::shortest_chain * Scan::threads),
                static_cast<std::int64_t>(std::sqrt(static_cast<double>(scan.length)))});
  // Pieces read everything twice.
  if (wanted <= 2) return queue.run_items(lines * Scan::threads, scan);
  scan.piece = ceil_div(scan.length, wanted);
  const std::int64_t pieces = ceil_div(scan.length, scan.piece);
  const Temporary<Total> totals(queue, pieces * lines);
  scan.totals = totals.data();
  queue.run_items(pieces * lines * Scan::threads, scan);
  queue.run_items(lines * warp_threads,
                  ChainPieces<Op, Total>{totals.data(), lines, pieces, scan.identity});
  scan.bases = std::exchange(scan.totals, nullptr);
  queue.run_items(pieces * lines * Scan::threads, scan);
}

template <class Op, class Total, class R, class T>
void scan_kernel(const Queue& queue, Total identity, int axis, Operand<R> out,
                 Operand<const T> in) {
  const Shape& shape = out.layout.shape();
  const Pieces<Op, Total, R, T> lines{in.data,
                                      out.data,
                                      in.layout.strides()[axis] * std::int64_t{sizeof(T)},
                                      out.layout.strides()[axis] * std::int64_t{sizeof(R)},
                                      shape[axis],
                                      Grid(nest_of(shape, std::array<RawOperand, 2>{in, out},
                                                   AxisSet("scan", axis, shape.rank()).others())),
                                      identity};
  // A part of a product may overflow where the whole, which has met a zero, does not.
  if constexpr (FloatElement<Total> && std::is_same_v<Op, Multiply>) {
    queue.run_items(lines.starts.items(), ScanByThread<Op, Total, R, T>{lines});
  } else if (lines.out_step == sizeof(R) && lines.length > warp_threads) {
    scan_in_pieces<Op>(queue, ScanByWarp<Op, Total, R, T>{lines});
  } else {
    scan_in_pieces<Op>(queue, ScanByThread<Op, Total, R, T>{lines});
  }
}

}  // namespace weft::detail::gpu
