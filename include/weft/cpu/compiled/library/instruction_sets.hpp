#pragma once

#include "weft/cpu/compiled/dispatch.hpp"
#include "weft/cpu/runtime/instruction_set.hpp"

namespace weft::detail::library {

using detail::InstructionSet;

/// The widest set that the CPU, the system and the user allow, of those that the library was built
/// for.
InstructionSet picked_instruction_set();

/// A family's table for one set, which the file that is compiled for that set defines.
template <class Family, InstructionSet Set>
const Family& built();

/// The widest of a family's builds that may run. The `Sets` are listed from the narrowest.
template <class Family, InstructionSet... Sets>
const Family& widest_allowed() {
  const InstructionSet picked = picked_instruction_set();
  const Family* table = nullptr;
  ((table = Sets <= picked ? &built<Family, Sets>() : table), ...);
  return *table;
}

}  // namespace weft::detail::library
