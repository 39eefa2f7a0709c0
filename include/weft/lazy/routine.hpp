#pragma once

// Strings the steps of a group's members together, as one list of instructions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/recording.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/lazy/groups.hpp"
#include "weft/primitives/straight_line.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The loop of a copy. Generated code needs no instruction for one.
template <class W>
struct CopyLoop {
  static void run(const void* /*function*/, const Block& block) {
    const Run in = block.runs[0];
    const Run out = block.runs[1];
    const std::int64_t cols = block.cols;
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const std::byte* const from = in.data + row * in.row_step;
      std::byte* const to = out.data + row * out.row_step;
      if (in.repeats || cols == 1) {
        const auto value = load_as<W>(from);
        for (std::int64_t col = 0; col < cols; ++col) store_as(to + col * size_of<W>, value);
      } else {
        std::memmove(to, from, static_cast<std::size_t>(cols) * sizeof(W));
      }
    }
  }

  static LaneId trace(const void* /*function*/, LaneTape& /*tape*/, const LaneId* inputs) {
    return *inputs;
  }

  static constexpr PureLoop pure{0, sizeof(W) <= sizeof(double) ? &trace : nullptr};
  static constexpr MapKernel kernel{&run, nullptr, 1, 1, &pure};
};

inline bool are_same_loop(const MapKernel& a, const void* a_state, const MapKernel& b,
                          const void* b_state) {
  if (a.run != b.run) return false;
  if (a.pure->have_same_constants != nullptr) return a.pure->have_same_constants(a_state, b_state);
  return a.pure->function_bytes == 0 || std::memcmp(a_state, b_state, a.pure->function_bytes) == 0;
}

inline bool are_same_fold(const ReduceKernel& a, const void* a_state, const ReduceKernel& b,
                          const void* b_state) {
  return a.fold_rows == b.fold_rows && a.fold_columns == b.fold_columns && a.merge == b.merge &&
         a.finish == b.finish && a.have_same_constants(a_state, b_state);
}

inline bool do_the_same(const Instruction& a, const Instruction& b) {
  return a.loop->run == b.loop->run && std::ranges::equal(a.arguments, b.arguments) &&
         are_same_loop(*a.loop, a.state, *b.loop, b.state);
}

class GroupRoutine {
 public:
  /// Makes this the routine of a group.
  void build(const Tape& tape, Groups& plan, Index group) {
    tape_ = &tape;
    plan_ = &plan;
    instructions_.truncate(0);
    arguments_.truncate(0);
    loads_.truncate(0);
    stores_.truncate(0);
    may_repeat = first_of_finish_ = 0;
    folds_ = has_arithmetic_ = false;
    std::size_t arguments = 0;
    const Index first = plan.groups[group].first_member;
    for (Index member = first; member != none; member = plan.members[member].next) {
      for (const Step& step : steps_of(*plan.members[member].statement)) arguments += step.arity;
      arguments += 2;  // Its value may be copied twice: as it is read, and as it is stored.
    }
    // Instructions point into this list, so it must not grow.
    arguments_.extend(arguments);
    arguments_.truncate(0);
    for (Index member = first; member != none; member = plan.members[member].next)
      add(plan.members[member]);
    is_large_ = work_of(count_of(plan.groups[group].domain), size_of<double>) >=
                least_recorded_bytes.load(std::memory_order_relaxed);
  }

  /// The ports that are the routine's inputs, and the uses that are its outputs.
  [[nodiscard]] std::span<const Index> loads() const { return {loads_.begin(), loads_.size()}; }
  [[nodiscard]] std::span<const Index> stores() const { return {stores_.begin(), stores_.size()}; }

  [[nodiscard]] std::size_t operand_of(Index number, const Use& use) const {
    return use.port != none ? position_of(use.port, loads())
                            : loads_.size() + position_of(number, stores());
  }

  [[nodiscard]] std::size_t operands() const { return loads_.size() + stores_.size(); }

  [[nodiscard]] bool is_same_as(const GroupRoutine& other) const {
    const auto are_same_step = [](const Instruction& a, const Instruction& b) {
      return a.output == b.output && do_the_same(a, b);
    };
    return may_repeat == other.may_repeat && is_large_ == other.is_large_ &&
           loads_.size() == other.loads_.size() && folds_ == other.folds_ &&
           first_of_finish_ == other.first_of_finish_ &&
           std::ranges::equal(instructions_, other.instructions_, are_same_step) &&
           (!folds_ || (std::ranges::equal(fold_arguments_, other.fold_arguments_) &&
                        are_same_fold(fold_, fold_.reduction, other.fold_, other.fold_.reduction)));
  }

  [[nodiscard]] bool is_copy() const { return !has_arithmetic_ && instructions_.size() == 1; }

  /// The instructions that give the outputs, or in a reduction the elements of the fold.
  [[nodiscard]] Routine elements() const {
    return {{instructions_.begin(), folds_ ? first_of_finish_ : instructions_.size()},
            loads_.size(),
            folds_ ? 0 : stores_.size(),
            may_repeat,
            is_large_};
  }

  [[nodiscard]] const ReduceKernel* fold() const { return folds_ ? &fold_ : nullptr; }
  [[nodiscard]] std::span<const Argument> fold_arguments() const { return fold_arguments_; }
  [[nodiscard]] Routine finish() const {
    return {{instructions_.begin() + first_of_finish_, instructions_.end()}, 1, 1, 0, false};
  }

  /// The `Routine::may_repeat` of the elements, which the cells decide.
  std::uint64_t may_repeat = 0;

 private:
  static std::size_t position_of(Index wanted, std::span<const Index> list) {
    return static_cast<std::size_t>(std::ranges::find(list, wanted) - list.begin());
  }

  [[nodiscard]] std::span<const Step> steps_of(const Statement& statement) const {
    return tape_->steps.subspan(statement.first_step, statement.steps);
  }

  /// Input `i` of a member, which is an earlier member's value or else an input of the routine.
  Argument input_of(const Member& member, std::size_t i, std::uint32_t size) {
    const Index port = plan_->inputs[member.first_input + i];
    if (plan_->ports[port] != none) return plan_->members[plan_->ports[port]].value;
    const std::size_t number = position_of(port, loads());
    if (number == loads_.size()) *loads_.extend() = port;
    return {number, Argument::From::input, size};
  }

  void add(Member& member) {
    const Statement& statement = *member.statement;
    // An input that no step reads still has its load.
    for (std::size_t i = 0; i < statement.inputs; ++i) input_of(member, i, 0);
    if (statement.steps == 0) {
      member.value = input_of(member, 0, member.size);
      // Memory is read at the copy's own turn, since a later member may overwrite it.
      if (member.value.from == Argument::From::input) member.value = add_copy(member.value);
    } else {
      add_steps(member);
    }
    if (member.store == none) return;
    if (statement.fold == Statement::no_fold) add_output(member.value);
    *stores_.extend() = member.store;
  }

  void add_steps(Member& member) {
    const Statement& statement = *member.statement;
    has_arithmetic_ = true;
    SmallVector<Argument, usual_instructions> values;
    for (const Step& step : steps_of(statement)) {
      const std::span arguments(arguments_.extend(step.arity), step.arity);
      for (std::size_t i = 0; i < step.arity; ++i) {
        Argument argument = tape_->arguments[step.first_argument + i];
        const std::uint32_t size = argument.size;
        if (argument.from == Argument::From::input)
          argument = input_of(member, argument.value, size);
        else if (argument.from == Argument::From::step)
          argument = values[argument.value];
        arguments[i] = argument;
      }
      const bool is_fold = statement.fold != Statement::no_fold &&
                           tape_->folds[statement.fold].step == values.size();
      member.value = is_fold ? add_fold(tape_->folds[statement.fold], step, arguments)
                             : add_step(step, arguments);
      *values.extend() = member.value;
    }
    if (folds_ && instructions_.size() > first_of_finish_) instructions_.end()[-1].output = 0;
  }

  /// The value of a step, which an earlier instruction gives if it does the same work.
  Argument add_step(const Step& step, std::span<const Argument> arguments) {
    *instructions_.extend() = {&step.loop, tape_->states.data() + step.state, arguments, step.size,
                               Instruction::no_output};
    const std::size_t first = folds_ ? instructions_.size() - 1 : 0;
    const std::size_t number = share_last_step(instructions_, first, &do_the_same);
    return {number - first_of_finish_, Argument::From::step, step.size};
  }

  /// Returns the totals, as the steps that finish them see them.
  Argument add_fold(const Fold& fold, const Step& step, std::span<const Argument> arguments) {
    fold_ = fold.kernel;
    fold_.reduction = tape_->states.data() + step.state;
    fold_arguments_ = arguments;
    first_of_finish_ = instructions_.size();
    folds_ = true;
    return {0, Argument::From::input, step.size};
  }

  Argument add_copy(const Argument& value) {
    const MapKernel* const loop =
        with_word(value.size, []<class W>(W /*word*/) { return &CopyLoop<W>::kernel; });
    Argument& argument = *arguments_.extend() = value;
    *instructions_.extend() = {loop, nullptr, {&argument, 1}, value.size, Instruction::no_output};
    return {instructions_.size() - 1, Argument::From::step, value.size};
  }

  /// Stores a value now. An earlier instruction must not, since those after it may still read the
  /// memory.
  void add_output(const Argument& value) {
    if (value.value + 1 != instructions_.size() ||
        instructions_.end()[-1].output != Instruction::no_output)
      add_copy(value);
    instructions_.end()[-1].output = static_cast<int>(stores_.size());
  }

  static constexpr std::size_t usual_instructions = 16;

  const Tape* tape_;
  Groups* plan_;
  SmallVector<Instruction, usual_instructions> instructions_;
  SmallVector<Argument, 4 * usual_instructions> arguments_;
  SmallVector<Index, most_operands> loads_;
  SmallVector<Index, most_operands> stores_;
  ReduceKernel fold_;
  std::span<const Argument> fold_arguments_;
  std::size_t first_of_finish_ = 0;
  bool folds_ = false;
  bool has_arithmetic_ = false;
  bool is_large_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
