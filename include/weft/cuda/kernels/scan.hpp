#pragma once

// Scans, and the kernels for those across the fastest axis, where each line gets a thread. If that
// would leave the GPU idle, the lines are cut into pieces. Every kernel combines in a fixed order,
// in which adding a zero changes no total.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cuda/kernels/scan_rows.hpp"

namespace weft::detail::gpu {

/// A thread scans one piece of a line. If there are `totals`, it only leaves the piece's total
/// there. Otherwise it writes the results, each combined with the total in `bases` of the pieces
/// before.
template <class Op, class Total, class R, class T>
struct ScanByThread : ScannedLines<Total, R, T> {
  __device__ void operator()(std::int64_t item) const {
    constexpr int in_flight = 8;
    const Combiner<Op> combine;
    const std::int64_t lines = this->starts.items();
    const auto start = this->starts[item % lines].offsets;
    const std::int64_t first = item / lines * piece;
    const std::int64_t end = std::min(first + piece, this->length);
    const Total base = bases != nullptr && item >= lines ? bases[item - lines] : this->identity;
    Total total = this->identity;
    for (std::int64_t next = first; next < end; next += in_flight) {
      T values[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i)
        values[i] = *moved_by(this->in, start[0] + std::min(next + i, end - 1) * this->in_step);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (next + i >= end) break;
        total = combine(total, this->total_of(values[i]));
        if (totals == nullptr)
          *moved_by(this->out, start[1] + (next + i) * this->out_step) =
              this->result_of(bases != nullptr ? combine(base, total) : total);
      }
    }
    if (totals != nullptr) totals[item] = total;
  }

  std::int64_t piece = this->length;
  Total* totals = nullptr;
  const Total* bases = nullptr;
};

/// Turns the totals of a line's pieces into running totals, strictly in order. The line's warp
/// shares only the loads, and each lane does all the arithmetic.
template <class Op, class Total>
struct ChainPieces {
  __device__ void operator()(std::int64_t thread) const {
    Total* const own = totals + thread / warp_threads + lane_in_warp() * lines;
    const auto term_at = [&](std::int64_t first) {
      return first + lane_in_warp() < pieces ? own[first * lines] : identity;
    };
    Total running = identity;
    Total next_term = term_at(0);
    for (std::int64_t first = 0; first < pieces; first += warp_threads) {
      const Total term = next_term;
      next_term = term_at(first + warp_threads);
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

template <class Op, class Total, class R, class T>
void scan_by_threads(const Queue& queue, const ScannedLines<Total, R, T>& given) {
  ScanByThread<Op, Total, R, T> scan{given};
  const std::int64_t lines = scan.starts.items();
  const std::int64_t wanted =
      std::min({tuning::enough_scan_threads / lines, scan.length / tuning::shortest_chain,
                static_cast<std::int64_t>(std::sqrt(static_cast<double>(scan.length)))});
  // Cutting a line reads it twice, which two pieces do not repay.
  if (wanted <= 2) return queue.run_items(lines, scan);
  scan.piece = ceil_div(scan.length, wanted);
  const std::int64_t pieces = ceil_div(scan.length, scan.piece);
  const Temporary<Total> totals(queue, pieces * lines);
  scan.totals = totals.data();
  queue.run_items(pieces * lines, scan);
  queue.run_items(lines * warp_threads,
                  ChainPieces<Op, Total>{totals.data(), lines, pieces, scan.identity});
  scan.bases = std::exchange(scan.totals, nullptr);
  queue.run_items(pieces * lines, scan);
}

template <class Op, class Total, class R, class T>
void scan_kernel(const Queue& queue, Total identity, int axis, Operand<R> out,
                 Operand<const T> in) {
  const Shape& shape = out.layout.shape();
  const ScannedLines<Total, R, T> lines{in.data,
                                        out.data,
                                        in.layout.strides()[axis] * std::int64_t{sizeof(T)},
                                        out.layout.strides()[axis] * std::int64_t{sizeof(R)},
                                        shape[axis],
                                        Grid(nest_of(shape, std::array<RawOperand, 2>{in, out},
                                                     AxisSet("scan", axis, shape.rank()).others())),
                                        identity};
  // A product of floats is never cut, since a piece may overflow where the running product, which
  // has met a zero, does not.
  if constexpr (Inexact<Total> && std::is_same_v<Op, Multiply>) {
    queue.run_items(lines.starts.items(), ScanByThread<Op, Total, R, T>{lines});
  } else if (lines.out_step == sizeof(R) && lines.length > warp_threads) {
    scan_by_warps<Op>(queue, lines);
  } else {
    scan_by_threads<Op>(queue, lines);
  }
}

}  // namespace weft::detail::gpu
