#pragma once

// A generated kernel, compiled by NVRTC and loaded on one GPU.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <nvrtc.h>

#include "weft/cpu/jit/settings.hpp"
#include "weft/cuda/runtime/kept.hpp"
#include "weft/lazy/gpu/plan.hpp"
#include "weft/lazy/gpu/settings.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

inline void require_success(nvrtcResult status) {
  if (status != NVRTC_SUCCESS)
    fail<DeviceError>("lazily: NVRTC failed: {}", nvrtcGetErrorString(status));
}

inline int capability_of(int ordinal) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    gpu::require_success(cudaDeviceGetAttribute(&value, which, ordinal), "asking about the GPU");
    return value;
  };
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
         attribute(cudaDevAttrComputeCapabilityMinor);
}

/// Machine code for a GPU of a compute `capability`, such as 90. For one that is newer than NVRTC
/// it is PTX, which the driver compiles.
inline std::vector<char> compiled(const std::string& source, int capability) {
  int count = 0;
  require_success(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(static_cast<std::size_t>(count));
  require_success(nvrtcGetSupportedArchs(known.data()));
  int nearest = known.front();
  for (const int each : known) nearest = each <= capability ? each : nearest;
  const bool is_exact = nearest == capability;
  const std::string target = (is_exact ? "-arch=sm_" : "-arch=compute_") + std::to_string(nearest);

  nvrtcProgram program = nullptr;
  require_success(nvrtcCreateProgram(&program, source.c_str(), "fused.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            &nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    require_success(get_size(program, &size));
    std::vector<char> bytes(size + 1);
    require_success(get(program, bytes.data()));
    return bytes;
  };
  const char* const options[] = {target.c_str(), "-std=c++17", "-minimal", "-w"};
  if (nvrtcCompileProgram(program, static_cast<int>(std::size(options)), options) != NVRTC_SUCCESS)
    fail<DeviceError>("lazily: NVRTC failed: {}",
                      fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog).data());
  return is_exact ? fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN) : fetch(nvrtcGetPTXSize, nvrtcGetPTX);
}

class Module {
 public:
  using Text = std::span<const std::uint64_t>;

  /// The cached module of a text, or else one of the code that `compile()` gives.
  template <class Compile>
  static gpu::Kept<Module> of(const gpu::Queue& queue, Text text, const Compile& compile) {
    const auto make = [&] {
      gpu::Recordings::run_if_none(
          [] { gpu::KeptList::of<Module>().shorten_to(most_kernels - 1); });
      return std::make_shared<Module>(text, compile());
    };
    return {queue, make, [&](const Module* module) { return module->is_of(text); }};
  }

  static bool is_cached(const gpu::Queue& queue, Text text) {
    gpu::KeptList& list = gpu::KeptList::of<Module>();
    auto found = list.take([&](const gpu::KeptList::Entry& entry) {
      return entry.ordinal == queue.ordinal() &&
             static_cast<const Module*>(entry.object.get())->is_of(text);
    });
    const bool is_found = !found.empty();
    list.put_back(found);
    return is_found;
  }

  Module(Text text, const std::vector<char>& code) : key_(text.begin(), text.end()) {
    static const auto load = gpu::driver_entry<decltype(cuModuleLoadData)>("cuModuleLoadData");
    static const auto find =
        gpu::driver_entry<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
    CUmodule module = nullptr;
    require(load(&module, code.data()), "loading a generated kernel");
    module_.reset(module);
    require(find(&function_, module, "fused"), "loading a generated kernel");
    ++jit::settings().loops_generated;
  }

  void launch(const gpu::Queue& queue, const GeneratedLaunch& kernel) const {
    static const auto start = gpu::driver_entry<decltype(cuLaunchKernel)>("cuLaunchKernel");
    if (kernel.blocks > Limits<int>::max())
      fail<DeviceError>("cuda: {} blocks are too many for a launch", kernel.blocks);
    void* arguments = kernel.arguments.data();
    require(
        start(function_, static_cast<unsigned>(kernel.blocks), 1, 1,
              static_cast<unsigned>(kernel.threads), 1, 1, 0, queue.stream(), &arguments, nullptr),
        "launching a kernel");
  }

 private:
  struct Unload {
    void operator()(CUmodule module) const {
      static const auto unload = gpu::driver_entry<decltype(cuModuleUnload)>("cuModuleUnload");
      unload(module);
    }
  };

  [[nodiscard]] bool is_of(Text text) const { return std::ranges::equal(key_, text); }

  /// The driver's errors have the numbers of the runtime's.
  static void require(CUresult status, const char* action) {
    gpu::require_success(static_cast<cudaError_t>(status), action);
  }

  std::vector<std::uint64_t> key_;
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunction function_ = nullptr;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
