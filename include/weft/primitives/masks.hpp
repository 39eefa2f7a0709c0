#pragma once

// The primitives that go by a mask, beyond the entries of a device.

#include <cstdint>

#include "weft/core/function_ref.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// The reverse of compaction. Takes a row-major tensor, a 1-D mask over its first axis, and entries
/// that lie apart from the tensor, and writes one entry to each slice that the mask picks.
struct Expand {
  const char* op;
  /// Gets the number of those slices before any is written, and throws unless the entries fit them.
  FunctionRef<void(std::int64_t)> check;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
