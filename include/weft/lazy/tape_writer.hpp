#pragma once

// The lists that make a tape, and how a kernel is copied into them.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/op_call.hpp"
#include "weft/core/rearrange.hpp"
#include "weft/cpu/compiled/program.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/formula/lanes.hpp"
#include "weft/lazy/tape.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class TapeWriter {
 public:
  [[nodiscard]] std::span<const Statement> statements() const {
    return {statements_.begin(), statements_.size()};
  }
  [[nodiscard]] std::span<const Place> inputs_of(const Statement& statement) const {
    return {places_.begin() + statement.first_place, statement.inputs};
  }
  [[nodiscard]] const Place& output_of(const Statement& statement) const {
    return places_[statement.first_place + statement.inputs];
  }
  [[nodiscard]] std::byte* constants() { return reinterpret_cast<std::byte*>(states_.begin()); }

  [[nodiscard]] Tape tape(std::size_t count, std::span<const BufferState> buffers) const {
    return {
        statements().first(count), places_, steps_, folds_, arguments_, states_, buffers, profiler};
  }

  /// The length of the shortest loop of the program that the tape is made of, or 0. The tape must
  /// hold a good part of a second round.
  [[nodiscard]] std::size_t period() const {
    constexpr std::size_t least_evidence = most_statements / 8;
    const auto resemble = [&](const Statement& a, const Statement& b) {
      return a.op == b.op && a.domain.sizes[0] == b.domain.sizes[0] &&
             output_of(a).offset == output_of(b).offset;
    };
    for (std::size_t length = 1; length + least_evidence <= statements_.size(); ++length) {
      if (std::equal(statements_.begin() + length, statements_.end(), statements_.begin(),
                     resemble))
        return length;
    }
    return 0;
  }

  /// Starts a statement over `shape`. It counts only once it is committed, so if memory runs out on
  /// the way the tape is as it was, with some entries that nothing refers to.
  Statement& begin(const char* op, const Shape& shape, std::size_t inputs) {
    draft_ = {op, {},    places_.size(), inputs, steps_.size(), 0, Statement::no_fold,
              1,  false, false};
    for (const std::int64_t size : shape) {
      if (size != 1) draft_.domain.sizes[draft_.domain.rank++] = size;
    }
    return draft_;
  }

  /// Adds the next operand, which lies `offset` bytes into a buffer.
  void add_place(const Shape& shape, const RawOperand& operand, std::uint32_t buffer,
                 std::int64_t offset) {
    Place& place =
        *places_.extend() = {buffer, static_cast<std::uint32_t>(operand.element_size), offset, {}};
    std::size_t kept = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape.begin()[axis] == 1) continue;
      place.steps[kept++] = broadcast_stride(*operand.layout, axis, shape.rank()) * place.size;
    }
  }

  // One of these follows the places, unless the statement is a copy.

  void add_steps(const MapKernel& kernel, std::span<const RawOperand> operands) {
    add_step(kernel.function, kernel.pure->function_bytes, operands.back().element_size, &kernel);
    add_inputs_as_arguments(operands);
  }

  void add_steps(const ReduceKernel& kernel, std::span<const RawOperand> operands) {
    add_fold(kernel, kernel.partial_size);
    add_inputs_as_arguments(operands);
  }

  void add_steps(const library::Program& program, std::span<const RawOperand> /*operands*/) {
    for (const library::Step& step : program.steps) {
      if (step.loop != nullptr) {
        add_step(step.state, step.state_size, step.size, step.loop);
      } else {
        add_fold(*step.fold, step.size);
      }
      std::copy_n(step.arguments, step.arity, arguments_.extend(step.arity));
      steps_.end()[-1].arity = step.arity;
    }
  }

  void add_steps(const QueuedKernel& kernel, const void* work,
                 std::span<const RawOperand> operands) {
    draft_.queued = &kernel;
    draft_.cost = kernel.cost;
    const auto size = static_cast<std::uint32_t>(operands.back().element_size);
    if (kernel.kind == QueuedKernel::Kind::copy) return;
    if (kernel.kind == QueuedKernel::Kind::fill) return turn_into_fill(work, size);
    if (kernel.kind == QueuedKernel::Kind::reduce) {
      draft_.fold = folds_.size();
      *folds_.extend() = {};
    }
    add_step(work, kernel.work_bytes, size, nullptr);
  }

  const Statement& commit() {
    if (draft_.inputs == 0 && draft_.steps == 1 && draft_.queued == nullptr) compute_fill();
    return *statements_.extend() = draft_;
  }

  /// Drops the statements for which `is_done(number)`, and closes the gaps in all the lists.
  template <class IsDone>
  void remove_if(IsDone is_done) {
    Ends ends;
    for (std::size_t i = 0; i < statements_.size(); ++i) {
      if (!is_done(i)) move_down(statements_[i], ends);
    }
    statements_.truncate(ends.statements);
    places_.truncate(ends.places);
    steps_.truncate(ends.steps);
    folds_.truncate(ends.folds);
    arguments_.truncate(ends.arguments);
    states_.truncate(ends.states);
  }

 private:
  static std::size_t words_for(std::size_t bytes) {
    return (bytes + sizeof(Word) - 1) / sizeof(Word);
  }

  std::size_t add_state(const void* state, std::size_t bytes) {
    const std::size_t at = states_.size();
    if (bytes > 0) std::memcpy(states_.extend(words_for(bytes)), state, bytes);
    return at;
  }

  void add_step(const void* state, std::size_t bytes, std::int64_t size, const MapKernel* loop) {
    const std::size_t at = add_state(state, bytes);
    *steps_.extend() = {
        loop != nullptr ? *loop : MapKernel{}, at, states_.size() - at, arguments_.size(), 0,
        static_cast<std::uint32_t>(size)};
    if (loop != nullptr) draft_.cost = std::max(draft_.cost, loop->cost);
    ++draft_.steps;
  }

  void add_fold(const ReduceKernel& kernel, std::int64_t size) {
    draft_.fold = folds_.size();
    *folds_.extend() = {kernel, draft_.steps};
    draft_.cost = std::max(draft_.cost, kernel.cost);
    add_step(kernel.reduction, kernel.reduction_bytes, size, nullptr);
  }

  void add_inputs_as_arguments(std::span<const RawOperand> operands) {
    for (std::size_t i = 0; i < draft_.inputs; ++i) {
      *arguments_.extend() = {i, Argument::From::input,
                              static_cast<std::uint32_t>(operands[i].element_size)};
    }
    steps_.end()[-1].arity = static_cast<std::uint32_t>(draft_.inputs);
  }

  /// Computes the one value of a loop with no inputs, and makes the statement a copy of that.
  void compute_fill() {
    const Step step = steps_[draft_.first_step];
    alignas(most_lanes) std::array<std::byte, most_lanes * sizeof(DoubleWord)> values;
    std::array<Run, library::Step::most_arguments + 1> runs;
    for (std::size_t i = 0; i < step.arity; ++i)
      runs[i] = {reinterpret_cast<std::byte*>(&arguments_[step.first_argument + i].value), 0, true};
    runs[step.arity] = {values.data(), 0, false};
    step.loop.run(states_.begin() + step.state, {runs.data(), 1, step.loop.lanes});
    turn_into_fill(values.data(), step.size);
  }

  void turn_into_fill(const void* value, std::uint32_t size) {
    const auto offset = static_cast<std::int64_t>(add_state(value, size) * sizeof(Word));
    const Place out = places_[draft_.first_place];
    *places_.extend() = out;
    places_[draft_.first_place] = {constants_buffer, size, offset, {}};
    draft_.inputs = 1;
    draft_.steps = 0;
  }

  struct Ends {
    std::size_t statements = 0;
    std::size_t places = 0;
    std::size_t steps = 0;
    std::size_t folds = 0;
    std::size_t arguments = 0;
    std::size_t states = 0;
  };

  /// Moves some entries of a list down to its new `end`, and returns where they then begin.
  template <class List>
  static std::size_t move_down(List& list, std::size_t first, std::size_t count, std::size_t& end) {
    std::memmove(list.begin() + end, list.begin() + first, count * sizeof *list.begin());
    return std::exchange(end, end + count);
  }

  void move_down(Statement statement, Ends& ends) {
    statement.first_place =
        move_down(places_, statement.first_place, statement.inputs + 1, ends.places);
    statement.first_step = move_down(steps_, statement.first_step, statement.steps, ends.steps);
    if (statement.fold != Statement::no_fold)
      statement.fold = move_down(folds_, statement.fold, 1, ends.folds);
    for (Step& step : std::span(steps_.begin() + statement.first_step, statement.steps)) {
      step.first_argument = move_down(arguments_, step.first_argument, step.arity, ends.arguments);
      step.state = move_down(states_, step.state, step.state_words, ends.states);
    }
    if (Place& value = places_[statement.first_place]; value.buffer == constants_buffer) {
      const std::size_t at = static_cast<std::size_t>(value.offset) / sizeof(Word);
      value.offset = static_cast<std::int64_t>(
          move_down(states_, at, words_for(value.size), ends.states) * sizeof(Word));
    }
    statements_[ends.statements++] = statement;
  }

  static constexpr std::size_t usual_statements = 12;

  Statement draft_;
  SmallVector<Statement, usual_statements> statements_;
  SmallVector<Place, 3 * usual_statements> places_;
  SmallVector<Step, usual_statements> steps_;
  SmallVector<Fold, 2> folds_;
  SmallVector<Argument, 2 * usual_statements> arguments_;
  SmallVector<Word, 2 * usual_statements> states_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
