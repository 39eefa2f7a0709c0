#pragma once

// The accelerator for CUDA, which including this file installs.

#include <cstddef>

#include "weft/cuda/runtime/memory.hpp"
#include "weft/lazy/gpu/evaluation.hpp"
#include "weft/lazy/gpu/module.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class CudaLauncher final : public Launcher {
 public:
  explicit CudaLauncher(const StreamId& stream) : queue_(stream) {
    if (queue_.id() == stream) return;
    fail<DeviceError>(
        "lazily: a stream capture has begun or ended while ops were waiting; call synchronize() "
        "before it begins, and end it outside lazily");
  }

  Buffer allocate(std::size_t bytes) override {
    return gpu::Allocator::instance().on_device(queue_, bytes);
  }

  void launch(const GeneratedKernel& kernel) override {
    Module::of(queue_, kernel.text).get()->launch(queue_, kernel);
  }

 private:
  gpu::Queue queue_;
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
    GpuEvaluation(stream, tape, launcher).run();
  }
};

inline constexpr CudaAccelerator cuda_accelerator;
inline const bool has_accelerator = (accelerator = &cuda_accelerator) != nullptr;

}  // namespace weft::detail::lazy::inline WEFT_ISA
