#include "linking/library/header_only.hpp"

Seen seen_by_header_only() {
  return {weft::num_threads(), weft::cached_bytes(), weft::SerialScope::is_active()};
}

weft::Tensor<float> doubled_by_header_only(weft::Tensor<float> t) {
  return std::move(t) * 2;
}
