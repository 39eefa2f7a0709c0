#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "weft/backend/loop_nest.hpp"
#include "weft/primitives/pass_runner.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A list of passes over the TADs that span some `axes` of a `shape`.
struct PassProgram {
  const char* op;
  const PassList& list;
  const Shape& shape;
  AxisSet axes;
  /// The inputs, the outputs, and last a layout with one element for each TAD.
  std::span<const RawOperand> operands;
};

/// Runs each pass once, on all the elements.
template <class D>
WEFT_NOINLINE void run_untiled(const PassProgram& program, const D& device) {
  const Layout& tads = *program.operands.back().layout;
  const Layout elements(program.shape);
  const PassRunner runner(program.op, &device, program.list, elements.size(), tads.size());
  const Buffer scratch = device.allocate(static_cast<std::size_t>(runner.scratch_bytes() + 1));
  CachedVector<Location> places(program.operands.size() + runner.value_count());
  Location* const values = std::transform(program.operands.begin(), program.operands.end(),
                                          places.data(), [](const RawOperand& operand) {
                                            return Location{operand.data, operand.layout};
                                          });
  runner.run(places, values, static_cast<std::byte*>(scratch.data()), elements, tads, {});
}

namespace primitive {

/// Runs a program with at least one TAD. It takes the program's inputs and outputs again as typed
/// `Operand`s, and holds the tuple of the traced `Results`, for a kernel that keeps the types.
template <class Results>
struct Passes {
  const PassProgram& program;
  const Results& results;
};

template <class Results, class D, class... Ts>
void by_default(const Passes<Results>& passes, const D& device, Operand<Ts>... /*operands*/) {
  run_untiled(passes.program, device);
}

}  // namespace primitive
}  // namespace weft::detail::inline WEFT_ISA
