#pragma once

// The record of a differentiated function: a variable for each buffer that depends on an argument,
// and a tape of the steps that lead from one variable to the next. Nested calls of `grad` share one
// tape, and each is a level, with a bit of its own.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "weft/backend/differentiated.hpp"
#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

using Levels = std::uint64_t;

class Cotangents;
class Tape;

template <class T, class... Args>
std::shared_ptr<T> make_cached(Args&&... args) {
  return std::allocate_shared<T>(BlockAllocator<T>{}, std::forward<Args>(args)...);
}

/// The row-major elements that one op wrote. Each slice or transpose of them is a `Use`, so a
/// change of layout needs no rule. A variable does not keep its elements alive.
struct Variable : GradientMark {
  Tape* tape;
  /// Variables are numbered in the order of their making.
  std::size_t serial;
  const void* origin;
  Shape shape;
  /// The buffer, for as long as that holds these elements. Meanwhile `self` keeps the mark alive.
  std::atomic<const BufferHeader*> home;
  std::shared_ptr<Variable> self;
};

using VariableRef = std::shared_ptr<Variable>;

/// Where an operand lies in a variable.
struct Use {
  VariableRef variable;
  Layout layout;
  std::int64_t offset;
};

/// A way from the cotangents of some variables to those of the operands that they were made from.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  [[nodiscard]] virtual std::span<const VariableRef> outputs() const = 0;
  /// The last of an output's steps to run may use up its cotangent.
  virtual void pull_back(Cotangents& cotangents, bool is_last) const = 0;

  /// How many of the tensors that the step keeps are its own output.
  std::int64_t kept_outputs = 0;
};

/// Steps in the order of their recording, in which those of one output stand together.
using Steps = CachedVector<std::shared_ptr<const Step>>;

class Tape {
 public:
  Tape() {
    Differentiation::tape() = this;
    ++Differentiation::tape_count;
  }
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() {
    --Differentiation::tape_count;
    Differentiation::tape() = nullptr;
  }

  /// Marks a row-major tensor that is the only owner of its buffer. It depends on no level yet.
  template <class T, class D>
  VariableRef mark(const Tensor<T, D>& t) {
    return mark(*header_of(Access::buffer(t)), Access::values(t).data, t.shape(), sizeof(T));
  }

  /// Appends a step whose operands depend on some `levels`, as its outputs then do.
  void add(std::shared_ptr<const Step> step, Levels levels) {
    for (const VariableRef& output : step->outputs()) output->levels |= levels;
    entries_.push_back({std::move(step), levels});
  }

 private:
  friend class Level;

  struct Entry {
    std::shared_ptr<const Step> step;
    Levels levels;
  };

  /// A search for unread results visits every step, so it waits until the new results are this
  /// large for each.
  static constexpr std::size_t bytes_per_visit = 4096;

  VariableRef mark(BufferHeader& header, const void* origin, const Shape& shape,
                   std::size_t element_size) {
    new_bytes_ += sizeof(Variable);
    // A write in place takes no new memory.
    if (header.mark == nullptr)
      new_bytes_ += static_cast<std::size_t>(element_count(shape)) * element_size;
    if (new_bytes_ > entries_.size() * bytes_per_visit) drop_unread();
    VariableRef variable = make_cached<Variable>();
    variable->forget = [](GradientMark& mark) noexcept {
      auto& forgotten = static_cast<Variable&>(mark);
      forgotten.home = nullptr;
      const VariableRef last_of_the_buffer = std::move(forgotten.self);
    };
    variable->tape = this;
    variable->serial = variable_count_++;
    variable->origin = origin;
    variable->shape = shape;
    variable->home.store(&header, std::memory_order_relaxed);
    variable->self = variable;
    header.unmark();
    header.mark = variable.get();
    return variable;
  }

  /// Whether only its own `steps` know of a variable, so that no gradient can ever reach it.
  static bool is_unread(std::span<const Entry> steps) {
    const auto outputs = steps.front().step->outputs();
    const BufferHeader* const home = outputs.front()->home;
    if (outputs.size() > 1 ||
        outputs.front().use_count() > std::ssize(steps) + (home != nullptr ? 1 : 0))
      return false;
    std::int64_t kept = 0;
    for (const Entry& entry : steps) kept += entry.step->kept_outputs;
    return home == nullptr || (kept > 0 && home->tensor_count() == kept);
  }

  /// Frees what has been kept for results that died unread, such as a metric or a rejected trial.
  void drop_unread() {
    new_bytes_ = 0;
    const auto output_of = [](const Entry& entry) { return entry.step->outputs().front().get(); };
    for (auto end = entries_.end(); end != entries_.begin();) {
      auto first = end - 1;
      while (first != entries_.begin() && output_of(first[-1]) == output_of(*first)) --first;
      if (is_unread({first, end})) std::fill(first, end, Entry{});
      end = first;
    }
    std::erase_if(entries_, [](const Entry& entry) { return entry.step == nullptr; });
  }

  CachedVector<Entry> entries_;
  std::size_t variable_count_ = 0;
  std::size_t new_bytes_ = 0;
  int depth_ = 0;
};

/// Where a tensor lies in its variable, if it is differentiated.
template <Source A>
std::optional<Use> use_of(const char* op, const A& source) {
  if constexpr (TensorArg<A>) {
    if (is_differentiated(source)) {
      const auto& variable = static_cast<Variable&>(*header_of(Access::buffer(source))->mark);
      if (variable.tape != Differentiation::tape()) {
        fail<ValueError>(
            "{}: the tensor is being differentiated on another thread; use it on that thread, or "
            "pass stop_gradient(t)",
            op);
      }
      return Use{variable.self, source.layout(),
                 Access::values(source).data - static_cast<const ElementOf<A>*>(variable.origin)};
    }
  }
  return std::nullopt;
}

/// A read-only header over the memory of another buffer.
class Loan : BufferHeader {
 public:
  /// The same row-major elements, which are copied only if they cannot be lent.
  template <Source A>
  static Like<A> of(const A& source) {
    if constexpr (TensorArg<A>) {
      const Buffer& buffer = Access::buffer(source);
      if (header_of(buffer) != nullptr && !detail::has_writer(buffer) && source.is_contiguous() &&
          !is_differentiated(source)) {
        detail::settle(buffer, "grad");
        return Access::wrap(Buffer(new (BlockAllocator<Loan>::allocate(1)) Loan(buffer)),
                            Access::values(source).data, source.layout(), source.device());
      }
    }
    return source.clone();
  }

 private:
  explicit Loan(Buffer buffer) : BufferHeader(nullptr, &end, true), owner_(std::move(buffer)) {
    lender = &owner_;
  }

  static void end(BufferHeader* header) noexcept {
    auto* const loan = static_cast<Loan*>(header);
    loan->~Loan();
    BlockAllocator<Loan>::deallocate(loan, 1);
  }

  Buffer owner_;
};

/// The steps that depend on one level, and the serial numbers of the variables that it spans.
struct Trace {
  Steps steps;
  std::size_t first_serial = 0;
  std::size_t end_serial = 0;
};

/// The forward pass of one call of `grad`, on the thread's tape.
class Level {
 public:
  explicit Level(const char* op)
      : tape_(Differentiation::tape() != nullptr ? *static_cast<Tape*>(Differentiation::tape())
                                                 : own_tape_.emplace()),
        first_serial_(tape_.variable_count_) {
    if (tape_.depth_ == Limits<Levels>::digits)
      fail<ValueError>("{}: calls nest more than {} deep", op, tape_.depth_);
    bit_ = Levels{1} << tape_.depth_++;
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  ~Level() {
    const auto first = first_entry();
    for (const VariableRef& argument : arguments_) argument->levels &= ~bit_;
    for (Tape::Entry& entry : std::span(first, tape_.entries_.end())) {
      for (const VariableRef& output : entry.step->outputs()) output->levels &= ~bit_;
      entry.levels &= ~bit_;
    }
    const auto is_done = [](const Tape::Entry& entry) { return entry.levels == 0; };
    tape_.entries_.erase(std::remove_if(first, tape_.entries_.end(), is_done),
                         tape_.entries_.end());
    --tape_.depth_;
  }

  /// An argument as this level follows it, in another buffer than the original's. The function may
  /// also have captured the original, which must stay constant.
  template <Source A>
  Like<A> watch(const A& argument) {
    Like<A> copy = Loan::of(argument);
    if (copy.empty()) return copy;
    const std::optional<Use> outer = use_of("grad", copy);
    arguments_.push_back(outer ? outer->variable : tape_.mark(copy));
    arguments_.back()->levels |= bit_;
    return copy;
  }

  [[nodiscard]] Trace trace() {
    Trace result{{}, first_serial_, tape_.variable_count_};
    for (const Tape::Entry& entry : std::span(first_entry(), tape_.entries_.end())) {
      if ((entry.levels & bit_) != 0) result.steps.push_back(entry.step);
    }
    return result;
  }

 private:
  CachedVector<Tape::Entry>::iterator first_entry() {
    return std::partition_point(tape_.entries_.begin(), tape_.entries_.end(),
                                [&](const Tape::Entry& entry) {
                                  return entry.step->outputs().front()->serial < first_serial_;
                                });
  }

  std::optional<Tape> own_tape_;
  Tape& tape_;
  std::size_t first_serial_;
  Levels bit_ = 0;
  CachedVector<VariableRef> arguments_;
};

}  // namespace weft::detail::autodiff::inline WEFT_ISA
