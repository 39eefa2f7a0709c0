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

/// The vector loop for this would bring all the complex loops into every program.
void copy_double_words(const void* /*state*/, const Block& block) {
  constexpr std::int64_t size = sizeof(DoubleWord);
  const Run& from = block.runs[0];
  const Run& to = block.runs[1];
  for (std::int64_t row = 0; row < block.rows; ++row) {
    for (std::int64_t col = 0; col < block.cols; ++col) {
      std::memmove(to.data + row * to.row_step + col * size,
                   from.data + row * from.row_step + (from.repeats ? 0 : col * size), size);
    }
  }
}

void append_copy(Program& program, Argument value) {
  with_word(value.size, [&]<class Word>(Word) {
    if constexpr (std::is_same_v<Word, DoubleWord>) {
      static constexpr MapKernel loop{&copy_double_words, nullptr, 1, 1};
      Step& step = append_step<Word>(program, Symbol<std::complex<double>>(&program, value));
      step.loop = &loop;
      step.state_size = 0;
    } else {
      append_loop<Word>(program, Identity{}, Symbol<Word>(&program, value));
    }
  });
}

}  // namespace weft::detail::library
// NOLINTEND(misc-definitions-in-headers)
