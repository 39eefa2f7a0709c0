#pragma once

// Plans a GPU's tape. It is fused into groups as the CPU's is, and each chain of those is one
// kernel.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <utility>

#include "weft/lazy/describe.hpp"
#include "weft/lazy/fusion.hpp"
#include "weft/lazy/gpu/kernel_writer.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class GpuPlanner {
 public:
  /// Fills an empty plan.
  GpuPlanner(const Tape& tape, GpuPlan& plan)
      : tape_(tape), plan_(plan), fused_(fuse_statements(tape)) {
    std::ranges::transform(tape.buffers, starts_.begin(), &BufferState::start);
    plan.constants = std::as_bytes(plan.arena.copy(tape.states));
    if (does_every_group_fit()) {
      add_chains();
      return;
    }
    for (const Statement& statement : tape.statements)
      add_compiled(statement, statement.domain,
                   [&](std::size_t i) { return tape.places[statement.first_place + i]; });
  }

 private:
  [[nodiscard]] bool does_every_group_fit() const {
    for (Index group = 0; group < fused_.groups.size(); ++group) {
      ArgumentCount arguments;
      arguments.add(fused_, group);
      if (!arguments.fits(1)) return false;
    }
    return true;
  }

  void add_chains() {
    for (auto left = static_cast<Index>(fused_.groups.size()); left > 0;) {
      const Chain chain(fused_, displaced_, left - 1);
      if (chain.is_empty()) {
        bring_home();
        continue;
      }
      const std::size_t first = plan_.launches.size();
      if (!try_compiled_kernel(chain)) add_generated(Dataflow(tape_, fused_, chain));
      if (tape_.profiler != nullptr) name(plan_.launches[first], chain);
      note_displacements(chain);
      left = chain.last();
    }
    bring_home();
  }

  /// Adds a statement's own kernel. `place_of(i)` is its operand `i`, with the output last.
  template <class PlaceOf>
  void add_compiled(const Statement& statement, const Domain& domain, PlaceOf place_of) {
    // The input that a fill has on the tape is the work of its kernel.
    const std::size_t first = statement.queued->kind == QueuedKernel::Kind::fill ? 1 : 0;
    const auto places = plan_.arena.make<Place>(statement.inputs + 1 - first);
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = place_of(first + i);
    const std::size_t state = statement.steps > 0 ? tape_.steps[statement.first_step].state : 0;
    const auto work =
        first > 0 ? place_of(0).offset : static_cast<std::int64_t>(state * sizeof(Word));
    plan_.launches.push_back({{statement.queued, work, domain, places}, {}});
  }

  /// An op that stays alone has a kernel that is tuned for it, and needs no compiling.
  bool try_compiled_kernel(const Chain& chain) {
    const Group& group = fused_.groups[chain.first()];
    if (chain.first() != chain.last() || group.members > 1) return false;
    const Member& member = fused_.members[group.first_member];
    const Statement& statement = *member.statement;
    const auto is_plain = [&](const Chain::Load& load) {
      return are_same(load.piece.box.domain, group.domain) &&
             (load.piece.place.buffer != constants_buffer ||
              statement.queued->kind == QueuedKernel::Kind::fill);
    };
    if (statement.queued == nullptr || !std::ranges::all_of(chain.loads, is_plain)) return false;
    add_compiled(statement, group.domain, [&](std::size_t i) {
      if (i == statement.inputs) return chain.stores.front().target;
      return std::ranges::find(chain.loads, fused_.inputs[member.first_input + i],
                               &Chain::Load::port)
          ->piece.place;
    });
    return true;
  }

  void add_generated(const Dataflow& flow) {
    plan_.guards.insert(plan_.guards.end(), flow.guards.begin(), flow.guards.end());
    const Tiling tiling(flow, starts_.data());
    const auto add = [&](Phase phase) {
      plan_.launches.push_back({{}, KernelWriter(flow, tiling, phase).launch_in(plan_.arena)});
    };
    if (flow.folds == 0 || tiling.sharing.splits() == 1) return add(Phase::whole);
    const auto partials =
        static_cast<std::size_t>(flow.folds * tiling.sharing.rows * tiling.sharing.splits());
    plan_.scratch_bytes = std::max(plan_.scratch_bytes, partials * sizeof(std::uint64_t));
    add(Phase::splits);
    add(Phase::merge);
  }

  void note_displacements(const Chain& chain) {
    std::erase_if(displaced_, [&](const Displacement& each) {
      return (each.last_reader != none && each.last_reader >= chain.last()) ||
             std::ranges::any_of(chain.stores, [&](const Chain::Store& store) {
               return each.is_replaced_by(store.home);
             });
    });
    for (const Chain::Store& store : chain.stores) {
      if (store.is_written && !are_in_step(store.target, store.home.place))
        displaced_.push_back({store.home, store.target, fused_.uses[store.use].partner});
    }
  }

  void bring_home() {
    for (const Displacement& each : displaced_) add_generated(Dataflow(tape_, each));
    displaced_.clear();
  }

  WEFT_COLD void name(Launch& launch, const Chain& chain) {
    std::int64_t bytes = 0;
    for (const Chain::Load& load : chain.loads)
      bytes += load.store == none ? load.piece.region().distinct() * load.piece.place.size : 0;
    for (const Chain::Store& store : chain.stores)
      bytes += store.is_written ? store.home.distinct() * store.target.size : 0;
    launch.bytes = static_cast<std::size_t>(bytes);
    launch.name =
        &(plan_.arena.make<ProfileName>(1)[0] = describe(fused_, chain.first(), chain.last()));
  }

  const Tape& tape_;
  GpuPlan& plan_;
  Groups fused_;
  std::array<std::byte*, buffer_numbers> starts_;
  CachedVector<Displacement> displaced_;
};

/// Runs a tape. Planning can take longer than the kernels do, so the process keeps its latest
/// plans. One that is running is out of that list.
inline void evaluate_on_gpu(const StreamId& stream, const Tape& tape, Launcher& launcher) {
  using Plans = std::list<GpuPlan, BlockAllocator<GpuPlan>>;
  static auto* const latest = new Plans;
  static std::mutex mutex;

  auto structure = structure_of(tape);
  Plans own;
  {
    const std::lock_guard lock(mutex);
    if (const auto found = std::ranges::find(*latest, structure, &GpuPlan::structure);
        found != latest->end())
      own.splice(own.begin(), *latest, found);
  }
  if (own.empty() || !own.front().suits(tape)) {
    own.clear();
    own.emplace_back().structure = std::move(structure);
    GpuPlanner(tape, own.front());
  }
  own.front().run(stream, tape, launcher);
  const std::lock_guard lock(mutex);
  latest->splice(latest->begin(), own);
  if (latest->size() > most_gpu_plans) latest->pop_back();
}

}  // namespace weft::detail::lazy::inline WEFT_ISA
