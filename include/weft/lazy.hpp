#pragma once

// `lazily`, which fuses the ops of ordinary code. The CMake target is weft::lazy.

#include "weft/core/hide_min_max.inc"

#include <concepts>
#include <type_traits>
#include <utility>

#include "weft/lazy/recorder.hpp"
#include "weft/weft.hpp"

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
#include "weft/cuda.hpp"
#if !defined(__CUDA_ARCH__)
#include "weft/lazy/gpu/accelerator.hpp"
#endif
#endif

namespace weft::inline WEFT_ISA {

/// Returns `f()`, with the results and the errors of eager code. Meanwhile, this thread's large ops
/// on the CPU, and its ops on a GPU, wait until their elements are needed, and then run fused, with
/// no temporary stored. All the work is done, or queued on its stream, when the outermost call
/// returns.
template <std::invocable F>
decltype(auto) lazily(F&& f) {
  using Result = std::invoke_result_t<F>;
  detail::lazy::Recorder recorder;
  if constexpr (std::is_void_v<Result>) {
    std::forward<F>(f)();
    recorder.finish();
  } else {
    Result result = std::forward<F>(f)();
    recorder.finish();
    if constexpr (std::is_reference_v<Result>) {
      return static_cast<Result>(result);
    } else {
      return result;
    }
  }
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
