#pragma once

// An element-wise op on dense `[batch, channels, places]`, whose other operands have one value for
// each channel. The compiler sees that a thread's lanes share those values, so what depends on them
// alone is computed once. Groups run across the ends of channels, so they are whole however long a
// channel is.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cuda/kernels/group.hpp"

namespace weft::detail::gpu {

template <class T>
struct ChannelValues {
  const T* data;
  std::int64_t stride;
};

template <class F, class T, std::size_t... Is>
struct ByChannelItem {
  static constexpr int lanes = group_lanes<T>;

  __device__ void operator()(std::int64_t item) const {
    const std::int64_t first = item * lanes;
    const int count = at_most(grid.items() - first, lanes);
    const auto values = Group<T, lanes>::load(in + first, sizeof(T), count);
    Group<T, lanes> results{};
#pragma unroll 1
    for (int done = 0; done < count;) {
      std::int64_t rest = first + done;
      const std::int64_t left = places - grid.split(0, rest);
      const std::int64_t channel = grid.split(1, rest);
      const int end = left < count - done ? done + static_cast<int>(left) : count;
      const T own[] = {parameters[Is].data[channel * parameters[Is].stride]...};
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        const T result = f(values[lane], own[Is]...);
        results.put(lane, lane >= done && lane < end ? result : T{});
      }
      done = end;
    }
    results.store(out + first, sizeof(T), count);
  }

  F f;
  T* out;
  const T* in;
  ChannelValues<T> parameters[sizeof...(Is)];
  std::int64_t places;
  Grid<usual_operands> grid;
};

/// Writes `f` of each element of `in` and its channel's `parameters`. `in` must not be empty, and
/// `out` may be the same memory.
template <class F, class T, class... Ps>
void by_channel_kernel(const Queue& queue, const F& f, T* out, Operand<const T> in,
                       Operand<const Ps>... parameters) {
  const Shape& shape = in.layout.shape();
  const std::int64_t places = AxisSet::before(2).others().count(shape);
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    using Item = ByChannelItem<F, T, Is...>;
    queue.run_items(ceil_div(in.layout.size(), Item::lanes),
                    Item{f,
                         out,
                         in.data,
                         {{parameters.data, parameters.layout.strides()[0]}...},
                         places,
                         Grid<usual_operands>(Shape{shape[0], shape[1], places})});
  }
  (std::index_sequence_for<Ps...>{});
}

}  // namespace weft::detail::gpu
