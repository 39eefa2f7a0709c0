#pragma once

// The permutation that the inside-out Fisher-Yates shuffle gives, with all its steps in parallel.
// Step `i` moves the value at `places[i]` to position `i`, and puts `i` at `places[i]`. Sorting the
// steps by their places tells each step which value it found there.

#include <cstdint>

#include "weft/cuda/kernels/stable_order.hpp"

namespace weft::detail::gpu {

inline constexpr std::int64_t no_step = -1;

/// Turns each step's random bits into a place from 0 to the step's own number.
template <class I>
struct PlaceOfStep {
  __device__ void operator()(std::int64_t step) const {
    const auto bits = static_cast<unsigned long long>(order[step]);
    places[step] = keys[step] = static_cast<I>(__umul64hi(bits, step + 1));
    order[step] = no_step;
  }

  I* order;
  I* places;
  I* keys;
};

/// Of the steps that chose one place, the last stays there, and each other one is found by the
/// next.
template <class I>
struct LinkSteps {
  __device__ void operator()(std::int64_t rank) const {
    const I place = sorted_places[rank];
    found[steps[rank]] = rank > 0 && sorted_places[rank - 1] == place ? steps[rank - 1] : no_step;
    if (rank + 1 == count || sorted_places[rank + 1] != place) order[place] = steps[rank];
  }

  I* order;
  I* found;
  const I* sorted_places;
  const I* steps;
  std::int64_t count;
};

/// A place that no step chose has what its own step found, which an earlier step may have moved.
template <class I>
struct FollowSteps {
  __device__ void operator()(std::int64_t place) const {
    if (order[place] != no_step) return;
    I step = place;
    while (found[step] == no_step) step = places[step];
    order[place] = found[step];
  }

  I* order;
  const I* found;
  const I* places;
};

/// Turns `count` words of random bits into the integers below `count`.
template <class I>
void shuffle_kernel(const Queue& queue, I* order, std::int64_t count) {
  const Temporary<I> places(queue, count);
  const Temporary<I> keys(queue, count);
  const Temporary<I> found(queue, count);
  queue.run_items(count, PlaceOfStep<I>{order, places.data(), keys.data()});
  StableOrder steps(queue, count);
  steps.refine(keys.data(), bits_for(count));
  queue.run_items(count, LinkSteps<I>{order, found.data(), keys.data(), steps.numbers(), count});
  queue.run_items(count, FollowSteps<I>{order, found.data(), places.data()});
}

}  // namespace weft::detail::gpu
