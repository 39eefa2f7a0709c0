#pragma once

// The passes over TADs. Planning tiles gains nothing from vectors, so the library builds this file
// once, and each pass calls the kernels of the instruction set that was picked.

#include <cstddef>

#include "weft/cpu/compiled/dispatch.hpp"
#include "weft/cpu/compiled/families.hpp"
#include "weft/cpu/kernels/tad_tiles.hpp"
#include "weft/cpu/runtime/cached_vector.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace weft::detail::library {

void run_pass(const PassCall& call) {
  const PassKind& kind = *call.pass.kind;
  Program own;
  if (call.program.lowered == nullptr) kind.lower(call.formula(), own);
  const Program& program =
      call.program.lowered == nullptr
          ? own
          : call.program.lowered[&call.pass - call.program.list.passes.begin()];
  SmallVector<RawOperand, usual_operands> operands;
  for (std::size_t i = 0; i < kind.arity; ++i) *operands.extend() = call.argument(i);
  *operands.extend() = call.out;
  if (program.after_fold == 0) return loaded<Maps>().run_program(program, operands);
  loaded<Reductions>().run_program(program, call.tile, operands);
}

void run_passes(const PassProgram& given) {
  PassProgram program = given;
  const PassList& list = program.list;
  // Without tiles no pass runs twice, and lowering each as it runs leaves out those that are
  // skipped.
  CachedVector<Program> lowered(is_tiled(program) ? list.passes.size() : 0);
  for (std::size_t i = 0; i < lowered.size(); ++i) {
    const Pass& pass = list.passes[i];
    if (pass.kind->lower != nullptr) pass.kind->lower(list.formula_of(pass), lowered[i]);
    program.lowered = lowered.data();
  }
  constexpr std::size_t few_operands = 2 * usual_operands;
  const auto run = program.operands.size() <= few_operands ? &run_in_tiles<few_operands>
                                                           : &run_in_tiles<most_pass_operands + 1>;
  run(program, loaded<Maps>().copy);
}

}  // namespace weft::detail::library
// NOLINTEND(misc-definitions-in-headers)
