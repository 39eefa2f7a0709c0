#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/tiles.hpp"

namespace weft::detail::gpu {

/// The kernel of every element-wise op. A thread reads its group before it writes it, so `out` may
/// be an input.
template <class F, class R, class... Ts>
struct MapItem {
  static constexpr int lanes = group_lanes<R, Ts...>;
  static constexpr std::size_t output = sizeof...(Ts);
  static constexpr std::size_t max_operands = operand_room(output + 1);

  __device__ void operator()(std::int64_t item) const {
    const auto place = grid[item];
    const auto values = inputs.template load<lanes>(grid, place);
    Group<R, lanes> results{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) results.put(lane, values.apply(f, lane));
    results.store(moved_by(out, place.offsets[output]), grid.step(output), place.count);
  }

  F f;
  Inputs<Ts...> inputs;
  R* out;
  Grid<max_operands> grid;
};

template <class F, class R, class... Ts>
void map_kernel(const Queue& queue, const F& f, Operand<R> out, Operand<const Ts>... inputs) {
  using Item = MapItem<F, R, Ts...>;
  const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};
  const auto launch = [&](const LoopNest<Item::max_operands>& piece,
                          const Offsets<Item::max_operands>& start) {
    const Item item{f, Inputs<Ts...>(inputs...).moved_to(start),
                    moved_by(out.data, start[Item::output]), Grid(piece, Item::lanes)};
    queue.run_items(item.grid.items(), item);
  };
  for_each_piece<Item::max_operands>(nest_by_output(operands), {operands.data(), sizeof...(Ts)},
                                     Item::lanes, launch);
}

/// Writes `f(W(i))` at each position `i` of a dense output.
template <class W, class F, class R>
struct EnumerateItem {
  static constexpr int lanes = group_lanes<R, float>;

  __device__ void operator()(std::int64_t item) const {
    const std::int64_t first = item * lanes;
    Group<R, lanes> results{};
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) results.put(lane, f(static_cast<W>(first + lane)));
    results.store(out + first, sizeof(R), at_most(count - first, lanes));
  }

  F f;
  R* out;
  std::int64_t count;
};

template <class W, class F, class R>
void enumerate_kernel(const Queue& queue, const F& f, R* out, std::int64_t count) {
  using Item = EnumerateItem<W, F, R>;
  queue.run_items(ceil_div(count, Item::lanes), Item{f, out, count});
}

}  // namespace weft::detail::gpu
