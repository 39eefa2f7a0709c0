#pragma once

// Many lines, or short ones, get a thread each. A few long ones go to CUB if the order cannot show.
// CUB's order changes from run to run, so a float sum is cut into fixed pieces instead.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

#include "weft/backend/reduction.hpp"
#include "weft/cuda/kernels/cub.hpp"
#include "weft/cuda/kernels/map.hpp"

namespace weft::detail::gpu {

/// The lines of a scan: operand 0 is the input, and 1 the output.
template <class Total, class R, class T>
struct Lines {
  [[nodiscard]] __device__ Total read(const Offsets<usual_operands>& start, std::int64_t i) const {
    return convert<Total>(Lane(*moved_by(in, start[0] + i * in_step))).value;
  }

  __device__ void write(const Offsets<usual_operands>& start, std::int64_t i, Total total) const {
    *moved_by(out, start[1] + i * out_step) = convert<R>(Lane(total)).value;
  }

  const T* in;
  R* out;
  std::int64_t in_step;
  std::int64_t out_step;
  std::int64_t length;
  Grid<usual_operands> starts;
};

struct LineNumber {
  /// Only neighbours are compared, so the lowest bit is enough.
  WEFT_NOINLINE WEFT_HOST_DEVICE static int parity(std::int64_t flat, std::int64_t length) {
    return static_cast<int>(flat / length % 2);
  }

  WEFT_INLINE int operator()(std::int64_t flat) const { return parity(flat, length); }

  std::int64_t length;
};

/// One piece of one line. It leaves its total in `totals`, or else writes its results, each
/// combined with the total in `bases` of the pieces before.
template <class Op, class Total, class R, class T>
struct ScanPiece {
  __device__ void operator()(std::int64_t item) const {
    constexpr int in_flight = 8;
    const std::int64_t count = lines.starts.items();
    const auto start = lines.starts[item % count].offsets;
    const std::int64_t first = item / count * piece;
    const std::int64_t end = std::min(first + piece, lines.length);
    const bool has_base = bases != nullptr && first > 0;
    const Total base = has_base ? bases[item - count] : identity;
    Total total = identity;
    for (std::int64_t next = first; next < end; next += in_flight) {
      Total values[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i)
        values[i] = lines.read(start, std::min(next + i, end - 1));
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (next + i >= end) break;
        total = Combiner<Op>{}(total, values[i]);
        if (totals == nullptr)
          lines.write(start, next + i, has_base ? Combiner<Op>{}(base, total) : total);
      }
    }
    if (totals != nullptr) totals[item] = total;
  }

  Lines<Total, R, T> lines;
  Total identity;
  std::int64_t piece;
  Total* totals = nullptr;
  const Total* bases = nullptr;
};

template <class Total, class R, class T>
Lines<Total, R, T> lines_of(int axis, Operand<R> out, Operand<const T> in) {
  const Shape& shape = out.layout.shape();
  return {in.data,
          out.data,
          in.layout.strides()[axis] * std::int64_t{sizeof(T)},
          out.layout.strides()[axis] * std::int64_t{sizeof(R)},
          shape[axis],
          Grid(nest_of(shape, std::array<RawOperand, 2>{in, out},
                       AxisSet("scan", axis, shape.rank()).others()))};
}

/// CUB gets dense lines of totals. Strides and conversions in its iterators would take it many
/// seconds to compile, for each pair of types.
template <class Op, class Total, class R, class T>
void scan_with_cub(const Queue& queue, int axis, Operand<R> out, Operand<const T> in) {
  const Placement dense = moved(Layout(moved(out.layout, axis, -1).shape), -1, axis);
  const Layout layout(dense.shape, dense.strides);
  const Temporary<Total> totals(queue, layout.size());
  map_kernel(queue, formula_of<T>(ConvertTo<Total>{}), Operand<Total>{totals.data(), layout}, in);
  const auto keys = thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0),
                                                    LineNumber{layout.shape()[axis]});
  run_cub(queue, "scanning", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveScanByKey(scratch, bytes, keys, totals.data(), totals.data(),
                                               Combiner<Op>{}, cub_count("scanning", layout.size()),
                                               ::cuda::std::equal_to<>{}, queue.stream());
  });
  map_kernel(queue, formula_of<Total>(ConvertTo<Canonical<R>>{}), out,
             Operand<const Total>{totals.data(), layout});
}

template <class Op, class Total, class R, class T>
void scan_kernel(const Queue& queue, Total identity, int axis, Operand<R> out,
                 Operand<const T> in) {
  using Piece = ScanPiece<Op, Total, R, T>;
  const auto lines = lines_of<Total>(axis, out, in);
  const std::int64_t count = lines.starts.items();
  // A piece's product may overflow where the whole, which has met a zero, does not.
  constexpr bool is_sequential = FloatElement<Total> && std::is_same_v<Op, Multiply>;
  if (is_sequential || count >= tuning::enough_scan_lines || lines.length <= tuning::short_scan) {
    return queue.run_items(count, Piece{lines, identity, lines.length});
  }
  if constexpr (FloatElement<Total> && std::is_same_v<Op, Add>) {
    const auto piece = static_cast<std::int64_t>(std::sqrt(static_cast<double>(lines.length)));
    const Layout table({ceil_div(lines.length, piece), count});
    const Temporary<Total> totals(queue, table.size());
    queue.run_items(table.size(), Piece{lines, identity, piece, totals.data()});
    const auto columns = lines_of<Total>(0, Operand<Total>{totals.data(), table},
                                         Operand<const Total>{totals.data(), table});
    queue.run_items(count, ScanPiece<Op, Total, Total, Total>{columns, identity, columns.length});
    queue.run_items(table.size(), Piece{lines, identity, piece, nullptr, totals.data()});
  } else if constexpr (!is_sequential) {
    scan_with_cub<Op, Total>(queue, axis, out, in);
  }
}

}  // namespace weft::detail::gpu
