#pragma once

// Fourier transforms through cuFFT.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include <cufftXt.h>

#include "weft/backend/fourier.hpp"
#include "weft/cuda/runtime/memory.hpp"
#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

/// The most axes that one plan of cuFFT transforms.
inline constexpr int most_fourier_axes = 3;

/// The most idle plans that are kept, besides those that graphs use.
inline constexpr std::size_t kept_fourier_plans = 64;

inline void require_cufft(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  clear_last_error();
  fail<DeviceError>("cuda: cuFFT failed to {}, with cufftResult {}", action,
                    static_cast<int>(status));
}

/// Thrown in place of making a plan, which would invalidate a stream capture that is under way
/// elsewhere.
struct PlanningBlocked {};

struct FourierProblem {
  friend bool operator==(const FourierProblem&, const FourierProblem&) = default;

  Shape lengths;
  std::int64_t batch;
  cudaDataType in;
  cudaDataType out;
  cudaDataType arithmetic;
};

class FourierPlan {
 public:
  FourierPlan(const FourierPlan&) = delete;
  FourierPlan& operator=(const FourierPlan&) = delete;

  /// An empty plan. `prepare` is a separate step so that the handle is destroyed if planning
  /// throws.
  explicit FourierPlan(const FourierProblem& problem) : problem_(problem) {
    require_cufft(cufftCreate(&handle_), "make a plan");
  }

  ~FourierPlan() { cufftDestroy(handle_); }

  /// A cached or new plan, which the caller has to itself, since `run` sets its stream and work
  /// area.
  static Kept<FourierPlan> of(const Queue& queue, const FourierProblem& problem) {
    const auto make = [&] {
      require_no_capture(queue, "fft", "cuFFT has no plan for it yet; call it once before");
      std::shared_ptr<FourierPlan> plan;
      const bool is_made = Recordings::run_if_none([&] {
        KeptList::of<FourierPlan>().shorten_to(kept_fourier_plans - 1);
        plan = std::make_shared<FourierPlan>(problem);
        plan->prepare();
      });
      if (!is_made) throw PlanningBlocked{};
      return plan;
    };
    return {queue, make, [&](const FourierPlan* plan) { return plan->problem_ == problem; }};
  }

  void run(const Queue& queue, void* out, const void* in, Exponent exponent) const {
    const Temporary<std::byte> work_area(
        queue, std::max<std::int64_t>(static_cast<std::int64_t>(work_bytes_), 1));
    const DespiteCapture allowed;
    require_cufft(cufftSetStream(handle_, queue.stream()), "take the stream");
    require_cufft(cufftSetWorkArea(handle_, work_area.data()), "take its work area");
    require_cufft(cufftXtExec(handle_, const_cast<void*>(in), out,
                              exponent == Exponent::negative ? CUFFT_FORWARD : CUFFT_INVERSE),
                  "run a transform");
  }

 private:
  void prepare() {
    std::array<long long, most_fourier_axes> lengths{};
    std::copy(problem_.lengths.begin(), problem_.lengths.end(), lengths.begin());
    require_cufft(cufftSetAutoAllocation(handle_, 0), "make a plan");
    require_cufft(cufftXtMakePlanMany(handle_, problem_.lengths.rank(), lengths.data(), nullptr, 1,
                                      1, problem_.in, nullptr, 1, 1, problem_.out, problem_.batch,
                                      &work_bytes_, problem_.arithmetic),
                  "make a plan");
  }

  FourierProblem problem_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

/// Transforms the last axes, at these `lengths`, of row-major operands that are aligned to a pair
/// of `R`s. A real input needs a negative exponent. A real output needs a positive one, and cuFFT
/// then overwrites the input.
template <class R, class Out, class In>
void fourier_kernel(const Queue& queue, Operand<Out> out, Operand<const In> in,
                    const Shape& lengths, Exponent exponent) {
  constexpr cudaDataType single = std::is_same_v<R, float> ? CUDA_R_32F : CUDA_R_64F;
  constexpr cudaDataType pair = std::is_same_v<R, float> ? CUDA_C_32F : CUDA_C_64F;
  const Shape& shape = out.layout.shape();
  const FourierProblem problem{lengths, AxisSet::before(shape.rank() - lengths.rank()).count(shape),
                               std::is_same_v<In, R> ? single : pair,
                               std::is_same_v<Out, R> ? single : pair, pair};
  FourierPlan::of(queue, problem).get()->run(queue, out.data, in.data, exponent);
}

}  // namespace weft::detail::gpu
