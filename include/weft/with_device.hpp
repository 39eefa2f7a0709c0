#pragma once

// Choosing a device at run time. A file that nvcc compiles can choose a GPU, and any other the CPU.

#include "weft/core/hide_min_max.inc"

#include <charconv>
#include <string_view>
#include <utility>

#include "weft/weft.hpp"

#if defined(__CUDACC__)
#include "weft/cuda.hpp"
#endif

namespace weft::inline WEFT_ISA {

/// Calls the generic `f` with the device named "cpu", "cuda" or "cuda:N", and returns its result,
/// which must have one type for all devices. Throws `ValueError` for any other name, and
/// `DeviceError` if there is no such GPU or this file was not compiled by nvcc.
template <class F>
decltype(auto) with_device(std::string_view name, F&& f) {
  if (name == "cpu") return std::forward<F>(f)(Cpu{});
  constexpr std::string_view prefix = "cuda:";
  int ordinal = name == "cuda" ? 0 : -1;
  if (name.starts_with(prefix)) {
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, ordinal).ptr != end) ordinal = -1;
  }
  if (ordinal < 0) detail::fail<ValueError>("with_device: '{}' is not cpu, cuda or cuda:N", name);
#if defined(__CUDACC__)
  if (ordinal >= Cuda::count()) {
    detail::fail<DeviceError>("with_device: there is no '{}', since {} GPUs can be used", name,
                              Cuda::count());
  }
  return std::forward<F>(f)(Cuda{ordinal});
#else
  detail::fail<DeviceError>("with_device: '{}' needs a program that was built with CUDA", name);
#endif
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
