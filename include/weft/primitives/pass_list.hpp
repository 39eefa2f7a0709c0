#pragma once

// A traced lambda with its types erased: calls to a device's `map` and `reduce`, in the order in
// which they run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/device.hpp"
#include "weft/backend/raw_operand.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/cpu/runtime/cached_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Numbers the inputs of a list of passes, and then the values that the passes give.
enum class ValueId : std::uint32_t { none = ~0U };

/// Where a value lies, for the tile that is being run.
struct Location {
  template <class T>
  [[nodiscard]] Operand<T> as() const {
    return {reinterpret_cast<T*>(data), *layout};
  }

  std::byte* data;
  const Layout* layout;
};

/// What one pass is given to run on one tile.
struct PassCall {
  template <class T>
  [[nodiscard]] Operand<const T> argument(std::size_t number) const {
    return values[static_cast<std::size_t>(arguments[number])].as<const T>();
  }

  const char* op;
  const void* device;
  const void* formula;
  const Shape& tile;
  const Location* values;
  const ValueId* arguments;
  Location out;
  Traffic traffic;
};

/// All that follows from the types of a pass.
struct PassKind {
  void (*run)(const PassCall& call);
  bool (*are_same)(const void* formula, const void* other);
  std::size_t formula_bytes;
  std::size_t arity;
  std::int64_t element_size;
  bool is_per_tad;
  /// Whether an operand can be an error, such as an integer divisor of 0.
  bool may_fail;
};

struct Pass {
  static constexpr std::size_t no_output = ~std::size_t{0};

  const PassKind* kind;
  std::size_t formula_at;
  std::size_t arguments_at;
  /// A bool for each TAD. If there is one, a tile where all are false skips the pass.
  ValueId condition;
  /// What stands for the value of a skipped pass.
  ValueId otherwise = ValueId::none;
  /// Which of the op's results the value is.
  std::size_t output = no_output;
  /// Otherwise, which scratch buffer holds it.
  std::size_t slot = 0;
  std::size_t last_reader = 0;
};

/// Scratch buffers of one length.
struct Slots {
  std::size_t count = 0;
  std::int64_t element_size = 0;
};

class PassList {
 public:
  WEFT_NOINLINE explicit PassList(std::size_t inputs) : inputs_(inputs) {
    constexpr std::size_t usual_passes = 16;
    passes_.reserve(usual_passes);
    arguments_.reserve(4 * usual_passes);
    formulas_.reserve(4 * usual_passes);
  }

  /// Adds a pass, unless an earlier one gives the same value. Each result has a pass of its own.
  WEFT_NOINLINE ValueId add(const PassKind& kind, const void* formula, const ValueId* arguments,
                            bool is_output = false) {
    for (const Pass& earlier : passes_) {
      if (!is_output && earlier.kind == &kind && earlier.output == Pass::no_output &&
          (earlier.condition == ValueId::none || earlier.condition == condition) &&
          std::equal(arguments, arguments + kind.arity, arguments_of(earlier).data()) &&
          kind.are_same(formula, formula_of(earlier))) {
        return id_of(earlier);
      }
    }
    Pass& pass = passes_.emplace_back(Pass{&kind, formulas_.size(), arguments_.size(), condition});
    if (is_output) pass.output = outputs_++;
    arguments_.insert(arguments_.end(), arguments, arguments + kind.arity);
    formulas_.resize(pass.formula_at + (kind.formula_bytes + sizeof(Word) - 1) / sizeof(Word));
    std::memcpy(&formulas_[pass.formula_at], formula, kind.formula_bytes);
    may_fail_ |= kind.may_fail;
    return id_of(pass);
  }

  /// The value of a sealed tree, which `record` is asked for only once.
  WEFT_NOINLINE ValueId once(const void* tree, FunctionRef<ValueId()> record) {
    for (const Sealed& earlier : sealed_) {
      if (earlier.tree == tree) return earlier.id;
    }
    return sealed_.emplace_back(Sealed{tree, record()}).id;
  }

  /// Gives each value its scratch buffer. One of elements is reused after its last reader.
  WEFT_NOINLINE void assign_slots() {
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      for (const ValueId argument : arguments_of(passes_[i])) {
        if (static_cast<std::size_t>(argument) >= inputs_) (*this)[argument].last_reader = i;
      }
    }
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      Pass& pass = passes_[i];
      if (pass.output != Pass::no_output) continue;
      Slots& slots = pass.kind->is_per_tad ? tad_slots_ : element_slots_;
      slots.element_size = std::max(slots.element_size, pass.kind->element_size);
      Pass* const freed = pass.kind->is_per_tad ? nullptr : find_unread(i);
      pass.slot = freed != nullptr ? freed->slot : slots.count++;
      if (freed != nullptr) freed->last_reader = passes_.size();
    }
  }

  /// How many of the passes that always run read a value.
  [[nodiscard]] std::int64_t readers_of(ValueId id) const {
    return std::count_if(passes_.begin(), passes_.end(), [&](const Pass& pass) {
      const auto read = arguments_of(pass);
      return pass.condition == ValueId::none && std::count(read.begin(), read.end(), id) > 0;
    });
  }

  Pass& operator[](ValueId id) { return passes_[static_cast<std::size_t>(id) - inputs_]; }
  [[nodiscard]] std::span<const Pass> passes() const { return passes_; }
  [[nodiscard]] std::span<const ValueId> arguments_of(const Pass& pass) const {
    return {arguments_.data() + pass.arguments_at, pass.kind->arity};
  }
  [[nodiscard]] const void* formula_of(const Pass& pass) const {
    return &formulas_[pass.formula_at];
  }
  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  [[nodiscard]] Slots element_slots() const { return element_slots_; }
  [[nodiscard]] Slots tad_slots() const { return tad_slots_; }
  [[nodiscard]] bool may_fail() const { return may_fail_; }

  /// The condition of the passes that are added from now on.
  ValueId condition = ValueId::none;

  /// The unit of the memory that formulas are kept in.
  enum class Word : std::uint64_t {};

 private:
  struct Sealed {
    const void* tree;
    ValueId id;
  };

  [[nodiscard]] ValueId id_of(const Pass& pass) const {
    return static_cast<ValueId>(inputs_ + static_cast<std::size_t>(&pass - passes_.data()));
  }

  /// The latest stored elements that no pass from `now` on reads.
  Pass* find_unread(std::size_t now) {
    for (std::size_t i = now; i-- > 0;) {
      Pass& pass = passes_[i];
      if (!pass.kind->is_per_tad && pass.output == Pass::no_output && pass.last_reader < now) {
        return &pass;
      }
    }
    return nullptr;
  }

  std::size_t inputs_;
  std::size_t outputs_ = 0;
  CachedVector<Pass> passes_;
  CachedVector<ValueId> arguments_;
  CachedVector<Word> formulas_;
  CachedVector<Sealed> sealed_;
  Slots element_slots_;
  Slots tad_slots_;
  bool may_fail_ = false;
};

}  // namespace weft::detail::inline WEFT_ISA
