#pragma once

// The accelerator for CUDA, which including this file installs.

#include <cstddef>
#include <future>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "weft/cuda/runtime/memory.hpp"
#include "weft/lazy/gpu/evaluation.hpp"
#include "weft/lazy/gpu/module.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// Goes through an evaluation and launches nothing, so that the kernels which it lacks are compiled
/// at once, each on a thread of its own.
class Rehearsal final : public Launcher {
 public:
  Rehearsal(const gpu::Queue& queue, Tape tape) : queue_(queue) {
    tape.profiler = nullptr;
    GpuEvaluation(tape, *this).run();
  }

  /// The code of a kernel, once it is ready.
  const std::vector<char>& code_of(const KernelText& text) { return start(text).get(); }

  void* scratch(std::size_t /*bytes*/) override { return nullptr; }
  void launch(const GeneratedKernel& kernel) override {
    if (!Module::is_cached(queue_, kernel.text)) start(kernel.text);
  }
  void launch(const QueuedKernel& /*kernel*/, const void* /*work*/, const Shape& /*shape*/,
              std::span<const RawOperand> /*operands*/) override {}

 private:
  using Code = std::shared_future<std::vector<char>>;

  /// The caller compiles the first kernel itself, and those for which there is no core.
  const Code& start(const KernelText& text) {
    const bool has_thread = !codes_.empty() && codes_.size() < std::thread::hardware_concurrency();
    const auto [entry, is_new] = codes_.try_emplace(text.spelled_out());
    if (is_new) {
      entry->second = std::async(
          has_thread ? std::launch::async | std::launch::deferred : std::launch::deferred,
          &compiled, entry->first, capability_of(queue_.ordinal()));
    }
    return entry->second;
  }

  const gpu::Queue& queue_;
  std::map<std::string, Code> codes_;
};

class CudaLauncher final : public Launcher {
 public:
  CudaLauncher(const StreamId& stream, const Tape& tape)
      : stream_(stream), queue_(stream), tape_(tape) {
    if (queue_.id() == stream) return;
    fail<DeviceError>(
        "lazily: a stream capture has begun or ended while ops were waiting; call synchronize() "
        "before it begins, and end it outside lazily");
  }

  void* scratch(std::size_t bytes) override {
    scratch_ = gpu::Allocator::instance().on_device(queue_, bytes);
    return scratch_.data();
  }

  void launch(const GeneratedKernel& kernel) override {
    const auto compile = [&]() -> const std::vector<char>& {
      if (!rehearsal_) rehearsal_.emplace(queue_, tape_);
      return rehearsal_->code_of(kernel.text);
    };
    Module::of(queue_, kernel.text, compile).get()->launch(queue_, kernel);
  }

  void launch(const QueuedKernel& kernel, const void* work, const Shape& shape,
              std::span<const RawOperand> operands) override {
    kernel.launch(work, stream_, shape, operands);
  }

 private:
  const StreamId& stream_;
  gpu::Queue queue_;
  const Tape& tape_;
  Buffer scratch_;
  std::optional<Rehearsal> rehearsal_;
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
    CudaLauncher launcher(stream, tape);
    GpuEvaluation(tape, launcher).run();
  }
};

inline constexpr CudaAccelerator cuda_accelerator;
inline const bool has_accelerator = (accelerator = &cuda_accelerator) != nullptr;

}  // namespace weft::detail::lazy::inline WEFT_ISA
