#pragma once

// The parts of building a program that are the same for all formulas.

#include <algorithm>
#include <cstring>
#include <utility>

#include "weft/cpu/compiled/symbol.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/runtime/memory.hpp"

// NOLINTBEGIN(misc-definitions-in-headers)
namespace weft::detail::library {

void make_room(Program& program) {
  Buffer room = allocate_block(2 * program.capacity * sizeof(Step));
  std::memcpy(room.data(), program.steps, program.count * sizeof(Step));
  program.steps = static_cast<Step*>(room.data());
  program.capacity *= 2;
  program.larger_room = std::move(room);
}

std::size_t share_latest(Program& program) {
  const Step& latest = program.steps[program.count - 1];
  for (std::size_t i = program.count - 1; i-- > 0 && program.steps[i].loop != nullptr;) {
    const Step& earlier = program.steps[i];
    if (earlier.loop == latest.loop &&
        std::equal(latest.arguments, latest.arguments + latest.arity, earlier.arguments) &&
        std::memcmp(latest.state, earlier.state, latest.state_size) == 0) {
      --program.count;
      return i;
    }
  }
  return program.count - 1;
}

void append_copy(Program& program, Argument value) {
  with_word(value.size, [&]<class Word>(Word) {
    using T = std::conditional_t<std::is_same_v<Word, DoubleWord>, std::complex<double>, Word>;
    append_loop<T>(program, Identity{}, Symbol<T>(&program, value));
  });
}

}  // namespace weft::detail::library
// NOLINTEND(misc-definitions-in-headers)
