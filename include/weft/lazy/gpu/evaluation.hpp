#pragma once

// Evaluating a GPU's tape. It is fused into groups as the CPU's is, and each chain of those is one
// launch.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/op_call.hpp"
#include "weft/lazy/describe.hpp"
#include "weft/lazy/fusion.hpp"
#include "weft/lazy/gpu/kernel_writer.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The part of an evaluation that calls CUDA.
class Launcher {
 public:
  /// Device memory for the next launches, which lasts until this is called again.
  virtual void* scratch(std::size_t bytes) = 0;
  virtual void launch(const GeneratedKernel& kernel) = 0;
  virtual void launch(const QueuedKernel& kernel, const void* work, const Shape& shape,
                      std::span<const RawOperand> operands) = 0;

 protected:
  ~Launcher() = default;
};

class GpuEvaluation {
 public:
  GpuEvaluation(const Tape& tape, Launcher& launcher)
      : tape_(tape), launcher_(launcher), plan_(fuse_statements(tape)) {
    std::ranges::transform(tape.buffers, starts_.begin(), &BufferState::start);
  }

  void run() {
    if (!does_every_group_fit()) return run_in_order();
    for (auto left = static_cast<Index>(plan_.groups.size()); left > 0;) {
      const Chain chain(plan_, displaced_, left - 1);
      if (chain.is_empty()) {
        bring_home();
        continue;
      }
      const auto start = tape_.profiler != nullptr ? Clock::now() : Clock::time_point{};
      if (!try_compiled_kernel(chain)) generate(Dataflow(tape_, plan_, chain));
      if (tape_.profiler != nullptr) report(chain, Clock::now() - start);
      note_displacements(chain);
      left = chain.last();
    }
    bring_home();
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool does_every_group_fit() const {
    for (Index group = 0; group < plan_.groups.size(); ++group) {
      ArgumentCount arguments;
      arguments.add(plan_, group);
      if (!arguments.fits(1)) return false;
    }
    return true;
  }

  void run_in_order() {
    for (const Statement& statement : tape_.statements) {
      launch_compiled(statement, statement.domain,
                      [&](std::size_t i) { return tape_.places[statement.first_place + i]; });
    }
  }

  /// Queues a statement's own kernel. `place_of(i)` is its operand `i`, with the output last.
  template <class PlaceOf>
  void launch_compiled(const Statement& statement, const Domain& domain, PlaceOf place_of) {
    const auto address_of = [&](const Place& place) {
      return address_in(starts_.data(), place.buffer, place.offset);
    };
    const bool fills = statement.queued->kind == QueuedKernel::Kind::fill;
    RawOperands operands;
    for (std::size_t i = fills ? 1 : 0; i <= statement.inputs; ++i)
      operands.add(address_of(place_of(i)), place_of(i), domain);
    const void* work = &statement;  // A copy has no work to read.
    if (fills) work = address_of(place_of(0));
    if (statement.steps > 0) work = &tape_.states[tape_.steps[statement.first_step].state];
    launcher_.launch(*statement.queued, work, shape_of(domain), operands.all());
  }

  /// An op that stays alone has a kernel that is tuned for it, and needs no compiling.
  bool try_compiled_kernel(const Chain& chain) {
    const Group& group = plan_.groups[chain.first()];
    if (chain.first() != chain.last() || group.members > 1) return false;
    const Member& member = plan_.members[group.first_member];
    const Statement& statement = *member.statement;
    if (statement.queued == nullptr ||
        !std::ranges::all_of(chain.loads, [&](const Chain::Load& load) {
          return are_same(load.piece.box.domain, group.domain) &&
                 (load.piece.place.buffer != constants_buffer ||
                  statement.queued->kind == QueuedKernel::Kind::fill);
        }))
      return false;
    launch_compiled(statement, group.domain, [&](std::size_t i) {
      return i == statement.inputs
                 ? chain.stores.front().target
                 : std::ranges::find(chain.loads, plan_.inputs[member.first_input + i],
                                     &Chain::Load::port)
                       ->piece.place;
    });
    return true;
  }

  void generate(const Dataflow& flow) {
    const Tiling tiling(flow, starts_.data());
    const auto launch = [&](Phase phase, const void* partials) {
      GeneratedKernel kernel;
      KernelWriter(flow, tiling, phase, partials, kernel);
      launcher_.launch(kernel);
    };
    if (flow.folds == 0 || tiling.sharing.splits() == 1) return launch(Phase::whole, nullptr);
    const auto words =
        static_cast<std::size_t>(flow.folds * tiling.sharing.rows * tiling.sharing.splits());
    const void* const partials = launcher_.scratch(words * sizeof(std::uint64_t));
    launch(Phase::splits, partials);
    launch(Phase::merge, partials);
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
        displaced_.push_back({store.home, store.target, plan_.uses[store.use].partner});
    }
  }

  void bring_home() {
    for (const Displacement& each : displaced_) generate(Dataflow(tape_, each));
    displaced_.clear();
  }

  /// The time is the host's, as for any op that only queues its work.
  WEFT_COLD void report(const Chain& chain, std::chrono::nanoseconds time) const {
    std::int64_t bytes = 0;
    for (const Chain::Load& load : chain.loads)
      bytes += load.store == none ? load.piece.region().distinct() * load.piece.place.size : 0;
    for (const Chain::Store& store : chain.stores)
      bytes += store.is_written ? store.home.distinct() * store.target.size : 0;
    tape_.profiler->note_group(describe(plan_, chain.first(), chain.last()).data(),
                               static_cast<std::size_t>(bytes), time.count());
  }

  const Tape& tape_;
  Launcher& launcher_;
  Groups plan_;
  std::array<std::byte*, buffer_numbers> starts_;
  CachedVector<Displacement> displaced_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
