#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>

#include "weft/core/config.hpp"

namespace weft::detail {

/// The name of a row in a profile, which is built with no allocation and cut short if need be.
class ProfileName {
 public:
  static constexpr std::size_t capacity = 96;

  template <class... Values>
  WEFT_TAGGED void append(const char* format, Values... values) {
    const int length = std::snprintf(text_.data() + used_, capacity - used_, format, values...);
    used_ = std::min(used_ + static_cast<std::size_t>(length), capacity - 1);
  }

  WEFT_COLD void append_shape(std::span<const std::int64_t> sizes) {
    append("%s", "[");
    for (const std::int64_t& size : sizes)
      append("%s%lld", &size > sizes.data() ? ", " : "", static_cast<long long>(size));
    append("%s", "]");
  }

  [[nodiscard]] WEFT_TAGGED const char* data() const { return text_.data(); }

 private:
  std::array<char, capacity> text_{};
  std::size_t used_ = 0;
};

}  // namespace weft::detail
