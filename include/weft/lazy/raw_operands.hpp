#pragma once

// The places of a tape as the operands that the kernels of eager ops take.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/raw_operand.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/lazy/tape.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The start of each buffer, by its number.
using Starts = std::byte* const*;

inline std::byte* address_in(Starts starts, std::uint32_t buffer, std::int64_t offset) {
  // The foreign buffer starts at null, which no offset may be added to.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(starts[buffer]) + offset);
}

inline Shape shape_of(const Domain& domain) {
  Shape shape;
  for (std::size_t axis = 0; axis < domain.rank; ++axis) shape.push_back(domain.sizes[axis]);
  return shape;
}

class RawOperands {
 public:
  RawOperands() {}  // NOLINT(modernize-use-equals-default): that would zero several KiB.

  /// Adds the operand that starts at `data`, and has the steps of `place` over a domain.
  void add(std::byte* data, const Place& place, const Domain& domain) {
    Shape shape;
    Strides strides;
    for (std::size_t axis = 0; axis < domain.rank; ++axis) {
      shape.push_back(place.steps[axis] == 0 ? 1 : domain.sizes[axis]);
      strides.push_back(place.steps[axis] >> std::countr_zero(place.size));
    }
    RawOperand& operand = operands_[layouts_.size()];
    operand = {data, *new (layouts_.extend()) Layout(shape, strides), place.size};
  }

  [[nodiscard]] std::span<RawOperand> all() {
    // The layouts may have moved as their list grew.
    for (std::size_t i = 0; i < layouts_.size(); ++i) operands_[i].layout = &layouts_[i];
    return std::span(operands_).first(layouts_.size());
  }

 private:
  SmallVector<Layout, most_operands / 2> layouts_;
  std::array<RawOperand, most_operands> operands_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
