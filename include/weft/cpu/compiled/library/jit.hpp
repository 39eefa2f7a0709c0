#pragma once

// The library's one copy of the code generator, which runs on any CPU.

#include "weft/cpu/compiled/library/instruction_sets.hpp"
#include "weft/cpu/interpreter/loop_tracer.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace weft::detail {

jit::Settings& jit::settings() {
#if defined(WEFT_HAS_JIT)
  static Settings shared(library::picked_instruction_set());
#else
  static Settings shared(InstructionSet::plain);
#endif
  return shared;
}

void library::generate_loops(const Routine& routine, std::span<const Argument> kept,
                             GeneratedLoops& into) {
  LoopTracer::run(routine, kept, into);
}

}  // namespace weft::detail
// NOLINTEND(misc-definitions-in-headers)
