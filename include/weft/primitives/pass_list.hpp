#pragma once

// A traced lambda with its types erased: a list of passes, each of which is one call to a device's
// `map` or `reduce`. A TAD (tensor along dimensions) is one of the sub-tensors that the lambda
// reduces, such as a row. No type here depends on the flags, since the library runs such lists.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/raw_operand.hpp"
#include "weft/core/axes.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/primitives/straight_line.hpp"

namespace weft::detail {

namespace library {
struct Program;
}

/// Numbers the inputs of a list of passes, and then the values that the passes give.
enum class ValueId : std::uint32_t { none = ~0U };

struct PassCall;

/// All that follows from the types of a pass.
struct PassKind {
  void (*run)(const PassCall& call);
  /// Turns the formula into a program. Null unless the compiled library runs the pass.
  void (*lower)(const void* formula, library::Program& program);
  bool (*have_same_constants)(const void* formula, const void* other);
  std::size_t formula_bytes;
  std::size_t arity;
  std::int64_t element_size;
  /// Whether the pass gives a value for each TAD, and not for each element.
  bool is_per_tad;
  /// Whether an operand can be an error, such as an integer divisor of 0.
  bool may_fail;
};

struct Pass {
  static constexpr std::size_t no_output = ~std::size_t{0};

  const PassKind* kind;
  /// Where the pass's own parts begin in its list's `formulas` and `arguments`.
  std::size_t formula_at;
  std::size_t arguments_at;
  /// A bool for each TAD, or `none`. A tile in which all those bools are false skips the pass.
  ValueId condition;
  /// The value that stands for this pass's own where the pass is skipped, or `none`.
  ValueId otherwise;
  /// Which of the op's results the value is, or `no_output` for one that a scratch `slot` holds.
  std::size_t output;
  std::size_t slot;
};

/// Scratch buffers of one length.
struct Slots {
  std::size_t count = 0;
  std::int64_t element_size = 0;
};

struct PassList {
  /// The unit, and so the alignment, of the memory that formulas are kept in.
  enum class Word : std::uint64_t {};

  /// A sealed tree that has been recorded.
  struct Sealed {
    const void* tree;
    ValueId id;
  };

  static constexpr std::size_t usual_passes = 32;

  WEFT_TAGGED explicit PassList(std::size_t input_count) : inputs(input_count) {}

  WEFT_TAGGED Pass& operator[](ValueId id) { return passes[static_cast<std::size_t>(id) - inputs]; }

  [[nodiscard]] WEFT_TAGGED std::span<const ValueId> arguments_of(const Pass& pass) const {
    return {arguments.begin() + pass.arguments_at, pass.kind->arity};
  }
  [[nodiscard]] WEFT_TAGGED const void* formula_of(const Pass& pass) const {
    return &formulas[pass.formula_at];
  }

  std::size_t inputs;
  std::size_t outputs = 0;
  SmallVector<Pass, usual_passes> passes;
  SmallVector<ValueId, 2 * usual_passes> arguments;
  SmallVector<Word, 2 * usual_passes> formulas;
  SmallVector<Sealed, 1> sealed;
  Slots element_slots;
  Slots tad_slots;
  bool may_fail = false;
  /// The condition of the passes that are appended from now on.
  ValueId condition = ValueId::none;
};

/// Appends a pass, unless an earlier one gives the same value. Each output has a pass of its own.
WEFT_UNTYPED_NOINLINE ValueId append_pass(PassList& list, const PassKind& kind, const void* formula,
                                          const ValueId* arguments, bool is_output) {
  const Pass pass{.kind = &kind,
                  .formula_at = list.formulas.size(),
                  .arguments_at = list.arguments.size(),
                  .condition = list.condition,
                  .otherwise = ValueId::none,
                  .output = is_output ? list.outputs++ : Pass::no_output,
                  .slot = 0};
  *list.passes.extend() = pass;
  const std::size_t count = list.passes.size();
  const std::size_t number = share_last_step(list.passes, 0, [&](const Pass& a, const Pass& b) {
    return a.kind == b.kind && a.output == b.output &&
           (a.condition == ValueId::none || a.condition == b.condition) &&
           std::equal(arguments, arguments + kind.arity, list.arguments_of(a).begin()) &&
           kind.have_same_constants(formula, list.formula_of(a));
  });
  if (list.passes.size() == count) {
    constexpr std::size_t word = sizeof(PassList::Word);
    std::memcpy(list.formulas.extend((kind.formula_bytes + word - 1) / word), formula,
                kind.formula_bytes);
    std::copy_n(arguments, kind.arity, list.arguments.extend(kind.arity));
    list.may_fail |= kind.may_fail;
  }
  return static_cast<ValueId>(list.inputs + number);
}

/// Gives a scratch slot of its own to each value that is not an output.
WEFT_TAGGED WEFT_HOST_INLINE void assign_separate_slots(PassList& list) {
  for (Pass& pass : list.passes) {
    if (pass.output != Pass::no_output) continue;
    Slots& slots = pass.kind->is_per_tad ? list.tad_slots : list.element_slots;
    slots.element_size = std::max(slots.element_size, pass.kind->element_size);
    pass.slot = slots.count++;
  }
}

/// Gives a scratch slot to each value that is not an output. The slots of values for each TAD are
/// never reused, since such a value may stand in for a skipped pass long after its last reader.
WEFT_UNTYPED_NOINLINE void assign_pass_slots(PassList& list) {
  assign_separate_slots(list);
  if (list.element_slots.count < 2) return;
  const auto has_element_slot = [&](std::size_t number) {
    return list.passes[number].output == Pass::no_output && !list.passes[number].kind->is_per_tad;
  };
  SmallVector<std::uint32_t, PassList::usual_passes> slot_of;
  slot_of.extend(list.passes.size());
  list.element_slots.count = assign_slots(slot_of, [&](auto step) {
    for (std::size_t i = 0; i < list.passes.size(); ++i) {
      const auto reads = [&](auto note) {
        for (const ValueId argument : list.arguments_of(list.passes[i])) {
          const auto id = static_cast<std::size_t>(argument);
          if (id >= list.inputs && has_element_slot(id - list.inputs)) note(id - list.inputs);
        }
      };
      step(reads, [&](auto note) {
        if (has_element_slot(i)) note(i);
      });
    }
  });
  for (std::size_t i = 0; i < list.passes.size(); ++i) {
    if (has_element_slot(i)) list.passes[i].slot = slot_of[i];
  }
}

/// A list of passes over the TADs that span some `axes` of a `shape`.
struct PassProgram {
  const char* op;
  const void* device;
  const PassList& list;
  const Shape& shape;
  AxisSet axes;
  /// The inputs, the outputs, and last a layout with one element for each TAD.
  std::span<const RawOperand> operands;
  /// A program for each pass, if the compiled library has lowered them in advance.
  const library::Program* lowered = nullptr;
};

/// What one pass is given to run on one tile.
struct PassCall {
  [[nodiscard]] WEFT_TAGGED const RawOperand& argument(std::size_t number) const {
    return values[static_cast<std::size_t>(program.list.arguments[pass.arguments_at + number])];
  }
  [[nodiscard]] WEFT_TAGGED const void* formula() const { return program.list.formula_of(pass); }

  const PassProgram& program;
  const Pass& pass;
  const Shape& tile;
  /// The tile's part of each value, by its `ValueId`.
  const RawOperand* values;
  RawOperand out;
};

}  // namespace weft::detail
