#pragma once

// The kernels come in families, each a table that the library holds once for each instruction set.
// A static link takes in only the families that a program names.

#include "weft/core/config.hpp"

namespace weft::detail::library {

/// The table for the instruction set that the library has picked.
template <class Family>
WEFT_EXPORTED const Family& load();

WEFT_EXPORTED const char* instruction_set_name();

/// A family's table, which is loaded on the first call.
template <class Family>
WEFT_TAGGED const Family& loaded() {
  static const auto& table = load<Family>();
  return table;
}

}  // namespace weft::detail::library
