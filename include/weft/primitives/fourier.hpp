#pragma once

#include "weft/core/config.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

class FourierRequest;

namespace primitive {

/// Takes a tensor that is neither empty nor larger than what the `request` reads, and returns its
/// row-major transform as `Out`. The request has at least one axis. The two element types are of
/// one precision, and either may be real.
template <class Out>
struct Fourier {
  const FourierRequest& request;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
