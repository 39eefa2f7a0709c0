#pragma once

#include <cstddef>
#include <weft/weft.hpp>

/// What one kind of file sees of the runtime.
struct Seen {
  bool operator==(const Seen&) const = default;

  int threads;
  std::size_t cached;
  bool is_serial;
};

Seen seen_by_header_only();
weft::Tensor<float> doubled_by_header_only(weft::Tensor<float> t);
