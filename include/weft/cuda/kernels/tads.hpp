#pragma once

// A whole program over TADs in one kernel. A TAD (tensor along dimensions) is a sub-tensor that
// spans some axes, such as one row of a matrix.

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <cuda_pipeline_primitives.h>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/tad_plan.hpp"
#include "weft/cuda/kernels/tad_team.hpp"
#include "weft/formula/tad_steps.hpp"

namespace weft::detail::gpu {

/// The kernel. `Ts` are the element types of the inputs, which are const, and then of the outputs.
template <class Program, int Lanes, class... Ts>
struct TadBlock {
  static constexpr std::size_t inputs = (0 + ... + std::is_const_v<Ts>);
  static constexpr std::size_t max_operands = max_operands_for(sizeof...(Ts));

  template <std::size_t I>
  using Type = std::remove_const_t<std::tuple_element_t<I, std::tuple<Ts...>>>;

  template <class Indices>
  class Thread;

  __device__ void operator()(std::int64_t block) const {
    Thread<std::make_index_sequence<inputs>>(*this, static_cast<unsigned>(block)).run();
  }

  Program program;
  std::array<std::byte*, sizeof...(Ts)> operands;
  TadPlan<max_operands> plan;
};

template <class Program, int Lanes, class... Ts>
template <std::size_t... Is>
class TadBlock<Program, Lanes, Ts...>::Thread<std::index_sequence<Is...>> {
 public:
  __device__ __forceinline__ Thread(const TadBlock& body, unsigned block)
      : program_(body.program), plan_(body.plan), team_(plan_.teams, plan_.cluster) {
    const std::int64_t tad =
        std::int64_t{block >> shift_of(plan_.cluster)} * plan_.teams.per_block() +
        plan_.teams.team();
    const int member =
        static_cast<int>(block & (plan_.cluster - 1)) * plan_.teams.size + plan_.teams.member();
    const int column = member & (plan_.members_across - 1);
    const int row = member >> shift_of(plan_.members_across);
    is_inside_ = tad < plan_.tads.items();
    is_leader_ = is_inside_ && member == 0;
    across_ = share_of(plan_.row_groups - column, plan_.members_across);
    down_ = is_inside_ ? share_of(plan_.rows - row, plan_.members_down) : 0;
    const auto offsets = plan_.tads[is_inside_ ? tad : 0].offsets;
#pragma unroll
    for (std::size_t i = 0; i < sizeof...(Ts); ++i) {
      firsts_[i] = body.operands[i] + offsets[i] + plan_.strides[i].to(row, column);
    }
  }

  __device__ __forceinline__ void run() {
    (stage<Is>(), ...);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
    run_steps(NodeSet<>{}, typename Program::Order{});
    team_.wait_for_cluster();
  }

 private:
  __device__ static int shift_of(int power_of_two) {
    return __ffs(power_of_two) - 1;
  }
  __device__ static int share_of(int left, int members) {
    return (left + members - 1) >> shift_of(members);
  }

  template <class Body>
  __device__ __forceinline__ void for_each_group(Body body) const {
#pragma unroll 1
    for (int row = 0; row < down_; ++row) {
#pragma unroll(Lanes == 1 ? 4 : 2)
      for (int column = 0; column < across_; ++column) body(row, column);
    }
  }

  template <std::size_t I>
  __device__ __forceinline__ Group<Type<I>, Lanes>& group(int row, int column) const {
    return *reinterpret_cast<Group<Type<I>, Lanes>*>(firsts_[I] + plan_.walks[I].to(row, column));
  }

  /// Starts to copy this thread's groups of input `I` to shared memory, if the plan stages it.
  template <std::size_t I>
  __device__ __forceinline__ void stage() {
    using Staged = Group<Type<I>, Lanes>;
    if (plan_.staged_at[I] == plan_.not_staged) return;
    const std::byte* const source = firsts_[I];
    const Walk walk{plan_.strides[I].across * plan_.members_across,
                    plan_.strides[I].down * plan_.members_down};
    std::byte* const own =
        shared_memory<std::byte>() + plan_.staged_at[I] + threadIdx.x * sizeof(Staged);
    for_each_group([&](int row, int column) {
      auto* const to = reinterpret_cast<Staged*>(own + row * plan_.walks[I].down) +
                       column * tuning::block_threads;
      const auto* const from = reinterpret_cast<const Staged*>(source + walk.to(row, column));
      // An asynchronous copy moves at least four bytes.
      if constexpr (sizeof(Staged) >= sizeof(std::uint32_t)) {
        __pipeline_memcpy_async(to, from, sizeof(Staged));
      } else {
        *to = *from;
      }
    });
    firsts_[I] = own;
  }

  template <std::size_t I>
  __device__ __forceinline__ Group<Type<I>, Lanes> read(int row, int column) const {
    if (Lanes == 1 || plan_.strides[I].across != 0) return group<I>(row, column);
    return Group<Type<I>, Lanes>::splat(
        *reinterpret_cast<const Type<I>*>(firsts_[I] + plan_.walks[I].to(row, 0)));
  }

  /// Gives `take` each lane of a group, with the value of a step's formula there.
  template <class Step, class Take>
  __device__ __forceinline__ void for_each_lane(int row, int column, Take take) const {
    const Groups<Lanes, std::index_sequence<Is...>, Type<Is>...> groups{{read<Is>(row, column)}...};
    const auto formula = [this](Type<Is>... values) {
      return program_.template get<Step>().evaluate(Lane<Canonical<Type<Is>>>(values)..., slots_);
    };
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) take(lane, groups.apply(formula, lane));
  }

  /// The value of a step whose formula reads only the results of earlier steps.
  template <class Step>
  __device__ __forceinline__ auto of_slots() const {
    return program_.template get<Step>().evaluate(slots_).value;
  }

  template <class Step>
  __device__ __forceinline__ typename Step::Value& slot() {
    return static_cast<Slot<Step>&>(slots_).value;
  }

  template <class Done>
  __device__ __forceinline__ void run_steps(Done /*done*/, NodeSet<> /*steps*/) {}

  template <class... Done, class Step, class... Later>
  __device__ __forceinline__ void run_steps(NodeSet<Done...> done,
                                            NodeSet<Step, Later...> /*steps*/) {
    if constexpr (!(std::is_same_v<Step, Done> || ...))
      take_step(static_cast<Step*>(nullptr), done);
    run_steps(NodeSet<Done..., Step>{}, NodeSet<Later...>{});
  }

  /// Runs one step. The null pointer picks the overload, and `Done` lists the steps that have run.
  template <class Combine, class Total, class Tree, class Done>
  __device__ __forceinline__ void take_step(FoldStep<Combine, Total, Tree>* /*kind*/,
                                            Done /*done*/) {
    using Step = FoldStep<Combine, Total, Tree>;
    Total total = identity_of<Combine, Total>;
    for_each_group([&](int row, int column) {
      Total part{};
      for_each_lane<Step>(row, column, [&](int lane, auto value) {
        const Total term = convert<Total>(value).value;
        part = lane == 0 ? term : TeamCombiner<Combine>{}(part, term);
      });
      total = TeamCombiner<Combine>{}(total, part);
    });
    slot<Step>() = team_.merged<Combine>(total);
  }

  template <class Tree, class Done>
  __device__ __forceinline__ void take_step(ValueStep<Tree>* /*kind*/, Done /*done*/) {
    slot<ValueStep<Tree>>() = of_slots<ValueStep<Tree>>();
  }

  template <class Quick, class Doubt, class Tree, class... Done>
  __device__ __forceinline__ void take_step(RedoStep<Quick, Doubt, Tree>* /*kind*/,
                                            NodeSet<Done...> /*done*/) {
    using Step = RedoStep<Quick, Doubt, Tree>;
    slot<Step>() = slot<Quick>();
    // The careful steps have barriers and shuffles, so threads with no doubt must run them too.
    if (!team_.anywhere(is_inside_ && slot<Doubt>())) return;
    run_steps(DoneInDoubt<Doubt, Done...>{}, StepsOf<false, Tree>{});
    if (slot<Doubt>()) slot<Step>() = of_slots<Step>();
  }

  template <std::size_t Output, bool IsByElement, class Tree, class Done>
  __device__ __forceinline__ void take_step(ResultStep<Output, IsByElement, Tree>* /*kind*/,
                                            Done /*done*/) {
    using Step = ResultStep<Output, IsByElement, Tree>;
    constexpr std::size_t out = inputs + Output;
    if constexpr (IsByElement) {
      for_each_group([&](int row, int column) {
        Group<Type<out>, Lanes> results{};
        for_each_lane<Step>(row, column,
                            [&](int lane, auto value) { results.put(lane, value.value); });
        group<out>(row, column) = results;
      });
    } else if (is_leader_) {
      *reinterpret_cast<Type<out>*>(firsts_[out]) = of_slots<Step>();
    }
  }

  const Program& program_;
  const TadPlan<max_operands>& plan_;
  TadTeam team_;
  /// The address of this thread's first group of each operand, and how many groups it has each way.
  std::byte* firsts_[sizeof...(Ts)];
  int across_;
  int down_;
  bool is_inside_;
  bool is_leader_;
  SlotsOf<typename Program::All> slots_{};
};

template <int Lanes, class... Ts, class Program, std::size_t MaxOperands>
bool run_tad_blocks(const Queue& queue, const Program& program,
                    const TadLoops<MaxOperands>& loops) {
  using Body = TadBlock<Program, Lanes, Ts...>;
  constexpr int first_with_clusters = 90;
  const int most_cluster =
      queue.architecture_of<Body>() >= first_with_clusters ? tuning::most_cluster_blocks : 1;
  // With two blocks on a multiprocessor, one reads while the other computes.
  const auto plan = plan_tads(loops, Lanes, most_cluster, queue.most_shared_bytes() / 2);
  if (!plan) return false;
  Body body{program, {}, *plan};
  for (std::size_t i = 0; i < sizeof...(Ts); ++i) body.operands[i] = loops.operands[i].data;
  queue.run_blocks(ceil_div(plan->tads.items(), plan->teams.per_block()) * plan->cluster, body,
                   {plan->shared_bytes, plan->cluster});
  return true;
}

/// Runs a program over the TADs along `axes`. Returns false, having queued nothing, if a TAD does
/// not fit on the chip or needs more than two loops.
template <class Program, class... Ts>
bool tads_kernel(const Queue& queue, const Program& program, const Shape& shape, AxisSet axes,
                 Operand<Ts>... given) {
  using Scalars = TadBlock<Program, 1, Ts...>;
  constexpr int lanes = group_lanes<Ts...>;
  const std::array<RawOperand, sizeof...(Ts)> operands{given...};
  const TadLoops<Scalars::max_operands> loops(shape, axes, operands, Scalars::inputs);
  if (loops.reduced.depth() > 2) return false;
  return loops.has_whole_groups(lanes) ? run_tad_blocks<lanes, Ts...>(queue, program, loops)
                                       : run_tad_blocks<1, Ts...>(queue, program, loops);
}

}  // namespace weft::detail::gpu
