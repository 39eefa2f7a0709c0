#pragma once

// The kernels of every reduction.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/reduce_plan.hpp"
#include "weft/cuda/runtime/memory.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::gpu {

// A fold makes a `State` of each element, and turns the last state into the result with `finish`.
// `merge` joins any two states. `extend` joins a state that holds an element with one from a later
// position, which may be quicker. A thread accumulates in a `Partial`, which converts to a `State`.

template <class R, class... Ts>
struct TotalFold {
  using State = typename R::Total;
  using Element = decltype(std::declval<R>().element(Ts{}...));
  /// Bools are counted in half the registers, since one thread never sees 2^32 of them.
  using Partial =
      std::conditional_t<Boolean<Element> && std::is_same_v<State, std::int64_t>, unsigned, State>;

  __device__ static Partial nothing() {
    // A kernel cannot refer to the host's constant, only to a copy of it.
    constexpr State identity = R::identity;
    return identity;
  }

  template <class S>
  __device__ static S merge(S a, S b) {
    return Combiner<typename R::Combine>{}(a, b);
  }

  __device__ static Partial extend(Partial a, Partial later) { return merge(a, later); }
  __device__ auto finish(State total) const { return reduction.finish(total); }

  __device__ Partial operator()(std::int64_t /*position*/, Ts... values) const {
    return convert<Partial>(Lane(reduction.element(values...))).value;
  }

  R reduction;
};

/// The fold of `argmin` and `argmax`. Of equal values, the first position wins.
template <class Rank, class T>
struct PositionFold {
  using Value = Stored<Computed<T>>;

  struct State {
    Value value;
    std::int64_t position;
  };
  using Partial = State;

  __device__ static State nothing() {
    return {identity_of<typename Rank::Combine, Value>, Limits<std::int64_t>::max()};
  }

  __device__ static State merge(State a, State b) {
    const bool wins =
        Rank{}(b.value, a.value) || (!Rank{}(a.value, b.value) && b.position < a.position);
    return wins ? b : a;
  }

  __device__ static State extend(State a, State later) {
    return Rank{}(later.value, a.value) ? later : a;
  }

  __device__ static std::int64_t finish(State best) { return best.position; }

  __device__ State operator()(std::int64_t position, T value) const {
    return {convert<Value>(Lane(value)).value, position};
  }
};

template <class Fold, class R, class... Ts>
struct ReduceBlock {
  using State = typename Fold::State;
  using Partial = typename Fold::Partial;
  static constexpr int lanes = group_lanes<Ts...>;
  static constexpr std::size_t output = sizeof...(Ts);
  static constexpr std::size_t positions = output + 1;
  static constexpr std::size_t max_operands = max_operands_for(positions + 1);

  __device__ void operator()(std::int64_t block) const {
    const auto blocks = static_cast<unsigned>(plan.blocks_per_split);
    const std::int64_t split = static_cast<unsigned>(block) / blocks;
    const std::int64_t item =
        std::int64_t{static_cast<unsigned>(block) % blocks} * plan.teams.per_block() +
        plan.teams.team();
    const bool is_inside = item < plan.kept.items();
    const Place<max_operands> own = plan.kept[is_inside ? item : 0];
    const bool folds_rows = plan.teams.are_adjacent;
    const Grid<max_operands>& grouped = folds_rows ? plan.reduced : plan.kept;

    Partial states[lanes];
#pragma unroll
    for (Partial& state : states) state = Fold::nothing();
    const std::int64_t first = split * plan.split_items;
    const std::int64_t end =
        is_inside ? std::min(first + plan.split_items, plan.reduced.items()) : 0;
    for (std::int64_t next = first + plan.teams.member(); next < end; next += plan.teams.size) {
      Place<max_operands> place = plan.reduced[next];
      for (std::size_t i = 0; i < output; ++i) place.offsets[i] += own.offsets[i];
      if (!folds_rows) place.count = own.count;
      const auto values = inputs.template load<lanes>(grouped, place);
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        const Partial state =
            values.apply(fold, lane, place.offsets[positions] + lane * grouped.step(positions));
        if (lane < place.count) states[lane] = Fold::merge(states[lane], state);
      }
      if (plan.reduced.is_one_loop()) next = fold_densely(states, grouped, place, next, end);
    }

    if (folds_rows) {
#pragma unroll
      for (int lane = 1; lane < lanes; ++lane) states[0] = Fold::merge(states[0], states[lane]);
    }
#pragma unroll 1
    for (int lane = 0; lane < (folds_rows ? 1 : lanes); ++lane) {
      const State merged = plan.teams.template merge<Fold>(states[0]);
      // Moving the states down, instead of indexing them, keeps them in registers.
#pragma unroll
      for (int i = 1; i < lanes; ++i) states[i - 1] = states[i];
      if (!is_inside || plan.teams.member() != 0 || lane >= own.count) continue;
      const std::int64_t at =
          (own.offsets[output] + lane * plan.kept.step(output)) / std::int64_t{sizeof(R)};
      if (plan.splits == 1) {
        out[at] = fold.finish(merged);
      } else {
        partials[split * plan.outputs + at] = merged;
      }
    }
  }

  /// The fast path, which goes on from the item `last` at `place` for as long as the groups are
  /// whole, with several loads in flight. Keeps the order of the general loop, and returns the last
  /// item done.
  __device__ std::int64_t fold_densely(Partial (&states)[lanes], const Grid<max_operands>& grouped,
                                       Place<max_operands> place, std::int64_t last,
                                       std::int64_t end) const {
    constexpr int batch = lanes > 4 ? tuning::groups_in_flight / 2 : tuning::groups_in_flight;
    const int team = plan.teams.size;
    const Offsets<max_operands> hop = plan.reduced.hop(team);
    const std::int64_t limit = std::min(end, plan.reduced.whole_items());
    if (!inputs.template are_whole<lanes>(grouped, place, hop)) return last;
    // A kernel on narrow elements has no instructions to spare for the tests of a partial batch.
    constexpr bool may_be_partial = batch == tuning::groups_in_flight;
    while (last + (may_be_partial ? 1 : batch) * team < limit) {
      Groups<lanes, std::index_sequence_for<Ts...>, Ts...> values[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (may_be_partial && last + (i + 1) * team >= limit) break;
        for (std::size_t input = 0; input < output; ++input) place.offsets[input] += hop[input];
        values[i] = inputs.template load_whole<lanes>(place);
      }
#pragma unroll
      for (const auto& value : values) {
        if (may_be_partial && last + team >= limit) break;
        last += team;
        place.offsets[positions] += hop[positions];
#pragma unroll
        for (int lane = 0; lane < lanes; ++lane) {
          states[lane] = Fold::extend(
              states[lane],
              value.apply(fold, lane, place.offsets[positions] + lane * grouped.step(positions)));
        }
      }
    }
    return last;
  }

  Fold fold;
  Inputs<Ts...> inputs;
  R* out;
  State* partials;
  ReducePlan<max_operands> plan;
};

/// The second launch of a split reduction, in which a team merges the partial results of one
/// output.
template <class Fold, class R>
struct MergeSplitsBlock {
  __device__ void operator()(std::int64_t block) const {
    const std::int64_t at = block * teams.per_block() + teams.team();
    typename Fold::State state = Fold::nothing();
    for (std::int64_t split = teams.member(); at < outputs && split < splits; split += teams.size) {
      state = Fold::merge(state, partials[split * outputs + at]);
    }
    state = teams.merge<Fold>(state);
    if (at < outputs && teams.member() == 0) out[at] = fold.finish(state);
  }

  Fold fold;
  R* out;
  const typename Fold::State* partials;
  std::int64_t outputs;
  std::int64_t splits;
  Teams teams;
};

/// Folds inputs that broadcast to `shape`, over the axes where the row-major `out` has size 1.
template <class Fold, class R, class... Ts>
void reduce_kernel(const Queue& queue, const Fold& fold, const Shape& shape,
                   const Layout& positions, Operand<R> out, Operand<const Ts>... inputs) {
  using Body = ReduceBlock<Fold, R, Ts...>;
  const std::array<RawOperand, sizeof...(Ts) + 2> operands{inputs..., out,
                                                           Operand<std::byte>{nullptr, positions}};
  Body body{fold, Inputs<Ts...>(inputs...), out.data, nullptr,
            plan_reduction<Body::max_operands>(shape, operands, Body::lanes)};
  const auto& plan = body.plan;
  if (plan.splits == 1) return queue.run_blocks(plan.blocks_per_split, body);
  const Temporary<typename Fold::State> partials(queue, plan.splits * plan.outputs);
  body.partials = partials.data();
  queue.run_blocks(plan.blocks_per_split * plan.splits, body);
  const Teams teams{threads_covering(plan.splits / 4), false};
  queue.run_blocks(
      ceil_div(plan.outputs, teams.per_block()),
      MergeSplitsBlock<Fold, R>{fold, out.data, partials.data(), plan.outputs, plan.splits, teams});
}

template <class Reduction, class R, class... Ts>
void total_kernel(const Queue& queue, const Reduction& reduction, const Shape& shape,
                  Operand<R> out, Operand<const Ts>... inputs) {
  reduce_kernel(queue, TotalFold<Reduction, Ts...>{reduction}, shape, Layout(Shape{}), out,
                inputs...);
}

template <class Rank, class T>
void arg_reduce_kernel(const Queue& queue, Operand<std::int64_t> out, Operand<const T> in) {
  const Shape& shape = in.layout.shape();
  reduce_kernel(queue, PositionFold<Rank, T>{}, shape, reduced_positions(shape, out.layout), out,
                in);
}

}  // namespace weft::detail::gpu
