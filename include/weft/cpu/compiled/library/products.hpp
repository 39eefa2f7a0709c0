#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/correlate.hpp"
#include "weft/cpu/kernels/matmul.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Products> {
  template <class T>
  static void run(const RawOperand& out, const RawOperand& a, const RawOperand& b) {
    matmul_kernel(out.as<Factor<T>>(), a.as<const T>(), b.as<const T>(), ThisIsa{});
  }

  template <class T>
  static constexpr auto of(Only* /*signature*/) {
    return &run<T>;
  }
};

template <>
struct Build<library::Correlations> {
  template <class T>
  static void run(const RawOperand& out, const RawOperand& weights, const RawOperand& images,
                  const std::int64_t* offsets) {
    correlate_kernel(out.as<T>(), weights.as<const T>(), images.as<const T>(), offsets, ThisIsa{});
  }

  template <class T>
  static constexpr auto of(Only* /*signature*/) {
    return &run<T>;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
