#pragma once

// The accelerator for CUDA, which including this file installs.

#include <cstddef>
#include <future>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "weft/cuda/runtime/memory.hpp"
#include "weft/lazy/gpu/module.hpp"
#include "weft/lazy/gpu/planner.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class CudaLauncher final : public Launcher {
 public:
  explicit CudaLauncher(const StreamId& stream) : queue_(stream) {
    if (queue_.id().capture == stream.capture) return;
    fail<DeviceError>(
        "lazily: a stream capture has begun or ended while ops were waiting; call synchronize() "
        "before it begins, and end it outside lazily");
  }

  std::byte* scratch(std::size_t bytes) override {
    scratch_ = gpu::Allocator::instance().on_device(queue_, bytes);
    return static_cast<std::byte*>(scratch_.data());
  }

  void launch(const GeneratedLaunch& kernel, std::span<const Launch> later) override {
    const auto compile = [&]() -> const std::vector<char>& {
      if (codes_.empty()) compile_ahead(kernel, later);
      return code_of(kernel, std::launch::deferred).get();
    };
    Module::of(queue_, kernel.text, compile).get()->launch(queue_, kernel);
  }

 private:
  using Code = std::shared_future<std::vector<char>>;

  const Code& code_of(const GeneratedLaunch& kernel, std::launch policy) {
    const auto [entry, is_new] = codes_.try_emplace(spelled_out(kernel.text));
    if (is_new)
      entry->second = std::async(policy, &compiled, entry->first, capability_of(queue_.ordinal()));
    return entry->second;
  }

  /// While this thread compiles one kernel, each other core takes a later one that is not cached.
  void compile_ahead(const GeneratedLaunch& kernel, std::span<const Launch> later) {
    code_of(kernel, std::launch::deferred);
    const std::size_t cores = std::thread::hardware_concurrency();
    for (const Launch& next : later) {
      if (codes_.size() < cores && next.compiled.kernel == nullptr &&
          !Module::is_cached(queue_, next.generated.text))
        code_of(next.generated, std::launch::async | std::launch::deferred);
    }
  }

  gpu::Queue queue_;
  Buffer scratch_;
  std::map<std::string, Code> codes_;
};

class CudaAccelerator final : public Accelerator {
 public:
  [[nodiscard]] bool is_enabled() const override { return jit::settings().is_enabled; }

  [[nodiscard]] bool may_reuse(const StreamId& stream, const BufferHeader& dead) const override {
    return gpu::Allocator::returns_to(stream, dead);
  }

  [[nodiscard]] std::size_t spare_bytes(const StreamId& stream) const override {
    static const auto get = gpu::driver_entry<decltype(cuDeviceGet)>("cuDeviceGet");
    static const auto total = gpu::driver_entry<decltype(cuDeviceTotalMem)>("cuDeviceTotalMem");
    static thread_local int known_ordinal = -1;
    static thread_local std::size_t bytes = 0;
    CUdevice device = 0;
    if (known_ordinal != stream.ordinal && get(&device, stream.ordinal) == CUDA_SUCCESS &&
        total(&bytes, device) == CUDA_SUCCESS)
      known_ordinal = stream.ordinal;
    return bytes / spare_memory_divisor;
  }

  void evaluate(const StreamId& stream, const Tape& tape) const override {
    CudaLauncher launcher(stream);
    evaluate_on_gpu(stream, tape, launcher);
  }
};

inline constexpr CudaAccelerator cuda_accelerator;
inline const bool has_accelerator = (accelerator = &cuda_accelerator) != nullptr;

}  // namespace weft::detail::lazy::inline WEFT_ISA
