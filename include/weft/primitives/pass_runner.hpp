#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "weft/primitives/pass_list.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs a list of passes on one tile at a time.
class PassRunner {
 public:
  /// No tile has more than these `elements` and `tads`.
  WEFT_NOINLINE PassRunner(const char* op, const void* device, const PassList& list,
                           std::int64_t elements, std::int64_t tads)
      : op_(op),
        device_(device),
        list_(list),
        element_slot_bytes_(slot_bytes(elements, list.element_slots().element_size)),
        tad_slot_bytes_(slot_bytes(tads, list.tad_slots().element_size)) {}

  /// The size of a buffer that leaves the next one aligned.
  static std::int64_t slot_bytes(std::int64_t count, std::int64_t element_size) {
    constexpr std::int64_t alignment = 64;
    return ceil_div(count * element_size, alignment) * alignment;
  }

  [[nodiscard]] std::size_t value_count() const { return list_.inputs() + list_.passes().size(); }
  [[nodiscard]] std::int64_t scratch_bytes() const {
    return tad_slots_at() + static_cast<std::int64_t>(list_.tad_slots().count) * tad_slot_bytes_;
  }

  /// The `operands` are the tile's part of the inputs and then of the outputs. Stored values lie in
  /// `scratch`, with the layout of the tile's `elements` or of its `tads`, and `values` has room to
  /// note where each does.
  WEFT_NOINLINE void run(std::span<const Location> operands, Location* values, std::byte* scratch,
                         const Layout& elements, const Layout& tads, Traffic traffic) const {
    Location* value = std::copy_n(operands.begin(), list_.inputs(), values);
    const auto at = [values](ValueId id) { return values[static_cast<std::size_t>(id)]; };
    ValueId asked = ValueId::none;
    bool holds = true;
    for (const Pass& pass : list_.passes()) {
      Location& out = *value++;
      if (pass.condition != std::exchange(asked, pass.condition)) {
        holds = asked == ValueId::none || holds_anywhere(at(asked));
      }
      if (!holds) {
        if (pass.otherwise != ValueId::none) out = at(pass.otherwise);
        continue;
      }
      const auto slot = static_cast<std::int64_t>(pass.slot);
      if (pass.output != Pass::no_output) {
        out = operands[list_.inputs() + pass.output];
      } else if (pass.kind->is_per_tad) {
        out = {scratch + tad_slots_at() + slot * tad_slot_bytes_, &tads};
      } else {
        out = {scratch + slot * element_slot_bytes_, &elements};
      }
      if (out.layout->size() == 0) continue;
      const auto arguments = list_.arguments_of(pass);
      Traffic own;
      if (!pass.kind->is_per_tad) {
        own.streams = traffic.streams && pass.output != Pass::no_output;
        // The first that can fetches the next tile, while it computes or writes this one.
        if (!arguments.empty() && arguments[0] == ValueId{})
          own.ahead = std::exchange(traffic.ahead, 0);
      }
      pass.kind->run({op_, device_, list_.formula_of(pass), elements.shape(), values,
                      arguments.data(), out, own});
    }
  }

 private:
  [[nodiscard]] std::int64_t tad_slots_at() const {
    return static_cast<std::int64_t>(list_.element_slots().count) * element_slot_bytes_;
  }

  static bool holds_anywhere(const Location& bools) {
    return std::memchr(bools.data, 1, static_cast<std::size_t>(bools.layout->size())) != nullptr;
  }

  const char* op_;
  const void* device_;
  const PassList& list_;
  std::int64_t element_slot_bytes_;
  std::int64_t tad_slot_bytes_;
};

}  // namespace weft::detail::inline WEFT_ISA
