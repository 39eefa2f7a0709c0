#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "weft/core/function_ref.hpp"
#include "weft/primitives/pass_list.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs a program's passes on one tile, which is some whole TADs.
class PassRunner {
 public:
  /// No tile has more than these `elements` and `tads`.
  WEFT_NOINLINE PassRunner(const PassProgram& program, std::int64_t elements, std::int64_t tads)
      : program_(program),
        list_(program.list),
        element_slot_bytes_(aligned_bytes(elements, list_.element_slots.element_size)),
        tad_slot_bytes_(aligned_bytes(tads, list_.tad_slots.element_size)) {}

  /// The size of a buffer of `count` elements, rounded up so that the next buffer is aligned.
  static std::int64_t aligned_bytes(std::int64_t count, std::int64_t element_size) {
    constexpr std::int64_t alignment = 64;
    return ceil_div(count * element_size, alignment) * alignment;
  }

  [[nodiscard]] std::size_t value_count() const { return list_.inputs + list_.passes.size(); }
  [[nodiscard]] std::int64_t scratch_bytes() const {
    return tad_slots_at() + static_cast<std::int64_t>(list_.tad_slots.count) * tad_slot_bytes_;
  }

  /// The `operands` are the tile's part of the inputs and then of the outputs. Stored values lie in
  /// `scratch`, with the layout of the tile's `elements` or of its `tads`. `values` has room for
  /// `value_count()` entries, which note where each value lies.
  WEFT_NOINLINE void run(const RawOperand* operands, RawOperand* values, std::byte* scratch,
                         const Layout& elements, const Layout& tads, Traffic traffic) const {
    RawOperand* next = std::copy_n(operands, list_.inputs, values);
    const auto at = [values](ValueId id) { return values[static_cast<std::size_t>(id)]; };
    ValueId condition = ValueId::none;
    bool holds = true;
    for (const Pass& pass : list_.passes) {
      RawOperand& value = *next++;
      if (pass.condition != std::exchange(condition, pass.condition)) {
        holds = condition == ValueId::none || holds_anywhere(at(condition));
      }
      if (!holds) {
        if (pass.otherwise != ValueId::none) value = at(pass.otherwise);
        continue;
      }
      const PassKind& kind = *pass.kind;
      const auto slot = static_cast<std::int64_t>(pass.slot);
      if (pass.output != Pass::no_output) {
        value = operands[list_.inputs + pass.output];
      } else if (kind.is_per_tad) {
        value = {scratch + tad_slots_at() + slot * tad_slot_bytes_, tads, kind.element_size};
      } else {
        value = {scratch + slot * element_slot_bytes_, elements, kind.element_size};
      }
      if (value.layout->size() == 0) continue;
      PassCall call{program_, pass, elements.shape(), values, value};
      if (!kind.is_per_tad) {
        call.out.traffic.streams = traffic.streams && pass.output != Pass::no_output;
        // The first pass that maps the first input prefetches that input's next tile as it goes.
        if (kind.arity > 0 && &call.argument(0) == values)
          call.out.traffic.ahead = std::exchange(traffic.ahead, 0);
      }
      kind.run(call);
    }
  }

 private:
  [[nodiscard]] std::int64_t tad_slots_at() const {
    return static_cast<std::int64_t>(list_.element_slots.count) * element_slot_bytes_;
  }

  static bool holds_anywhere(const RawOperand& bools) {
    return std::memchr(bools.data, 1, static_cast<std::size_t>(bools.layout->size())) != nullptr;
  }

  const PassProgram& program_;
  const PassList& list_;
  std::int64_t element_slot_bytes_;
  std::int64_t tad_slot_bytes_;
};

/// Runs each pass once, on all the elements. `allocate` gives memory on the program's device.
WEFT_NOINLINE inline void run_untiled(const PassProgram& program,
                                      FunctionRef<Buffer(std::size_t)> allocate) {
  const Layout& tads = *program.operands.back().layout;
  const Layout elements(program.shape);
  const PassRunner runner(program, elements.size(), tads.size());
  // A device is never asked for 0 bytes.
  const Buffer scratch = allocate(static_cast<std::size_t>(runner.scratch_bytes() + 1));
  SmallVector<RawOperand, PassList::usual_passes> values;
  runner.run(program.operands.data(), values.extend(runner.value_count()),
             static_cast<std::byte*>(scratch.data()), elements, tads, {});
}

}  // namespace weft::detail::inline WEFT_ISA
