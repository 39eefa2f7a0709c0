#pragma once

// The evaluation of `lazily`. Planning gains nothing from vectors, so the library builds this file
// once, and the loops are those of the instruction set that was picked.

#include "weft/lazy/evaluate.hpp"

// NOLINTNEXTLINE(misc-definitions-in-headers)
void weft::detail::library::evaluate(const lazy::Tape& tape, Buffer& cache) {
  lazy::evaluate(tape, cache);
}
