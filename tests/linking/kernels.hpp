#pragma once

#include <string>
#include <string_view>
#include <weft/weft.hpp>

struct Report {
  std::string_view instruction_set;
  /// The same on every instruction set.
  weft::Tensor<float> exact;
  /// A result whose last digits show whether the kernel had FMA.
  weft::Tensor<float> exponentials;
};

Report on_baseline(const weft::Tensor<float>& x, const std::string& file);
Report on_avx2(const weft::Tensor<float>& x, const std::string& file);
